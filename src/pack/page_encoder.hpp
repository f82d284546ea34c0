#pragma once

// The ways to store a page. Each takes segments that encodeSegment() made for it.

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "pack/segment.hpp"

namespace meshbake {

struct PageContent {
  std::vector<Segment> segments;  ///< With `sources` numbered as the directory's groups are.
  MbCounts counts;
  std::span<const MbAttribute> attributes;
  uint32_t first_group;
  uint32_t flags;  ///< The pack's.
  std::span<const MeshPlan> plans;
};

/// Bytes by the name that `info` gives to their kind of data.
using StreamSizes = std::map<std::string_view, uint64_t>;
inline constexpr std::string_view kTopologyName = "topology";
inline constexpr std::string_view kBoundsName = "bounds";
inline constexpr std::string_view kLodName = "lod";
inline constexpr std::string_view kIdsName = "ids";

struct EncodedPage {
  Array<uint8_t> bytes;
  uint64_t plain_bytes = 0;  ///< Before compression.
  StreamSizes sizes;
};

EncodedPage encodeCompressedPage(const PageContent& page, const BakeOptions& options);
EncodedPage encodePlainPage(const PageContent& page, const BakeOptions& options);
EncodedPage encodePackedPage(const PageContent& page, const BakeOptions& options);

/// Per meshlet; empty without LOD.
Array<MbMeshletLod> lodRecords(const PageContent& page);

}  // namespace meshbake
