// Decodes a page from its zstd frame of streams.

#include "format/color_levels.hpp"
#include "format/predict.hpp"
#include "reader/decoder.hpp"
#include "reader/lane_reader.hpp"
#include "reader/output.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

class PageDecoder {
 public:
  PageDecoder(MbDecoder& decoder, uint32_t page, const MbPageBuffers& buffers, PackedOutput* packed)
      : d_(decoder),
        info_(decoder.pack->info),
        page_(info_.pages[page]),
        details_(decoder.pack->page_details[page]),
        attributes_(info_.attributes + page_.first_attribute, page_.attribute_count),
        buffers_(buffers),
        packed_(packed) {}

  bool decode(std::span<const uint8_t> bytes) {
    if (!openStreams(bytes)) return false;
    d_.page.filled = {};
    for (const MbSegment& segment :
         std::span(info_.segments + page_.first_segment, page_.segment_count)) {
      if (!decodeSegment(segment)) return false;
    }
    if ((info_.flags & MB_PACK_TRIANGLE_IDS) != 0) readTriangleIds();
    const MbCounts& filled = d_.page.filled;
    if ((d_.lod != nullptr && !readSources()) || filled.triangles != page_.counts.triangles ||
        filled.vertex_indices != page_.counts.vertex_indices ||
        filled.triangle_bytes != page_.counts.triangle_bytes ||
        !std::ranges::all_of(streams_, &ByteReader::finished)) {
      return false;
    }
    if (packed_ != nullptr) return packed_->finish(view());
    writeMeshlets(page_.counts, view(), buffers_);
    return true;
  }

 private:
  [[nodiscard]] MbPageView view() const {
    return {d_.page.meshlets,  d_.cull, d_.lod, d_.page.vertex_indices,
            d_.page.triangles, nullptr, nullptr};
  }

  bool openStreams(std::span<const uint8_t> bytes) {
    const size_t size = details_.plain_bytes;
    if (ZSTD_decompressDCtx(d_.zstd, d_.plain, size, bytes.data(), bytes.size()) != size) {
      return false;
    }
    std::memset(d_.plain + size, 0, kStreamPadding);
    ByteReader sizes = {d_.plain, size};
    for (ByteReader& stream : std::span(streams_).first(streamCount(info_.flags, attributes_))) {
      stream.size = sizes.varint();
    }
    uint64_t offset = sizes.position;
    for (ByteReader& stream : streams_) {
      if (offset > size) return false;
      stream.data = d_.plain + offset;
      offset += stream.size;
    }
    return offset == size;
  }

  bool decodeSegment(const MbSegment& segment) {
    const MbMesh& mesh = info_.meshes[segment.mesh];
    segment_flags_ = streams_[kSeeds].byte();
    const bool seams = (segment_flags_ & kHasSeams) != 0;
    if (!readTopology(info_, segment, seams, streams_, d_.topology, d_.page, connectivity_))
      return false;
    if (packed_ != nullptr) packed_->beginSegment(segment, view());
    if (!readBounds(segment, mesh) || !readPositions(segment, mesh)) return false;
    return std::ranges::all_of(attributes_.subspan(1), [&](const MbAttribute& attribute) {
      return readAttribute(segment, mesh, attribute);
    });
  }

  bool readBounds(const MbSegment& segment, const MbMesh& mesh) {
    const Lane* deltas = d_.lanes[0];
    if (!readResiduals(streams_, kCenterChannel, segment.meshlet_count, d_.lanes[0])) return false;
    uint32_t radius = 0;
    Lane cell = {};
    for (MbCullRecord& record : std::span(d_.cull + segment.first_meshlet, segment.meshlet_count)) {
      const uint32_t code = streams_[kRadii].varint();
      radius = (radius + unzigzag(code >> 1)) & 0xFFFF;
      const uint32_t shift = centerShift(radius, mesh.cull_scale);
      const Lane delta = *deltas++;
      const auto move = [&](uint32_t from, uint32_t by) {
        return (((from >> shift) + by) << shift) & kCellMask;
      };
      cell = Lane{move(cell[0], delta[0]), move(cell[1], delta[1]), move(cell[2], delta[2]), 0};
      record = {cell[0], cell[1], cell[2], radius << 16};
      if ((code & 1) == 0) continue;
      uint64_t cone = 0;
      for (int i = 0; i < kConeBytes; ++i) cone |= uint64_t{streams_[kCones].byte()} << (8 * i);
      addConeBits(record, cone);
    }
    return true;
  }

  bool readPositions(const MbSegment& segment, const MbMesh& mesh) {
    const Connectivity& c = connectivity_;
    Lane* cells = d_.cells;
    cells[0] = originLane(mesh);
    if (!readCells(streams_, c, cells)) return false;
    vertex_cells_ = vertexCells(c, cells, d_.vertex_cells);

    // Per point, how many floats its exact position lies from its cell's.
    const uint32_t exact_count = streams_[kExactGaps].varint();
    Lane* offsets = d_.lanes[0];
    if (exact_count > 0) {
      if (attributes_[0].compact_bytes != 0 || exact_count > c.point_count ||
          !readResiduals(streams_, kExactChannel, exact_count, d_.lanes[1])) {
        return false;
      }
      std::fill_n(offsets, c.point_count + 1, Lane{});
      uint64_t point = 0;
      for (uint32_t i = 0; i < exact_count; ++i) {
        point += uint64_t{streams_[kExactGaps].varint()} + 1;
        if (point > c.point_count) return false;
        offsets[point] = d_.lanes[1][i];
      }
    }

    const Lane* const exact = exact_count > 0 ? offsets : nullptr;
    if (packed_ != nullptr) packed_->addPositions(c, cells, exact, d_.topology.marks);
    forEachBuffer(buffers_, attributes_[0], segment.first_vertex,
                  [&](const MbAttributeBuffer& buffer, uint8_t* out) {
                    writePositions(mesh, c, {cells, vertex_cells_, exact}, d_.lanes[1], buffer,
                                   out);
                  });
    return true;
  }

  bool readAttribute(const MbSegment& segment, const MbMesh& mesh, const MbAttribute& attribute) {
    const uint32_t count = connectivity_.vertex_count;
    for (Lane* values : std::span(d_.lanes).first(laneCount(attribute))) {
      if (!readLane(streams_, attribute, connectivity_, vertex_cells_, values)) return false;
      const uint32_t limit = d_.pack->joint_limits[segment.mesh];
      if (attribute.semantic == MB_JOINTS &&
          std::any_of(values + 1, values + 1 + count,
                      [&](const Lane& j) { return std::max(j[0], j[1]) >= limit; })) {
        return false;
      }
    }
    if (attribute.semantic == MB_COLOR && attribute.index == 0 &&
        (segment_flags_ & kHasColorLevels) != 0) {
      wordsFromLevels(count);
    }
    if (packed_ != nullptr) packed_->addAttribute(attribute, d_.lanes[0], d_.lanes[1]);
    forEachBuffer(buffers_, attribute, segment.first_vertex,
                  [&](const MbAttributeBuffer& buffer, uint8_t* out) {
                    writeAttribute(attribute, mesh, d_.lanes[0] + 1, d_.lanes[1] + 1, count, buffer,
                                   out);
                  });
    return true;
  }

  void wordsFromLevels(uint32_t count) {
    for (size_t lane = 0; lane < d_.lanes.size(); ++lane) {
      for (Lane& value : std::span(d_.lanes[lane] + 1, count)) {
        value = Lane{levelWords(2 * lane)[value[0] % kColorLevels],
                     levelWords(2 * lane + 1)[value[1] % kColorLevels], 0, 0};
      }
    }
  }

  void readTriangleIds() {
    uint32_t id = MB_NONE;
    for (uint64_t t = 0; t < page_.counts.triangles; ++t) {
      id += unzigzag(streams_[kTriangleIds].varint());
      if (buffers_.triangle_ids != nullptr) buffers_.triangle_ids[t] = id;
    }
  }

  bool readSources() {
    uint32_t source = MB_NONE;
    for (uint32_t g = details_.first_group; g < details_.first_group + details_.group_count; ++g) {
      const MbGroup& group = info_.groups[g];
      for (MbMeshletLod& lod : std::span(d_.lod + group.first_meshlet, group.meshlet_count)) {
        source += unzigzag(streams_[kSources].varint());
        if (!validSource(info_, group.mesh, source)) return false;
        lod = {g, source};
      }
    }
    return true;
  }

  MbDecoder& d_;
  const MbInfo& info_;
  const MbPage& page_;
  const PageDetails& details_;
  std::span<const MbAttribute> attributes_;
  const MbPageBuffers& buffers_;
  PackedOutput* packed_;  ///< Or null.
  Streams streams_;
  Connectivity connectivity_ = {};
  const Lane* vertex_cells_ = nullptr;
  uint32_t segment_flags_ = 0;
};

}  // namespace

MbResult decodeCompressedPage(MbDecoder& decoder, uint32_t page, std::span<const uint8_t> bytes,
                              const MbPageBuffers& buffers, PackedOutput* packed) {
  if (const MbResult result = checkPage(*decoder.pack, page, bytes); result != MB_OK) return result;
  return PageDecoder(decoder, page, buffers, packed).decode(bytes) ? MB_OK : MB_ERROR_MALFORMED;
}

}  // namespace meshbake::reader
