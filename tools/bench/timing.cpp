#include "timing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>

#include "meshbake/error.hpp"

namespace meshbake::bench {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Cost leastOf(int runs, const std::function<Cost()>& run) {
  Cost least = run();
  for (int i = 1; i < runs; ++i) least = bench::leastOf(least, run());
  return least;
}

/// Returns what the program printed, as far as it fills a Cost.
Cost spawn(const std::vector<std::string>& words, rusage& usage) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  const int output = memfd_create("output", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child = 0;
  int status = 0;
  const bool ran = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ) == 0 &&
                   wait4(child, &status, 0, &usage) == child;
  posix_spawn_file_actions_destroy(&actions);
  Cost printed;
  const bool was_read = pread(output, &printed, sizeof printed, 0) >= 0;
  close(output);
  if (!ran || !was_read || status != 0) {
    throw Error(ErrorKind::kInputOutput, fmt::format("`{}` failed", fmt::join(words, " ")));
  }
  return printed;
}

}  // namespace

Cost leastOf(const Cost& a, const Cost& b) {
  return {std::min(a.seconds, b.seconds), std::min(a.cpu_seconds, b.cpu_seconds),
          std::min(a.peak_bytes, b.peak_bytes)};
}

Cost costOf(int runs, const std::function<void()>& body, const std::function<void()>& prepare) {
  return leastOf(runs, [&] {
    if (prepare) prepare();
    const double start = now();
    const std::clock_t cpu_start = std::clock();
    body();
    return Cost{now() - start, static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC};
  });
}

void runProgram(const std::vector<std::string>& words) {
  rusage usage = {};
  spawn(words, usage);
}

Cost costOfProgram(int runs, const std::vector<std::string>& words) {
  std::vector<std::string> launch = {"/proc/self/exe", std::string(kLaunchArgument)};
  launch.insert(launch.end(), words.begin(), words.end());
  rusage usage = {};
  return leastOf(runs, [&] { return spawn(launch, usage); });
}

void launchAndReport(const std::vector<std::string>& words) {
  rusage usage = {};
  Cost cost = costOf(1, [&] { spawn(words, usage); });
  const auto seconds = [](timeval time) { return time.tv_sec + 1e-6 * time.tv_usec; };
  cost.cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  cost.peak_bytes = 1024.0 * usage.ru_maxrss;
  std::fwrite(&cost, sizeof cost, 1, stdout);
}

}  // namespace meshbake::bench
