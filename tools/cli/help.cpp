#include "help.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "terminal.hpp"

namespace meshbake::cli {
namespace {

constexpr size_t kWidth = 96;
constexpr size_t kIndent = 28;

/// A term, and its text wrapped in a column to the right.
std::string entry(std::string_view term, std::string_view text, size_t indent) {
  std::string done;
  std::string line = fmt::format("  {}", term);
  const auto breakLine = [&] { done += std::exchange(line, "") + '\n'; };
  if (line.size() + 2 > indent) breakLine();
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() + 1 + word.size() > kWidth) breakLine();
    line = fmt::format("{:<{}} {}", line, indent - 1, word);
  }
  return done + line + '\n';
}

std::string heading(std::string_view title) {
  return fmt::format("\n{}\n", styled(Style::kBold, fmt::format("{}:", title)));
}

}  // namespace

std::string programHelp() {
  std::string text =
      "meshbake turns 3D models into packs of meshlets for mesh shaders.\n\n"
      "Usage: meshbake COMMAND [ARGUMENT...]\n" +
      heading("Commands");
  for (const Command& command : allCommands()) text += entry(command.name, command.summary, 15);
  return text + heading("Exit codes") +
         "  0  Done\n"
         "  1  An input could not be read or an output could not be written\n"
         "  2  Wrong usage\n"
         "  3  A check failed: verify, or a budget\n"
         "  4  No Vulkan device can do what was asked\n\n"
         "meshbake COMMAND --help shows options and examples; meshbake --version, the version.\n";
}

std::string commandHelp(const Command& command) {
  std::string text = fmt::format("{}.\n\nUsage: meshbake {} {} [OPTION...]\n", command.summary,
                                 command.name, command.operands);
  text += heading("Examples");
  for (const Example& example : command.examples) {
    text += fmt::format("  meshbake {} {}\n", command.name, example.arguments);
    text += entry("", example.effect, 6);
  }
  std::vector<Option> options = command.options;
  std::ranges::move(commonOptions(), std::back_inserter(options));
  std::string_view group;
  for (const Option& option : options) {
    if (option.group != group) text += heading(group = option.group);
    const std::string letter = option.letter == 0 ? "" : fmt::format("-{}, ", option.letter);
    const std::string value = option.value.empty() ? "" : " " + option.value;
    text += entry(fmt::format("{}--{}{}", letter, option.name, value), option.help, kIndent);
  }
  return text;
}

}  // namespace meshbake::cli
