#pragma once

// Turns a page into the packed layout, segment by segment, as it is decoded.

#include <optional>

#include "format/lane.hpp"
#include "format/packed_writer.hpp"
#include "reader/pack.hpp"

namespace meshbake::reader {

class PackedOutput {
 public:
  /// `out` has MbPage::packed_bytes, which hold the layout's arrays.
  PackedOutput(const format::PackedLayout& layout, uint32_t bytes, uint32_t* out)
      : layout_(layout), last_word_((bytes - format::kPackedTailBytes) / 4), out_(out) {}

  /// `page` has the page's meshlets so far.
  format::SegmentPacker& beginSegment(const MbSegment& segment, const MbPageView& page);

  /// Vertices, cells and offsets count from 1 in the segment. `offsets` is null if no point is
  /// exact. It overwrites `marks`, which has room for each point and one more.
  void addPositions(const format::Connectivity& connectivity, const format::Lane* cells,
                    const format::Lane* offsets, uint32_t* marks);
  /// The lanes count from 1 in the segment; `second` is for an attribute of four words.
  void addAttribute(const MbAttribute& attribute, const format::Lane* first,
                    const format::Lane* second);

  /// Where the triangle ids go, if the pack has them.
  [[nodiscard]] uint32_t* triangleIds() const { return out_ + layout_.ids; }

  /// Returns whether the page fitted.
  bool finish(const MbPageView& page);
  [[nodiscard]] uint32_t bytes() const {
    return static_cast<uint32_t>(layout_.pageBytes(endWord() - layout_.fields));
  }

 private:
  [[nodiscard]] uint64_t endWord() const { return packer_ ? packer_->endWord() : layout_.fields; }

  format::PackedLayout layout_;
  uint32_t last_word_;
  uint32_t* out_;
  uint32_t to_segment_ = 0;  ///< Added to a vertex's number in the page.
  std::optional<format::SegmentPacker> packer_;
};

}  // namespace meshbake::reader
