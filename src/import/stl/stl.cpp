// Tells binary STL from text, and makes a mesh of each solid.

#include <cstring>

#include "base/parallel.hpp"
#include "import/formats.hpp"
#include "import/materials.hpp"
#include "import/placing.hpp"
#include "import/room.hpp"
#include "import/stl/facets.hpp"

namespace meshbake::import {
namespace stl {
namespace {

/// A binary file has a label of any bytes, the number of its facets, and the facets.
constexpr size_t kLabelBytes = 80;
constexpr size_t kHeaderBytes = kLabelBytes + sizeof(uint32_t);

/// They are not read if others will take their place.
bool keepsNormals(const Context& context, size_t count, const FacetSource& source) {
  return context.options.normals == NormalMode::kKeep && hasNormals(count, source);
}

void readText(Context& context) {
  const Solids text = parseText(asText(readFile(context.file.path())));
  Scene& scene = context.model.scene;
  checkInstanceCount(text.solids.size());
  scene.meshes.resize(text.solids.size());
  parallelFor(text.solids.size(), [&](size_t i) {
    const size_t begin = text.solids[i].first;
    const size_t end = i + 1 < text.solids.size() ? text.solids[i + 1].first : text.facets.size();
    const auto read = [&](size_t first, std::span<Facet> out) {
      std::copy_n(&text.facets[begin + first], out.size(), out.begin());
    };
    scene.meshes[i] = makeMesh(end - begin, read, keepsNormals(context, end - begin, read));
    scene.meshes[i].name = text.solids[i].name;
  });
  for (uint32_t i = 0; i < text.solids.size(); ++i)
    placeInObject(scene, addObject(scene, text.solids[i].name, text.origin), 0, i, 0);
}

void readBinary(Context& context, std::string_view label, size_t count) {
  const InputFile& file = context.file;
  if (kHeaderBytes + count * sizeof(Facet) > file.size()) refuseTruncated();
  // Some tools pad the file, but room for another triangle means that the count is wrong.
  if (file.size() - kHeaderBytes >= (count + 1) * sizeof(Facet))
    refuse("it holds more triangles than the {} that it claims; export it again", count);
  if (count == 0) return;
  checkTriangleCount(count);
  const auto read = [&](size_t first, std::span<Facet> out) {
    file.read(kHeaderBytes + first * sizeof(Facet),
              {reinterpret_cast<uint8_t*>(out.data()), out.size_bytes()});
  };
  Scene& scene = context.model.scene;
  // Indices, and the vertices of a closed surface: the least that it can take.
  constexpr size_t kBytesPerFacet = 3 * sizeof(uint32_t) + sizeof(Facet::Vector) / 2;
  requireRoom(context, count * kBytesPerFacet, "its mesh",
              [&] { return std::vector{sizeWith(count, 3 * count, 2 * sizeof(Facet::Vector))}; });
  scene.meshes.push_back(makeMesh(count, read, keepsNormals(context, count, read), label));
  placeInObject(scene, addObject(scene, "", {}), 0, 0, 0);
}

}  // namespace
}  // namespace stl

void readStl(Context& context) {
  using namespace stl;
  context.model.scene.materials.push_back(defaultMaterial());
  const std::string head = readHead(context.file).substr(0, kHeaderBytes);
  uint32_t count = 0;
  if (head.size() == kHeaderBytes) std::memcpy(&count, &head[kLabelBytes], sizeof(count));
  // A binary file may begin with "solid" too, but text has no zero in the place of the count.
  if (kHeaderBytes + count * sizeof(Facet) != context.file.size()) {
    refuseWideText(head);
    if (head.find('\0') == std::string::npos) return readText(context);
  }
  readBinary(context, std::string_view(head).substr(0, kLabelBytes), count);
}

}  // namespace meshbake::import
