#pragma once

// A command is a table of options and a function. Parsing, help and completions all read the table.

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace meshbake::cli {

struct Option {
  std::string_view name;  ///< Without its dashes.
  /// A placeholder such as FILE, DIR or N, or the choices as `a|b`; empty for a switch.
  std::string value;
  std::string help;
  char letter = 0;
  std::string_view group = "Options";
};

struct Example {
  std::string_view arguments;  ///< What follows `meshbake COMMAND`.
  std::string_view effect;
};

class Arguments;

struct Command {
  std::string_view name;
  std::string_view summary;
  /// Words with spaces between, one for each operand; a last one that ends in `...` may repeat.
  std::string_view operands;
  std::vector<Option> options;  ///< Beside commonOptions().
  std::vector<Example> examples;
  /// Returns the exit code. An Error that it throws is printed, and its kind is the exit code.
  int (*run)(const Arguments&);
  /// If set, is told of an error that ends the run, with what could be read of the arguments.
  void (*on_error)(const Arguments&, std::string_view message) = nullptr;
};

/// What every command takes: --jobs, --quiet and --help.
std::vector<Option> commonOptions();

/// A parsed command line. Everything here throws Error of kind kUsage, naming the option.
class Arguments {
 public:
  /// `words` begins with the command's name. Checks the choices and the number of operands,
  /// unless `is_lenient`, which also takes unknown options for operands.
  Arguments(const Command& command, std::span<const char* const> words, bool is_lenient = false);

  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  /// Whether a switch is on.
  [[nodiscard]] bool flag(std::string_view name) const { return text(name) == "true"; }
  /// The last value that was given.
  [[nodiscard]] std::string text(std::string_view name, std::string_view fallback = "") const;
  /// Every value that was given, in order.
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;
  [[nodiscard]] uint64_t count(std::string_view name, uint64_t fallback, uint64_t least = 0,
                               uint64_t most = UINT64_MAX) const;
  /// Those of a list with commas between.
  [[nodiscard]] std::vector<uint64_t> counts(std::string_view name, uint64_t least) const;
  [[nodiscard]] double number(std::string_view name, double fallback, double least = 0,
                              double most = 1e30) const;
  /// A size such as `512MB`.
  [[nodiscard]] uint64_t bytes(std::string_view name, uint64_t fallback) const;
  /// The position of the value among the option's choices.
  [[nodiscard]] size_t choice(std::string_view name, size_t fallback = 0) const;

 private:
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
  std::map<std::string, size_t, std::less<>> choices_;
};

/// Throws Error of kind kUsage.
[[noreturn]] void failUsage(const std::string& message);

/// What the program does as a worker of `bake`.
[[noreturn]] void runWorker();

/// In the order of the help.
std::vector<Command> allCommands();

}  // namespace meshbake::cli
