#pragma once

#include <array>
#include <vector>

#include "base/float4.hpp"
#include "meshbake/reader.h"

namespace meshbake {

/// Two octahedral words from -`limit` to `limit`.
inline void quantizeDirection(const float* v, float limit, int32_t* out) {
  // Adding zero makes -0 positive, as it is in the predictor.
  const Float4 direction = load3(v) + 0.0F;
  const Int4 sign = std::bit_cast<Int4>(direction) & INT32_MIN;
  Float4 size = std::bit_cast<Float4>(std::bit_cast<Int4>(direction) ^ sign);
  size *= limit / std::max(size[0] + size[1] + size[2], 1e-30F);
  const float fold = std::bit_cast<float>(std::bit_cast<int32_t>(size[2]) & (sign[2] >> 31));
  const Int4 cell =
      convert<Int4>(std::bit_cast<Float4>(std::bit_cast<Int4>(size + fold + 0.5F) | sign));
  out[0] = cell[0];
  out[1] = cell[1];
}

/// An attribute other than the position, and its place in a vertex's words.
struct Field {
  MbAttribute stored;  ///< With compact_bytes still 0.
  float step;          ///< The one in force, also where `stored` defers to the mesh's.
  uint32_t offset;
  float most_weight = 1;  ///< Of a morph target: bounds must cover weights up to this size.

  /// Its components as a reader will decode them.
  [[nodiscard]] std::array<float, 4> decode(const int32_t* vertex_words) const;
  /// The reverse, to the nearest value that the field can have.
  void encode(const std::array<float, 4>& value, int32_t* vertex_words) const;
};

/// The integers that stand for each vertex of a mesh between quantization and encoding.
struct VertexLayout {
  std::vector<Field> fields;  ///< In the order of the pack.
  uint32_t stride = 0;
  bool tagged = false;  ///< As in Patch.

  /// MB_MESH_SKINNED and MB_MESH_MORPHED.
  [[nodiscard]] uint32_t flags() const;
  /// How far morph targets can move a vertex.
  [[nodiscard]] float morphReach(const int32_t* vertex_words) const;
};

}  // namespace meshbake
