#pragma once

#include <cstdint>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake {

/// The triangles of a mesh at which rule 17 is measured, as docs/precision.md lists them, in a
/// scene that places so many. `step` is that of its grid.
std::vector<uint32_t> chooseLayerSites(const Mesh& mesh, double step, uint64_t placed_triangles);

/// Into how many tasks the work on so many vertices or triangles is cut.
size_t sharesOf(size_t count);

}  // namespace meshbake
