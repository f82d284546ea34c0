// What stands in for library functions whose results differ between systems.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "base/angles.hpp"
#include "base/samples.hpp"

namespace meshbake::test {

TEST_CASE("sines and cosines agree with the C library, and are exact at right angles") {
  double worst = 0;
  for (int step = -8000; step <= 8000; ++step) {
    const double radians = step / 1000.0;
    const Turn turn = turnByRadians(radians);
    worst = std::max({worst, std::abs(turn.sine - std::sin(radians)),
                      std::abs(turn.cosine - std::cos(radians))});
  }
  CHECK(worst < 2e-15);
  for (int quarters = -9; quarters <= 9; ++quarters) {
    const Turn turn = turnByDegrees(90.0 * quarters);
    CHECK(turn.sine == std::round(std::sin(quarters * std::numbers::pi / 2)));
    CHECK(turn.cosine == std::round(std::cos(quarters * std::numbers::pi / 2)));
  }
  CHECK(std::isnan(turnByDegrees(INFINITY).sine));
}

TEST_CASE("the arc cosine keeps its bound") {
  double worst = 0;
  for (int step = -4096; step <= 4096; ++step) {
    worst = std::max(worst, std::abs(arcCosine(step / 4096.0) - std::acos(step / 4096.0)));
  }
  CHECK(worst < 1e-10);
  CHECK(arcCosine(1) == 0);
}

TEST_CASE("a split of samples has the lowest in front, and loses none") {
  const uint32_t size = GENERATE(1, 9, 10, 1000);
  const uint32_t places = GENERATE(1, 3, 100000);
  std::mt19937 random(size);
  std::vector<Sample> samples(size);
  for (uint32_t id = 0; id < size; ++id) samples[id] = {glm::vec3(random() % places), id};
  const auto less = [](const Sample& a, const Sample& b) { return before(a, b, 1); };
  std::vector<Sample> sorted = samples;
  std::ranges::sort(sorted, less);
  for (const uint32_t count : {0U, size / 3, size / 2, size - 1}) {
    std::vector<Sample> split = samples;
    splitSamples(split, count, 1);
    std::sort(split.begin(), split.begin() + count, less);
    std::sort(split.begin() + count + 1, split.end(), less);
    CHECK(std::ranges::equal(split, sorted, {}, &Sample::id, &Sample::id));
  }
}

}  // namespace meshbake::test
