#include "terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "meshbake/error.hpp"
#include "platform/program.hpp"
#include "settings/flags.hpp"

namespace meshbake::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

bool quiet_mode = false;
std::atomic<bool> bar_shown = false;

bool isTerminal(FILE* stream) {
  const char* kind = std::getenv("TERM");
  return platform::isTerminal(stream) && (kind == nullptr || std::string_view(kind) != "dumb");
}

void eraseBar() {
  if (bar_shown.exchange(false)) std::fputs(kEraseLine, stderr);
}

void printLine(const std::string& prefix, std::string_view message) {
  eraseBar();
  std::fputs((prefix + printable(withFlagNames(message)) + '\n').c_str(), stderr);
}

}  // namespace

void setQuiet(bool quiet) {
  quiet_mode = quiet;
}

bool isQuiet() {
  return quiet_mode;
}

void printNote(std::string_view message) {
  if (!quiet_mode) printLine("", message);
}

void printWarning(std::string_view message) {
  if (!quiet_mode) printLine(styled(Style::kYellow, "warning: ", stderr), message);
}

void printError(std::string_view message) {
  printLine(styled(Style::kRed, "error: ", stderr), message);
}

void printWarnings(std::string_view file, std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) printWarning(fmt::format("{}: {}", file, warning));
}

std::string errorLine(std::string_view message) {
  return fmt::format("{}{}{}\n", isTerminal(stderr) ? kEraseLine : "",
                     styled(Style::kRed, "error: ", stderr), printable(withFlagNames(message)));
}

std::string styled(Style style, std::string_view text, FILE* stream) {
  const char* no_color = std::getenv("NO_COLOR");
  if ((no_color != nullptr && *no_color != 0) || !isTerminal(stream)) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

void printTable(const std::vector<std::vector<std::string>>& rows, size_t words) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) line += "  ";
      line += i == 0 || i + words >= widths.size()
                  ? fmt::format("{:<{}}", printable(row[i]), widths[i])
                  : fmt::format("{:>{}}", printable(row[i]), widths[i]);
    }
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

ProgressBar::ProgressBar()
    : next_draw_(quiet_mode || !isTerminal(stderr)
                     ? std::chrono::steady_clock::time_point::max()
                     : std::chrono::steady_clock::now() + std::chrono::milliseconds(100)) {}

ProgressBar::~ProgressBar() {
  eraseBar();
}

void ProgressBar::update(double share, std::string_view label) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(50);
  constexpr int kWidth = 30;
  const int filled = std::clamp(static_cast<int>(share * kWidth), 0, kWidth);
  const std::string line = fmt::format("\r[{:<{}}] {:3.0f}% {:.40}\x1b[K", std::string(filled, '#'),
                                       kWidth, 100 * share, printable(label));
  std::fputs(line.c_str(), stderr);
  bar_shown = true;
}

void leave(int exit_code) {
  eraseBar();
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && exit_code == 0) {
    printError("cannot write to standard output");
    exit_code = static_cast<int>(ErrorKind::kInputOutput);
  }
  platform::exitNow(exit_code);
}

}  // namespace meshbake::cli
