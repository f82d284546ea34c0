#include <cstring>

#include "import/assimp/convert.hpp"
#include "import/assimp/library.hpp"
#include "import/formats.hpp"
#include "import/limits.hpp"
#include "import/text.hpp"

namespace meshbake::import {
namespace assimp {
namespace {

/// The contents of the chunks with this id, among those that lie side by side in `bytes`.
std::vector<std::string_view> chunksOf(std::string_view bytes, uint16_t wanted) {
  constexpr size_t kHeaderBytes = 6;  // The id, and the length with these.
  std::vector<std::string_view> chunks;
  while (bytes.size() >= kHeaderBytes) {
    uint16_t id = 0;
    uint32_t length = 0;
    std::memcpy(&id, &bytes[0], sizeof id);
    std::memcpy(&length, &bytes[2], sizeof length);
    if (length < kHeaderBytes || length > bytes.size()) break;
    if (id == wanted) chunks.push_back(bytes.substr(kHeaderBytes, length - kHeaderBytes));
    bytes.remove_prefix(length);
  }
  return chunks;
}

/// The names of the objects that are meshes, in the file's order.
std::vector<std::string_view> meshNames(std::string_view file) {
  constexpr uint16_t kMain = 0x4D4D, kEditor = 0x3D3D, kObject = 0x4000, kMesh = 0x4100;
  std::vector<std::string_view> names;
  for (const std::string_view whole : chunksOf(file, kMain)) {
    for (const std::string_view editor : chunksOf(whole, kEditor)) {
      for (const std::string_view object : chunksOf(editor, kObject)) {
        const size_t end = object.find('\0');
        names.insert(names.end(), chunksOf(object.substr(end + 1), kMesh).size(),
                     object.substr(0, end));
      }
    }
  }
  return names;
}

/// Assimp calls a mesh by its number, and its node "3DSMesh_0" if the file has no tree.
void restoreNames(std::string_view file, Scene& scene) {
  const std::vector<std::string_view> names = meshNames(file);
  for (Mesh& mesh : scene.meshes) {
    const size_t number = parseInteger<size_t>(mesh.name).value_or(names.size());
    if (number < names.size()) mesh.name = shortName(names[number]);
  }
  for (Instance& instance : scene.instances) {
    if (instance.name.starts_with("3DSMesh_"))
      instance.name = scene.nodes[instance.node].name = scene.meshes[instance.mesh].name;
  }
}

}  // namespace
}  // namespace assimp

void read3ds(Context& context) {
  using namespace assimp;
  const Array<uint8_t> file = readFile(context.file.path());
  // The file is one chunk, whose header holds its length. Assimp reads as much as there is.
  uint32_t length = 0;
  if (file.size() >= 6 && asText(file).starts_with("MM"))
    std::memcpy(&length, &file[2], sizeof length);
  if (length > file.size()) refuseTruncated();
  const Reading reading = read(asText(file), "3ds");
  // Assimp's root also divides by the master scale, which names no unit.
  convertScene(context, *reading.scene, kFromZUp);
  restoreNames(asText(file), context.model.scene);
}

}  // namespace meshbake::import
