#pragma once

#include <cstdint>
#include <span>

#include "meshbake/array.hpp"

namespace meshbake {

/// Record `from[i]` of `values` for each i. A record is `width` floats: 2, 3 or 4.
Array<float> gather(std::span<const float> values, size_t width, std::span<const uint32_t> from);

}  // namespace meshbake
