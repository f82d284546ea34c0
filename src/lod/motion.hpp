#pragma once

#include <vector>

#include "lod/group_mesh.hpp"

namespace meshbake::lod {

/// One way in which a group deforms, as a vector per point in the group's space. A posed triangle
/// is linear in these, so their differences bound the distance between two surfaces in any pose.
struct Motion {
  /// A morph target adds the vectors. A joint that turns by R adds (R - I) times them: each is the
  /// point's offset from the joint, times its weight for the joint and all below it.
  Array<Float4> vectors;
  bool turns;

  /// The most that two points are apart in a pose, from the differences of their positions and of
  /// their vectors.
  [[nodiscard]] float distance(Float4 position, Float4 vector) const {
    if (!turns) return std::max(length(position + vector), length(position - vector));
    constexpr float kChord = 1.41422F;  // Of a unit circle, over 90 degrees.
    const float size = length(vector);
    return std::min(length(position) + kChord * size, length(position - vector) + size);
  }
};

/// Those of the morph targets and joints that do more than move the whole group rigidly.
std::vector<Motion> findMotions(const GroupMesh& mesh);

}  // namespace meshbake::lod
