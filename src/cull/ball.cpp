// Pivoting as in Gaertner's "Fast and Robust Smallest Enclosing Balls" (1999): the farthest point
// joins the up to four that support the ball, until no point is outside.

#include "cull/ball.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cull/ball.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshbake::HWY_NAMESPACE {

uint32_t farthestPoint(const PointSet& set, const glm::vec3& from) {
  const auto all_bits = hn::BitCast(FloatTag(), hn::Set(IntTag(), INT32_MAX));
  Cheapest cheapest(set.count);
  for (size_t i = 0; i < set.count; i += hn::Lanes(FloatTag())) {
    cheapest.offer(hn::Xor(distanceSquared(set.points, i, from), all_bits));
  }
  return cheapest.item();
}

}  // namespace meshbake::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshbake {
namespace {

HWY_EXPORT(farthestPoint);

constexpr int kMostPivots = 16;
constexpr double kTolerance = 1.002;  ///< On squared distances.

struct Ball {
  std::array<glm::dvec3, 4> support;
  size_t support_count;
  glm::dvec3 center;
  double radius_squared;
};

/// The smallest ball around `old` that has `pivot` on its surface. If rounding leaves none, its
/// radius is infinite.
Ball pivotOn(const Ball& old, glm::dvec3 pivot) {
  const size_t count = old.support_count;
  std::array<glm::dvec3, 4> arms = {};
  std::array<double, 4> halves = {};
  for (size_t i = 0; i < count; ++i) {
    arms[i] = old.support[i] - pivot;
    halves[i] = lengthSquared(arms[i]) / 2;
  }
  glm::dvec3 best(0);
  double best_size = kInfinity;
  unsigned best_subset = 0;
  const auto consider = [&](glm::dvec3 center, unsigned subset) {
    const double size = lengthSquared(center);
    bool better = size < best_size;
    for (size_t i = 0; i < 4; ++i) better &= glm::dot(arms[i], center) >= halves[i] * 0.99999;
    if (better) best = center, best_size = size, best_subset = subset;
  };
  // A ball with fewer supports that holds all is the smallest that there is.
  for (size_t i = 0; i < count; ++i) consider(arms[i] / 2.0, 1U << i);
  for (size_t i = 0; i < count && std::popcount(best_subset) != 1; ++i) {
    for (size_t j = 0; j < i; ++j) {
      const glm::dvec3 normal = glm::cross(arms[i], arms[j]);
      consider(glm::cross(arms[j] * halves[i] - arms[i] * halves[j], normal) *
                   (1 / lengthSquared(normal)),
               1U << i | 1U << j);
    }
  }
  const bool needs_four = best_subset == 0;
  for (size_t i = 0; i < count && needs_four; ++i) {
    for (size_t j = 0; j < i; ++j) {
      for (size_t k = 0; k < j; ++k) {
        const glm::dvec3 jk = glm::cross(arms[j], arms[k]);
        consider((jk * halves[i] + glm::cross(arms[k], arms[i]) * halves[j] +
                  glm::cross(arms[i], arms[j]) * halves[k]) *
                     (1 / glm::dot(arms[i], jk)),
                 1U << i | 1U << j | 1U << k);
      }
    }
  }
  Ball ball = {{pivot}, 1, pivot + best, best_size};
  for (size_t i = 0; i < count; ++i) {
    if ((best_subset >> i & 1) != 0) ball.support[ball.support_count++] = old.support[i];
  }
  return ball;
}

}  // namespace

glm::vec3 smallestBallCenter(const PointSet& set) {
  const auto farthest = [&](glm::vec3 from) {
    return glm::dvec3(set.points[HWY_DYNAMIC_DISPATCH(farthestPoint)(set, from)]);
  };
  const glm::dvec3 start = farthest(set.points[0]);
  Ball ball = {{start}, 1, start, 0};
  for (int i = 0; i < kMostPivots; ++i) {
    const glm::dvec3 pivot = farthest(ball.center);
    if (lengthSquared(pivot - ball.center) <= ball.radius_squared * kTolerance) break;
    const Ball grown = pivotOn(ball, pivot);
    if (grown.radius_squared == kInfinity) break;
    ball = grown;
  }
  return ball.center;
}

}  // namespace meshbake
#endif
