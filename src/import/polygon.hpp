#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "import/limits.hpp"
#include "import/point_tree.hpp"
#include "import/refusal.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::import {

inline void checkPolygonSize(size_t corners) {
  if (corners <= kMaxPolygonCorners) return;
  refuse("a polygon has {} corners, more than the limit of {}; triangulate it before export",
         size_t{corners}, kMaxPolygonCorners);
}

/// Cuts polygons into triangles by clipping ears. Keep one per thread: it reuses its memory.
class Triangulator {
 public:
  /// The n - 2 triangles of a polygon of n >= 3 `vertices`, as indices into `vertices`, with its
  /// winding. They tile it exactly if it is flat and does not cross itself; it may be concave, and
  /// have holes that are joined to its outline. The result lasts until the next call.
  std::span<const uint32_t> triangulate(const float* positions, std::span<const uint32_t> vertices);

 private:
  using Point = PointTree::Point;
  struct Corner {
    Point at;
    uint32_t previous, next;
    uint32_t ticket;  ///< Its latest place in queue_; earlier ones are stale.
    bool blocks;      ///< Whether it is in blockers_.
  };

  void project(const float* positions, std::span<const uint32_t> vertices);
  void indexBlockers();
  void unblock(uint32_t corner);
  [[nodiscard]] double turn(uint32_t corner) const;

  void enqueue(uint32_t corner);
  void clip(uint32_t corner);
  uint32_t nextEar();

  std::vector<Corner> corners_;
  std::vector<uint32_t> queue_;  ///< Corners to try as ears, from head_ on.
  size_t head_ = 0;
  /// Corners that failed, by how well they would serve if no ear is left: flat, convex, reflex.
  std::array<std::vector<uint32_t>, 3> failed_;
  /// The corners that are not convex, which alone can lie inside an ear.
  PointTree blockers_;

  std::vector<uint32_t> triangles_;
};

}  // namespace meshbake::import
