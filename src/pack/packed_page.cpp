// A page in the packed layout, from segments that are in it already.

#include <algorithm>

#include "base/attribute_names.hpp"
#include "format/packed_writer.hpp"
#include "pack/page_encoder.hpp"
#include "pack/paging.hpp"

namespace meshbake {
namespace {

using namespace format;

/// Shares the fields out by where each begins; the rest of the page counts as topology.
StreamSizes packedSizes(const PageContent& page, const PackedLayout& layout,
                        std::span<const uint32_t> words) {
  std::vector<uint64_t> bits(page.attributes.size());
  uint32_t first = 0;
  uint64_t end_word = layout.fields;
  for (const Segment& segment : page.segments) {
    const auto start = [&](size_t slot) -> uint64_t {
      if (slot == bits.size()) return 32 * end_word;
      return words[layout.records + size_t{first} * layout.record_words + 1 + 2 * slot];
    };
    bits[0] -= 32 * end_word;
    end_word += segment.field_words;
    bits[0] += start(1);
    for (size_t slot = 1; slot < bits.size(); ++slot) bits[slot] += start(slot + 1) - start(slot);
    for (const uint32_t end = first + segment.counts.meshlets; first < end; ++first) {
      const MbPackedMeshlet meshlet = mbPackedMeshlet(words.data(), 0, first);
      bits[0] -= mbPackedTriangleBit(meshlet, meshlet.primCount);
    }
  }
  StreamSizes sizes = {{kBoundsName, page.counts.meshlets * sizeof(MbCullRecord)},
                       {kLodName, uint64_t{4} * (layout.records - layout.lod)},
                       {kIdsName, uint64_t{4} * (layout.fields - layout.ids)}};
  for (size_t slot = 0; slot < bits.size(); ++slot)
    sizes[kAttributeNames[page.attributes[slot].semantic]] += bits[slot] / 8;
  uint64_t rest = words.size_bytes();
  for (const auto& [name, bytes] : sizes) rest -= bytes;
  sizes[kTopologyName] = rest;
  return sizes;
}

}  // namespace

EncodedPage encodePackedPage(const PageContent& page, const BakeOptions& /*options*/) {
  const auto attribute_count = static_cast<uint32_t>(page.attributes.size());
  const PackedLayout layout(page.counts, attribute_count, page.flags);
  const uint64_t bytes = packedBytes(page.segments, page.plans, page.flags);
  EncodedPage encoded = {Array<uint8_t>(bytes), bytes, {}};
  auto* words = reinterpret_cast<uint32_t*>(encoded.bytes.data());

  Array<MeshletDesc> descs;
  Array<MbCullRecord> cull;
  uint32_t* record = words + layout.records;
  uint32_t* ids = words + layout.ids;
  uint32_t end_word = layout.fields;
  for (const Segment& segment : page.segments) {
    const SegmentArrays& arrays = segment.arrays;
    descs.insert(descs.end(), arrays.meshlets.descs.begin(), arrays.meshlets.descs.end());
    cull.insert(cull.end(), arrays.cull.begin(), arrays.cull.end());
    ids = std::ranges::copy(segment.triangle_ids, ids).out;
    std::copy_n(arrays.fields.begin(), segment.field_words, words + end_word);
    for (const uint32_t* end = std::ranges::copy(arrays.records, record).out; record != end;
         record += layout.record_words) {
      for (size_t slot = 0; slot < attribute_count; ++slot) record[1 + 2 * slot] += 32 * end_word;
    }
    end_word += segment.field_words;
  }
  finishPackedPage(layout, descs, cull.data(), lodRecords(page).data(), end_word, words);
  encoded.sizes = packedSizes(page, layout, {words, bytes / 4});
  return encoded;
}

}  // namespace meshbake
