#pragma once

#include <functional>
#include <string>
#include <vector>

namespace meshbake::bench {

/// The first argument that makes the benchmark's executable act as launchAndReport().
inline constexpr std::string_view kLaunchArgument = "--launch";

struct Cost {
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_bytes = 0;  ///< Of a process only.
};

/// The lesser of each figure.
Cost leastOf(const Cost& a, const Cost& b);

/// The least of each figure over `runs` calls of `body`. `prepare` runs before each, untimed.
Cost costOf(int runs, const std::function<void()>& body, const std::function<void()>& prepare = {});

/// Runs a program to its end, without its standard output. Throws Error unless it succeeds.
void runProgram(const std::vector<std::string>& words);

/// The least of each figure over `runs` runs of a program.
Cost costOfProgram(int runs, const std::vector<std::string>& words);

/// Runs a program and prints its Cost. Linux counts the parent's memory into a child's peak, so
/// costOfProgram() starts programs from this small process.
void launchAndReport(const std::vector<std::string>& words);

}  // namespace meshbake::bench
