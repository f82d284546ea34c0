#include "processes/workers.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <map>

#include <catch2/catch_session.hpp>
#include <chrono>
#include <cstdlib>
#include <thread>
#include "platform/paths.hpp"
#include "support/folders.hpp"

namespace meshbake {

using Catch::Matchers::StartsWith;

namespace {

using namespace std::chrono_literals;

std::string misbehave(size_t task) {
  if (task == 1) std::abort();
  if (task == 2) std::this_thread::sleep_for(1h);
#ifdef SIGKILL
  if (task == 3) std::raise(SIGKILL);
#endif
  if (task == 4) std::_Exit(7);
  return std::string(task * 100'000, 'x');
}

std::string holdMemory(size_t task, const std::filesystem::path& folder, Assignment& assignment) {
  assignment.reserve({task == 0 ? 500U : 60U, 60});
  const bool alone = std::filesystem::create_directory(folder / "in-use");
  std::this_thread::sleep_for(20ms);
  std::filesystem::remove(folder / "in-use");
  return alone ? "alone" : "in company";
}

std::string meetOther(size_t task, const std::filesystem::path& folder) {
  std::filesystem::create_directory(folder / std::to_string(task));
  while (!std::filesystem::exists(folder / std::to_string(1 - task)))
    std::this_thread::sleep_for(1ms);
  Assignment::tellProgress(0.25);
  return "met";
}

/// The briefing is a folder, and a task is a letter for what to do, then its number.
[[noreturn]] void serveTests() {
  Assignment assignment;
  assignment.serve([&](std::string_view text) {
    const size_t task = std::stoul(std::string(text.substr(1)));
    if (text[0] == 'h') return holdMemory(task, assignment.briefing(), assignment);
    return text[0] == 'm' ? meetOther(task, assignment.briefing()) : misbehave(task);
  });
}

std::map<size_t, std::string> runAll(WorkerPool pool, char kind,
                                     const std::vector<Demand>& demands) {
  const test::TempFolder folder;
  std::map<size_t, std::string> results;
  pool.briefing = textOf(folder.path());
  pool.describe = [&](size_t task) { return kind + std::to_string(task); };
  pool.on_result =
      pool.on_loss = [&](size_t task, std::string_view text) { results[task] += text; };
  pool.run(demands);
  return results;
}

}  // namespace

TEST_CASE("a task that crashes or hangs fails alone") {
  WorkerPool pool;
  pool.cores = 2;
  std::vector<Demand> demands(8, {1, 60});
  demands[2].seconds = 0.2;
  const auto results = runAll(pool, 'x', demands);
  CHECK_THAT(results.at(1), StartsWith("crashed (Aborted)"));
  CHECK_THAT(results.at(2), StartsWith("timed out after 0.2 s"));
  if (!kIsWindows) CHECK_THAT(results.at(3), StartsWith("was killed"));
  CHECK_THAT(results.at(4), StartsWith("ended with exit code 7"));
  for (const size_t task : {0, 5, 6, 7}) CHECK(results.at(task).size() == task * 100'000);
}

TEST_CASE("tasks run together only within the memory budget") {
  WorkerPool pool;
  pool.cores = 4;
  pool.memory_bytes = 100;
  const auto results = runAll(pool, 'h', std::vector<Demand>(6, {1, 60}));
  REQUIRE(results.size() == 6);
  for (const auto& [task, result] : results) CHECK(result == "alone");
}

TEST_CASE("small tasks run at the same time") {
  WorkerPool pool;
  pool.cores = 2;
  double progress = 0;
  pool.on_progress = [&](double share) { progress += share; };
  CHECK(runAll(pool, 'm', std::vector<Demand>(2, {1, 30})).at(0) == "met");
  CHECK(progress == 0.5);
}

}  // namespace meshbake

// This program is its own worker, as meshbake is.
int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == meshbake::kWorkerArgument) meshbake::serveTests();
  return Catch::Session().run(argc, argv);
}
