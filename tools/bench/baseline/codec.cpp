// The baseline's file: a Header, then one zstd frame per stream. Within a stream, meshoptimizer's
// codecs start afresh with each mesh, so that zstd finds the parts that repeat.

#include <zstd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "baseline.hpp"

namespace baseline {
namespace {

constexpr int kZstdLevel = 3;

using Position = std::array<uint16_t, 4>;
using Normal = std::array<int16_t, 2>;
using Uv = std::array<int32_t, 2>;
constexpr std::array<size_t, 3> kStrides = {sizeof(Position), sizeof(Normal), sizeof(Uv)};

struct Bounds {
  std::array<uint16_t, 3> center;
  uint16_t radius;
  std::array<int8_t, 3> axis;
  int8_t cutoff;
  uint8_t vertex_count, triangle_count;
};
static_assert(sizeof(Bounds) == 14);

struct MeshRecord {
  std::array<float, 3> origin;
  uint32_t vertex_count, index_count, meshlet_count;
  std::array<uint32_t, kIndices + 1> coded_bytes;  ///< 0 for an attribute that it lacks.
};

struct Header {
  float step;
  uint32_t vertex_count, index_count;
  std::array<uint32_t, kStreamCount> stream_bytes;
};

using Bytes = std::vector<uint8_t>;
using Streams = std::array<Bytes, kStreamCount>;

struct Box {
  std::array<float, 3> low, high;
};

void require(bool holds) {
  if (!holds) throw std::runtime_error("a codec of the baseline failed");
}

Box boxOf(const Mesh& mesh) {
  if (mesh.vertices.empty()) return {};
  Box box = {mesh.vertices[0].position, mesh.vertices[0].position};
  for (const Vertex& vertex : mesh.vertices) {
    for (size_t k = 0; k < 3; ++k) {
      box.low[k] = std::min(box.low[k], vertex.position[k]);
      box.high[k] = std::max(box.high[k], vertex.position[k]);
    }
  }
  return box;
}

Normal toOctahedral(const std::array<float, 3>& normal) {
  const float length = std::abs(normal[0]) + std::abs(normal[1]) + std::abs(normal[2]);
  if (length == 0) return {};
  const float x = normal[0] / length;
  const float y = normal[1] / length;
  const float u = normal[2] >= 0 ? x : std::copysign(1 - std::abs(y), x);
  const float v = normal[2] >= 0 ? y : std::copysign(1 - std::abs(x), y);
  return {static_cast<int16_t>(meshopt_quantizeSnorm(u, kNormalBits)),
          static_cast<int16_t>(meshopt_quantizeSnorm(v, kNormalBits))};
}

template <class T>
void appendRecord(const T& record, Bytes& stream) {
  stream.resize(stream.size() + sizeof record);
  std::memcpy(&stream[stream.size() - sizeof record], &record, sizeof record);
}

template <class T>
T readRecord(const uint8_t* bytes) {
  T record;
  std::memcpy(&record, bytes, sizeof record);
  return record;
}

/// Appends what `write(to, capacity)` writes, and returns its size.
template <class Write>
uint32_t append(Bytes& stream, size_t capacity, const Write& write) {
  const size_t begin = stream.size();
  stream.resize(begin + capacity);
  const size_t size = write(&stream[begin], capacity);
  require(size > 0 && size <= capacity);
  stream.resize(begin + size);
  return static_cast<uint32_t>(size);
}

template <class Quantize>
uint32_t appendVertices(const std::vector<Vertex>& vertices, Bytes& stream,
                        const Quantize& quantize) {
  std::vector<decltype(quantize(Vertex{}))> values(vertices.size());
  std::ranges::transform(vertices, values.begin(), quantize);
  constexpr size_t kSize = sizeof values[0];
  return append(stream, meshopt_encodeVertexBufferBound(values.size(), kSize),
                [&](uint8_t* to, size_t capacity) {
                  return meshopt_encodeVertexBuffer(to, capacity, values.data(), values.size(),
                                                    kSize);
                });
}

void appendMesh(const Mesh& mesh, Header& header, Streams& out) {
  MeshRecord record = {};
  record.origin = boxOf(mesh).low;
  const auto on_grid = [&](const float* p, size_t k) {
    return static_cast<uint16_t>(std::lrint((p[k] - record.origin[k]) / header.step));
  };

  std::vector<uint32_t> indices;
  indices.reserve(mesh.indices.size());
  for (size_t m = 0; m < mesh.meshlets.size(); ++m) {
    const meshopt_Meshlet& meshlet = mesh.meshlets[m];
    for (size_t i = 0; i < size_t{3} * meshlet.triangle_count; ++i) {
      const uint8_t local = mesh.meshlet_triangles[meshlet.triangle_offset + i];
      indices.push_back(mesh.meshlet_vertices[meshlet.vertex_offset + local]);
    }
    const meshopt_Bounds& b = mesh.bounds[m];
    appendRecord(Bounds{{on_grid(b.center, 0), on_grid(b.center, 1), on_grid(b.center, 2)},
                        static_cast<uint16_t>(std::min(b.radius / header.step + 2, 65535.0F)),
                        {b.cone_axis_s8[0], b.cone_axis_s8[1], b.cone_axis_s8[2]},
                        b.cone_cutoff_s8,
                        static_cast<uint8_t>(meshlet.vertex_count),
                        static_cast<uint8_t>(meshlet.triangle_count)},
                 out[kBounds]);
  }

  std::vector<Vertex> vertices(mesh.vertices.size());
  vertices.resize(meshopt_optimizeVertexFetch(vertices.data(), indices.data(), indices.size(),
                                              mesh.vertices.data(), mesh.vertices.size(),
                                              sizeof(Vertex)));
  record.coded_bytes[kPositions] = appendVertices(vertices, out[kPositions], [&](const Vertex& v) {
    const float* p = v.position.data();
    return Position{on_grid(p, 0), on_grid(p, 1), on_grid(p, 2), 0};
  });
  if (mesh.has_normals) {
    record.coded_bytes[kNormals] = appendVertices(
        vertices, out[kNormals], [](const Vertex& v) { return toOctahedral(v.normal); });
  }
  if (mesh.has_uvs) {
    record.coded_bytes[kUvs] = appendVertices(vertices, out[kUvs], [](const Vertex& v) {
      return Uv{static_cast<int32_t>(std::lrint(v.uv[0] / kUvStep)),
                static_cast<int32_t>(std::lrint(v.uv[1] / kUvStep))};
    });
  }
  record.coded_bytes[kIndices] =
      append(out[kIndices], meshopt_encodeIndexBufferBound(indices.size(), vertices.size()),
             [&](uint8_t* to, size_t capacity) {
               return meshopt_encodeIndexBuffer(to, capacity, indices.data(), indices.size());
             });
  header.vertex_count += record.vertex_count = static_cast<uint32_t>(vertices.size());
  header.index_count += record.index_count = static_cast<uint32_t>(indices.size());
  record.meshlet_count = static_cast<uint32_t>(mesh.meshlets.size());
  appendRecord(record, out[kMeshes]);
}

/// How far decoding has come in each array.
struct Cursor {
  uint32_t vertex = 0, meshlet = 0, meshlet_vertex = 0, triangle_byte = 0;
  std::array<size_t, kIndices + 1> coded = {};
};

void rebuildMeshlets(const MeshRecord& mesh, Cursor& cursor, Decoded& out) {
  out.last_slot.assign(mesh.vertex_count, 0);
  const uint32_t* index = out.indices.data();
  uint32_t* const last_slot = out.last_slot.data();
  uint32_t* const vertices = out.meshlet_vertices.data();
  uint32_t end = cursor.meshlet_vertex;
  for (uint32_t m = cursor.meshlet; m < cursor.meshlet + mesh.meshlet_count; ++m) {
    const uint32_t count =
        out.streams[kBounds][m * sizeof(Bounds) + offsetof(Bounds, triangle_count)];
    uint8_t* const triangles = &out.meshlet_triangles[cursor.triangle_byte];
    const uint32_t first = end;
    for (uint32_t i = 0; i < 3 * count; ++i) {
      const uint32_t vertex = *index++;
      if (last_slot[vertex] <= first) {
        vertices[end++] = vertex;
        last_slot[vertex] = end;
      }
      triangles[i] = static_cast<uint8_t>(last_slot[vertex] - 1 - first);
    }
    out.meshlets[m] = {first, cursor.triangle_byte, end - first, count};
    cursor.triangle_byte += (3 * count + 3) & ~3U;
  }
  cursor.meshlet_vertex = end;
  cursor.meshlet += mesh.meshlet_count;
}

void decodeAttributes(const MeshRecord& mesh, Cursor& cursor, Decoded& out) {
  for (size_t s = 0; s < kIndices; ++s) {
    if (mesh.coded_bytes[s] == 0) continue;
    require(meshopt_decodeVertexBuffer(&out.attributes[s][cursor.vertex * kStrides[s]],
                                       mesh.vertex_count, kStrides[s],
                                       &out.streams[s][cursor.coded[s]], mesh.coded_bytes[s]) == 0);
    cursor.coded[s] += mesh.coded_bytes[s];
  }
  cursor.vertex += mesh.vertex_count;
}

void decodeMesh(const MeshRecord& mesh, Cursor& cursor, Decoded& out) {
  decodeAttributes(mesh, cursor, out);
  require(meshopt_decodeIndexBuffer(out.indices.data(), mesh.index_count, sizeof(uint32_t),
                                    &out.streams[kIndices][cursor.coded[kIndices]],
                                    mesh.coded_bytes[kIndices]) == 0);
  cursor.coded[kIndices] += mesh.coded_bytes[kIndices];
  rebuildMeshlets(mesh, cursor, out);
}

void forEachMesh(Decoded& out, void (*decode)(const MeshRecord&, Cursor&, Decoded&)) {
  Cursor cursor;
  for (size_t at = 0; at < out.streams[kMeshes].size(); at += sizeof(MeshRecord)) {
    decode(readRecord<MeshRecord>(&out.streams[kMeshes][at]), cursor, out);
  }
}

}  // namespace

float positionStep(const Model& model) {
  float side = 0;
  for (const Mesh& mesh : model.meshes) {
    const Box box = boxOf(mesh);
    for (size_t k = 0; k < 3; ++k) side = std::max(side, box.high[k] - box.low[k]);
  }
  return std::max(side / 65535, std::numeric_limits<float>::min());
}

std::vector<uint8_t> encode(const Model& model) {
  Header header = {};
  header.step = positionStep(model);
  Streams streams;
  for (const Mesh& mesh : model.meshes) {
    if (!mesh.indices.empty()) appendMesh(mesh, header, streams);
  }
  Bytes file(sizeof header);
  for (size_t s = 0; s < kStreamCount; ++s) {
    const Bytes& stream = streams[s];
    header.stream_bytes[s] =
        append(file, ZSTD_compressBound(stream.size()), [&](uint8_t* to, size_t capacity) {
          return ZSTD_compress(to, capacity, stream.data(), stream.size(), kZstdLevel);
        });
  }
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

size_t streamBytes(std::span<const uint8_t> file, Stream stream) {
  return readRecord<Header>(file.data()).stream_bytes[stream];
}

void decode(std::span<const uint8_t> file, Decoded& out) {
  const auto header = readRecord<Header>(file.data());
  const uint8_t* frame = file.data() + sizeof header;
  for (size_t s = 0; s < kStreamCount; ++s) {
    Bytes& stream = out.streams[s];
    const size_t size = header.stream_bytes[s];
    stream.resize(ZSTD_getFrameContentSize(frame, size));
    require(ZSTD_decompress(stream.data(), stream.size(), frame, size) == stream.size());
    frame += size;
  }
  for (size_t a = 0; a < kStrides.size(); ++a) {
    out.attributes[a].resize(out.streams[a].empty() ? 0 : header.vertex_count * kStrides[a]);
  }
  out.indices.resize(header.index_count);
  out.meshlets.resize(out.streams[kBounds].size() / sizeof(Bounds));
  out.meshlet_vertices.resize(out.meshlets.size() * kMaxVertices);
  out.meshlet_triangles.resize(header.index_count + 3 * out.meshlets.size());
  forEachMesh(out, decodeMesh);
}

void decodeVertices(Decoded& out) {
  forEachMesh(out, decodeAttributes);
}

}  // namespace baseline
