#pragma once

// Which parts of a model could meet a tile in another pack.

#include <span>
#include <vector>

#include "quantize/survey.hpp"

namespace meshbake {

/// A bit for each side of a box: the low ones in x, y and z, and then the high ones.
using Sides = unsigned;
inline constexpr Sides kAllSides = 0b111111;

/// Whether a border of this box could go around a tile, or around the hole that a finer one fills.
bool isWide(const WideBox& inner, const WideBox& box);

/// The sides of `box` that `inner` reaches, or with `wholly`, lies in.
Sides sidesAt(const WideBox& inner, const WideBox& box, bool wholly);

/// The meshes whose first instances have one matrix, such as a tile's materials.
struct OuterObject {
  const Matrix* matrix = nullptr;
  std::vector<uint32_t> meshes;
  Box box;
  uint64_t triangles = 0;
  Sides outer = 0;  ///< The sides of its box that may face another tile.
};

/// Those that have such a side. `matrix_ids` is from findMatrixIds().
std::vector<OuterObject> findOuterObjects(const Scene& scene, const Survey& survey,
                                          std::span<const uint32_t> matrix_ids);

}  // namespace meshbake
