#include "quantize/weld.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/choose.hpp"
#include "compiler/hints.hpp"
#include "format/cpu.hpp"
#include "mesh/welder.hpp"

namespace meshbake {
namespace {

constexpr size_t kPrefetchDistance = 16;
constexpr size_t kQuantizeBlock = 256;

Array<uint32_t> gatherCorners(const Mesh& mesh, const Chunks& chunks, size_t chunk) {
  const size_t begin = chunks.starts[chunk];
  const size_t count = chunks.starts[chunk + 1] - begin;
  Array<uint32_t> corners(3 * count);
  if (chunks.order.empty()) {
    std::copy_n(mesh.indices.data() + 3 * begin, 3 * count, corners.data());
    return corners;
  }
  const uint32_t* order = chunks.order.data() + begin;
  for (size_t t = 0; t < count; ++t) {
    MESHBAKE_PREFETCH(&mesh.indices[size_t{3} * order[std::min(t + kPrefetchDistance, count - 1)]]);
    std::memcpy(&corners[3 * t], &mesh.indices[size_t{3} * order[t]], 3 * sizeof(uint32_t));
  }
  return corners;
}

/// The source vertices that a chunk uses. One may be listed twice, which welding mends.
struct VertexList {
  Array<uint32_t> vertices;
  /// Per corner's value, its place in `vertices`; empty where the value is the place.
  Array<uint32_t> places;
};

/// For corners that use a good share of the mesh's vertices. Leaves them as they are.
VertexList listMarkedVertices(std::span<const uint32_t> corners, size_t source_count) {
  VertexList list = {Array<uint32_t>(source_count + 1), Array<uint32_t>(source_count, 0)};
  uint32_t* const places = list.places.data();
  for (const uint32_t corner : corners) places[corner] = 1;
  uint32_t count = 0;
  for (uint32_t v = 0; v < source_count; ++v) {
    list.vertices[count] = v;
    count += std::exchange(places[v], count);
  }
  list.vertices.resize(count);
  return list;
}

/// May change the corners' values.
VertexList listVertices(Array<uint32_t>& corners, size_t source_count) {
  if (source_count <= corners.size()) return listMarkedVertices(corners, source_count);
  const size_t mask = std::bit_ceil(std::min(corners.size() / 2 + 1, source_count)) - 1;
  Array<uint32_t> cache(mask + 1, 0);
  Array<uint32_t> vertices(corners.size() + 1);
  vertices[0] = corners.empty() ? 0 : corners[0];
  uint32_t count = corners.empty() ? 0 : 1;
  for (uint32_t& corner : corners) {
    // The high bits are folded in for grids whose rows are a power of two apart.
    uint32_t& entry = cache[(corner + (corner >> 14) * 211) & mask];
    const bool miss = vertices[entry] != corner;
    vertices[count] = corner;
    corner = entry = choose(miss, count, entry);
    count += miss ? 1 : 0;
  }
  vertices.resize(count);
  return {std::move(vertices), {}};
}

bool isDropped(const Mesh& mesh, const std::optional<Motion>& motion, const uint32_t* corners) {
  return SourceTriangle(mesh, corners).collapsed() && !(motion && motion->opens(corners));
}

void dropCoincident(const Mesh& mesh, const std::optional<Motion>& motion,
                    Array<uint32_t>& corners) {
  size_t kept = 0;
  for (size_t i = 0; i < corners.size(); i += 3) {
    const bool collapsed = isDropped(mesh, motion, &corners[i]);
    std::memmove(&corners[kept], &corners[i], 3 * sizeof(uint32_t));
    kept += collapsed ? 0 : 3;
  }
  corners.resize(kept);
}

/// Sets the positions that a reader will get, and returns how far any is from its source.
double decodePositions(Patch& patch, const Precision& precision, float step) {
  const bool has_seams = patch.sources.size() < patch.vertexCount();
  Array<glm::vec3> of_points(has_seams ? patch.sources.size() : 0);
  const std::span<glm::vec3> decoded = has_seams ? of_points : patch.positions;
  const std::span<const glm::vec3> sources = patch.sources;
  // As one row of numbers, which a compiler takes in vectors.
  format::runFastest([=] {
    const auto* from = reinterpret_cast<const float*>(sources.data());
    auto* to = reinterpret_cast<float*>(decoded.data());
    for (size_t i = 0; i < 3 * sources.size(); ++i) to[i] = snapToGrid(from[i], step);
  });
  double error = 0;
  for (size_t p = 0; p < sources.size(); ++p) {
    if (precision.keeps(sources[p])) decoded[p] = sources[p];
    error = std::max(error, lengthSquared(glm::dvec3(decoded[p]) - glm::dvec3(sources[p])));
  }
  for (size_t v = 0; v < patch.vertexCount() && has_seams; ++v)
    patch.positions[v] = decoded[patch.point_of[v]];
  return std::sqrt(error);
}

}  // namespace

Array<uint32_t> chunkTriangleIds(const Mesh& mesh, const Chunks& chunks, size_t chunk,
                                 const VertexQuantizer& quantizer) {
  Array<uint32_t> ids;
  for (size_t place = chunks.starts[chunk]; place < chunks.starts[chunk + 1]; ++place) {
    const size_t triangle = chunks.order.empty() ? place : chunks.order[place];
    if (isDropped(mesh, quantizer.motion(), &mesh.indices[3 * triangle])) continue;
    ids.push_back(mesh.triangle_ids.empty() ? static_cast<uint32_t>(triangle)
                                            : mesh.triangle_ids[triangle]);
  }
  return ids;
}

WeldedChunk weldChunk(const Mesh& mesh, const Chunks& chunks, size_t chunk,
                      const VertexQuantizer& quantizer, const Precision& precision, float step,
                      bool any_collapsed) {
  WeldedChunk out;
  Array<uint32_t>& corners = out.indices = gatherCorners(mesh, chunks, chunk);
  if (any_collapsed) dropCoincident(mesh, quantizer.motion(), corners);
  VertexList list = listVertices(corners, mesh.vertexCount());
  Array<uint32_t>& vertices = list.vertices;

  const size_t stride = quantizer.layout().stride;
  Welder welder(vertices.size(), quantizer.layout(), precision.all_exact);
  Array<int32_t> words(std::min(kQuantizeBlock, vertices.size()) * stride);
  std::array<glm::vec3, kQuantizeBlock> sources;
  std::array<uint64_t, kQuantizeBlock> keys;
  for (size_t begin = 0; begin < vertices.size(); begin += kQuantizeBlock) {
    const auto block =
        std::span(vertices).subspan(begin, std::min(kQuantizeBlock, vertices.size() - begin));
    // Loops of their own let the cache misses of a shuffled mesh overlap.
    for (size_t i = 0; i < block.size(); ++i) sources[i] = sourcePosition(mesh, block[i]);
    quantizer.quantize(block, words.data());
    for (size_t i = 0; i < block.size(); ++i)
      keys[i] = welder.keyOf(sources[i], words.data() + i * stride);
    for (size_t i = 0; i < block.size(); ++i)
      block[i] = welder.add(keys[i], sources[i], words.data() + i * stride);
  }
  out.patch = welder.finish();
  out.position_error = decodePositions(out.patch, precision, step);
  // The list now holds the patch's numbers. Places of unused vertices may lie just past its end.
  vertices.push_back(0);
  for (uint32_t& place : list.places) place = vertices[place];
  const uint32_t* const numbers = (list.places.empty() ? vertices : list.places).data();
  for (uint32_t& corner : corners) corner = numbers[corner];
  return out;
}

}  // namespace meshbake
