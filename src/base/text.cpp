#include "base/text.hpp"

#include <algorithm>

namespace meshbake {
namespace {

bool isSpace(char c) {
  return static_cast<unsigned char>(c) <= ' ';
}

}  // namespace

bool isWideText(std::string_view head) {
  const bool marked = head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF");
  const bool alternates = head.size() >= 4 && (head[0] == 0) != (head[1] == 0) &&
                          (head[0] == 0) == (head[2] == 0) && (head[1] == 0) == (head[3] == 0);
  return marked || alternates;
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view takeWord(std::string_view& text) {
  const char* begin = std::find_if_not(text.data(), endOf(text), isSpace);
  const char* end = std::find_if(begin, endOf(text), isSpace);
  text = {end, endOf(text)};
  return {begin, end};
}

std::string_view takeLine(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text = {end == text.end() ? end : end + 1, text.end()};
  return line;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    parts.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

}  // namespace meshbake
