#include "model_files.hpp"

#include <fmt/format.h>
#include <fmt/os.h>
#include <libdeflate.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <memory>

#include "base/files.hpp"
#include "import/vertices.hpp"
#include "meshbake/export.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::bench {
namespace {

using import::findAttribute;

template <class T>
void put(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void putVector(std::string& out, const float* values) {
  out.append(reinterpret_cast<const char*>(values), 3 * sizeof(float));
}

void writeObj(const Scene& scene, const std::filesystem::path& path) {
  fmt::ostream out = fmt::output_file(path.string(), fmt::buffer_size = 1 << 20);
  size_t base = 1;
  for (const Mesh& mesh : scene.meshes) {
    out.print("o {}\n", mesh.name);
    for (size_t i = 0; i < mesh.positions.size(); i += 3) {
      out.print("v {} {} {}\n", mesh.positions[i], mesh.positions[i + 1], mesh.positions[i + 2]);
    }
    for (size_t i = 0; i < mesh.indices.size(); i += 3) {
      out.print("f {} {} {}\n", base + mesh.indices[i], base + mesh.indices[i + 1],
                base + mesh.indices[i + 2]);
    }
    base += mesh.vertexCount();
  }
}

std::string encodePly(const Mesh& mesh) {
  const Attribute* normals = findAttribute(mesh, MB_NORMAL);
  const Attribute* colors = findAttribute(mesh, MB_COLOR);
  std::string out = fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n{}{}"
      "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
      mesh.vertexCount(),
      normals != nullptr ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
      colors != nullptr ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
      mesh.triangleCount());
  for (size_t v = 0; v < mesh.vertexCount(); ++v) {
    putVector(out, &mesh.positions[3 * v]);
    if (normals != nullptr) putVector(out, &normals->values[3 * v]);
    for (size_t k = 0; k < 3 && colors != nullptr; ++k)
      put(out, static_cast<uint8_t>(std::lround(255 * colors->values[4 * v + k])));
  }
  for (size_t i = 0; i < mesh.indices.size(); ++i) {
    if (i % 3 == 0) put(out, uint8_t{3});
    put(out, mesh.indices[i]);
  }
  return out;
}

std::string encodeStl(const Mesh& mesh) {
  std::string out(80, ' ');
  put(out, static_cast<uint32_t>(mesh.triangleCount()));
  const Attribute* normals = findAttribute(mesh, MB_NORMAL);
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    const std::array<float, 3> none = {};
    putVector(out,
              normals != nullptr ? &normals->values[size_t{3} * mesh.indices[i]] : none.data());
    for (size_t k = 0; k < 3; ++k) putVector(out, &mesh.positions[size_t{3} * mesh.indices[i + k]]);
    put(out, uint16_t{0});
  }
  return out;
}

/// Writes the records of a binary FBX 7.5.
class FbxWriter {
 public:
  /// Writes a record with these values, and then the `children`.
  template <class... Values>
  void parent(std::string_view name, const std::function<void()>& children,
              const Values&... values) {
    const size_t head = out_.size();
    out_.append(kFieldBytes, '\0');
    put(out_, static_cast<uint8_t>(name.size()));
    out_ += name;
    const size_t first_value = out_.size();
    (add(values), ...);
    const size_t value_bytes = out_.size() - first_value;
    if (children) {
      children();
      endList();
    }
    const std::array<uint64_t, 3> fields = {out_.size(), sizeof...(values), value_bytes};
    std::memcpy(&out_[head], fields.data(), kFieldBytes);
  }

  template <class... Values>
  void leaf(std::string_view name, const Values&... values) {
    parent(name, nullptr, values...);
  }

  std::string finish() {
    endList();
    return std::move(out_);
  }

 private:
  static constexpr size_t kFieldBytes = 3 * sizeof(uint64_t);

  void endList() { out_.append(kFieldBytes + 1, '\0'); }

  void add(int64_t number) {
    out_ += 'L';
    put(out_, number);
  }

  void add(std::string_view text) {
    out_ += 'S';
    put(out_, static_cast<uint32_t>(text.size()));
    out_ += text;
  }

  template <class T>
  void add(const std::vector<T>& array) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
        libdeflate_alloc_compressor(1), libdeflate_free_compressor);
    const size_t bytes = array.size() * sizeof(T);
    Array<char> packed(libdeflate_zlib_compress_bound(deflater.get(), bytes));
    packed.resize(libdeflate_zlib_compress(deflater.get(), array.data(), bytes, packed.data(),
                                           packed.size()));
    out_ += std::is_integral_v<T> ? 'i' : 'd';
    for (const size_t field : {array.size(), size_t{1}, packed.size()})
      put(out_, static_cast<uint32_t>(field));
    out_.append(packed.data(), packed.size());
  }

  std::string out_ = std::string("Kaydara FBX Binary  \0\x1A\0\x4C\x1D\0\0", 27);
};

void addGeometry(const Mesh& mesh, FbxWriter& out) {
  std::vector<int32_t> corners(mesh.indices.begin(), mesh.indices.end());
  const auto add_layer = [&](MbSemantic semantic, const std::string& kind, const char* name) {
    const Attribute* attribute = findAttribute(mesh, semantic);
    if (attribute == nullptr) return;
    std::vector<double> values(attribute->values.begin(), attribute->values.end());
    for (size_t i = 1; i < values.size() && semantic == MB_UV; i += 2) values[i] = 1 - values[i];
    const auto children = [&] {
      out.leaf("MappingInformationType", "ByPolygonVertex");
      out.leaf("ReferenceInformationType", "IndexToDirect");
      out.leaf(name, values);
      out.leaf(fmt::format("{}Index", name), corners);
    };
    out.parent("LayerElement" + kind, children, int64_t{0});
  };
  out.leaf("Vertices", std::vector<double>(mesh.positions.begin(), mesh.positions.end()));
  add_layer(MB_NORMAL, "Normal", "Normals");
  add_layer(MB_UV, "UV", "UV");
  for (size_t i = 2; i < corners.size(); i += 3) corners[i] = ~corners[i];
  out.leaf("PolygonVertexIndex", corners);
}

std::string encodeFbx(const Mesh& mesh) {
  using namespace std::string_view_literals;
  constexpr int64_t kRoot = 0;
  constexpr int64_t kGeometry = 1;
  constexpr int64_t kModel = 2;
  FbxWriter out;
  out.parent("Objects", [&] {
    out.parent(
        "Geometry", [&] { addGeometry(mesh, out); }, kGeometry, "mesh\0\1Geometry"sv, "Mesh");
    out.leaf("Model", kModel, "mesh\0\1Model"sv, "Mesh");
  });
  out.parent("Connections", [&] {
    out.leaf("C", "OO", kModel, kRoot);
    out.leaf("C", "OO", kGeometry, kModel);
  });
  return out.finish();
}

}  // namespace

void writeModel(const Scene& scene, const std::filesystem::path& path) {
  const std::string format = extensionOf(path);
  if (format == ".obj") return writeObj(scene, path);
  if (format == ".glb") return writeFile(path, encodeGlb(scene));
  const auto encode = format == ".ply" ? encodePly : format == ".stl" ? encodeStl : encodeFbx;
  writeFile(path, asBytes(encode(scene.meshes.at(0))));
}

void writeModel(Mesh mesh, const std::filesystem::path& path) {
  std::vector<Mesh> meshes;
  meshes.push_back(std::move(mesh));
  meshes[0].name = "mesh";
  writeModel(sceneOf(std::move(meshes)), path);
}

}  // namespace meshbake::bench
