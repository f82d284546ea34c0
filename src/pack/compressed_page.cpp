// A page as one zstd frame of its segments' streams.

#include "base/attribute_names.hpp"
#include "pack/compress.hpp"
#include "pack/page_encoder.hpp"
#include "pack/stream_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

std::string_view streamName(uint32_t stream) {
  if (stream >= channelStream(kCenterChannel, 0)) return kBoundsName;
  if (stream >= channelStream(kExactChannel, 0) || stream == kExactGaps) {
    return kAttributeNames[MB_POSITION];
  }
  if (stream >= kFirstChannelStream) {
    return kAttributeNames[(stream - kFirstChannelStream) / kChannelStreams];
  }
  if (stream == kSources) return kLodName;
  return stream < kSources ? kTopologyName : kBoundsName;
}

}  // namespace

EncodedPage encodeCompressedPage(const PageContent& page, const BakeOptions& options) {
  ByteWriter sources;
  uint32_t last = MB_NONE;
  for (const Segment& segment : page.segments) {
    for (const uint32_t source : segment.sources) {
      sources.varint(zigzag(source - last));
      last = source;
    }
  }
  ByteWriter plain;
  for (uint32_t stream = 0; stream < kStreamCount; ++stream) {
    size_t size = stream == kSources ? sources.size() : 0;
    for (const Segment& segment : page.segments) size += segment.stream(stream).size();
    plain.varint(static_cast<uint32_t>(size));
  }
  std::vector<size_t> ends;
  for (uint32_t stream = 0; stream < kStreamCount; ++stream) {
    if (stream == kSources) plain.append(sources.bytes());
    for (const Segment& segment : page.segments) plain.append(segment.stream(stream));
    ends.push_back(plain.size());
  }
  ZstdFrame frame = compressParts(plain.bytes(), ends, options.effort);
  EncodedPage encoded = {std::move(frame.bytes), plain.size(), {}};
  for (uint32_t i = 0; i < ends.size(); ++i) encoded.sizes[streamName(i)] += frame.part_bytes[i];
  return encoded;
}

}  // namespace meshbake
