#include "format/packed_writer.hpp"

#include <cstring>

namespace meshbake::format {
namespace {

using Halves = std::array<uint64_t, 2>;

bool isZero(const Words& words) {
  const auto halves = std::bit_cast<Halves>(words);
  return (halves[0] | halves[1]) == 0;
}

uint32_t sumOf(const Words& words) {
  return words.at[0] + words.at[1] + words.at[2] + words.at[3];
}

uint32_t packWidths(const Words& widths) {
  uint32_t bits = 0;
  for (uint32_t k = 0; k < 4; ++k) bits |= widths.at[k] << (k * kPackedWidthBits);
  return bits;
}

/// The first corner from `from` on that needs more than `bits`, or their number.
size_t firstWider(std::span<const uint8_t> corners, size_t from, uint32_t bits) {
  const uint64_t high_bits = 0x0101010101010101 * (0xFF << bits & 0xFF);
  for (uint64_t eight = 0; from + 8 <= corners.size(); from += 8) {
    std::memcpy(&eight, &corners[from], sizeof eight);
    if ((eight & high_bits) != 0) return from + std::countr_zero(eight & high_bits) / 8;
  }
  while (from < corners.size() && corners[from] >> bits == 0) ++from;
  return from;
}

}  // namespace

inline void SegmentPacker::BitWriter::put(uint64_t value, uint32_t width) {
  pending |= value << filled;
  filled += width;
  std::memcpy(next, &pending, sizeof pending);
  next += filled / 8;
  pending >>= filled & ~7U;
  filled %= 8;
}

inline void SegmentPacker::BitWriter::put(const Words& values, const Words& widths) {
  for (size_t k = 0; k < 4; ++k) put(values.at[k], widths.at[k]);
}

void SegmentPacker::addPositions(const Connectivity& connectivity, const Lane* cells,
                                 const Lane* offsets, uint8_t* entries, uint32_t to_segment) {
  const auto point_of = [links = connectivity.vertices, to = to_segment](uint32_t vertex) {
    return uint32_t{links[vertex + to].point};
  };
  const auto at_point = [&](const Lane* lanes) {
    return [=](uint32_t vertex) {
      const Lane lane = lanes[point_of(vertex)];
      return Words{{lane[0], lane[1], lane[2], 0}};
    };
  };
  addPositions(connectivity.point_count < connectivity.vertex_count ? entries : nullptr,
               offsets != nullptr, point_of, at_point(cells), at_point(offsets));
}

void SegmentPacker::findRuns(Block& block) {
  uint32_t stored = 1;
  firsts_[0] = 0;
  for (uint32_t v = 1; v < block.vertex_count; ++v) {
    const auto own = std::bit_cast<Halves>(values_[v]);
    const auto before = std::bit_cast<Halves>(values_[v - 1]);
    firsts_[stored] = static_cast<uint16_t>(v);
    stored += ((own[0] ^ before[0]) | (own[1] ^ before[1])) != 0 ? 1 : 0;
  }
  block.stored = stored;
}

void SegmentPacker::measure(Block& block) const {
  const auto first = std::bit_cast<std::array<int32_t, 4>>(values_[0]);
  std::array<int32_t, 4> low = first;
  std::array<int32_t, 4> high = first;
  std::array<int32_t, 4> changed = {};
  for (const Words& words : std::span(values_).first(block.vertex_count)) {
    for (size_t k = 0; k < 4; ++k) {
      const auto word = static_cast<int32_t>(words.at[k]);
      low[k] = word < low[k] ? word : low[k];
      high[k] = word > high[k] ? word : high[k];
      changed[k] |= word ^ first[k];
    }
  }
  // Values on a coarser grid than the mesh's, as those of level geometry are, end in equal bits.
  block.shift =
      std::countr_zero(static_cast<uint32_t>(changed[0] | changed[1] | changed[2] | changed[3])) %
      32;
  block.anchor = std::bit_cast<Words>(low);
  uint32_t anchors = 1;
  for (size_t k = 0; k < 4; ++k) {
    block.widths.at[k] =
        std::bit_width((static_cast<uint32_t>(high[k]) - block.anchor.at[k]) >> block.shift);
    anchors |= zigzag(block.anchor.at[k]);
  }
  block.anchor_bits = std::bit_width(anchors);
  block.stride = sumOf(block.widths);

  const uint32_t repeats = block.vertex_count - block.stored;
  const uint32_t cost = kRepeatHeadBits + block.vertex_count + repeats * block.repeat_bits;
  if (cost >= repeats * block.stride) block.stored = block.vertex_count;
  block.bits = kPrefixBits + (block.repeats() ? cost : 0) + block.word_count * block.anchor_bits +
               block.stored * block.stride;
}

void SegmentPacker::measureExact(Block& block) {
  Words all = {};
  uint32_t count = 0;
  for (Words& words : std::span(exact_).first(block.stored)) {
    count += isZero(words) ? 0 : 1;
    for (size_t k = 0; k < 4; ++k) all.at[k] |= words.at[k] = zigzag(words.at[k]);
  }
  if (count == 0) return;
  for (size_t k = 0; k < 4; ++k) block.exact_widths.at[k] = std::bit_width(all.at[k]);
  block.flags |= MB_PACKED_EXACT;
  block.bits += kExactHeadBits + block.stored + count * sumOf(block.exact_widths);
}

bool SegmentPacker::claim(size_t meshlet, uint32_t bits) {
  bit_ += bits;
  if (target_.meshlet_bits != nullptr) target_.meshlet_bits[meshlet] += bits;
  return target_.words != nullptr && endWord() <= target_.end_word;
}

// Vertices are numbered as they are first used, so the early triangles need fewer bits.
void SegmentPacker::putTriangles(size_t meshlet) {
  const MbMeshletDesc& desc = meshlets_.descs[meshlet];
  const std::span corners(meshlets_.corners + desc.primBegin, size_t{3} * desc.primCount);
  const uint32_t bits = cornerBits(desc.vertexCount);
  const auto fitting = [&](size_t from, uint32_t width) {
    return std::min<uint32_t>(firstWider(corners, 3 * from, width) / 3, UINT8_MAX);
  };
  const uint32_t narrowest = fitting(0, bits - 2);
  const uint32_t narrow = fitting(narrowest, bits - 1);
  target_.records[meshlet * target_.record_words] =
      (desc.vertexCount - 1) | (desc.primCount - 1) << 8 | narrowest << 16 | narrow << 24;
  if (!claim(meshlet, 3 * (bits * desc.primCount - narrowest - narrow))) return;

  BitWriter out = out_;
  const uint8_t* next = corners.data();
  uint32_t width = bits - 2;
  const auto take = [&] {
    const uint32_t fields = next[0] | next[1] << width | next[2] << 2 * width;
    next += 3;
    return uint64_t{fields};
  };
  for (const size_t end : {narrowest, narrow, desc.primCount}) {
    const uint8_t* const last = corners.data() + 3 * end;
    while (last - next >= 6) {
      const uint64_t first = take();
      out.put(first | take() << 3 * width, 6 * width);
    }
    if (next != last) out.put(take(), 3 * width);
    ++width;
  }
  out_ = out;
}

void SegmentPacker::put(size_t meshlet, const Block& block) {
  uint32_t* record = target_.records + meshlet * target_.record_words + 1 + size_t{2} * slot_;
  record[0] = static_cast<uint32_t>(bit_);
  record[1] = packWidths(block.widths) | (block.anchor_bits - 1) << kAnchorWidthAt |
              (block.word_count - 2) << kMoreWordsAt | (block.repeats() ? 1U : 0U) << kRepeatsAt;
  if (!claim(meshlet, block.bits)) return;
  out_.put(block.shift | block.flags << kShiftBits, kPrefixBits);
  if (block.repeats()) putRepeats(block);
  for (size_t k = 0; k < block.word_count; ++k)
    out_.put(zigzag(block.anchor.at[k]), block.anchor_bits);
  putValues(block);
  if ((block.flags & MB_PACKED_EXACT) != 0) putExact(block);
  out_.put(0, 0);  // This clears the rest of the last word.
}

void SegmentPacker::putRepeats(const Block& block) {
  BitWriter out = out_;
  out.put((block.stored - 1) | block.repeat_bits << kStoredCountBits, kRepeatHeadBits);
  for (uint32_t begin = 0, entry = 0; begin < block.vertex_count; begin += 32) {
    uint32_t mask = 0;
    for (; entry < block.stored && firsts_[entry] < begin + 32; ++entry)
      mask |= 1U << (firsts_[entry] - begin);
    out.put(mask, std::min(block.vertex_count - begin, 32U));
  }
  if (block.repeat_bits > 0) {
    for (const uint16_t back : std::span(backs_).first(block.vertex_count - block.stored))
      out.put(back, block.repeat_bits);
  }
  out_ = out;
  for (uint32_t i = 0; i < block.stored; ++i) values_[i] = values_[firsts_[i]];
}

void SegmentPacker::putValues(const Block& block) {
  const std::span values = std::span(values_).first(block.stored);
  const Words anchor = block.anchor;
  const uint32_t shift = block.shift;
  for (Words& words : values) {
    for (size_t k = 0; k < 4; ++k) words.at[k] = (words.at[k] - anchor.at[k]) >> shift;
  }
  BitWriter out = out_;
  const Words widths = block.widths;
  const uint32_t stride = block.stride;
  const auto pair = [&](const Words& words, size_t k) {
    return words.at[k] | uint64_t{words.at[k + 1]} << widths.at[k];
  };
  if (stride > BitWriter::kWidest) {
    for (const Words& words : values) out.put(words, widths);
  } else if (block.word_count == 2) {
    for (const Words& words : values) out.put(pair(words, 0), stride);
  } else {
    for (const Words& words : values)
      out.put(pair(words, 0) | pair(words, 2) << (widths.at[0] + widths.at[1]), stride);
  }
  out_ = out;
}

void SegmentPacker::putExact(const Block& block) {
  BitWriter out = out_;
  out.put(packWidths(block.exact_widths), kExactHeadBits);
  uint32_t count = 0;
  for (uint32_t begin = 0; begin < block.stored; begin += 32) {
    const uint32_t length = std::min(block.stored - begin, 32U);
    uint32_t mask = 0;
    for (uint32_t i = 0; i < length; ++i) {
      const Words words = exact_[count] = exact_[begin + i];
      const uint32_t is_exact = isZero(words) ? 0 : 1;
      mask |= is_exact << i;
      count += is_exact;
    }
    out.put(mask, length);
  }
  for (const Words& words : std::span(exact_).first(count)) out.put(words, block.exact_widths);
  out_ = out;
}

void finishPackedPage(const PackedLayout& layout, std::span<const MbMeshletDesc> descs,
                      const MbCullRecord* cull, const MbMeshletLod* lod, uint32_t end_word,
                      uint32_t* page) {
  std::ranges::copy(layout.header(), page);
  std::memcpy(page + kPackedHeaderWords, cull, descs.size() * sizeof *cull);
  if (layout.records > layout.lod) std::memcpy(page + layout.lod, lod, descs.size() * sizeof *lod);
  uint32_t ids = layout.ids;
  for (size_t m = 0; m < descs.size() && layout.fields > layout.ids; ++m) {
    page[layout.records + (m + 1) * layout.record_words - 1] = ids;
    ids += descs[m].primCount;
  }
  std::fill(page + end_word, page + layout.pageBytes(end_word - layout.fields) / 4, 0);
}

}  // namespace meshbake::format
