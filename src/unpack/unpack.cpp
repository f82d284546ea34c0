#include "meshbake/unpack.hpp"

#include <algorithm>
#include <limits>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"
#include "meshbake/threads.hpp"

namespace meshbake {
namespace {

uint32_t componentCount(const MbAttribute& attribute) {
  return mbComponentCount(static_cast<MbSemantic>(attribute.semantic));
}

/// Sizes the arrays and gives each segment its place.
void layOut(const Pack& pack, UnpackedPack& out) {
  const MbInfo& info = pack.info();
  out.segment_vertices.resize(info.segment_count);
  out.segment_meshlets.resize(info.segment_count);
  UnpackedMesh next;
  for (const MbMesh& mesh : pack.meshes()) {
    UnpackedMesh& placed = out.meshes.emplace_back(next);
    for (const uint32_t s :
         std::span(info.segment_refs + mesh.first_segment_ref, mesh.segment_count)) {
      out.segment_meshlets[s] = next.first_meshlet;
      out.segment_vertices[s] = next.first_vertex;
      next.first_meshlet += info.segments[s].meshlet_count;
      next.first_vertex += info.segments[s].vertex_count;
    }
    placed.meshlet_count = next.first_meshlet - placed.first_meshlet;
    placed.vertex_count = next.first_vertex - placed.first_vertex;
    for (const MbAttribute& attribute : pack.attributes(mesh).subspan(1)) {
      next.first_value += uint64_t{componentCount(attribute)} * placed.vertex_count;
    }
  }
  out.meshlets.resize(next.first_meshlet);
  out.bounds.resize(next.first_meshlet);
  if ((info.flags & MB_PACK_LOD) != 0) out.lod.resize(next.first_meshlet);
  if ((info.flags & MB_PACK_TRIANGLE_IDS) != 0) {
    out.triangle_ids.resize(info.counts.triangles);
    out.first_triangles.resize(next.first_meshlet);
  }
  out.vertex_indices.resize(info.counts.vertex_indices);
  out.primitive_indices.resize(info.counts.triangle_bytes);
  out.positions.resize(next.first_vertex);
  out.attribute_values.resize(next.first_value);
}

/// Decodes pages on one thread. Indices and triangles stay in page order and go straight to their
/// place; meshlets and vertices pass through here on their way into mesh order.
class PageUnpacker {
 public:
  PageUnpacker(const PackFile& file, UnpackedPack& out)
      : file_(file), out_(out), decoder_(file.pack()) {}

  void unpackPage(uint32_t index) {
    const MbPage& page = file_.pack().pages()[index];
    meshlets_.resize(page.counts.meshlets);
    cull_.resize(page.counts.meshlets);
    lod_.resize(page.counts.meshlets);
    prepareAttributes(page);

    MbPageBuffers buffers = {};
    buffers.meshlets = meshlets_.data();
    buffers.cull = cull_.data();
    buffers.lod = lod_.data();
    buffers.vertex_indices = out_.vertex_indices.data() + page.before.vertex_indices;
    buffers.vertex_index_bytes = sizeof(uint32_t);
    buffers.triangles = out_.primitive_indices.data() + page.before.triangle_bytes;
    buffers.triangle_format = MB_TRIANGLES_BYTES;
    buffers.attributes = attributes_.data();
    buffers.attribute_count = page.attribute_count;
    buffers.base_vertex_index = static_cast<uint32_t>(page.before.vertex_indices);
    buffers.base_triangle_byte = static_cast<uint32_t>(page.before.triangle_bytes);
    if (!out_.triangle_ids.empty()) {
      buffers.triangle_ids = out_.triangle_ids.data() + page.before.triangles;
    }
    next_triangle_ = static_cast<uint32_t>(page.before.triangles);
    file_.check(decoder_.decode(index, file_.pageBytes(index, bytes_), buffers), index);

    for (uint32_t s = page.first_segment; s < page.first_segment + page.segment_count; ++s) {
      placeMeshlets(s);
      placeVertices(s);
    }
  }

 private:
  void prepareAttributes(const MbPage& page) {
    const auto attributes = file_.pack().attributes(page);
    size_t components = 0;
    for (const MbAttribute& attribute : attributes) components += componentCount(attribute);
    values_.resize(components * page.counts.vertices);
    attributes_.clear();
    float* next = values_.data();
    for (const MbAttribute& attribute : attributes) {
      const uint32_t width = componentCount(attribute);
      attributes_.push_back({attribute.semantic, attribute.index, MB_FORMAT_FLOAT,
                             width * uint32_t{sizeof(float)}, next});
      next += width * page.counts.vertices;
    }
  }

  void placeMeshlets(uint32_t index) {
    const MbSegment& segment = file_.info().segments[index];
    const MbMesh& mesh = file_.info().meshes[segment.mesh];
    const uint32_t shift = out_.segment_vertices[index] - segment.first_vertex;
    for (uint32_t i = 0; i < segment.meshlet_count; ++i) {
      const uint32_t from = segment.first_meshlet + i;
      const uint32_t to = out_.segment_meshlets[index] + i;
      const MbMeshletDesc meshlet = out_.meshlets[to] = meshlets_[from];
      out_.bounds[to] = mbUnpackBounds(cull_[from], mesh.cull_origin, mesh.cull_scale);
      if (!out_.lod.empty()) out_.lod[to] = lod_[from];
      if (!out_.first_triangles.empty()) out_.first_triangles[to] = next_triangle_;
      next_triangle_ += meshlet.primCount;
      for (uint32_t& vertex :
           std::span(out_.vertex_indices).subspan(meshlet.vertexBegin, meshlet.vertexCount)) {
        vertex += shift;
      }
    }
  }

  void placeVertices(uint32_t index) {
    const MbSegment& segment = file_.info().segments[index];
    const UnpackedMesh& mesh = out_.meshes[segment.mesh];
    const size_t first = out_.segment_vertices[index];
    std::copy_n(static_cast<const MbFloat3*>(attributes_[0].data) + segment.first_vertex,
                segment.vertex_count, out_.positions.data() + first);
    float* to = out_.attribute_values.data() + mesh.first_value;
    for (const MbAttributeBuffer& attribute : std::span(attributes_).subspan(1)) {
      const size_t width = attribute.stride / sizeof(float);
      std::copy_n(static_cast<const float*>(attribute.data) + width * segment.first_vertex,
                  width * segment.vertex_count, to + width * (first - mesh.first_vertex));
      to += width * mesh.vertex_count;
    }
  }

  const PackFile& file_;
  UnpackedPack& out_;
  Decoder decoder_;
  Array<uint8_t> bytes_;
  Array<MbMeshletDesc> meshlets_;
  Array<MbCullRecord> cull_;
  Array<MbMeshletLod> lod_;
  Array<float> values_;
  std::vector<MbAttributeBuffer> attributes_;
  uint32_t next_triangle_ = 0;
};

}  // namespace

UnpackedPack unpack(const PackFile& file) {
  const MbInfo& info = file.info();
  if (std::max({info.counts.vertices, info.counts.vertex_indices, info.counts.triangle_bytes}) >
      std::numeric_limits<uint32_t>::max()) {
    throw Error(ErrorKind::kInputOutput,
                file.name() + ": too large for 32-bit offsets; decode it by pages with the reader");
  }
  UnpackedPack out;
  layOut(file.pack(), out);
  const size_t pages_per_task = info.page_count / (size_t{8} * threadCount()) + 1;
  parallelBlocks(info.page_count, pages_per_task, [&](size_t begin, size_t end) {
    PageUnpacker unpacker(file, out);
    for (size_t page = begin; page < end; ++page) unpacker.unpackPage(static_cast<uint32_t>(page));
  });
  return out;
}

std::span<const float> attributeValues(const Pack& pack, const UnpackedPack& unpacked,
                                       uint32_t mesh, MbSemantic semantic, uint32_t index) {
  const UnpackedMesh& placed = unpacked.meshes[mesh];
  if (semantic == MB_POSITION) {
    return {reinterpret_cast<const float*>(unpacked.positions.data() + placed.first_vertex),
            size_t{3} * placed.vertex_count};
  }
  uint64_t first = placed.first_value;
  for (const MbAttribute& attribute : pack.attributes(pack.meshes()[mesh]).subspan(1)) {
    const uint64_t count = uint64_t{componentCount(attribute)} * placed.vertex_count;
    if (attribute.semantic == semantic && attribute.index == index) {
      return std::span(unpacked.attribute_values).subspan(first, count);
    }
    first += count;
  }
  return {};
}

LodRecord lodRecord(const Pack& pack, MbMeshletLod lod) {
  const MbGroup& parent = pack.groups()[lod.group];
  // With no error, any sphere gives the same cut; the parent's keeps the spheres nested.
  LodRecord record = {
      {parent.center, parent.radius, 0}, {parent.center, parent.radius, parent.error}, 0};
  if (lod.source != MB_NONE) {
    const MbGroup& source = pack.groups()[lod.source];
    record.own = {source.center, source.radius, source.error};
    record.level = source.level + 1;
  }
  return record;
}

}  // namespace meshbake
