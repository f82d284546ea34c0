#include "mesh/vertex_layout.hpp"

#include "format/format.hpp"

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

uint32_t VertexLayout::flags() const {
  uint32_t flags = 0;
  for (const Field& field : fields) {
    if (field.stored.semantic == MB_JOINTS) flags |= MB_MESH_SKINNED;
    if (mbIsMorph(field.stored.semantic) != 0) flags |= MB_MESH_MORPHED;
  }
  return flags;
}

}  // namespace meshbake
