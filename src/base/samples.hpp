#pragma once

// Cutting a set of points in two, as a k-d tree does.

#include <algorithm>
#include <span>

#include "base/geometry.hpp"

namespace meshbake {

/// A point and what it stands for.
struct Sample {
  glm::vec3 place;
  uint32_t id;
};

/// IDs break ties, so that even coincident samples split evenly.
inline bool before(const Sample& a, const Sample& b, int axis) {
  return a.place[axis] == b.place[axis] ? a.id < b.id : a.place[axis] < b.place[axis];
}

/// The axis along which the middle samples lie farthest apart, so that a cut through them meets
/// the least. The longest side of their box would slice a thin layer under a tall stem.
int sparsestAxis(std::span<const Sample> samples);

/// Moves the `count` samples that are lowest along the axis to the front, and the next lowest
/// right after them. The order is the same with every standard library.
void splitSamples(std::span<Sample> samples, size_t count, int axis);

/// Calls visit(run) for runs of the samples that are compact in space, each as soon as
/// `small_enough(run)` holds or it is one sample. Each run is in the order of its IDs.
template <class SmallEnough, class Visit>
void forEachCompactRun(std::span<Sample> samples, const SmallEnough& small_enough,
                       const Visit& visit) {
  if (samples.size() <= 1 || small_enough(samples)) {
    std::ranges::sort(samples, {}, &Sample::id);
    if (!samples.empty()) visit(samples);
    return;
  }
  Box box;
  for (const Sample& sample : samples) box.add(sample.place);
  splitSamples(samples, samples.size() / 2, box.longestAxis());
  forEachCompactRun(samples.first(samples.size() / 2), small_enough, visit);
  forEachCompactRun(samples.subspan(samples.size() / 2), small_enough, visit);
}

}  // namespace meshbake
