#pragma once

// The boundary of the module that holds libpng, libjpeg-turbo and libwebp. It calls nothing of
// ours, and its functions throw Error with the cause alone.

#include <cstdint>
#include <functional>
#include <span>

namespace meshbake::preview {

/// Gives room for an image's RGBA pixels once its header is read, or null to stop there.
using MakeRoom = std::function<uint8_t*(uint32_t width, uint32_t height)>;

struct Codecs {
  /// Takes PNG, JPEG or WebP, by its first bytes. As glTF asks, it ignores colour profiles.
  void (*decode)(std::span<const uint8_t> file, const MakeRoom& make_room);
  /// Calls `take` with the bytes of the file.
  void (*encode_png)(const uint8_t* rgba, uint32_t width, uint32_t height,
                     const std::function<void(std::span<const uint8_t>)>& take);
};

/// The module's entry point.
extern "C" const Codecs* meshbakeCodecs();

}  // namespace meshbake::preview
