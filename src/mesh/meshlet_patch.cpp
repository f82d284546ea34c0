#include "mesh/meshlet_patch.hpp"

namespace meshbake {

Array<float> morphReaches(const Patch& patch, const VertexLayout& layout) {
  constexpr double kRoundUp = 1 + 0x1p-22;  // More than a float's rounding takes away.
  Array<float> reaches;
  for (const Field& field : layout.fields) {
    if (field.stored.semantic != MB_MORPH_POSITION) continue;
    reaches.resize(patch.vertexCount(), 0);
    for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
      const auto move = field.decode(patch.wordsOf(v).data());
      const double length = glm::length(glm::dvec3(move[0], move[1], move[2]));
      reaches[v] = static_cast<float>((reaches[v] + field.most_weight * length) * kRoundUp);
    }
  }
  return reaches;
}

}  // namespace meshbake
