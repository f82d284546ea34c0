#pragma once

// Leads the triangles of level 0 back to the source. Every stage reorders them, so none carries an
// id along: a triangle is known again by what it decodes to. Those that decode alike may trade ids.

#include <span>
#include <vector>

#include "pack/segment.hpp"

namespace meshbake {

/// A hash per triangle of its corners' stored values, the same for each rotation of them.
Array<uint64_t> triangleKeys(const Patch& patch, std::span<const uint32_t> indices);

/// Some source triangles of one mesh.
struct KeyedTriangles {
  uint32_t mesh = 0;
  Array<uint64_t> keys;
  Array<uint32_t> ids;
};

/// Turns the segments' `triangle_keys` into `triangle_ids`.
void findTriangleIds(std::span<const KeyedTriangles> sources, std::span<Segment> segments);

}  // namespace meshbake
