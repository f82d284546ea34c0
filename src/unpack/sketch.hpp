#pragma once

#include <cstdint>

#include "meshbake/scene.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake {

/// A scene that looks like the pack's level 0 from afar, made from a few pages at a time. Its
/// vertices are rounded to a grid with `cells` along the scene's diagonal, or to a coarser one if
/// more than `most_triangles` would keep their area. This is Rossignac and Borrel's clustering.
Scene sketchScene(const PackFile& file, uint32_t cells, uint64_t most_triangles);

}  // namespace meshbake
