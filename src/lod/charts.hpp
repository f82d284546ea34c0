#pragma once

#include "lod/layer.hpp"

namespace meshbake::lod {

/// The connected patches of a group that have one material and no texture seam.
struct Charts {
  // Per triangle.
  Array<uint32_t> of;
  std::vector<float> reach;  ///< About how far its points are from the edge of its chart.
};

/// The layers' wedges must be as they began, and the points kOnSeam marked.
Charts findCharts(const GroupMesh& mesh, std::span<Layer> layers);

}  // namespace meshbake::lod
