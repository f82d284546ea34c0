#pragma once

#include <array>
#include <vector>

#include "base/float4.hpp"
#include "meshbake/reader.h"

namespace meshbake {

/// Two octahedral words from -`limit` to `limit`. It has no branch, so loops over it run in
/// vectors.
inline std::array<int32_t, 2> quantizeDirection(float x, float y, float z, float limit) {
  // Adding zero makes -0 positive, as it is in the predictor.
  const auto sign = [](float value) { return std::bit_cast<int32_t>(value + 0.0F) >> 31; };
  const int32_t length = std::max(std::bit_cast<int32_t>(std::abs(x) + std::abs(y) + std::abs(z)),
                                  std::bit_cast<int32_t>(1e-30F));
  const float scale = limit / std::bit_cast<float>(length);
  const auto fold = std::bit_cast<float>(std::bit_cast<int32_t>(std::abs(z) * scale) & sign(z));
  const auto word = [&](float value) {
    const int32_t size = std::bit_cast<int32_t>(std::abs(value) * scale + fold + 0.5F);
    return static_cast<int32_t>(std::bit_cast<float>(size | (sign(value) & INT32_MIN)));
  };
  return {word(x), word(y)};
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
