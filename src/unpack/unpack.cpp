#include "meshbake/unpack.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "format/format.hpp"
#include "meshbake/error.hpp"
#include "unpack/parts.hpp"

namespace meshbake {
namespace {

uint32_t componentCount(const MbAttribute& attribute) {
  return mbComponentCount(static_cast<MbSemantic>(attribute.semantic));
}

/// Sizes the arrays and gives each segment its place. Returns where each page's indices go.
std::vector<MbCounts> layOut(const PackFile& file, const PackPart& part, Unpacker::Values values,
                             UnpackedPack& out) {
  const Pack& pack = file.pack();
  const MbInfo& info = pack.info();
  std::vector<MbCounts> starts;
  MbCounts total = {};
  for (const uint32_t page : part.pages) {
    starts.push_back(total);
    format::addCounts(total, info.pages[page].counts);
  }
  if (std::max({total.vertices, total.vertex_indices, total.triangle_bytes}) >
      std::numeric_limits<uint32_t>::max()) {
    throw Error(ErrorKind::kInputOutput,
                file.name() + ": too large for 32-bit offsets; decode it by pages with the reader");
  }
  out.meshes.resize(info.mesh_count);
  out.segment_vertices.resize(info.segment_count);
  out.segment_meshlets.resize(info.segment_count);
  for (const uint32_t s : part.segments) {
    UnpackedMesh& mesh = out.meshes[info.segments[s].mesh];
    out.segment_meshlets[s] = mesh.meshlet_count;
    out.segment_vertices[s] = mesh.vertex_count;
    mesh.meshlet_count += info.segments[s].meshlet_count;
    mesh.vertex_count += info.segments[s].vertex_count;
  }
  UnpackedMesh next;
  for (const uint32_t index : part.meshes) {
    UnpackedMesh& mesh = out.meshes[index];
    mesh.first_meshlet = std::exchange(next.first_meshlet, next.first_meshlet + mesh.meshlet_count);
    mesh.first_vertex = std::exchange(next.first_vertex, next.first_vertex + mesh.vertex_count);
    mesh.first_value = next.first_value;
    for (const MbAttribute& attribute : pack.attributes(info.meshes[index]).subspan(1)) {
      next.first_value += uint64_t{componentCount(attribute)} * mesh.vertex_count;
    }
  }
  for (const uint32_t s : part.segments) {
    out.segment_meshlets[s] += out.meshes[info.segments[s].mesh].first_meshlet;
    out.segment_vertices[s] += out.meshes[info.segments[s].mesh].first_vertex;
  }
  out.meshlets.resize(next.first_meshlet);
  out.bounds.resize(next.first_meshlet);
  if ((info.flags & MB_PACK_LOD) != 0) out.lod.resize(next.first_meshlet);
  if ((info.flags & MB_PACK_TRIANGLE_IDS) != 0) {
    out.triangle_ids.resize(total.triangles);
    out.first_triangles.resize(next.first_meshlet);
  }
  out.vertex_indices.resize(total.vertex_indices);
  out.primitive_indices.resize(total.triangle_bytes);
  out.positions.resize(next.first_vertex);
  if (values == Unpacker::Values::kAll) out.attribute_values.resize(next.first_value);
  return starts;
}

/// Decodes a page. Indices and triangles stay in page order and go straight to their place;
/// meshlets and vertices pass through here on their way into mesh order.
class PageUnpacker {
 public:
  PageUnpacker(const PackFile& file, uint32_t index, Unpacker::Values values, UnpackedPack& out)
      : file_(file),
        index_(index),
        page_(file.pack().pages()[index]),
        out_(out),
        meshlets_(page_.counts.meshlets),
        cull_(meshlets_.size()),
        lod_(meshlets_.size()),
        first_triangles_(meshlets_.size()) {
    const auto attributes = file.pack().attributes(page_).first(
        values == Unpacker::Values::kAll ? page_.attribute_count : 1);
    size_t components = 0;
    for (const MbAttribute& attribute : attributes) components += componentCount(attribute);
    values_.resize(components * page_.counts.vertices);
    float* next = values_.data();
    for (const MbAttribute& attribute : attributes) {
      const uint32_t width = componentCount(attribute);
      attributes_.push_back({attribute.semantic, attribute.index, MB_FORMAT_FLOAT,
                             width * uint32_t{sizeof(float)}, next});
      next += width * page_.counts.vertices;
    }
  }

  void decode(Decoder& decoder, std::span<const uint8_t> bytes, const MbCounts& start) {
    MbPageBuffers buffers = {};
    buffers.meshlets = meshlets_.data();
    buffers.cull = cull_.data();
    buffers.lod = lod_.data();
    buffers.vertex_indices = out_.vertex_indices.data() + start.vertex_indices;
    buffers.vertex_index_bytes = sizeof(uint32_t);
    buffers.triangles = out_.primitive_indices.data() + start.triangle_bytes;
    buffers.triangle_format = MB_TRIANGLES_BYTES;
    buffers.attributes = attributes_.data();
    buffers.attribute_count = static_cast<uint32_t>(attributes_.size());
    buffers.base_vertex_index = static_cast<uint32_t>(start.vertex_indices);
    buffers.base_triangle_byte = static_cast<uint32_t>(start.triangle_bytes);
    if (!out_.triangle_ids.empty()) {
      buffers.triangle_ids = out_.triangle_ids.data() + start.triangles;
    }
    file_.check(decoder.decode(index_, bytes, buffers), index_);
    auto next = static_cast<uint32_t>(start.triangles);
    for (size_t m = 0; m < meshlets_.size(); ++m) {
      first_triangles_[m] = std::exchange(next, next + meshlets_[m].primCount);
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
      if (!out_.first_triangles.empty()) out_.first_triangles[to] = first_triangles_[from];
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
    uint64_t to = mesh.first_value;
    for (const MbAttributeBuffer& attribute : std::span(attributes_).subspan(1)) {
      const size_t width = attribute.stride / sizeof(float);
      std::copy_n(static_cast<const float*>(attribute.data) + width * segment.first_vertex,
                  width * segment.vertex_count,
                  out_.attribute_values.data() + to + width * (first - mesh.first_vertex));
      to += width * mesh.vertex_count;
    }
  }

 private:
  const PackFile& file_;
  uint32_t index_;
  const MbPage& page_;
  UnpackedPack& out_;
  Array<MbMeshletDesc> meshlets_;
  Array<MbCullRecord> cull_;
  Array<MbMeshletLod> lod_;
  Array<uint32_t> first_triangles_;
  Array<float> values_;
  std::vector<MbAttributeBuffer> attributes_;
};

}  // namespace

UnpackedPack Unpacker::unpack(const PackPart& part, Values values) {
  UnpackedPack out;
  const std::vector<MbCounts> starts = layOut(file_, part, values, out);
  forEachPage(part.pages, [&](size_t place, Decoder& decoder, std::span<const uint8_t> bytes) {
    PageUnpacker page(file_, part.pages[place], values, out);
    page.decode(decoder, bytes, starts[place]);
    for (const uint32_t segment : part.segmentsIn(file_.pack().pages()[part.pages[place]])) {
      page.placeMeshlets(segment);
      page.placeVertices(segment);
    }
  });
  return out;
}

UnpackedPack unpack(const PackFile& file) {
  return Unpacker(file).unpack(PackPart::ofPages(file.pack(), 0, file.info().page_count));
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
