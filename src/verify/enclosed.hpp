#pragma once

#include "verify/checks.hpp"
#include "verify/placed_surface.hpp"

namespace meshbake {

/// Whether no beam of some directions, twice as wide as `width`, reaches the point from outside.
bool isEnclosed(const Checks& checks, const PlacedSurface& surface, glm::dvec3 point, double width);

}  // namespace meshbake
