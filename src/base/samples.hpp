#pragma once

// Cutting a set of points in two, as a k-d tree does.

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
  return a.place[axis] < b.place[axis] || (a.place[axis] == b.place[axis] && a.id < b.id);
}

/// The axis along which the middle samples lie farthest apart, so that a cut through them meets
/// the least. The longest side of their box would slice a thin layer under a tall stem.
int sparsestAxis(std::span<const Sample> samples);

/// Moves the `count` samples that are lowest along the axis to the front, and the next lowest
/// right after them.
void splitSamples(std::span<Sample> samples, size_t count, int axis);

}  // namespace meshbake
