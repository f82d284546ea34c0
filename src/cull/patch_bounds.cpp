#include "cull/bounds.hpp"

namespace meshbake {

void addBounds(MeshletPatch& part, const MeshPlan& plan) {
  const Patch& patch = part.patch;
  Array<float> reaches;
  for (const Field& field : plan.layout.fields) {
    if (field.stored.semantic != MB_MORPH_POSITION) continue;
    reaches.resize(patch.vertexCount(), 0);
    for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
      const auto move = field.decode(patch.wordsOf(v).data());
      const double reach = reaches[v] + glm::length(glm::dvec3(move[0], move[1], move[2]));
      reaches[v] = static_cast<float>(reach * (1 + 0x1p-22));
    }
  }
  part.cull = computeBounds(part.meshlets, patch.positions, reaches, plan.record);
}

}  // namespace meshbake
