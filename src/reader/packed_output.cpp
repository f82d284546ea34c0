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
                                const Lane* offsets, uint32_t* marks) {
  packer_->addPositions(connectivity, cells, offsets, marks, to_segment_);
}

void PackedOutput::addAttribute(const MbAttribute& attribute, const Lane* first,
                                const Lane* second) {
  const uint32_t count = wordCount(attribute);
  // Words 2 and 3 of four are 0 and 1 of the second lane.
  const auto* third = reinterpret_cast<const uint8_t*>(count == 4 ? second : first) +
                      (count == 4 ? 0 : 2 * sizeof(uint32_t));
  packer_->addAttribute(
      count, attribute.encoding == MB_ENCODING_FLOAT, [=, to = to_segment_](uint32_t vertex) {
        const size_t at = size_t{4} * (vertex + to);
        return Words{
            {wordOf(first, at), wordOf(first, at + 1), wordOf(third, at), wordOf(third, at + 1)}};
      });
}
// NOLINTEND(bugprone-unchecked-optional-access)

bool PackedOutput::finish(const MbPageView& page) {
  if (endWord() > last_word_) return false;
  finishPackedPage(layout_, {page.meshlets, layout_.meshlet_count}, page.cull, page.lod,
                   static_cast<uint32_t>(endWord()), out_);
  return true;
}

}  // namespace meshbake::reader
