// The folder that `unpack --raw` writes.

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>

#include "base/file_set.hpp"
#include "base/output_guard.hpp"
#include "base/parallel.hpp"
#include "base/values.hpp"
#include "export/describe.hpp"
#include "meshbake/error.hpp"
#include "meshbake/export.hpp"
#include "unpack/parts.hpp"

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
  try {
    // On demand, since a tree of a scene of many objects would take more than all that follows.
    const simdjson::padded_string text =
        simdjson::padded_string::load((folder / kIndexName).string());
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document scene = parser.iterate(text);
    if (scene["storedTriangles"].error() != simdjson::SUCCESS) return {};
    std::set<std::string> names = {kIndexName, "meshlets.bin", "vertex_indices.bin",
                                   "primitive_indices.bin", "cull.bin"};
    if (bool(scene["lod"])) names.insert("lod.bin");
    if (std::string_view(scene["settings"]).find("triangle-ids=true") != std::string_view::npos) {
      names.insert("triangle_ids.bin");
    }
    for (simdjson::ondemand::object mesh : scene["meshes"]) {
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

/// One of the arrays, which is written in any order. Short runs that follow each other go to the
/// file together.
class ArrayFile {
 public:
  explicit ArrayFile(ScratchFile& file) : file_(file) {}

  /// `place` counts items.
  template <class T>
  void put(uint64_t place, std::span<T> items) {
    constexpr size_t kGathered = 64 << 10;
    const std::span bytes(reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes());
    const uint64_t offset = place * sizeof(T);
    if (bytes.size() >= kGathered) return file_.write(offset, bytes);
    if (offset != offset_ + gathered_.size() || gathered_.size() >= kGathered) {
      flush();
      offset_ = offset;
    }
    gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
  }

  void flush() {
    file_.write(offset_, gathered_);
    gathered_.clear();
  }

  /// What is never written is zeros.
  void extendTo(uint64_t bytes) {
    if (file_.size() < bytes) file_.write(bytes - 1, std::array<uint8_t, 1>{});
  }

 private:
  ScratchFile& file_;
  uint64_t offset_ = 0;
  std::vector<uint8_t> gathered_;
};

/// Puts the parts of a pack, which come in the order of its pages, where unpack() would have them.
class RawWriter {
 public:
  RawWriter(const PackFile& file, const MemoryBudget& memory,
            std::function<ScratchFile&(const std::string& name)> open)
      : pack_(file.pack()), open_(std::move(open)), meshes_(pack_.meshes().size() + 1) {
    layOut(file, memory);
    addMeshlets();
    addVertices();
  }

  void write(const PackPart& part, UnpackedPack& unpacked) {
    renumber(part, unpacked);
    parallelFor(arrays_.size(), [&](size_t i) {
      auto& [file, write_part] = std::next(arrays_.begin(), i)->second;
      write_part(file, part, unpacked);
      file.flush();
    });
  }

 private:
  /// Where a mesh begins in the whole arrays.
  struct MeshStart {
    uint64_t vertex = 0, morph_value = 0;
    uint64_t triangle = 0;  ///< The next one to be written.
  };
  using WritePart = std::function<void(ArrayFile&, const PackPart&, const UnpackedPack&)>;

  [[nodiscard]] bool has(uint32_t flag) const { return (pack_.info().flags & flag) != 0; }

  void layOut(const PackFile& file, const MemoryBudget& memory) {
    const std::vector<DecodedSize> sizes = decodedSizes(pack_);
    // Only the pages tell a mesh's triangles.
    const auto counted =
        has(MB_PACK_TRIANGLE_IDS) ? PackSizes(file, memory).meshes() : std::vector<MeshSize>();
    for (size_t m = 0; m < sizes.size(); ++m) {
      const uint64_t morphs =
          std::ranges::count_if(pack_.attributes(pack_.meshes()[m]),
                                [](const MbAttribute& a) { return mbIsMorph(a.semantic) != 0; });
      meshes_[m + 1] = {meshes_[m].vertex + sizes[m].vertices,
                        meshes_[m].morph_value + 3 * morphs * sizes[m].vertices,
                        meshes_[m].triangle + (counted.empty() ? 0 : counted[m].stored_triangles)};
    }
  }

  void add(const std::string& name, const WritePart& write_part) {
    if (!arrays_.contains(name)) arrays_.try_emplace(name, open_(name), write_part);
  }

  /// `write_mesh(file, unpacked, mesh, first)` gets the number in the pack of the first vertex and
  /// of the first meshlet that the part has of the mesh.
  void addByMesh(const std::string& name, auto write_mesh) {
    add(name, [=](ArrayFile& file, const PackPart& part, const UnpackedPack& unpacked) {
      for (const uint32_t mesh : part.meshes) {
        const UnpackedMesh& run = unpacked.meshes[mesh];
        write_mesh(file, unpacked, mesh,
                   MbCounts{run.first_meshlet + part.omitted[mesh].meshlets,
                            run.first_vertex + part.omitted[mesh].vertices, 0, 0, 0});
      }
    });
  }

  template <class T>
  static std::span<const T> meshletsOf(const Array<T>& all, const UnpackedMesh& mesh) {
    return std::span(all).subspan(mesh.first_meshlet, mesh.meshlet_count);
  }

  void addMeshlets() {
    add("vertex_indices.bin", [this](ArrayFile& file, const PackPart& part, const UnpackedPack& u) {
      file.put(pack_.pages()[part.pages[0]].before.vertex_indices, std::span(u.vertex_indices));
    });
    add("primitive_indices.bin", [this](ArrayFile& file, const PackPart& part,
                                        const UnpackedPack& u) {
      file.put(pack_.pages()[part.pages[0]].before.triangle_bytes, std::span(u.primitive_indices));
    });
    addByMesh("meshlets.bin",
              [](ArrayFile& file, const UnpackedPack& u, uint32_t mesh, const MbCounts& first) {
                file.put(first.meshlets, meshletsOf(u.meshlets, u.meshes[mesh]));
              });
    addByMesh("cull.bin",
              [](ArrayFile& file, const UnpackedPack& u, uint32_t mesh, const MbCounts& first) {
                file.put(first.meshlets, meshletsOf(u.bounds, u.meshes[mesh]));
              });
    const auto write_lod = [this](ArrayFile& file, const UnpackedPack& u, uint32_t mesh,
                                  MbCounts first) {
      for (const MbMeshletLod lod : meshletsOf(u.lod, u.meshes[mesh])) {
        const LodRecord record = lodRecord(pack_, lod);
        file.put(first.meshlets++, std::span(&record, 1));
      }
    };
    if (has(MB_PACK_LOD)) addByMesh("lod.bin", write_lod);
    const auto write_ids = [this](ArrayFile& file, const UnpackedPack& u, uint32_t mesh,
                                  const MbCounts& /*first*/) {
      const UnpackedMesh& run = u.meshes[mesh];
      for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
        file.put(meshes_[mesh].triangle, u.triangleIds(m));
        meshes_[mesh].triangle += u.meshlets[m].primCount;
      }
    };
    if (has(MB_PACK_TRIANGLE_IDS)) addByMesh("triangle_ids.bin", write_ids);
  }

  void addVertices() {
    // Morph targets are many and belong to few meshes, so they get no room for the others'
    // vertices.
    const auto write_morphs = [this](ArrayFile& file, const UnpackedPack& u, uint32_t mesh,
                                     const MbCounts& first) {
      uint64_t place = meshes_[mesh].morph_value + 3 * (first.vertices - meshes_[mesh].vertex);
      for (const MbAttribute& a : pack_.attributes(pack_.meshes()[mesh])) {
        if (mbIsMorph(a.semantic) == 0) continue;
        file.put(place,
                 attributeValues(pack_, u, mesh, static_cast<MbSemantic>(a.semantic), a.index));
        place += 3 * (meshes_[mesh + 1].vertex - meshes_[mesh].vertex);
      }
    };
    for (const MbAttribute& a : std::span(pack_.info().attributes, pack_.info().attribute_count)) {
      const std::string name = arrayName(attributeLabel(a));
      const auto semantic = static_cast<MbSemantic>(a.semantic);
      const uint64_t width = mbComponentCount(semantic);
      if (mbIsMorph(semantic) != 0) {
        addByMesh(name, write_morphs);
        continue;
      }
      addByMesh(name, [=, this](ArrayFile& file, const UnpackedPack& u, uint32_t mesh,
                                const MbCounts& first) {
        const std::span values = attributeValues(pack_, u, mesh, semantic, a.index);
        file.put(width * first.vertices, values);
        if (values.empty() && mesh + 1 == pack_.meshes().size())
          file.extendTo(sizeof(float) * width * meshes_.back().vertex);
      });
    }
  }

  /// From the part's indices and offsets to the pack's.
  void renumber(const PackPart& part, UnpackedPack& unpacked) const {
    if (part.pages.size() == pack_.pages().size()) return;
    const MbCounts& before = pack_.pages()[part.pages[0]].before;
    parallelFor(part.segments.size(), [&](size_t i) {
      const MbSegment& segment = pack_.info().segments[part.segments[i]];
      const auto shift = static_cast<uint32_t>(part.omitted[segment.mesh].vertices);
      for (MbMeshletDesc& meshlet :
           std::span(unpacked.meshlets)
               .subspan(unpacked.segment_meshlets[part.segments[i]], segment.meshlet_count)) {
        uint32_t* const vertices = &unpacked.vertex_indices[meshlet.vertexBegin];
        for (uint32_t& vertex : std::span(vertices, meshlet.vertexCount)) vertex += shift;
        meshlet.vertexBegin += static_cast<uint32_t>(before.vertex_indices);
        meshlet.primBegin += static_cast<uint32_t>(before.triangle_bytes);
      }
    });
  }

  const Pack& pack_;
  std::function<ScratchFile&(const std::string&)> open_;
  std::vector<MeshStart> meshes_;  ///< With one more for the end.
  std::map<std::string, std::pair<ArrayFile, WritePart>> arrays_;
};

void refuseOverflow(const PackFile& file) {
  const MbCounts& counts = file.info().counts;
  for (const auto& [count, what] : {std::pair(counts.triangle_bytes, "bytes of triangles"),
                                    {counts.vertex_indices, "vertex indices"}}) {
    if (count <= UINT32_MAX) continue;
    throw Error(
        ErrorKind::kInputOutput,
        fmt::format("{}: its {} {} are too many for the 32-bit offsets of raw arrays; "
                    "bake the scene as several packs, or decode it by pages with the reader",
                    file.name(), formatCount(count), what));
  }
}

}  // namespace

void writeRaw(const PackFile& file, const std::filesystem::path& folder,
              const MemoryBudget& memory) {
  refuseOverflow(file);
  std::set<std::string> outdated = replaceableFiles(file, folder);
  FileSet files;
  const auto open = [&](const std::string& name) -> ScratchFile& {
    outdated.erase(name);
    return files.add(folder / name);
  };
  ScratchFile& index = open(kIndexName);
  RawWriter writer(file, memory, open);
  PackSizes sizes(file.pack());
  const auto write = [&](const PackPart& part, UnpackedPack& unpacked) {
    sizes.add(part, unpacked);
    writer.write(part, unpacked);
  };
  Unpacker(file, memory)
      .unpackByPages(write, Unpacker::Values::kAll,
                     PackSizes::bytesFor(file.info()) + jsonBytes(file.info()));
  writeJson([&](std::string_view text) { index.append(asBytes(text)); }, sizes);
  makeFolders(folder);
  for (const std::string& name : outdated) files.remove(folder / name);
  files.commit();
}

}  // namespace meshbake
