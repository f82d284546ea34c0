#pragma once

// Keeping the precision of coordinates that lie far from the origin, as a survey's do.

#include <array>
#include <functional>
#include <span>

#include "meshbake/array.hpp"

namespace meshbake::import {

/// A whole-numbered point to take away from `count` positions, of which it asks for some hundreds,
/// in order. It is zero on each axis where that would not make floats much more exact.
std::array<double, 3> chooseOrigin(size_t count,
                                   const std::function<std::array<double, 3>(size_t)>& position);

/// The same, for positions that come in runs of x, y, z.
std::array<double, 3> chooseOrigin(std::span<const std::span<const double>> runs);

void moveToOrigin(std::span<const double> positions, std::array<double, 3> origin, float* out);

/// Both at once: the positions as floats, and in `origin` what was taken away.
Array<float> narrowPositions(std::span<const double> positions, std::array<double, 3>& origin);

}  // namespace meshbake::import
