#include "import/estimate.hpp"

#include <algorithm>
#include <array>

#include "import/gltf/container.hpp"
#include "meshbake/error.hpp"

namespace meshbake::import {
namespace {

/// About what takes as long to bake as a triangle of glTF, in OBJ, FBX, PLY and STL.
constexpr uint64_t kFileBytesPerTriangle = 48;
constexpr uint64_t kLargestEstimate = (uint64_t{1} << 40) - 1;

/// Whether the text is worth parsing: not enormous, and not mostly buffers in base64.
bool isQuickToParse(const gltf::Bytes& json) {
  if (json.size > 256 << 20) return false;
  if (json.size < 1 << 20) return true;
  std::array<uint8_t, 4096> middle = {};
  json.read(json.size / 2, middle);
  return std::ranges::count(middle, '"') > 0;
}

uint64_t statedTriangles(gltf::Json root) {
  const std::vector<gltf::Json> accessors = root["accessors"].items();
  uint64_t corners = 0;
  for (const gltf::Json mesh : root["meshes"].items()) {
    for (const gltf::Json primitive : mesh["primitives"].items()) {
      const gltf::Json list =
          primitive["indices"] ? primitive["indices"] : primitive["attributes"]["POSITION"];
      if (list) corners += accessors[list.index(accessors.size())]["count"].size();
      corners = std::min(corners, 3 * kLargestEstimate);
    }
  }
  return corners / 3;
}

}  // namespace

uint64_t estimateTriangles(const std::filesystem::path& path) {
  try {
    if (const std::string extension = extensionOf(path);
        extension == ".gltf" || extension == ".glb") {
      const InputFile file(path);
      const gltf::Container container = gltf::openContainer(file);
      if (isQuickToParse(container.json)) return statedTriangles(container.parseJson().root());
    }
  } catch (const Refusal&) {
    return 0;
  } catch (const Error&) {
    return 0;
  }
  return std::min(stampOf(textOf(path).c_str()).size / kFileBytesPerTriangle, kLargestEstimate);
}

}  // namespace meshbake::import
