#include "quantize/motion.hpp"

#include "base/attribute_names.hpp"
#include "mesh/patch.hpp"

namespace meshbake {

Motion::Motion(const Mesh& mesh, std::span<const std::string> kept) : mesh_(&mesh) {
  for (const Attribute& a : mesh.attributes) {
    if (movesVertices(a.semantic) && keepsAttribute(kept, a.semantic, a.index))
      attributes_.push_back(&a);
  }
}

int32_t Motion::tag(uint32_t vertex) const {
  uint64_t hash = 1;
  for (const Attribute* attribute : attributes_) {
    const size_t width = mbComponentCount(attribute->semantic);
    for (const float value : std::span(attribute->values).subspan(vertex * width, width)) {
      hash = mixHash(hash, std::bit_cast<uint32_t>(value + 0.0F));
    }
  }
  return static_cast<int32_t>(mixHash(hash, 0) >> 32);
}

bool Motion::opens(const uint32_t* corners) const {
  const auto differ = [&](uint32_t a, uint32_t b) {
    return sourcePosition(*mesh_, a) != sourcePosition(*mesh_, b) || tag(a) != tag(b);
  };
  return !attributes_.empty() && differ(corners[0], corners[1]) && differ(corners[1], corners[2]) &&
         differ(corners[2], corners[0]);
}

}  // namespace meshbake
