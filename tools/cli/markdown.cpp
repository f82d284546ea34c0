#include "markdown.hpp"

#include <fmt/format.h>

#include <cctype>

#include "base/printable.hpp"

namespace meshbake::cli {

std::string markdownText(std::string_view text) {
  const std::string line = printable(text);
  const auto is_in_word = [&](size_t i) {
    return i < line.size() && std::isalnum(static_cast<unsigned char>(line[i])) != 0;
  };
  std::string result;
  for (size_t i = 0; i < line.size(); ++i) {
    // Emphasis needs a word beside its mark, and an underscore within one is none.
    const bool is_plain = (line[i] == '_' && is_in_word(i - 1) && is_in_word(i + 1)) ||
                          (line[i] == '~' && i == 0 && line[1] == ' ');
    const bool is_mark =
        std::string_view("\\`*_~[]<>&|!$@#:").find(line[i]) != std::string_view::npos;
    const bool starts_link = line[i] == '.' && result.ends_with("www");
    if ((is_mark && !is_plain) || starts_link) {
      result += fmt::format("&#{};", static_cast<int>(line[i]));
    } else {
      result += line[i];
    }
    // Mail addresses, as which rock@2x.glb passes, are linked after entities are resolved.
    if (line[i] == '@') result += "<!---->";
  }
  // GitHub finds mentions, references and emoji in the rendered text, unless that is code.
  return line.find_first_of("@#:") == std::string::npos ? result : "<code>" + result + "</code>";
}

std::string markdownTable(const std::vector<std::vector<std::string>>& rows, size_t words) {
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (const std::string& cell : row) text += fmt::format("| {} ", markdownText(cell));
    text += "|\n";
    if (&row != rows.data()) continue;
    for (size_t i = 0; i < row.size(); ++i) {
      text += i == 0 || i + words >= row.size() ? "| --- " : "| --: ";
    }
    text += "|\n";
  }
  return text;
}

}  // namespace meshbake::cli
