#pragma once

#include <algorithm>
#include <span>

#include "lod/hierarchy.hpp"
#include "lod/object.hpp"
#include "lod/shape.hpp"
#include "mesh/grid.hpp"

namespace meshbake::lod {

// Flags of a point.
inline constexpr uint8_t kLocked = 1;  ///< Something outside the group relies on it.
inline constexpr uint8_t kOnRim = 2;  ///< It ends an edge at which the surface stops or folds back.
inline constexpr uint8_t kOnSeam = 4;  ///< It ends an edge between materials or texture charts.

/// Two triangles whose normals have a lower cosine than this fold back, as at a sheet's rim.
inline constexpr float kFoldCosine = -0.9F;

/// In a group's space. Any UVs that differ are then far apart, and squares still fit a float.
inline constexpr float kLongestUvUnit = 1e9F;

/// From an object's space to a group's, in which the group fits a unit cube.
struct GroupSpace {
  Float4 origin;
  float scale;  ///< A power of two.

  [[nodiscard]] Float4 toGroup(glm::vec3 p) const {
    return (toFloat4(p) - origin) * scale + Float4{0, 0, 0, 1};
  }
  [[nodiscard]] glm::vec3 toObject(Float4 p) const { return toVec(p / scale + origin); }
};

/// A group, ready to be simplified. Vertices that decode to one place and move alike share a
/// point, whatever their material.
struct GroupMesh {
  const Object* object;
  const Patch* patch;
  GroupSpace space;
  Shape shape;  ///< A triangle that repeats another, or has two corners at a point, is not alive.

  // Per triangle.
  Array<uint32_t> members;
  Array<uint8_t> repeats;  ///< Whether an earlier one has the same vertices.
  Array<Float4> normals;   ///< Of unit length or zero, with the area as the fourth component.

  Array<uint32_t> vertex_of;  ///< Per corner.

  // Per vertex.
  Array<uint32_t> patch_vertices;
  Array<uint32_t> vertex_points;
  Array<uint32_t> vertex_members;
  Array<float> stretches;    ///< As in LevelPatch, in the group's space.
  Array<uint32_t> siblings;  ///< The vertex before it at its point, or MB_NONE.

  // Per point.
  Array<uint32_t> last_vertices;
  Array<uint8_t> flags;
  std::vector<PointHistory> history;  ///< In the group's space.

  [[nodiscard]] const int32_t* words(uint32_t vertex) const {
    return patch->wordsOf(patch_vertices[vertex]).data();
  }
  [[nodiscard]] const VertexLayout& layoutOf(uint32_t vertex) const {
    return object->members[vertex_members[vertex]].layout;
  }
  [[nodiscard]] glm::vec3 position(uint32_t point) const {
    return patch->positions[patch_vertices[last_vertices[point]]];
  }
  /// The nearest position to a place of the group's that a moved point may have.
  [[nodiscard]] glm::vec3 snap(Float4 place) const {
    const Box& box = object->box;
    return glm::clamp(
        snapToGrid(glm::clamp(space.toObject(place), box.low, box.high), object->step), box.low,
        box.high);
  }
  [[nodiscard]] float stretchOf(uint32_t triangle) const {
    const uint32_t* v = &vertex_of[size_t{4} * triangle];
    return std::min({stretches[v[0]], stretches[v[1]], stretches[v[2]]});
  }
  [[nodiscard]] float errorOf(uint32_t triangle) const {
    const uint32_t* p = &shape.corners[size_t{4} * triangle];
    return std::min({history[p[0]].error, history[p[1]].error, history[p[2]].error});
  }
};

/// `shared` says for each point of the patch whether several groups have it.
GroupMesh readGroup(const Object& object, const LevelPatch& level, std::span<const uint8_t> shared,
                    std::span<const uint32_t> meshlets);

}  // namespace meshbake::lod
