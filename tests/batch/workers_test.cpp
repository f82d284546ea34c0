#include "processes/workers.hpp"

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <map>

#include "support/folders.hpp"

namespace meshbake {

using Catch::Matchers::StartsWith;

namespace {

std::map<size_t, std::string> runAll(WorkerPool pool, const std::vector<Demand>& demands) {
  std::map<size_t, std::string> results;
  pool.on_result =
      pool.on_loss = [&](size_t task, std::string_view text) { results[task] += text; };
  pool.run(demands);
  return results;
}

}  // namespace

TEST_CASE("a task that crashes or hangs fails alone") {
  WorkerPool pool;
  pool.cores = 2;
  pool.work = [](size_t task, const Reserve&) {
    std::signal(SIGABRT, SIG_DFL);
    if (task == 1) std::abort();
    if (task == 2) pause();
    if (task == 3) std::raise(SIGKILL);
    if (task == 4) _exit(7);
    return std::string(task * 100'000, 'x');
  };
  std::vector<Demand> demands(8, {1, 60});
  demands[2].seconds = 0.2;
  const auto results = runAll(pool, demands);
  CHECK_THAT(results.at(1), StartsWith("crashed (Aborted)"));
  CHECK_THAT(results.at(2), StartsWith("timed out after 0.2 s"));
  CHECK_THAT(results.at(3), StartsWith("was killed"));
  CHECK_THAT(results.at(4), StartsWith("ended with exit code 7"));
  for (const size_t task : {0, 5, 6, 7}) CHECK(results.at(task).size() == task * 100'000);
}

TEST_CASE("tasks run together only within the memory budget") {
  test::TempFolder folder;
  WorkerPool pool;
  pool.cores = 4;
  pool.memory_bytes = 100;
  pool.work = [&](size_t task, const Reserve& reserve) {
    reserve({task == 0 ? 500U : 60U, 60});
    const bool alone = std::filesystem::create_directory(folder / "in-use");
    usleep(20'000);
    std::filesystem::remove(folder / "in-use");
    return alone ? "alone" : "in company";
  };
  const auto results = runAll(pool, std::vector<Demand>(6, {1, 60}));
  REQUIRE(results.size() == 6);
  for (const auto& [task, result] : results) CHECK(result == "alone");
}

TEST_CASE("small tasks run at the same time") {
  test::TempFolder folder;
  WorkerPool pool;
  pool.cores = 2;
  pool.work = [&](size_t task, const Reserve&) {
    std::filesystem::create_directory(folder / std::to_string(task));
    while (!std::filesystem::exists(folder / std::to_string(1 - task))) usleep(1000);
    return "met";
  };
  CHECK(runAll(pool, std::vector<Demand>(2, {1, 30})).at(0) == "met");
}

}  // namespace meshbake
