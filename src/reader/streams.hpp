#pragma once

// Cursors over the streams of a decompressed page. A read past the end stays inside the buffer and
// is found by finished(), so that the hot loops need no error paths.

#include <array>
#include <cstring>
#include <span>

#include "format/predict.hpp"

namespace meshbake::reader {

/// Zero bytes that must follow the streams.
inline constexpr size_t kStreamPadding = 1024;

struct ByteReader {
  const uint8_t* data = nullptr;
  size_t size = 0;
  size_t position = 0;

  uint32_t byte() { return data[std::min(position++, size)]; }

  /// Seven bits a byte, low bits first.
  uint32_t varint() {
    uint32_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const uint32_t next = byte();
      value |= (next & 0x7F) << shift;
      if (next < 0x80) break;
    }
    return value;
  }

  [[nodiscard]] bool finished() const { return position == size; }
};

using Streams = std::array<ByteReader, format::kStreamCount>;

/// Reads `count` residuals of a channel into `out`, and returns their symbols, or null if the
/// streams run out.
const uint8_t* readResiduals(Streams& streams, uint32_t channel, uint32_t components,
                             uint32_t count, format::Lane* out);

}  // namespace meshbake::reader
