#include "large_scene.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "mesh/patch.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::bench {
namespace {

/// Meshes of one kind share their triangles and UVs in the file, which keeps it to 10 bytes for
/// each triangle. The baker reads and bakes each on its own all the same.
std::vector<Mesh> makeKinds() {
  std::vector<Mesh> kinds = {torus(250, 100, true), terrain(200), torus(500, 125, true),
                             torus(400, 100, true), terrain(300), torus(800, 147, true),
                             torus(625, 100, true), terrain(250)};
  for (Mesh& mesh : kinds) {
    if (!mesh.attributes.empty()) continue;
    mesh.attributes = {{MB_NORMAL, 0, {}}, {MB_UV, 0, {}}};
    for (size_t i = 0; i < mesh.positions.size(); ++i) {
      if (i % 3 != 1) mesh.attributes[1].values.push_back(2 * mesh.positions[i]);
      mesh.positions[i] = 3 * mesh.positions[i] - (i % 3 == 1 ? 0.0F : 1.5F);
    }
  }
  return kinds;
}

/// From 0 to 1.
float chance(size_t mesh, uint64_t purpose) {
  return static_cast<float>(scatter(scatter(mesh) + purpose) >> 40) / (1 << 24);
}

struct Vertex {
  glm::vec3 position;
  std::array<int16_t, 4> normal;
};

Array<Vertex> makeVertices(const Mesh& kind, size_t mesh) {
  const glm::vec3 waves =
      3.0F + 20.0F * glm::vec3(chance(mesh, 1), chance(mesh, 2), chance(mesh, 3));
  const glm::vec3 stretch =
      0.7F + 0.5F * glm::vec3(chance(mesh, 4), chance(mesh, 5), chance(mesh, 6));
  Array<Vertex> vertices(kind.vertexCount());
  for (size_t v = 0; v < vertices.size(); ++v) {
    const glm::vec3 p = sourcePosition(kind, v);
    const glm::vec3 phase = waves * glm::vec3(p.z, p.x, p.x + p.z);
    vertices[v].position =
        stretch * p +
        0.4F * glm::vec3(std::sin(phase.x), std::sin(phase.y), std::sin(phase.z)) / waves;
  }
  std::vector<glm::vec3> sums(vertices.size(), glm::vec3(0));
  for (std::span c(kind.indices); !c.empty(); c = c.subspan(3)) {
    const glm::vec3 a = vertices[c[0]].position;
    const glm::vec3 normal = glm::cross(vertices[c[1]].position - a, vertices[c[2]].position - a);
    for (const uint32_t corner : c.first(3)) sums[corner] += normal;
  }
  for (size_t v = 0; v < vertices.size(); ++v) {
    const glm::ivec3 n = unitOrZero(sums[v]) * 32767.0F;
    vertices[v].normal = {static_cast<int16_t>(n.x), static_cast<int16_t>(n.y),
                          static_cast<int16_t>(n.z), 0};
  }
  return vertices;
}

class SceneWriter {
 public:
  explicit SceneWriter(const std::filesystem::path& buffer) : file_(buffer) {}

  /// Returns the index of the accessor.
  template <class T>
  size_t addArray(const Array<T>& items, size_t count, int component, std::string_view type) {
    return addAccessor(addView(append(items), std::span(items).size_bytes(), ""), 0, count,
                       component, type, "");
  }

  template <class T>
  uint64_t append(const Array<T>& items) {
    return file_.append(
        {reinterpret_cast<const uint8_t*>(items.data()), std::span(items).size_bytes()});
  }

  size_t addView(uint64_t offset, uint64_t bytes, std::string_view more) {
    views_.push_back(
        fmt::format(R"({{"buffer":0,"byteOffset":{},"byteLength":{}{}}})", offset, bytes, more));
    return views_.size() - 1;
  }

  size_t addAccessor(size_t view, size_t offset, size_t count, int component, std::string_view type,
                     std::string_view more) {
    accessors_.push_back(fmt::format(
        R"({{"bufferView":{},"byteOffset":{},"count":{},"componentType":{},"type":"{}"{}}})", view,
        offset, count, component, type, more));
    return accessors_.size() - 1;
  }

  /// Returns the members of the JSON that describe the buffer.
  std::string finish(const std::string& uri) {
    const uint64_t bytes = file_.size();
    file_.commit();
    return fmt::format(
        R"("buffers":[{{"uri":"{}","byteLength":{}}}],"bufferViews":[{}],"accessors":[{}])", uri,
        bytes, fmt::join(views_, ","), fmt::join(accessors_, ","));
  }

 private:
  OutputFile file_;
  std::vector<std::string> views_, accessors_;
};

constexpr int kShort = 5122, kUnsignedInt = 5125, kFloat = 5126;

}  // namespace

uint64_t writeLargeScene(size_t meshes, const std::filesystem::path& path) {
  const std::filesystem::path buffer = std::filesystem::path(path).replace_extension("bin");
  SceneWriter writer(buffer);
  const std::vector<Mesh> kinds = makeKinds();
  std::vector<std::array<size_t, 2>> shared;
  shared.reserve(kinds.size());
  for (const Mesh& kind : kinds) {
    shared.push_back(
        {writer.addArray(kind.indices, kind.indices.size(), kUnsignedInt, "SCALAR"),
         writer.addArray(kind.attributes[1].values, kind.vertexCount(), kFloat, "VEC2")});
  }
  std::vector<uint64_t> offsets(meshes);
  parallelFor(meshes, [&](size_t m) {
    offsets[m] = writer.append(makeVertices(kinds[m % kinds.size()], m));
  });

  const auto row = static_cast<size_t>(std::ceil(std::sqrt(meshes)));
  std::vector<std::string> listed, nodes;
  std::vector<size_t> roots;
  uint64_t triangles = 0;
  for (size_t m = 0; m < meshes; ++m) {
    const size_t count = kinds[m % kinds.size()].vertexCount();
    triangles += kinds[m % kinds.size()].triangleCount();
    const size_t view = writer.addView(offsets[m], count * sizeof(Vertex),
                                       fmt::format(R"(,"byteStride":{})", sizeof(Vertex)));
    const size_t positions = writer.addAccessor(view, 0, count, kFloat, "VEC3", "");
    const size_t normals = writer.addAccessor(view, offsetof(Vertex, normal), count, kShort, "VEC3",
                                              R"(,"normalized":true)");
    const auto [indices, uvs] = shared[m % kinds.size()];
    listed.push_back(fmt::format(
        R"({{"primitives":[{{"indices":{},"attributes":{{"POSITION":{},"NORMAL":{},"TEXCOORD_0":{}}}}}]}})",
        indices, positions, normals, uvs));
    const float turn = 3 * chance(m, 7);
    const size_t column = m / row;
    nodes.push_back(fmt::format(R"({{"mesh":{},"translation":[{},{},{}],"rotation":[0,{},0,{}]}})",
                                m, 2.5 * static_cast<double>(m % row), chance(m, 8),
                                2.5 * static_cast<double>(column), std::sin(turn), std::cos(turn)));
    roots.push_back(m);
  }
  const std::string json =
      fmt::format(R"({{"asset":{{"version":"2.0"}},"extensionsUsed":["KHR_mesh_quantization"],)"
                  R"("scenes":[{{"nodes":[{}]}}],"nodes":[{}],"meshes":[{}],{}}})",
                  fmt::join(roots, ","), fmt::join(nodes, ","), fmt::join(listed, ","),
                  writer.finish(textOf(buffer.filename())));
  writeFile(path, asBytes(json));
  return triangles;
}

}  // namespace meshbake::bench
