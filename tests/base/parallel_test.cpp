#include "base/parallel.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace meshbake {

TEST_CASE("parallel blocks cover each item once", "[threads]") {
  std::vector<int> visits(1003);
  parallelBlocks(visits.size(), 10, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) ++visits[i];
  });
  CHECK(visits == std::vector<int>(1003, 1));
}

TEST_CASE("a parallel loop reports its first failure", "[threads]") {
  const auto body = [](size_t i) {
    if (i >= 400) throw std::runtime_error(std::to_string(i));
  };
  CHECK_THROWS_WITH(parallelFor(1000, body), "400");
}

}  // namespace meshbake
