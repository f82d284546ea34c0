// Assimp reads STL, once we have made sure of what it would take on trust.

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "import/assimp/assimp.hpp"
#include "import/formats.hpp"

namespace meshbake::import {

void readStl(Context& context) {
  constexpr size_t kHeaderBytes = 84;
  constexpr size_t kTriangleBytes = 50;
  const Array<uint8_t> file = readFile(context.file.path());
  uint32_t count = 0;
  if (file.size() >= kHeaderBytes)
    std::memcpy(&count, &file[kHeaderBytes - sizeof(count)], sizeof(count));
  const size_t binary_size = kHeaderBytes + count * kTriangleBytes;

  // A binary file may begin with "solid" too, but text has no zero in the place of the count.
  std::string_view bytes = asText(file);
  std::string lowered;
  if (binary_size != file.size()) refuseWideText(bytes);
  if (binary_size != file.size() &&
      bytes.substr(0, kHeaderBytes).find('\0') == std::string_view::npos) {
    bytes = trim(withoutUtf8Mark(bytes));
    if (bytes.starts_with("SOLID")) bytes = lowered = lowerCase(bytes);
    if (!bytes.starts_with("solid")) refuse("not an STL file; export or download it again");
    const size_t end = bytes.rfind("endsolid");
    if (end == std::string_view::npos || bytes.find("endloop", end) != std::string_view::npos)
      refuseTruncated();
    if (bytes.find("endfacet") == std::string_view::npos) return;
  } else {
    if (binary_size > file.size()) refuseTruncated();
    // Some tools pad the file, but room for another triangle means that the count is wrong.
    if (file.size() - binary_size >= kTriangleBytes)
      refuse("it holds more triangles than the {} that it claims; export it again", count);
    if (count == 0) return;
    bytes = bytes.substr(0, binary_size);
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
