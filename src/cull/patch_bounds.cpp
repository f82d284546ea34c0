#include "cull/bounds.hpp"

namespace meshbake {

void addBounds(MeshletPatch& part, const MeshPlan& plan) {
  part.cull = computeBounds(part.meshlets, part.patch.positions,
                            morphReaches(part.patch, plan.layout), plan.record);
}

}  // namespace meshbake
