#pragma once

// Between glm's matrices and the 16 numbers, column-major, of a scene or a pack.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <glm/glm.hpp>
#include <limits>
#include <span>

namespace meshbake {

inline glm::dmat4 toGlm(std::span<const double, 16> numbers) {
  glm::dmat4 matrix;
  std::memcpy(&matrix[0][0], numbers.data(), sizeof matrix);
  return matrix;
}

inline std::array<double, 16> toMatrix(const glm::dmat4& matrix) {
  return std::bit_cast<std::array<double, 16>>(matrix);
}

inline glm::dmat4 translation(const glm::dvec3& by) {
  glm::dmat4 matrix(1);
  matrix[3] = glm::dvec4(by, 1);
  return matrix;
}

inline glm::dmat4 scaling(const glm::dvec3& by) {
  glm::dmat4 matrix(1);
  for (int axis = 0; axis < 3; ++axis) matrix[axis][axis] = by[axis];
  return matrix;
}

/// Whether an affine matrix leaves a volume. One that a scale of 0 flattens between two turns has a
/// determinant and an inverse, but both are noise.
inline bool isInvertible(const glm::dmat4& m) {
  constexpr double kLeastVolume = 1e-6;  // Of its axes at length 1; above the rounding of floats.
  const glm::dmat3 axes(m);
  const double volume = std::abs(glm::determinant(axes));
  return std::isnormal(volume) &&
         volume > kLeastVolume * glm::length(axes[0]) * glm::length(axes[1]) * glm::length(axes[2]);
}

/// All NaN for a matrix that is not invertible.
inline glm::dmat4 inverseOrNan(const glm::dmat4& m) {
  return isInvertible(m) ? glm::inverse(m) : m * std::numeric_limits<double>::quiet_NaN();
}

/// A bound on how much a matrix stretches a length, which is exact unless it shears.
inline double largestScale(const glm::dmat4& m) {
  const glm::dmat3 products = glm::transpose(glm::dmat3(m)) * glm::dmat3(m);
  const glm::dvec3 sums = glm::abs(products[0]) + glm::abs(products[1]) +
                          glm::abs(products[2]);  // Gershgorin's circles.
  return std::sqrt(std::max({sums.x, sums.y, sums.z}));
}

}  // namespace meshbake
