#include "mesh/meshlet_patch.hpp"

namespace meshbake {

Array<float> morphReaches(const Patch& patch, const VertexLayout& layout) {
  Array<float> reaches((layout.flags() & MB_MESH_MORPHED) != 0 ? patch.vertexCount() : 0);
  for (uint32_t v = 0; v < reaches.size(); ++v)
    reaches[v] = layout.morphReach(patch.wordsOf(v).data());
  return reaches;
}

}  // namespace meshbake
