// Pages of an uncompressed pack: checked in place, and converted to other layouts on request.

#include <functional>

#include "reader/decoder.hpp"
#include "reader/output.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

bool validMeshlets(const MbInfo& info, const MbPage& page, const MbPageView& view) {
  MbCounts seen = {};
  for (const MbSegment& s : std::span(info.segments + page.first_segment, page.segment_count)) {
    for (const MbMeshletDesc& m : std::span(view.meshlets + s.first_meshlet, s.meshlet_count)) {
      if (m.vertexBegin != seen.vertex_indices || m.primBegin != seen.triangle_bytes ||
          m.vertexCount - 1 >= info.max_vertices || m.primCount - 1 >= info.max_triangles) {
        return false;
      }
      seen.vertex_indices += m.vertexCount;
      seen.triangles += m.primCount;
      seen.triangle_bytes += padTo(uint64_t{3} * m.primCount, 4);
      if (seen.vertex_indices > page.counts.vertex_indices ||
          seen.triangle_bytes > page.counts.triangle_bytes) {
        return false;
      }
      const auto [lowest, highest] =
          std::ranges::minmax(std::span(view.vertex_indices + m.vertexBegin, m.vertexCount));
      const std::span triangles(view.triangles + m.primBegin, view.triangles + seen.triangle_bytes);
      if (lowest < s.first_vertex || highest >= s.first_vertex + s.vertex_count ||
          std::ranges::max(triangles) >= m.vertexCount) {
        return false;
      }
    }
  }
  return seen.triangles == page.counts.triangles &&
         seen.vertex_indices == page.counts.vertex_indices &&
         seen.triangle_bytes == page.counts.triangle_bytes;
}

/// Calls `visit(attribute, segment, the segment's stored values)`.
template <class Visit>
void forEachRun(const MbInfo& info, const MbPage& page, const uint8_t* array, const Visit& visit) {
  for (const MbAttribute& a :
       std::span(info.attributes + page.first_attribute, page.attribute_count)) {
    const size_t bytes = storedBytes(a);
    for (const MbSegment& s : std::span(info.segments + page.first_segment, page.segment_count)) {
      visit(a, s, array + s.first_vertex * bytes);
    }
    array += padTo(page.counts.vertices * bytes, kPlainAlignment);
  }
}

template <class T>
T load(const uint8_t* array, size_t index) {
  T value;
  std::memcpy(&value, array + index * sizeof value, sizeof value);
  return value;
}

bool validJoints(const MbPack& pack, const MbPage& page, const MbPageView& view) {
  bool valid = true;
  forEachRun(pack.info, page, view.attributes,
             [&](const MbAttribute& a, const MbSegment& segment, const uint8_t* stored) {
               if (a.semantic != MB_JOINTS) return;
               for (size_t i = 0; i < size_t{4} * segment.vertex_count; ++i) {
                 const double joint = a.compact_bytes != 0
                                          ? static_cast<float>(load<int16_t>(stored, i))
                                          : load<float>(stored, i);
                 valid = valid && joint >= 0 && joint < pack.joint_limits[segment.mesh];
               }
             });
  return valid;
}

void convertRun(MbDecoder& d, const MbAttribute& a, const MbSegment& segment, const uint8_t* stored,
                const MbAttributeBuffer& buffer, uint8_t* out) {
  const MbMesh& mesh = d.pack->info.meshes[segment.mesh];
  const size_t bytes = storedBytes(a);
  const uint32_t count = segment.vertex_count;
  if (a.compact_bytes == 0 || buffer.format == MB_FORMAT_COMPACT) {
    const size_t run = buffer.stride == bytes ? count : 1;
    for (size_t i = 0; i < count; i += run) {
      std::memcpy(out + i * buffer.stride, stored + i * bytes, run * bytes);
    }
  } else if (a.semantic == MB_POSITION) {
    writeVertices(out, buffer.stride, count, [&](size_t i) {
      return mbUnpackPosition(load<uint32_t>(stored, 2 * i), load<uint32_t>(stored, 2 * i + 1),
                              mesh.grid_origin, mesh.position_step);
    });
  } else {
    for (size_t i = 0; i < count; ++i) {
      const auto word = [&](size_t k) {
        return 2 * k < bytes ? static_cast<uint32_t>(load<int16_t>(stored + i * bytes, k)) : 0;
      };
      d.lanes[0][i] = Lane{word(0), word(1), word(2), 0};
      d.lanes[1][i] = Lane{word(2), word(3), 0, 0};
    }
    writeAttribute(a, mesh, d.lanes[0], d.lanes[1], count, buffer, out);
  }
}

/// The nearest cell, or any if the position has none; its exact offset makes up the rest.
Words cellOf(MbFloat3 position, float step) {
  const auto cell = [&](float value) {
    const double place = std::floor(double{value} / step + 0.5);
    return static_cast<uint32_t>(std::abs(place) < 0x1p31 ? static_cast<int32_t>(place) : 0);
  };
  return {{cell(position.x), cell(position.y), cell(position.z), 0}};
}

/// `stored` is the page's array.
void packPositions(const MbAttribute& a, const MbMesh& mesh, const uint8_t* stored,
                   SegmentPacker& packer) {
  const float step = mesh.position_step;
  const auto position = [&](size_t v) {
    return a.compact_bytes == 0
               ? load<MbFloat3>(stored, v)
               : mbUnpackPosition(load<uint32_t>(stored, 2 * v), load<uint32_t>(stored, 2 * v + 1),
                                  mesh.grid_origin, step);
  };
  const auto cell = [&](size_t v) { return cellOf(position(v), step); };
  const auto exact = [&](size_t v) {
    const MbFloat3 p = position(v);
    const Words near = cell(v);
    const auto offset = [&](float value, size_t k) {
      return static_cast<uint32_t>(orderedBits(value)) - orderedBits(mbGridValue(near.at[k], step));
    };
    return Words{{offset(p.x, 0), offset(p.y, 1), offset(p.z, 2), 0}};
  };
  packer.addPositions(cell, exact);
}

/// What the page has as floats stays so, but for joints.
void packAttribute(const MbAttribute& a, const uint8_t* stored, SegmentPacker& packer) {
  const bool compact = a.compact_bytes != 0;
  const uint32_t count = compact ? wordCount(a) : storedBytes(a) / 4;
  packer.addAttribute(count, !compact && a.semantic != MB_JOINTS, [&](size_t v) {
    const uint8_t* own = stored + v * storedBytes(a);
    Words words = {};
    for (size_t k = 0; k < count; ++k) {
      if (compact) {
        words.at[k] = mbWidenShort(load<uint16_t>(own, k));
      } else if (a.semantic == MB_JOINTS) {
        words.at[k] = static_cast<uint32_t>(load<float>(own, k));
      } else {
        words.at[k] = orderedBits(load<float>(own, k));
      }
    }
    return words;
  });
}

}  // namespace

MbResult packPlainPage(const MbPack& pack, uint32_t page, std::span<const uint8_t> bytes,
                       PackedOutput& packed) {
  MbPageView view;
  const MbResult result = mbViewPage(&pack, page, bytes.data(), bytes.size(), &view);
  if (result != MB_OK) return result;
  const MbInfo& info = pack.info;
  const MbPage& p = info.pages[page];
  for (const MbSegment& s : std::span(info.segments + p.first_segment, p.segment_count)) {
    SegmentPacker& packer = packed.beginSegment(s, view);
    const uint8_t* stored = view.attributes;
    for (const MbAttribute& a : std::span(info.attributes + p.first_attribute, p.attribute_count)) {
      if (a.semantic == MB_POSITION) {
        packPositions(a, info.meshes[s.mesh], stored, packer);
      } else {
        packAttribute(a, stored, packer);
      }
      stored += padTo(p.counts.vertices * storedBytes(a), kPlainAlignment);
    }
  }
  if (view.triangle_ids != nullptr)
    std::copy_n(view.triangle_ids, p.counts.triangles, packed.triangleIds());
  return packed.finish(view) ? MB_OK : MB_ERROR_MALFORMED;
}

MbResult decodePlainPage(MbDecoder& decoder, uint32_t page, std::span<const uint8_t> bytes,
                         const MbPageBuffers& buffers) {
  MbPageView view;
  const MbResult result = mbViewPage(decoder.pack, page, bytes.data(), bytes.size(), &view);
  if (result != MB_OK) return result;
  const MbInfo& info = decoder.pack->info;
  writeMeshlets(info.pages[page].counts, view, buffers);
  forEachRun(info, info.pages[page], view.attributes,
             [&](const MbAttribute& a, const MbSegment& segment, const uint8_t* stored) {
               forEachBuffer(buffers, a, segment.first_vertex,
                             [&](const MbAttributeBuffer& buffer, uint8_t* out) {
                               convertRun(decoder, a, segment, stored, buffer, out);
                             });
             });
  return MB_OK;
}

}  // namespace meshbake::reader

MbResult mbViewPage(const MbPack* pack, uint32_t page, const void* bytes, size_t size,
                    MbPageView* view) {
  using namespace meshbake::reader;
  const MbInfo& info = pack->info;
  if ((info.flags & MB_PACK_UNCOMPRESSED) == 0 || reinterpret_cast<uintptr_t>(bytes) % 4 != 0) {
    return MB_ERROR_ARGUMENT;
  }
  const auto* data = static_cast<const uint8_t*>(bytes);
  if (const MbResult result = checkPage(*pack, page, {data, size}); result != MB_OK) return result;
  const MbPage& p = info.pages[page];
  const bool lod = (info.flags & MB_PACK_LOD) != 0;
  const bool ids = (info.flags & MB_PACK_TRIANGLE_IDS) != 0;
  const PlainLayout layout =
      plainLayout(p.counts, info.flags, {info.attributes + p.first_attribute, p.attribute_count});
  *view = {reinterpret_cast<const MbMeshletDesc*>(data),
           reinterpret_cast<const MbCullRecord*>(data + layout.cull),
           lod ? reinterpret_cast<const MbMeshletLod*>(data + layout.lod) : nullptr,
           reinterpret_cast<const uint16_t*>(data + layout.vertex_indices),
           data + layout.triangles,
           data + layout.attributes,
           ids ? reinterpret_cast<const uint32_t*>(data + layout.triangle_ids) : nullptr};
  const bool valid = validMeshlets(info, p, *view) &&
                     validLod(info, pack->page_details[page], view->lod) &&
                     validJoints(*pack, p, *view);
  return valid ? MB_OK : MB_ERROR_MALFORMED;
}
