// Where a pose puts instances and meshlets.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "reader/pack.hpp"

namespace meshbake::reader {
namespace {

/// Of an affine matrix, by cofactors. Returns whether it has one.
bool invert(const double* m, std::array<double, 16>& out) {
  const auto at = [&](size_t column, size_t row) { return m[column % 3 * 4 + row % 3]; };
  const auto cofactor = [&](size_t c, size_t r) {
    return at(c + 1, r + 1) * at(c + 2, r + 2) - at(c + 2, r + 1) * at(c + 1, r + 2);
  };
  const double determinant = m[0] * cofactor(0, 0) + m[1] * cofactor(0, 1) + m[2] * cofactor(0, 2);
  const auto length = [&](size_t c) { return std::hypot(at(c, 0), at(c, 1), at(c, 2)); };
  constexpr double kLeastVolume = 1e-6;  // Of its axes at length 1. Less may be only rounding.
  if (!std::isnormal(determinant) ||
      std::abs(determinant) <= kLeastVolume * length(0) * length(1) * length(2)) {
    return false;
  }
  out = {};
  for (size_t row = 0; row < 3; ++row) {
    for (size_t column = 0; column < 3; ++column) {
      out[4 * column + row] = cofactor(row, column) / determinant;
      out[12 + row] -= out[4 * column + row] * m[12 + column];
    }
  }
  out[15] = 1;
  return true;
}

}  // namespace
}  // namespace meshbake::reader

void mbPosedMatrix(const MbPack* pack, uint32_t instance, const double node_world[16],
                   double out[16]) {
  const MbInstance& rest = pack->info.instances[instance];
  std::array<double, 16> offset;
  if ((rest.flags & MB_INSTANCE_OFFSET) != 0 &&
      meshbake::reader::invert(pack->info.scene_nodes[rest.node].world, offset)) {
    mbMultiplyMatrices(offset.data(), rest.matrix, offset.data());
    mbMultiplyMatrices(node_world, offset.data(), out);
  } else if (out != node_world) {
    std::copy_n(node_world, 16, out);
  }
}

// A posed vertex is a weighted mean of where its joints take it, so a convex shape that holds the
// sphere under each of them holds the vertex.
void mbPosedBox(MbFloat3 center, float radius, const uint32_t* joints, uint32_t joint_count,
                const double* matrices, double box_min[3], double box_max[3]) {
  std::fill_n(box_min, 3, std::numeric_limits<double>::infinity());
  std::fill_n(box_max, 3, -std::numeric_limits<double>::infinity());
  for (const uint32_t joint : std::span(joints, joint_count)) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const double* row = matrices + size_t{16} * joint + axis;
      const double middle = row[0] * center.x + row[4] * center.y + row[8] * center.z + row[12];
      const double reach = radius * std::sqrt(row[0] * row[0] + row[4] * row[4] + row[8] * row[8]);
      box_min[axis] = std::min(box_min[axis], middle - reach);
      box_max[axis] = std::max(box_max[axis], middle + reach);
    }
  }
}
