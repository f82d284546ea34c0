#include "reader/packed_output.hpp"

namespace meshbake::reader {

using namespace format;

SegmentPacker& PackedOutput::beginSegment(const MbSegment& segment, const MbPageView& page) {
  to_segment_ = 1 - segment.first_vertex;
  // One word past the end is as much too far as any more.
  const auto first_word = static_cast<uint32_t>(std::min<uint64_t>(endWord(), last_word_ + 1));
  return packer_.emplace(
      MeshletRun{{page.meshlets + segment.first_meshlet, segment.meshlet_count},
                 page.vertex_indices,
                 page.triangles},
      PackedTarget{out_ + layout_.records + size_t{segment.first_meshlet} * layout_.record_words,
                   layout_.record_words, out_, first_word, last_word_, nullptr});
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): a segment has begun.
void PackedOutput::addPositions(const Connectivity& connectivity, const Lane* cells,
                                const Lane* offsets) {
  packer_->addPositions(connectivity, cells, offsets, entries_, to_segment_);
}

void PackedOutput::addAttribute(const MbAttribute& attribute, const Lane* first,
                                const Lane* second) {
  const uint32_t count = wordCount(attribute);
  const auto add = [&](const auto& words_at) {
    packer_->addAttribute(count, attribute.encoding == MB_ENCODING_FLOAT,
                          [&, to = to_segment_](uint32_t vertex) { return words_at(vertex + to); });
  };
  if (count == 2) {
    add([=](uint32_t i) { return Words{{first[i][0], first[i][1], 0, 0}}; });
  } else if (count == 3) {
    add([=](uint32_t i) { return Words{{first[i][0], first[i][1], first[i][2], 0}}; });
  } else {
    add([=](uint32_t i) { return Words{{first[i][0], first[i][1], second[i][0], second[i][1]}}; });
  }
}
// NOLINTEND(bugprone-unchecked-optional-access)

bool PackedOutput::finish(const MbPageView& page) {
  if (endWord() > last_word_) return false;
  finishPackedPage(layout_, {page.meshlets, layout_.meshlet_count}, page.cull, page.lod,
                   static_cast<uint32_t>(endWord()), out_);
  return true;
}

}  // namespace meshbake::reader
