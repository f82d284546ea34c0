#pragma once

#include <span>
#include <vector>

#include "meshbake/array.hpp"

namespace meshbake {

/// The pages of a compressed pack that we wrote, as an uncompressed pack stores them.
std::vector<Array<uint8_t>> makePlainPages(std::span<const uint8_t> compressed_pack);

}  // namespace meshbake
