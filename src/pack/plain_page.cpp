// A page as the arrays that a GPU reads.

#include <cstring>

#include "base/attribute_names.hpp"
#include "format/lane.hpp"
#include "mesh/grid.hpp"
#include "pack/page_encoder.hpp"

namespace meshbake {
namespace {

using namespace format;

/// Fills one array of a page, from its start.
class ArrayWriter {
 public:
  explicit ArrayWriter(uint8_t* start) : next_(start) {}

  template <class T>
  void put(const T& value, size_t bytes = sizeof(T)) {
    std::memcpy(next_, &value, bytes);
    next_ += bytes;
  }
  template <class T>
  void putAll(const Array<T>& values) {
    next_ = std::copy_n(reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T),
                        next_);
  }

 private:
  uint8_t* next_;
};

void putMeshlets(const PageContent& page, const PlainLayout& layout, uint8_t* bytes) {
  ArrayWriter descs(bytes);
  ArrayWriter cull(bytes + layout.cull);
  ArrayWriter(bytes + layout.lod).putAll(lodRecords(page));
  ArrayWriter vertex_indices(bytes + layout.vertex_indices);
  ArrayWriter triangles(bytes + layout.triangles);
  MbCounts before = {};
  for (const Segment& segment : page.segments) {
    const WrittenMeshlets& meshlets = segment.arrays.meshlets;
    for (MeshletDesc desc : meshlets.descs) {
      desc.vertexBegin += static_cast<uint32_t>(before.vertex_indices);
      desc.primBegin += static_cast<uint32_t>(before.triangle_bytes);
      descs.put(desc);
    }
    cull.putAll(segment.arrays.cull);
    for (const uint32_t vertex : meshlets.vertex_indices) {
      vertex_indices.put(static_cast<uint16_t>(before.vertices + vertex - 1));
    }
    triangles.putAll(meshlets.corners);
    addCounts(before, segment.counts);
  }
}

void putPositions(const SegmentArrays& arrays, const MbMesh& mesh, bool compact, ArrayWriter& out) {
  if (!compact) return out.putAll(arrays.positions);
  const Lane origin = originLane(mesh);
  for (const glm::vec3 position : arrays.positions) {
    const glm::uvec3 cell(cellOf(position, mesh.position_step));
    out.put(compactPosition(cell.x - origin[0], cell.y - origin[1], cell.z - origin[2]));
  }
}

void putField(const SegmentArrays& arrays, const VertexLayout& layout, const Field& field,
              const MbAttribute& stored, ArrayWriter& out) {
  const uint32_t bytes = storedBytes(stored);
  for (size_t first = 0; first < arrays.words.size(); first += layout.stride) {
    const int32_t* words = &arrays.words[first];
    if (stored.compact_bytes == 0) {
      out.put(field.decode(words), bytes);
      continue;
    }
    std::array<int16_t, 4> compact = {};
    std::copy_n(words + field.offset, wordCount(stored), compact.begin());
    out.put(compact, bytes);
  }
}

}  // namespace

Array<MbMeshletLod> lodRecords(const PageContent& page) {
  Array<MbMeshletLod> records;
  uint32_t group = page.first_group;
  for (const Segment& segment : page.segments) {
    const uint32_t* source = segment.sources.data();
    for (const GroupRow& row : segment.groups) {
      for (uint32_t i = 0; i < row.meshlet_count; ++i) records.push_back({group, *source++});
      ++group;
    }
  }
  return records;
}

EncodedPage encodePlainPage(const PageContent& page, const BakeOptions& /*options*/) {
  const PlainLayout layout = plainLayout(page.counts, page.flags, page.attributes);
  EncodedPage encoded = {Array<uint8_t>(layout.end, 0), layout.end, {}};
  putMeshlets(page, layout, encoded.bytes.data());
  encoded.sizes[kTopologyName] = layout.cull + layout.attributes - layout.vertex_indices;
  encoded.sizes[kBoundsName] = layout.lod - layout.cull;
  encoded.sizes[kLodName] = layout.vertex_indices - layout.lod;

  uint8_t* array = encoded.bytes.data() + layout.attributes;
  for (size_t i = 0; i < page.attributes.size(); ++i) {
    const MbAttribute& stored = page.attributes[i];
    ArrayWriter out(array);
    for (const Segment& segment : page.segments) {
      const MeshPlan& plan = page.plans[segment.mesh];
      if (i == 0) {
        putPositions(segment.arrays, plan.record, stored.compact_bytes != 0, out);
      } else {
        putField(segment.arrays, plan.layout, plan.layout.fields[i - 1], stored, out);
      }
    }
    const uint64_t bytes = padTo(page.counts.vertices * storedBytes(stored), kPlainAlignment);
    encoded.sizes[kAttributeNames[stored.semantic]] += bytes;
    array += bytes;
  }
  ArrayWriter ids(array);
  for (const Segment& segment : page.segments) ids.putAll(segment.triangle_ids);
  encoded.sizes[kIdsName] = layout.end - layout.triangle_ids;
  return encoded;
}

}  // namespace meshbake
