// Pages that are stored in the packed layout: checked in place, and turned into the classic one on
// request.

#include "reader/decoder.hpp"
#include "reader/output.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

/// Finds where each run of fields ends, without reading the values. shader.h keeps corners and
/// repeats in range by itself, so a page whose runs all end within it is safe to read.
class PackedChecker {
 public:
  PackedChecker(const MbPack& pack, uint32_t page, const uint32_t* words)
      : pack_(pack),
        info_(pack.info),
        page_(info_.pages[page]),
        attributes_(info_.attributes + page_.first_attribute, page_.attribute_count),
        layout_(page_.counts, page_.attribute_count, info_.flags),
        words_(words),
        end_(8 * (page_.size - kPackedTailBytes)) {}

  bool check(const PageDetails& details) {
    if (!std::ranges::equal(layout_.header(), std::span(words_, kPackedHeaderWords))) return false;
    for (const MbSegment& s :
         std::span(info_.segments + page_.first_segment, page_.segment_count)) {
      for (uint32_t m = s.first_meshlet; m < s.first_meshlet + s.meshlet_count; ++m) {
        if (!checkMeshlet(m, pack_.joint_limits[s.mesh])) return false;
      }
      if (seen_.vertex_indices != s.first_vertex + s.vertex_count) return false;
    }
    return seen_.triangles == page_.counts.triangles &&
           seen_.vertex_indices == page_.counts.vertex_indices &&
           seen_.triangle_bytes == page_.counts.triangle_bytes &&
           validLod(info_, details, reinterpret_cast<const MbMeshletLod*>(words_ + layout_.lod));
  }

 private:
  bool checkMeshlet(uint32_t index, uint32_t joint_limit) {
    const MbPackedMeshlet meshlet = mbPackedMeshlet(words_, 0, index);
    const uint32_t* record = words_ + meshlet.record;
    if (meshlet.vertexCount > info_.max_vertices || meshlet.primCount > info_.max_triangles ||
        meshlet.triangles_at > record[1] ||
        (layout_.fields > layout_.ids &&
         record[layout_.record_words - 1] != layout_.ids + seen_.triangles)) {
      return false;
    }
    seen_.vertex_indices += meshlet.vertexCount;
    seen_.triangles += meshlet.primCount;
    seen_.triangle_bytes += padTo(uint64_t{3} * meshlet.primCount, 4);
    for (uint32_t slot = 0; slot < attributes_.size(); ++slot) {
      const MbAttribute& attribute = attributes_[slot];
      if (!checkFields(attribute, record[1 + 2 * slot], record[2 + 2 * slot],
                       meshlet.vertexCount) ||
          (attribute.semantic == MB_JOINTS && !checkJoints(meshlet, slot, joint_limit))) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] uint32_t bitsAt(uint64_t at) const {
    return mbPageBits(words_, 0, static_cast<uint32_t>(at));
  }

  [[nodiscard]] uint32_t setBits(uint64_t at, uint32_t count) const {
    return (mbMaskRank(words_, 0, static_cast<uint32_t>(at), count - 1) + 1) / 2;
  }

  /// The sum of the first `count` widths; more than any page has if one is too wide, or one of the
  /// others is not 0.
  static uint64_t strideOf(uint32_t widths, uint32_t count) {
    const MbUint4 w = mbUnpackWidths(widths);
    const bool valid = ((w.x + 31) | (w.y + 31) | (w.z + 31) | (w.w + 31)) < 64 &&
                       widths >> (count * kPackedWidthBits) == 0;
    return valid ? w.x + w.y + w.z + w.w : uint64_t{UINT32_MAX};
  }

  [[nodiscard]] bool checkFields(const MbAttribute& attribute, uint64_t at, uint32_t form,
                                 uint32_t vertex_count) const {
    const uint32_t word_count = wordCount(attribute);
    if (at > end_ || (form >> kMoreWordsAt & 3) != word_count - 2) return false;
    const uint32_t prefix = bitsAt(at);
    const uint32_t flags = prefix >> kShiftBits;
    at += kPrefixBits;
    uint32_t stored = vertex_count;
    if (form >> kRepeatsAt != 0) {
      stored = mbLowBits(prefix >> kPrefixBits, kStoredCountBits) + 1;
      at += kRepeatHeadBits;
      if (at + vertex_count > end_ || setBits(at, vertex_count) != stored) return false;
      at += vertex_count +
            (vertex_count - stored) * (prefix >> (kPrefixBits + kStoredCountBits) & 15);
    }
    at += uint64_t{word_count} * ((form >> kAnchorWidthAt & 31) + 1) +
          stored * strideOf(mbLowBits(form, kAnchorWidthAt), word_count);
    if ((flags & MB_PACKED_EXACT) != 0) {
      if (at + kExactHeadBits + stored > end_) return false;
      const uint64_t stride = strideOf(mbLowBits(bitsAt(at), kExactHeadBits), 3);
      at += kExactHeadBits + stored + setBits(at + kExactHeadBits, stored) * stride;
    }
    return at <= end_ &&
           ((flags & MB_PACKED_FLOAT) != 0) == (attribute.encoding == MB_ENCODING_FLOAT);
  }

  [[nodiscard]] bool checkJoints(const MbPackedMeshlet& meshlet, uint32_t slot,
                                 uint32_t limit) const {
    const MbPackedAttribute joints = mbPackedAttribute(words_, meshlet, slot);
    const auto reach = [&](uint64_t anchor, uint32_t width) {
      return anchor + (((uint64_t{1} << width) - 1) << joints.shift);
    };
    if (std::max({reach(joints.anchor.x, joints.widths.x), reach(joints.anchor.y, joints.widths.y),
                  reach(joints.anchor.z, joints.widths.z),
                  reach(joints.anchor.w, joints.widths.w)}) < limit) {
      return true;
    }
    for (uint32_t entry = 0; entry < joints.stored; ++entry) {
      const MbUint4 j = mbPackedEntryWords(words_, joints, entry);
      if (std::max({j.x, j.y, j.z, j.w}) >= limit) return false;
    }
    return true;
  }

  const MbPack& pack_;
  const MbInfo& info_;
  const MbPage& page_;
  std::span<const MbAttribute> attributes_;
  PackedLayout layout_;
  const uint32_t* words_;
  uint64_t end_;  ///< In bits.
  MbCounts seen_ = {};
};

/// Each meshlet has vertices of its own, which follow those of the one before.
void unpackMeshlets(const uint32_t* words, uint32_t count, const PageTopology& out) {
  MbMeshletDesc desc = {};
  for (uint32_t m = 0; m < count; ++m) {
    const MbPackedMeshlet meshlet = mbPackedMeshlet(words, 0, m);
    desc.vertexCount = meshlet.vertexCount;
    desc.primCount = meshlet.primCount;
    out.meshlets[m] = desc;
    for (uint32_t v = 0; v < meshlet.vertexCount; ++v, ++desc.vertexBegin)
      out.vertex_indices[desc.vertexBegin] = static_cast<uint16_t>(desc.vertexBegin);
    for (uint32_t t = 0; t < meshlet.primCount; ++t) {
      const MbUint3 corners = mbPackedTriangle(words, meshlet, t);
      for (const uint32_t corner : {corners.x, corners.y, corners.z})
        out.triangles[desc.primBegin++] = static_cast<uint8_t>(corner);
    }
    while (desc.primBegin % 4 != 0) out.triangles[desc.primBegin++] = 0;
  }
}

/// Of one meshlet.
void unpackValues(MbDecoder& d, const uint32_t* words, const MbPackedMeshlet& meshlet,
                  const MbMesh& mesh, uint32_t slot, const MbAttributeBuffer& buffer,
                  uint8_t* out) {
  const MbPackedAttribute values = mbPackedAttribute(words, meshlet, slot);
  if (slot == 0) {
    return writeVertices(out, buffer.stride, meshlet.vertexCount, [&](uint32_t v) {
      return mbPackedPosition(words, values, v, mesh.position_step);
    });
  }
  for (uint32_t v = 0; v < meshlet.vertexCount; ++v) {
    const MbUint4 value = mbPackedWords(words, values, v);
    d.lanes[0][v] = Lane{value.x, value.y, value.z, 0};
    d.lanes[1][v] = Lane{value.z, value.w, 0, 0};
  }
  writeAttribute(d.pack->info.attributes[mesh.first_attribute + slot], mesh, d.lanes[0], d.lanes[1],
                 meshlet.vertexCount, buffer, out);
}

}  // namespace

MbResult decodePackedPage(MbDecoder& decoder, uint32_t page, std::span<const uint8_t> bytes,
                          const MbPageBuffers& buffers) {
  const MbResult result = mbCheckPacked(decoder.pack, page, bytes.data(), bytes.size());
  if (result != MB_OK) return result;
  const MbInfo& info = decoder.pack->info;
  const MbPage& p = info.pages[page];
  const PackedLayout layout(p.counts, p.attribute_count, info.flags);
  const auto* words = reinterpret_cast<const uint32_t*>(bytes.data());
  const PageTopology& topology = decoder.page;
  unpackMeshlets(words, layout.meshlet_count, topology);
  writeMeshlets(
      p.counts,
      {topology.meshlets, reinterpret_cast<const MbCullRecord*>(words + kPackedHeaderWords),
       layout.records > layout.lod ? reinterpret_cast<const MbMeshletLod*>(words + layout.lod)
                                   : nullptr,
       topology.vertex_indices, topology.triangles, nullptr,
       layout.fields > layout.ids ? words + layout.ids : nullptr},
      buffers);
  for (const MbSegment& s : std::span(info.segments + p.first_segment, p.segment_count)) {
    for (uint32_t slot = 0; slot < p.attribute_count; ++slot) {
      const auto write = [&](const MbAttributeBuffer& buffer, uint8_t* out) {
        for (uint32_t m = s.first_meshlet; m < s.first_meshlet + s.meshlet_count; ++m) {
          unpackValues(decoder, words, mbPackedMeshlet(words, 0, m), info.meshes[s.mesh], slot,
                       buffer, out + size_t{topology.meshlets[m].vertexBegin} * buffer.stride);
        }
      };
      forEachBuffer(buffers, info.attributes[p.first_attribute + slot], 0, write);
    }
  }
  return MB_OK;
}

}  // namespace meshbake::reader

MbResult mbCheckPacked(const MbPack* pack, uint32_t page, const void* bytes, size_t size) {
  using namespace meshbake::reader;
  if ((pack->info.flags & MB_PACK_PACKED) == 0 || reinterpret_cast<uintptr_t>(bytes) % 4 != 0) {
    return MB_ERROR_ARGUMENT;
  }
  const MbResult result = checkPage(*pack, page, {static_cast<const uint8_t*>(bytes), size});
  if (result != MB_OK) return result;
  return PackedChecker(*pack, page, static_cast<const uint32_t*>(bytes))
                 .check(pack->page_details[page])
             ? MB_OK
             : MB_ERROR_MALFORMED;
}
