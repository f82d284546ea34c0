#pragma once

#include "base/columns.hpp"

namespace meshbake {

/// The vertices or the normals of a meshlet.
struct PointSet {
  Columns<256> points = {};
  uint32_t count = 0;
};

/// The centre of the smallest ball around the points, to within a thousandth or so of its radius.
/// For unit vectors in an open half space it lies on the axis of their narrowest cone.
glm::vec3 smallestBallCenter(const PointSet& set);

}  // namespace meshbake
