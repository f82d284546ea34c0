#pragma once

// Levels above the objects: neighbouring placements are merged in the model's space, and simplified
// further as one object.

#include <glm/mat4x4.hpp>
#include <optional>
#include <span>

#include "lod/hierarchy.hpp"
#include "lod/object.hpp"
#include "meshbake/bake.hpp"

namespace meshbake::lod {

/// The most triangles that an assembly is made from, unless the objects' roots have more.
inline constexpr uint64_t kMostAssembledTriangles = 3 << 17;

/// One use of an object that never moves.
struct Placement {
  uint32_t object;
  glm::dmat4 matrix;
  uint32_t first_look;  ///< In StaticScene::looks, where each of its members has an entry.
};

struct StaticScene {
  std::vector<Placement> placements;
  /// Which of `members` a placement's member becomes.
  std::vector<uint32_t> looks;
  /// One for each material and vertex layout. Their `uv_lengths` are in world units.
  std::vector<Member> members;
  uint64_t stored_triangles;  ///< At level 0, of all objects.
  double contact_reach;       ///< Pinned points that are within 1/32 of this meet.
};

struct Assembly {
  Object object;  ///< Its members are the scene's, whether or not any of their triangles is left.
  glm::dvec3 origin;
  /// A *cell* is a group without meshlets, which stands for some placements and is the source of
  /// the finest meshlets. The cells are the first groups that the assembly adds.
  uint32_t cell_count;
  std::vector<uint32_t> cells;  ///< Per placement, counted from the first; or MB_NONE.
};

/// Adds the assembly's levels to the hierarchy, as those of an object after the last of `objects`.
/// There are none for a single placement that encloses nothing.
std::optional<Assembly> buildAssembly(const StaticScene& scene, std::span<const Object> objects,
                                      const BakeOptions& options, Hierarchy& hierarchy);

}  // namespace meshbake::lod
