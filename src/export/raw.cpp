// The folder that `unpack --raw` writes.

#include <algorithm>
#include <functional>
#include <map>

#include <fnmatch.h>
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "meshbake/error.hpp"
#include "meshbake/export.hpp"

namespace meshbake {
namespace {

static_assert(sizeof(MbBounds) == 11 * sizeof(float) && sizeof(LodRecord) == 11 * sizeof(float));

template <class Values>
void writeArray(const std::filesystem::path& path, const Values& values) {
  writeFile(path, std::span(reinterpret_cast<const uint8_t*>(values.data()),
                            values.size() * sizeof values[0]));
}

/// In the order of the positions, with zeros where a mesh lacks the attribute.
Array<float> denseValues(const Pack& pack, const UnpackedPack& unpacked, const MbAttribute& which) {
  const auto semantic = static_cast<MbSemantic>(which.semantic);
  const size_t width = mbComponentCount(semantic);
  Array<float> values(width * unpacked.positions.size(), 0);
  for (uint32_t m = 0; m < unpacked.meshes.size(); ++m) {
    std::ranges::copy(attributeValues(pack, unpacked, m, semantic, which.index),
                      values.data() + width * unpacked.meshes[m].first_vertex);
  }
  return values;
}

/// Morph targets are many and belong to few meshes, so they get no room for the others' vertices.
Array<float> morphValues(const Pack& pack, const UnpackedPack& unpacked) {
  Array<float> values;
  for (uint32_t m = 0; m < unpacked.meshes.size(); ++m) {
    for (const MbAttribute& a : pack.attributes(pack.meshes()[m])) {
      if (a.semantic < MB_MORPH_POSITION) continue;
      const auto run =
          attributeValues(pack, unpacked, m, static_cast<MbSemantic>(a.semantic), a.index);
      values.insert(values.end(), run.begin(), run.end());
    }
  }
  return values;
}

/// A loader takes these files for signs of what a pack has, so an earlier pack's must not stay.
void removeOptionalArrays(const std::filesystem::path& folder) {
  constexpr const char* kNames =
      "@(lod|morph|normals|tangents|@(uv|color|joints|weights)+([0-9])).bin";
  std::error_code failure;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, failure)) {
    if (failure || fnmatch(kNames, path.filename().c_str(), FNM_EXTMATCH) != 0) continue;
    std::filesystem::remove(path, failure);
  }
  if (failure) {
    throw Error(ErrorKind::kInputOutput, folder.string() + ": cannot write: " + failure.message());
  }
}

}  // namespace

void writeRaw(const PackFile& file, const std::filesystem::path& folder) {
  const Pack& pack = file.pack();
  const UnpackedPack unpacked = unpack(file);
  makeFolders(folder);
  removeOptionalArrays(folder);

  std::vector<std::function<void()>> writes = {
      [&] { writeArray(folder / "meshlets.bin", unpacked.meshlets); },
      [&] { writeArray(folder / "vertex_indices.bin", unpacked.vertex_indices); },
      [&] { writeArray(folder / "primitive_indices.bin", unpacked.primitive_indices); },
      [&] { writeArray(folder / "positions.bin", unpacked.positions); },
      [&] { writeArray(folder / "cull.bin", unpacked.bounds); },
      [&] { writeArray(folder / "scene.json", describeJson(pack)); },
      [&] {
        Array<LodRecord> records(unpacked.lod.size());
        std::ranges::transform(unpacked.lod, records.begin(),
                               [&](MbMeshletLod lod) { return lodRecord(pack, lod); });
        if (!records.empty()) writeArray(folder / "lod.bin", records);
      },
      [&] {
        const Array<float> values = morphValues(pack, unpacked);
        if (!values.empty()) writeArray(folder / "morph.bin", values);
      }};
  std::map<std::string, MbAttribute> attributes;
  for (const MbAttribute& a : std::span(pack.info().attributes, pack.info().attribute_count)) {
    if (a.semantic == MB_POSITION || a.semantic >= MB_MORPH_POSITION) continue;
    // normals.bin and tangents.bin, like positions.bin; then uv0.bin and so on.
    attributes[attributeLabel(a) + (a.semantic < MB_UV ? "s.bin" : ".bin")] = a;
  }
  for (const auto& entry : attributes) {
    writes.emplace_back(
        [&] { writeArray(folder / entry.first, denseValues(pack, unpacked, entry.second)); });
  }
  parallelFor(writes.size(), [&](size_t i) { writes[i](); });
}

}  // namespace meshbake
