#pragma once

// Keeping the precision of coordinates that lie far from the origin, as a survey's do.

#include <array>
#include <span>

#include "meshbake/array.hpp"

namespace meshbake::import {

/// A whole-numbered point to take away from the positions, which come in runs of x, y, z. It is
/// zero on each axis where that would not make floats much more exact.
std::array<double, 3> chooseOrigin(std::span<const std::span<const double>> runs);

void moveToOrigin(std::span<const double> positions, std::array<double, 3> origin, float* out);

/// Both at once: the positions as floats, and in `origin` what was taken away.
Array<float> narrowPositions(std::span<const double> positions, std::array<double, 3>& origin);

}  // namespace meshbake::import
