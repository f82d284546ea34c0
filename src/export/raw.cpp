// The folder that `unpack --raw` writes.

#include <simdjson.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/file_set.hpp"
#include "base/output_guard.hpp"
#include "base/parallel.hpp"
#include "export/describe.hpp"
#include "meshbake/export.hpp"

namespace meshbake {
namespace {

static_assert(sizeof(MbBounds) == 11 * sizeof(float) && sizeof(LodRecord) == 11 * sizeof(float));

constexpr const char* kIndexName = "scene.json";

/// Whether a pack may give such a file. A loader takes each for a sign of what the pack has.
bool isArrayName(std::string_view name) {
  if (!name.ends_with(".bin")) return false;
  name.remove_suffix(4);
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  static const std::set<std::string_view> plain = {
      "meshlets", "vertex_indices", "primitive_indices", "positions", "cull",
      "lod",      "morph",          "normals",           "tangents",  "triangle_ids"};
  static const std::set<std::string_view> numbered = {"uv", "color", "joints", "weights", "custom"};
  return (stem == name ? plain : numbered).contains(stem);
}

/// For an attributeLabel(): positions.bin, normals.bin and tangents.bin; then uv0.bin and so on.
std::string arrayName(std::string_view label) {
  if (label.starts_with("morph")) return "morph.bin";
  return std::string(label) + (label.find_first_of("0123456789") == label.npos ? "s.bin" : ".bin");
}

/// The arrays have no signature, so an earlier run's are known by what its scene.json describes.
std::set<std::string> earlierFiles(const std::filesystem::path& folder) {
  simdjson::dom::parser parser;
  try {
    const simdjson::dom::element scene = parser.load((folder / kIndexName).string());
    if (scene["storedTriangles"].error() != simdjson::SUCCESS) return {};
    std::set<std::string> names = {kIndexName, "meshlets.bin", "vertex_indices.bin",
                                   "primitive_indices.bin", "cull.bin"};
    if (bool(scene["lod"])) names.insert("lod.bin");
    if (std::string_view(scene["settings"]).find("triangle-ids=true") != std::string_view::npos) {
      names.insert("triangle_ids.bin");
    }
    for (const simdjson::dom::element mesh : scene["meshes"]) {
      for (const std::string_view label : mesh["attributes"]) names.insert(arrayName(label));
    }
    return names;
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
}

/// The files in the folder that a new pack replaces or outdates. Throws Error if one is not ours.
std::set<std::string> replaceableFiles(const PackFile& file, const std::filesystem::path& folder) {
  std::set<std::string> names;
  std::error_code absent;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = textOf(path.filename());
    if (name == kIndexName || isArrayName(name)) {
      if (std::filesystem::is_regular_file(path, absent)) names.insert(name);
    }
  }
  const auto earlier = names.contains(kIndexName) ? earlierFiles(folder) : std::set<std::string>();
  const FileKind kind = {"a file of an unpacked pack", [&](const std::filesystem::path& path) {
                           return earlier.contains(textOf(path.filename()));
                         }};
  OutputGuard guard;
  guard.addInput(file.name());
  for (const std::string& name : names) guard.addOutput(textOf(folder / name), kind);
  return names;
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
      if (!mbIsMorph(a.semantic)) continue;
      const auto run =
          attributeValues(pack, unpacked, m, static_cast<MbSemantic>(a.semantic), a.index);
      values.insert(values.end(), run.begin(), run.end());
    }
  }
  return values;
}

/// Meshlet after meshlet.
Array<uint32_t> triangleIdsInOrder(const UnpackedPack& unpacked) {
  Array<uint32_t> ids;
  ids.reserve(unpacked.triangle_ids.size());
  for (size_t m = 0; m < unpacked.meshlets.size(); ++m) {
    const std::span<const uint32_t> run = unpacked.triangleIds(m);
    ids.insert(ids.end(), run.begin(), run.end());
  }
  return ids;
}

}  // namespace

void writeRaw(const PackFile& file, const std::filesystem::path& folder,
              const MemoryBudget& /*memory*/) {
  const Pack& pack = file.pack();
  std::set<std::string> outdated = replaceableFiles(file, folder);
  const UnpackedPack unpacked = unpack(file);
  makeFolders(folder);

  FileSet files;
  files.write(folder / kIndexName, asBytes(describeJson(PackSizes(pack, unpacked))));
  outdated.erase(kIndexName);
  std::map<std::string, std::function<void()>> writes;
  const auto add = [&](const std::string& name, auto makeValues) {
    outdated.erase(name);
    writes[name] = [&files, path = folder / name, makeValues] {
      const auto values = makeValues();
      files.write(path, {reinterpret_cast<const uint8_t*>(values.data()),
                         values.size() * sizeof values[0]});
    };
  };
  add("meshlets.bin", [&] { return std::span(unpacked.meshlets); });
  add("vertex_indices.bin", [&] { return std::span(unpacked.vertex_indices); });
  add("primitive_indices.bin", [&] { return std::span(unpacked.primitive_indices); });
  add("positions.bin", [&] { return std::span(unpacked.positions); });
  add("cull.bin", [&] { return std::span(unpacked.bounds); });
  if (!unpacked.lod.empty()) {
    add("lod.bin", [&] {
      Array<LodRecord> records(unpacked.lod.size());
      std::ranges::transform(unpacked.lod, records.begin(),
                             [&](MbMeshletLod lod) { return lodRecord(pack, lod); });
      return records;
    });
  }
  if ((pack.info().flags & MB_PACK_TRIANGLE_IDS) != 0) {
    add("triangle_ids.bin", [&] { return triangleIdsInOrder(unpacked); });
  }
  for (const MbAttribute& a : std::span(pack.info().attributes, pack.info().attribute_count)) {
    if (a.semantic == MB_POSITION) continue;
    add(arrayName(attributeLabel(a)), [&] {
      return mbIsMorph(a.semantic) ? morphValues(pack, unpacked) : denseValues(pack, unpacked, a);
    });
  }
  parallelFor(writes.size(), [&](size_t i) { std::next(writes.begin(), i)->second(); });
  for (const std::string& name : outdated) files.remove(folder / name);
  files.commit();
}

}  // namespace meshbake
