#pragma once

// The packed layout of docs/pack-format.md: where a page's parts lie, and how wide their fields
// are. shader.h reads it.

#include "format/format.hpp"

namespace meshbake::format {

inline constexpr uint32_t kPackedHeaderWords = 4;
/// Past the last field, so that two whole words can be read from the place of any field.
inline constexpr uint32_t kPackedTailBytes = 8;
/// A record counts bits in 32.
inline constexpr uint32_t kMaxPackedBytes = (1U << 29) - kPlainAlignment;

inline constexpr uint32_t kPackedWidthBits = 6;  ///< A width is 0 to 32.
inline constexpr uint32_t kShiftBits = 5;
inline constexpr uint32_t kPrefixBits = kShiftBits + 2;  ///< With the flags for floats and exact.
inline constexpr uint32_t kStoredCountBits = 8;
inline constexpr uint32_t kRepeatHeadBits = kStoredCountBits + 4;  ///< With the repeats' width.
inline constexpr uint32_t kExactHeadBits = 3 * kPackedWidthBits;

/// Places in the word that has the form of a meshlet's attribute, above its four widths.
inline constexpr uint32_t kAnchorWidthAt = 24;
inline constexpr uint32_t kMoreWordsAt = 29;
inline constexpr uint32_t kRepeatsAt = 31;

/// The bits of a corner that may name any of a meshlet's vertices. Early triangles take up to 2
/// less.
inline uint32_t cornerBits(uint32_t vertex_count) {
  return std::bit_width((vertex_count - 1) | 3);
}

/// In words from the start of the page.
struct PackedLayout {
  uint32_t meshlet_count, lod, records, record_words;  ///< These four are the page's header.
  uint32_t ids, fields;

  /// `flags` are the pack's.
  PackedLayout(const MbCounts& counts, uint32_t attribute_count, uint32_t flags)
      : meshlet_count(static_cast<uint32_t>(counts.meshlets)),
        lod(kPackedHeaderWords + 4 * meshlet_count),
        records(lod + ((flags & MB_PACK_LOD) != 0 ? 2 * meshlet_count : 0)),
        record_words(1 + 2 * attribute_count + ((flags & MB_PACK_TRIANGLE_IDS) != 0 ? 1 : 0)),
        ids(records + record_words * meshlet_count),
        fields(ids + ((flags & MB_PACK_TRIANGLE_IDS) != 0 ? static_cast<uint32_t>(counts.triangles)
                                                          : 0)) {}

  [[nodiscard]] std::array<uint32_t, kPackedHeaderWords> header() const {
    return {meshlet_count, lod, records, record_words};
  }

  /// The size of a page whose segments' fields take this many words.
  [[nodiscard]] uint64_t pageBytes(uint64_t field_words) const {
    return padTo(4 * (fields + field_words) + kPackedTailBytes, kPlainAlignment);
  }
};

}  // namespace meshbake::format
