#include "format/packed_writer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "compiler/hints.hpp"
#include "format/cpu.hpp"

namespace meshbake::format {
namespace {

uint32_t packWidths(const Words& widths) {
  uint32_t bits = 0;
  for (uint32_t k = 0; k < 4; ++k) bits |= widths.at[k] << (k * kPackedWidthBits);
  return bits;
}

uint64_t eightAt(const uint8_t* bytes) {
  uint64_t eight = 0;
  std::memcpy(&eight, bytes, sizeof eight);
  return eight;
}

/// Closes the gaps between eight bytes that have `width` bits each: in pairs, fours, and halves.
uint64_t squeeze(uint64_t bytes, uint32_t width) {
  const auto join = [&](uint64_t low, uint32_t gap) {
    bytes = (bytes & low) | (bytes & ~low) >> gap;
  };
  join(0x00FF00FF00FF00FF, 8 - width);
  join(0x0000FFFF0000FFFF, 2 * (8 - width));
  join(0x00000000FFFFFFFF, 4 * (8 - width));
  return bytes;
}

/// The first corner from `from` on that needs more than `bits`, or their number.
size_t firstWider(std::span<const uint8_t> corners, size_t from, uint32_t bits) {
  const uint64_t high_bits = 0x0101010101010101U * (0xFF << bits & 0xFF);
  for (; from + 8 <= corners.size(); from += 8) {
    const uint64_t eight = eightAt(&corners[from]);
    if ((eight & high_bits) != 0) return from + std::countr_zero(eight & high_bits) / 8;
  }
  while (from < corners.size() && corners[from] >> bits == 0) ++from;
  return from;
}

/// Moves to the front the items whose flag is `wanted`, and returns how many those are.
template <class Item>
size_t keepFlagged(Item* items, const uint32_t* flags, uint32_t wanted, size_t count) {
  size_t kept = 0;
  for (size_t v = 0; v < count; ++v) {
    items[kept] = items[v];
    kept += flags[v] ^ wanted ^ 1;
  }
  return kept;
}

}  // namespace

/// How the words of a vertex make up its field.
struct SegmentPacker::Fields {
  uint32_t word_count;
  Words anchor = {}, widths = {};
  uint32_t shift = 0;

  [[nodiscard]] uint32_t stride() const {
    return widths.at[0] + widths.at[1] + widths.at[2] + widths.at[3];
  }

  /// Writes those of `count` vertices whose flag is `wanted`, or all if `flags` is null.
  MESHBAKE_ALWAYS_INLINE void put(const Column* columns, const uint32_t* flags, uint32_t wanted,
                                  size_t count, BitWriter& out) const {
    if (stride() == 0) return;
    if (stride() > BitWriter::kWidest) {
      for (size_t v = 0; v < count; ++v) {
        for (size_t k = 0; k < word_count && (flags == nullptr || flags[v] == wanted); ++k)
          out.put((columns[k][v] - anchor.at[k]) >> shift, widths.at[k]);
      }
      return;
    }
    std::array<uint64_t, kMaxMeshletSize + kGroup> fields;
    for (size_t first = 0; first < count; first += kGroup) {
      std::array<uint64_t, kGroup> group = {};
      for (uint32_t k = 0, at = 0; k < word_count; at += widths.at[k++]) {
        for (size_t v = 0; v < kGroup; ++v)
          group[v] |= uint64_t{(columns[k][first + v] - anchor.at[k]) >> shift} << at;
      }
      std::ranges::copy(group, &fields[first]);
    }
    out.putAll(fields.data(),
               flags == nullptr ? count : keepFlagged(fields.data(), flags, wanted, count),
               stride());
  }
};

/// One attribute of one meshlet.
struct SegmentPacker::Block {
  Fields values;
  uint32_t flags, vertex_count;
  uint32_t stored = vertex_count;  ///< How many values are not repeats.
  uint32_t repeat_bits = 0, anchor_bits = 0, bits = 0;
  Fields exact = {3};

  [[nodiscard]] bool repeats() const { return stored < vertex_count; }
  [[nodiscard]] size_t padded() const { return padTo(vertex_count, kGroup); }
};

MESHBAKE_ALWAYS_INLINE inline void SegmentPacker::BitWriter::putAll(uint64_t* fields, size_t count,
                                                                    uint32_t width) {
  const auto put_by = [&](size_t together) {
    std::fill_n(fields + count, together, 0);
    const auto join = [&](size_t first) {
      uint64_t joined = 0;
      for (size_t i = 0; i < together; ++i) joined |= fields[first + i] << i * width;
      return joined;
    };
    size_t first = 0;
    for (; first + together <= count; first += together) put(join(first), together * width);
    put(join(first), (count - first) * width);
  };
  if (4 * width <= kWidest) {
    put_by(4);
  } else if (2 * width <= kWidest) {
    put_by(2);
  } else {
    put_by(1);
  }
}

MESHBAKE_ALWAYS_INLINE inline void SegmentPacker::BitWriter::putMask(const Column& flags,
                                                                     size_t count) {
  for (size_t first = 0; first < count; first += kGroup) {
    uint32_t mask = 0;
    for (uint32_t v = 0; v < kGroup; ++v) mask |= flags[first + v] << v;
    const auto length = static_cast<uint32_t>(std::min(count - first, kGroup));
    put(mbLowBits(mask, length), length);
  }
}

inline void SegmentPacker::pad(uint32_t word_count, uint32_t vertex_count) {
  for (Column& column : std::span(values_).first(word_count)) {
    const uint32_t last = column[vertex_count - 1];
    std::fill_n(&column[vertex_count], kGroup, last);
  }
}

MESHBAKE_ALWAYS_INLINE inline void SegmentPacker::measure(Block& block) {
  Fields& fields = block.values;
  const size_t padded = block.padded();
  uint32_t changed = 0;
  uint32_t anchors = 1;
  for (size_t k = 0; k < fields.word_count; ++k) {
    const Column& column = values_[k];
    int32_t low = INT32_MAX;
    int32_t high = INT32_MIN;
    for (size_t v = 0; v < padded; ++v) {
      const auto word = static_cast<int32_t>(column[v]);
      low = word < low ? word : low;
      high = word > high ? word : high;
      changed |= column[v] ^ column[0];
    }
    fields.anchor.at[k] = low;
    fields.widths.at[k] = static_cast<uint32_t>(high) - low;
    anchors |= zigzag(low);
  }
  // Values on a coarser grid than the mesh's, as those of level geometry are, end in equal bits.
  fields.shift = std::countr_zero(changed) % 32;
  for (size_t k = 0; k < fields.word_count; ++k)
    fields.widths.at[k] = std::bit_width(fields.widths.at[k] >> fields.shift);
  block.anchor_bits = std::bit_width(anchors);

  const uint32_t repeats = block.vertex_count - block.stored;
  const uint32_t cost = kRepeatHeadBits + block.vertex_count + repeats * block.repeat_bits;
  if (cost >= repeats * fields.stride()) block.stored = block.vertex_count;
  block.bits = kPrefixBits + (block.repeats() ? cost : 0) + fields.word_count * block.anchor_bits +
               block.stored * fields.stride();
}

MESHBAKE_ALWAYS_INLINE inline void SegmentPacker::measureExact(Block& block) {
  const uint32_t vertex_count = block.vertex_count;
  const uint32_t all_stored = block.repeats() ? 0 : 1;
  std::array<uint32_t, 3> all = {};
  uint32_t count = 0;
  for (size_t v = 0, padded = block.padded(); v < padded; ++v) {
    uint32_t any = 0;
    for (size_t k = 0; k < 3; ++k) {
      const uint32_t code = exact_[k][v] =
          zigzag(exact_[k][v]) & maskOf(static_cast<uint32_t>(v) < vertex_count);
      all[k] |= code;
      any |= code;
    }
    count += is_exact_[v] = maskOf(any != 0) & (fresh_[v] | all_stored) & 1;
  }
  if (count == 0) return;
  for (size_t k = 0; k < 3; ++k) block.exact.widths.at[k] = std::bit_width(all[k]);
  block.flags |= MB_PACKED_EXACT;
  block.bits += kExactHeadBits + block.stored + count * block.exact.stride();
}

inline bool SegmentPacker::claim(size_t meshlet, uint32_t bits) {
  bit_ += bits;
  if (target_.meshlet_bits != nullptr) target_.meshlet_bits[meshlet] += bits;
  return target_.words != nullptr && endWord() <= target_.end_word;
}

// Vertices are numbered as they are first used, so the early triangles need fewer bits.
MESHBAKE_ALWAYS_INLINE inline void SegmentPacker::putTriangles(size_t meshlet) {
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
  size_t next = 0;
  uint32_t width = bits - 2;
  for (const size_t end : {3 * narrowest, 3 * narrow, 3 * desc.primCount}) {
    const size_t together = 8 * width <= BitWriter::kWidest ? 8 : 7;
    for (; next + 8 <= end; next += together) {
      out.put(squeeze(eightAt(&corners[next]), width) & ((uint64_t{1} << together * width) - 1),
              together * width);
    }
    // The rest lie at the top of the eight that end with them.
    const size_t rest = end - next;
    uint64_t last = 0;
    if (end >= 8) {
      last = eightAt(&corners[end - 8]) >> 8 >> (8 * (7 - rest));
    } else {
      for (size_t i = 0; i < rest; ++i) last |= uint64_t{corners[next + i]} << 8 * i;
    }
    out.put(squeeze(last, width), rest * width);
    next = end;
    ++width;
  }
  out_ = out;
}

MESHBAKE_ALWAYS_INLINE inline void SegmentPacker::putExact(const Block& block, BitWriter& out) {
  out.put(packWidths(block.exact.widths), kExactHeadBits);
  Column& of_stored = backs_;  // Those are written by now.
  of_stored = is_exact_;
  if (block.repeats()) keepFlagged(of_stored.data(), fresh_.data(), 1, block.vertex_count);
  out.putMask(of_stored, block.stored);
  block.exact.put(exact_.data(), is_exact_.data(), 1, block.vertex_count, out);
}

MESHBAKE_ALWAYS_INLINE inline void SegmentPacker::put(size_t meshlet, const Block& block) {
  const Fields& fields = block.values;
  uint32_t* record = target_.records + meshlet * target_.record_words + 1 + size_t{2} * slot_;
  record[0] = static_cast<uint32_t>(bit_);
  record[1] = packWidths(fields.widths) | (block.anchor_bits - 1) << kAnchorWidthAt |
              (fields.word_count - 2) << kMoreWordsAt | (block.repeats() ? 1U : 0U) << kRepeatsAt;
  if (!claim(meshlet, block.bits)) return;
  BitWriter out = out_;
  out.put(fields.shift | block.flags << kShiftBits, kPrefixBits);
  if (block.repeats()) {
    out.put((block.stored - 1) | block.repeat_bits << kStoredCountBits, kRepeatHeadBits);
    out.putMask(fresh_, block.vertex_count);
    Fields{1, {}, {{block.repeat_bits}}}.put(&backs_, fresh_.data(), 0, block.vertex_count, out);
  }
  for (size_t k = 0; k < fields.word_count; ++k)
    out.put(zigzag(fields.anchor.at[k]), block.anchor_bits);
  fields.put(values_.data(), block.repeats() ? fresh_.data() : nullptr, 1, block.vertex_count, out);
  if ((block.flags & MB_PACKED_EXACT) != 0) putExact(block, out);
  out.put(0, 0);  // This clears the rest of the last word.
  out_ = out;
}

void SegmentPacker::putPositions(size_t meshlet, bool by_points, bool any_exact) {
  runFastest([=, this] {
    Block block = {{3}, 0, meshlets_.descs[meshlet].vertexCount};
    pad(3, block.vertex_count);
    if (by_points) {
      uint32_t stored = 0;
      uint32_t all_backs = 0;
      std::fill_n(&fresh_[block.vertex_count], kGroup, 0);
      std::fill_n(&backs_[block.vertex_count], kGroup, 0);
      for (size_t v = 0, padded = block.padded(); v < padded; ++v) {
        stored += fresh_[v];
        all_backs |= backs_[v];
      }
      block.stored = stored;
      block.repeat_bits = std::bit_width(all_backs);
    }
    measure(block);
    if (any_exact) measureExact(block);
    putTriangles(meshlet);
    put(meshlet, block);
  });
}

void SegmentPacker::putAttribute(size_t meshlet, uint32_t word_count, bool is_float) {
  runFastest([=, this] {
    Block block = {
        {word_count}, is_float ? MB_PACKED_FLOAT : 0, meshlets_.descs[meshlet].vertexCount};
    pad(word_count, block.vertex_count);
    const size_t padded = block.padded();
    // Any further columns are of an earlier attribute, so two of its own stand in for them.
    const Column& third = values_[word_count > 2 ? 2 : 0];
    const Column& fourth = values_[word_count - 1];
    uint32_t stored = fresh_[0] = 1;
    for (size_t v = 0; v < padded; ++v) {
      const auto change = [v](const Column& column) { return column[v] ^ column[v + 1]; };
      stored += fresh_[v + 1] =
          (change(values_[0]) | change(values_[1]) | change(third) | change(fourth)) != 0 ? 1 : 0;
    }
    block.stored = stored;
    measure(block);
    put(meshlet, block);
  });
}

void SegmentPacker::addPositions(const Connectivity& connectivity, const Lane* cells,
                                 const Lane* offsets, uint32_t* marks, uint32_t to_segment) {
  const Links* const links = connectivity.vertices;
  const bool by_points = connectivity.point_count < connectivity.vertex_count;
  if (by_points) std::fill_n(marks, connectivity.point_count + 1, UINT32_MAX);
  // A point's mark is this plus the place of its stored value. Each meshlet's are below all before.
  uint32_t first_mark = 0;
  for (size_t m = 0; m < meshlets_.descs.size(); ++m) {
    const std::span vertices = verticesOf(m);
    std::array<uint32_t, kMaxMeshletSize> points;
    uint32_t next = first_mark -= 2 * kMaxMeshletSize;
    Lane off_grid = {};
    for (size_t v = 0; v < vertices.size(); ++v) {
      const size_t point = points[v] = links[vertices[v] + to_segment].point;
      for (size_t k = 0; k < 3; ++k) values_[k][v] = wordOf(cells + point, k);
      if (offsets != nullptr) off_grid = off_grid | offsets[point];
      if (!by_points) continue;
      const uint32_t old = marks[point];
      const uint32_t own = marks[point] = std::min(old, next);
      next += fresh_[v] = old > next ? 1 : 0;
      backs_[v] = next - 1 - own;
    }
    const bool any_exact = (off_grid[0] | off_grid[1] | off_grid[2]) != 0;
    for (size_t v = 0; v < vertices.size() && any_exact; ++v) {
      for (size_t k = 0; k < 3; ++k) exact_[k][v] = wordOf(offsets + points[v], k);
    }
    putPositions(m, by_points, any_exact);
  }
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
