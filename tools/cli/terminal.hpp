#pragma once

// Results go to standard output by fmt::print, with users' text passed through printable().
// Everything else goes to standard error through the functions here, which escape it themselves
// and turn the names of the library's options into flags.

#include <chrono>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/printable.hpp"
#include "base/values.hpp"

namespace meshbake::cli {

void setQuiet(bool quiet);
bool isQuiet();

/// One line each. --quiet silences notes and warnings.
void printNote(std::string_view message);
void printWarning(std::string_view message);
void printError(std::string_view message);

/// Each after the name of the file that it is about.
void printWarnings(std::string_view file, std::span<const std::string> warnings);

/// What printError() would print, even over a progress bar.
std::string errorLine(std::string_view message);

enum class Style : uint8_t { kBold = 1, kRed = 31, kGreen = 32, kYellow = 33 };

/// Adds the escape codes if `stream` is a terminal and NO_COLOR is not set.
std::string styled(Style style, std::string_view text, FILE* stream = stdout);

/// Prints aligned columns on standard output: the first and the last `words` to the left, the
/// others to the right.
void printTable(const std::vector<std::vector<std::string>>& rows, size_t words = 0);

/// A bar on standard error. It shows only on a terminal, and only once the work has taken a moment.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `share` runs from 0 to 1.
  void update(double share, std::string_view label);

 private:
  std::chrono::steady_clock::time_point next_draw_;
};

/// Flushes the output and ends the process at once, leaving its memory for the system to take back.
[[noreturn]] void leave(int exit_code);

}  // namespace meshbake::cli
