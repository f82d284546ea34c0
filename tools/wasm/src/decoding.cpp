// The reader's calls that take structs, with plain arguments, so that the script knows no layout.

#include <cstdint>
#include <span>

#include "meshbake/reader.h"

extern "C" {

/// `floats` gets the page's attributes, one array after the other. `attributes` is working memory,
/// with 20 bytes for each.
MbResult decodePage(const MbPack* pack, MbDecoder* decoder, uint32_t page, const void* bytes,
                    size_t size, MbAttributeBuffer* attributes, float* floats,
                    MbMeshletDesc* meshlets, MbCullRecord* cull, MbMeshletLod* lod,
                    uint32_t* vertex_indices, uint8_t* triangles, uint32_t* indices,
                    uint32_t* triangle_ids) {
  static_assert(sizeof(void*) > 4 || sizeof(MbAttributeBuffer) == 20);
  const MbPage& info = mbInfo(pack)->pages[page];
  for (uint32_t i = 0; i < info.attribute_count; ++i) {
    const MbAttribute& a = mbInfo(pack)->attributes[info.first_attribute + i];
    const uint32_t components = mbComponentCount(static_cast<MbSemantic>(a.semantic));
    attributes[i] = {a.semantic, a.index, MB_FORMAT_FLOAT, 4 * components, floats};
    floats += components * info.counts.vertices;
  }
  MbPageBuffers buffers = {};
  buffers.meshlets = meshlets;
  buffers.cull = cull;
  buffers.lod = lod;
  buffers.vertex_indices = vertex_indices;
  buffers.vertex_index_bytes = 4;
  buffers.triangles = triangles;
  buffers.indices = indices;
  buffers.attributes = attributes;
  buffers.attribute_count = info.attribute_count;
  buffers.triangle_ids = triangle_ids;
  return mbDecodePage(decoder, page, bytes, size, &buffers);
}

/// `view` has 28 bytes. Without a near distance it is orthographic, and the threshold is its limit.
void setView(MbView* view, float threshold, float near_distance, float x, float y, float z) {
  static_assert(sizeof(void*) > 4 || sizeof(MbView) == 28);
  *view = near_distance > 0 ? MbView{{x, y, z}, near_distance, threshold, nullptr, 0}
                            : mbOrthographicView(threshold, nullptr, 0);
}

/// Sets a byte for each meshlet, to whether it is in the view's cut.
void chooseMeshlets(const MbPack* pack, const MbView* view, const MbMeshletLod* lod, uint32_t count,
                    uint8_t* chosen) {
  const auto shows = [&](uint32_t group) {
    const MbGroup& g = mbInfo(pack)->groups[group];
    return mbErrorShows(g.center, g.radius, g.error, view->eye, view->near_distance,
                        view->threshold);
  };
  for (const MbMeshletLod& own : std::span(lod, count)) {
    *chosen++ = shows(own.group) && (own.source == MB_NONE || !shows(own.source)) ? 1 : 0;
  }
}
}
