#pragma once

#include "base/disjoint_sets.hpp"
#include "mesh/patch.hpp"

namespace meshbake {

/// Flags of a point.
inline constexpr uint8_t kOnBorder = 1;  ///< It ends an edge that has a triangle on one side only.
inline constexpr uint8_t kLocked = 2;    ///< Something outside the group relies on it.

/// Triangles with vertices of their own.
struct GroupMesh {
  Patch patch;
  Array<uint32_t> indices;
  Array<uint8_t> flags;  ///< Per point.
};

/// The points that hang together through triangles, or through borders that decode alike.
DisjointSets findParts(const GroupMesh& mesh);

/// Removes the triangles that have two corners at one point.
void dropCollapsed(const Patch& patch, Array<uint32_t>& indices);

/// Copies parts of one patch, each in time that follows the part's size.
class Extractor {
 public:
  explicit Extractor(const Patch& patch)
      : patch_(patch),
        vertex_ids_(patch.vertexCount(), MB_NONE),
        point_ids_(patch.sources.size(), MB_NONE) {}

  /// The vertices that `indices` uses, with `indices` renumbered to suit. `flags` is the patch's.
  GroupMesh extract(Array<uint32_t> indices, std::span<const uint8_t> flags);

 private:
  const Patch& patch_;
  Array<uint32_t> vertex_ids_, point_ids_;
};

}  // namespace meshbake
