#pragma once

#include <array>
#include <vector>

#include "import/obj/parser.hpp"

namespace meshbake::import::obj {

/// The positions, UVs and normals of a whole file.
struct Lists {
  /// Each ends with one more entry, of zeros, that stands for a missing reference.
  std::array<Array<float>, kListCount> values;
  Array<float> colors;  ///< Per position, or empty.
  /// What was taken away from every position, so that far-off coordinates fit floats.
  std::array<double, 3> origin = {};
  /// For each block, and for the end of the file, how many entries come before it.
  std::vector<std::array<uint32_t, kListCount>> starts;

  [[nodiscard]] uint32_t count(size_t list) const { return starts.back()[list]; }
};

inline constexpr std::array<size_t, kListCount> kWidths = {3, 2, 3};

Lists joinLists(std::span<const Block> blocks);

}  // namespace meshbake::import::obj
