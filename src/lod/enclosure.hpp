#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/geometry.hpp"

namespace meshbake::lod {

/// From which sides a triangle stops a look.
enum class Blocks : uint8_t { kNever, kFront, kBothSides };

/// The space that can be reached from outside some triangles without passing one that blocks the
/// way, on a grid of a few million points.
class OpenAir {
 public:
  /// `blocks` has one per triangle. The grid is no finer than `least_spacing`.
  OpenAir(std::span<const glm::vec3> positions, std::span<const uint32_t> indices,
          std::span<const Blocks> blocks, float least_spacing);

  /// Every opening that is wider than this counts as one.
  [[nodiscard]] float narrowestOpening() const { return 2 * spacing_; }

  /// Whether it comes within about the spacing of a box.
  [[nodiscard]] bool touches(const Box& box) const;

 private:
  /// A bit per point of the grid, in rows along x.
  using Bits = std::vector<uint64_t>;

  [[nodiscard]] size_t wordOf(glm::ivec3 p) const {
    return (static_cast<size_t>(p.z) * size_.y + p.y) * row_words_ + p.x / 64;
  }
  void addWall(const std::array<glm::dvec3, 3>& corners, int axis, bool both_sides);
  bool spread(int direction);

  glm::vec3 origin_;
  float spacing_;
  glm::ivec3 size_;
  size_t row_words_;
  /// Per axis and direction, rising first: the points that cannot be entered by such a step.
  std::array<std::array<Bits, 2>, 3> barred_;
  Bits reached_;
};

}  // namespace meshbake::lod
