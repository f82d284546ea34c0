#pragma once

#include <array>
#include <vector>

#include "meshbake/reader.h"

namespace meshbake {

/// An attribute other than the position, and its place in a vertex's words.
struct Field {
  MbAttribute stored;  ///< With compact_bytes still 0.
  float step;          ///< The one in force, also where `stored` defers to the mesh's.
  uint32_t offset;
  float most_weight = 1;  ///< Of a morph target: bounds must cover weights up to this size.

  /// Its components as a reader will decode them.
  [[nodiscard]] std::array<float, 4> decode(const int32_t* vertex_words) const;
};

/// The integers that stand for each vertex of a mesh between quantization and encoding.
struct VertexLayout {
  std::vector<Field> fields;  ///< In the order of the pack.
  uint32_t stride = 0;
  bool tagged = false;  ///< As in Patch.

  /// MB_MESH_SKINNED and MB_MESH_MORPHED.
  [[nodiscard]] uint32_t flags() const;
};

}  // namespace meshbake
