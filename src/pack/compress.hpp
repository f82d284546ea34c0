#pragma once

#include <span>
#include <vector>

#include "meshbake/array.hpp"
#include "meshbake/bake.hpp"

namespace meshbake {

struct ZstdFrame {
  Array<uint8_t> bytes;
  std::vector<uint32_t> part_bytes;  ///< How many of them each part took.
};

/// Compresses `plain` into one zstd frame. Each part, given by its end, starts a block, and so gets
/// an entropy code of its own.
ZstdFrame compressParts(std::span<const uint8_t> plain, std::span<const size_t> ends,
                        Effort effort);

}  // namespace meshbake
