#pragma once

// Cursors over the streams of a decompressed page. A read past the end stays inside the buffer and
// is found by finished(), so that the hot loops need no error paths.

#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "format/lane.hpp"

namespace meshbake::reader {

/// Zero bytes that must follow the streams.
inline constexpr size_t kStreamPadding = 2048;

struct ByteReader {
  const uint8_t* data = nullptr;
  size_t size = 0;
  size_t position = 0;

  uint32_t byte() { return data[std::min(position++, size)]; }

  /// The next `count` bytes, or null if there are fewer. Not to be mixed with the other reads.
  const uint8_t* take(size_t count) {
    return count > size - position ? nullptr : data + std::exchange(position, position + count);
  }

  /// Seven bits a byte, low bits first.
  uint32_t varint() {
    // Nearly all have one byte or two, and no branch tells these apart.
    const uint8_t* first = data + std::min(position, size);
    const uint32_t more = first[0] >> 7;
    uint32_t last = first[1] & (0U - more);
    uint32_t value = (first[0] & 0x7F) | (last & 0x7F) << 7;
    position += 1 + more;
    for (int shift = 14; last >= 0x80 && shift < 35; shift += 7) {
      last = byte();
      value |= (last & 0x7F) << shift;
    }
    return value;
  }

  [[nodiscard]] bool finished() const { return position == size; }
};

using Streams = std::array<ByteReader, format::kStreamCount>;

/// Reads a run of a channel's residuals, a block at a time.
class ResidualReader {
 public:
  ResidualReader(Streams& streams, uint32_t channel, uint32_t components)
      : streams_(&streams[format::channelStream(channel, 0)]),
        components_(components),
        bit_(streams_[format::kBits].position * 8) {}

  /// Reads up to a block. Returns their symbols, or null if the streams run out.
  const uint8_t* read(size_t count, format::BlockWords& out);

 private:
  ByteReader* streams_;  ///< The channel's.
  uint32_t components_;
  size_t bit_;
};

/// Reads a whole run of three components. Returns false if the streams run out.
bool readResiduals(Streams& streams, uint32_t channel, size_t count, format::Lane* out);

}  // namespace meshbake::reader
