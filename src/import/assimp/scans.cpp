// PLY and STL. Assimp reads them, once we have made sure of what it would take on trust.

#include <assimp/scene.h>

#include <charconv>
#include <cstring>
#include <utility>

#include "import/assimp/assimp.hpp"
#include "import/formats.hpp"
#include "import/limits.hpp"
#include "import/materials.hpp"
#include "import/polygon.hpp"
#include "import/text.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace {

[[noreturn]] void refuseTruncated() {
  refuse("the file is truncated; export or copy it again");
}

/// Adds each mesh that has triangles, with one instance and the default material.
void addMeshes(Context& context, std::span<const uint8_t> bytes, const char* extension) {
  const AssimpScene source(bytes, extension);
  Scene& scene = context.model.scene;
  scene.materials.push_back(defaultMaterial());
  size_t lines = 0;
  for (const aiMesh* from : std::span(source->mMeshes, source->mNumMeshes)) {
    if (from->mFaces == nullptr || from->mVertices == nullptr) continue;
    Array<uint32_t> corners;
    Array<uint32_t> starts = {0};
    corners.reserve(size_t{from->mNumFaces} * 3);
    starts.reserve(size_t{from->mNumFaces} + 1);
    for (const aiFace& face : std::span(from->mFaces, from->mNumFaces)) {
      corners.insert(corners.end(), face.mIndices, face.mIndices + face.mNumIndices);
      starts.push_back(static_cast<uint32_t>(corners.size()));
    }
    checkIndices(corners, from->mNumVertices);
    Mesh mesh = copyVertices(*from, countingIndices(from->mNumVertices));
    mesh.name = from->mName.C_Str();
    lines += triangulateMesh(mesh, corners, starts);
    if (mesh.indices.empty()) continue;
    scene.instances.push_back({mesh.name, static_cast<uint32_t>(scene.meshes.size())});
    scene.meshes.push_back(std::move(mesh));
  }
  context.leaveOut(lines, "line");
}

struct PlyProperty {
  size_t count_bytes;  ///< 0 unless it is a list.
  size_t value_bytes;
  std::string_view name;
};

struct PlyElement {
  std::string_view name;
  uint64_t count = 0;
  std::vector<PlyProperty> properties = {};

  [[nodiscard]] bool has(std::string_view property) const {
    return std::ranges::count(properties, property, &PlyProperty::name) > 0;
  }
};

struct PlyHeader {
  std::string_view format;
  std::string_view texture;
  std::vector<PlyElement> elements;
  std::string_view body;
};

size_t plyTypeSize(std::string_view type) {
  if (type.ends_with("char") || type.ends_with("int8")) return 1;
  if (type.ends_with("short") || type.ends_with("int16")) return 2;
  if (type.ends_with("int") || type.ends_with("int32") || type == "float" || type == "float32")
    return 4;
  if (type == "double" || type == "float64") return 8;
  refuse("{} is not a PLY type; export the model again", quote(type));
}

PlyHeader readPlyHeader(std::string_view text) {
  if (lowerCase(trim(takeLine(text))) != "ply")
    refuse("not a PLY file; export or download it again");
  PlyHeader header;
  for (;;) {
    if (text.empty()) refuseTruncated();
    std::string_view line = takeLine(text);
    const std::string_view keyword = takeWord(line);
    const std::string_view first = takeWord(line);
    if (keyword == "end_header") break;
    if (keyword == "format") header.format = first;
    if (keyword == "comment" && first == "TextureFile") header.texture = trim(line);
    if (keyword == "element") {
      line = trim(line);
      std::from_chars(line.data(), line.data() + line.size(),
                      header.elements.emplace_back(first).count);
    }
    if (keyword == "property" && !header.elements.empty()) {
      const size_t count_bytes = first == "list" ? plyTypeSize(takeWord(line)) : 0;
      const size_t value_bytes = plyTypeSize(first == "list" ? takeWord(line) : first);
      header.elements.back().properties.push_back({count_bytes, value_bytes, takeWord(line)});
    }
  }
  if (text.data()[-1] == '\r' && text.starts_with('\n')) text.remove_prefix(1);
  header.body = text;
  return header;
}

/// Walks over the values that the header promises. Assimp would make up those that are missing.
void checkPlyBody(const PlyHeader& header) {
  std::string_view rest = header.body;
  const bool ascii = header.format == "ascii";
  const bool big_endian = header.format == "binary_big_endian";
  const auto take = [&](size_t bytes) {
    if (rest.size() < (ascii ? 1 : bytes)) refuseTruncated();
    const std::string_view value =
        ascii ? takeWord(rest) : std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
    if (value.empty()) refuseTruncated();
    return value;
  };
  const auto take_count = [&](size_t bytes) {
    const std::string_view value = take(bytes);
    uint64_t count = 0;
    if (ascii) std::from_chars(value.data(), value.data() + value.size(), count);
    for (size_t i = 0; !ascii && i < bytes; ++i)
      count = count << 8 | static_cast<uint8_t>(value[big_endian ? i : bytes - 1 - i]);
    return count;
  };
  for (const PlyElement& element : header.elements) {
    if (element.count > kMaxVertices)
      refuse("more than the limit of {} vertices or faces; split the model", kMaxVertices);
    if (element.count > 0 && element.properties.empty())
      refuse("element {} has no properties; export the model again", quote(element.name));
    for (uint64_t i = 0; i < element.count; ++i) {
      for (const PlyProperty& property : element.properties) {
        for (uint64_t left = property.count_bytes > 0 ? take_count(property.count_bytes) : 1;
             left > 0; --left)
          take(property.value_bytes);
      }
    }
  }
}

std::span<const uint8_t> withoutUtf8Mark(std::span<const uint8_t> bytes) {
  return bytes.subspan(asText(bytes).starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

}  // namespace

void readPly(Context& context) {
  Array<uint8_t> file = readFile(context.file.path());
  refuseWideText(asText(file));
  const PlyHeader header = readPlyHeader(asText(withoutUtf8Mark(file)));
  checkPlyBody(header);
  bool has_faces = false;
  for (const PlyElement& element : header.elements) {
    if (element.count == 0) continue;
    has_faces = has_faces || element.name == "face";
    // Assimp keeps one UV per vertex, and only the last triangle of a strip.
    if (element.name == "face" && element.has("texcoord"))
      refuse("UVs per face corner are not supported in PLY; export as OBJ or glTF");
    if (element.name == "tristrips")
      refuse("triangle strips are not supported in PLY; export plain faces");
    if (element.name == "face" && element.has("red"))
      context.model.left_out.emplace_back("face colours");
  }
  if (!has_faces) return;
  const std::string texture(header.texture);
  if (header.format == "ascii") file.push_back('\n');  // Assimp loses a last line that has no end.
  addMeshes(context, withoutUtf8Mark(file), "ply");
  if (!texture.empty()) context.model.scene.materials[0].textures.push_back({"baseColor", texture});
}

void readStl(Context& context) {
  constexpr size_t kHeaderBytes = 84;
  constexpr size_t kTriangleBytes = 50;
  const Array<uint8_t> file = readFile(context.file.path());
  uint32_t count = 0;
  if (file.size() >= kHeaderBytes)
    std::memcpy(&count, &file[kHeaderBytes - sizeof(count)], sizeof(count));
  const size_t binary_size = kHeaderBytes + count * kTriangleBytes;

  // A binary file may begin with "solid" too, but text has no zero in the place of the count.
  std::span<const uint8_t> bytes = file;
  const std::string_view text = trim(asText(withoutUtf8Mark(file)));
  if (binary_size != file.size()) refuseWideText(asText(file));
  if (binary_size > file.size() &&
      text.substr(0, kHeaderBytes).find('\0') == std::string_view::npos) {
    if (!text.starts_with("solid")) refuse("not an STL file; export or download it again");
    const size_t end = text.rfind("endsolid");
    if (end == std::string_view::npos || text.find("endfacet", end) != std::string_view::npos)
      refuseTruncated();
    if (text.find("endfacet") == std::string_view::npos) return;
    bytes = withoutUtf8Mark(file);
  } else {
    if (binary_size > file.size()) refuseTruncated();
    // Some tools pad the file, but room for another triangle means that the count is wrong.
    if (file.size() - binary_size >= kTriangleBytes)
      refuse("it holds more triangles than the {} that it claims; export it again", count);
    if (count == 0) return;
    bytes = bytes.first(binary_size);
  }
  addMeshes(context, bytes, "stl");
  // Many tools write zeros for the facets' normals.
  for (Mesh& mesh : context.model.scene.meshes) {
    std::erase_if(mesh.attributes, [](const Attribute& attribute) {
      return attribute.semantic == MB_NORMAL &&
             std::ranges::all_of(attribute.values, [](float value) { return value == 0; });
    });
  }
}

}  // namespace meshbake::import
