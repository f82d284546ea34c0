#include "pack/batch.hpp"

#include "cull/bounds.hpp"

namespace meshbake {

PartitionOptions partitionOptionsFor(const MeshPlan& plan, const BakeOptions& options) {
  return {options.max_vertices, options.max_triangles,
          options.strategy,     plan.record.flags == 0 ? options.cone_weight : 0,
          options.keep_order,   options.effort == Effort::kMax};
}

void addBounds(Batch& batch, const MeshPlan& plan) {
  const Patch& patch = batch.patch;
  Array<float> reaches;
  for (const Field& field : plan.format.fields()) {
    if (field.stored.semantic != MB_MORPH_POSITION) continue;
    reaches.resize(patch.vertexCount(), 0);
    for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
      const auto move = VertexFormat::decode(field, patch.wordsOf(v).data());
      const double reach = reaches[v] + glm::length(glm::dvec3(move[0], move[1], move[2]));
      reaches[v] = static_cast<float>(reach * (1 + 0x1p-22));
    }
  }
  batch.cull = computeBounds(batch.meshlets, patch.positions, reaches, plan.record);
}

}  // namespace meshbake
