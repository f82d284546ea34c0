#pragma once

#include <cstdint>
#include <glm/glm.hpp>
#include <limits>
#include <vector>
#include "base/geometry.hpp"

namespace meshbake::preview {

struct Size {
  uint32_t width = 1280, height = 720;
  bool operator==(const Size&) const = default;
};

/// Looks at a target from a distance, with Y up and 45 degrees from the image's top to its bottom.
struct Camera {
  glm::dvec3 target{0};
  double yaw = 0.45;    ///< Radians about Y; at 0 the eye is on the target's +Z side.
  double pitch = 0.35;  ///< Radians above the target.
  double distance = 1;

  bool operator==(const Camera&) const = default;

  /// The columns are right, up and backward, in world space.
  [[nodiscard]] glm::dmat3 axes() const;
  [[nodiscard]] glm::dvec3 eye() const { return target + axes()[2] * distance; }
  [[nodiscard]] double nearDistance() const { return distance / 1000; }

  /// A point's x and y in pixels from the top left, and its depth; of use if that is positive.
  [[nodiscard]] glm::dvec3 project(const glm::dvec3& point, Size size) const;

  /// Keeps the direction, and moves until the box fills the image.
  void frame(const WideBox& box, Size size);
  /// These three follow a drag of the mouse, in pixels.
  void orbit(glm::dvec2 drag);
  void lookAround(glm::dvec2 drag);
  void pan(glm::dvec2 drag, Size size);
  /// Moves right, up the world and back, for so many seconds each, at a pace that `distance` sets.
  void fly(glm::dvec3 seconds);
  /// Moves the target, and keeps the eye.
  void setPace(double new_distance);
};

/// In pixels.
double focalLength(Size size);

struct TourStop {
  Camera camera;
  bool inside;
};

/// The views that benchmarks use: `count` that frame the box, then as many from within it.
std::vector<TourStop> cameraTour(const WideBox& box, Size size, int count = 8);

}  // namespace meshbake::preview
