#include "mesh/vertex_layout.hpp"

#include "format/format.hpp"
#include "mesh/grid.hpp"

namespace meshbake {

std::array<float, 4> Field::decode(const int32_t* vertex_words) const {
  const int32_t* words = vertex_words + offset;
  std::array<float, 4> value = {};
  for (uint32_t k = 0; k < format::wordCount(stored); ++k) {
    value[k] = stored.encoding == MB_ENCODING_FLOAT ? format::fromOrderedBits(words[k])
                                                    : static_cast<float>(words[k]) * step;
  }
  if (stored.encoding != MB_ENCODING_OCTAHEDRAL) return value;
  const MbFloat3 direction = mbOctahedralToVector(value[0], value[1]);
  return {direction.x, direction.y, direction.z, value[2] / step};
}

void Field::encode(const std::array<float, 4>& value, int32_t* vertex_words) const {
  int32_t* words = vertex_words + offset;
  if (stored.encoding == MB_ENCODING_OCTAHEDRAL) {
    const auto limit = static_cast<float>(roundToInt(1 / step));
    std::ranges::copy(quantizeDirection(value[0], value[1], value[2], limit), words);
    if (stored.semantic == MB_TANGENT) words[2] = value[3] < 0 ? -1 : 1;
    return;
  }
  for (uint32_t k = 0; k < format::wordCount(stored); ++k) {
    words[k] = stored.encoding == MB_ENCODING_FLOAT
                   ? format::orderedBits(value[k])
                   : roundToInt(std::clamp(value[k] / double{step}, -0x1p30, 0x1p30));
  }
}

float VertexLayout::morphReach(const int32_t* vertex_words) const {
  constexpr double kRoundUp = 1 + 0x1p-22;  // More than a float's rounding takes away.
  float reach = 0;
  for (const Field& field : fields) {
    if (field.stored.semantic != MB_MORPH_POSITION) continue;
    const auto move = field.decode(vertex_words);
    const double length = glm::length(glm::dvec3(move[0], move[1], move[2]));
    reach = static_cast<float>((reach + field.most_weight * length) * kRoundUp);
  }
  return reach;
}

uint32_t VertexLayout::flags() const {
  uint32_t flags = 0;
  for (const Field& field : fields) {
    if (field.stored.semantic == MB_JOINTS) flags |= MB_MESH_SKINNED;
    if (mbIsMorph(field.stored.semantic) != 0) flags |= MB_MESH_MORPHED;
  }
  return flags;
}

}  // namespace meshbake
