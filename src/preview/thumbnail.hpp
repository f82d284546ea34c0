#pragma once

#include <cstdint>

#include "meshbake/unpack.hpp"
#include "preview/image_sources.hpp"

namespace meshbake::preview {

/// A shaded, antialiased picture of a whole pack, as the bytes of a PNG file. It is drawn on the
/// CPU, and any number of threads may call this at once. Throws Error if the pack is damaged.
Array<uint8_t> thumbnailPng(PackFile file, uint32_t width, uint32_t height,
                            const ImageSources& images = {});

}  // namespace meshbake::preview
