#pragma once

#include <span>

#include "verify/checks.hpp"

namespace meshbake {

/// Checks that close layers of the source keep their gaps. `numbers` has, for each mesh of the
/// source, its index in the pack or MB_NONE.
void checkLayers(Checks& checks, const Scene& source, std::span<const uint32_t> numbers);

}  // namespace meshbake
