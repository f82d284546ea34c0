#pragma once

#include <vector>

#include "base/geometry.hpp"
#include "mesh/vertex_layout.hpp"

namespace meshbake::lod {

/// Beyond this, squares overflow; no texture is addressed there.
inline constexpr float kFarthestUv = 1e6F;

/// One mesh of an object.
struct Member {
  uint32_t mesh = 0;   ///< The caller's number for it.
  uint32_t flags = 0;  ///< MB_MESH_*.
  VertexLayout layout;
  /// Per UV set, the length on the surface that one unit of UV spans on average.
  std::vector<float> uv_lengths = {};
  bool opaque = true;     ///< Under every material that it is drawn with.
  bool two_sided = true;  ///< Likewise.
};

/// The joints of a skin, in the bind pose.
struct Rig {
  std::vector<uint32_t> parents;
  std::vector<glm::vec3> pivots;  ///< In mesh space.
};

/// Meshes that are always placed together, and are simplified as one surface. Those that move have
/// the same joint, weight and morph position fields.
struct Object {
  std::vector<Member> members;
  Box box;          ///< Moved points stay in it, but for those of an outer shell.
  float step = 0;   ///< A point that is moved lands on a multiple of this.
  float scale = 1;  ///< The most by which an instance enlarges it.
  /// With no more triangles than this, a further level saves less than its records cost.
  uint32_t root_triangles = 24;
  Rig rig = {};
  float least_error = 0;  ///< Of the cuts that are left after keepCoarse().

  /// A vertex of an object has its member's words, zeros up to the longest member's, the member's
  /// number if there are several, and last a tag if any member has one.
  [[nodiscard]] VertexLayout layout() const;
  /// Where the member's number is among those words.
  [[nodiscard]] uint32_t memberWord() const;
  [[nodiscard]] bool moves() const { return members[0].layout.flags() != 0; }
};

/// Whether the field moves a vertex when the mesh is posed.
inline bool isMotion(const Field& field) {
  const uint32_t semantic = field.stored.semantic;
  return semantic == MB_JOINTS || semantic == MB_WEIGHTS || semantic == MB_MORPH_POSITION;
}

}  // namespace meshbake::lod
