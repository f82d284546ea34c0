#pragma once

// Packs for tools: opened with errors for people, and decoded whole into plain arrays.
// Engines use reader.h instead.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "meshbake/array.hpp"
#include "meshbake/reader.hpp"

namespace meshbake {

/// A pack with its bytes. Every failure is an Error that names the file and the cause.
class PackFile {
 public:
  enum class Load : uint8_t {
    kDirectory,  ///< Pages are read from the file when they are asked for.
    kWhole,
  };

  explicit PackFile(const std::filesystem::path& path, Load load = Load::kDirectory);
  /// A pack in memory, such as BakeResult::pack. `name` stands for it in messages.
  explicit PackFile(Array<uint8_t> bytes, std::string name = "pack");

  /// Fills `out` from an offset of the pack. Called from any thread; may throw Error.
  using Read = std::function<void(uint64_t offset, std::span<uint8_t> out)>;
  /// A pack of `size` bytes that lies elsewhere. Pages are read when they are asked for.
  PackFile(Read read, uint64_t size, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Pack& pack() const { return pack_; }
  [[nodiscard]] const MbInfo& info() const { return pack_.info(); }

  /// The bytes of a page, which may lie in `scratch`. Any number of threads may call it at once.
  std::span<const uint8_t> pageBytes(uint32_t page, Array<uint8_t>& scratch) const;

  /// Throws the Error for a result of the reader, unless it is MB_OK.
  void check(MbResult result, uint32_t page = MB_NONE) const;

 private:
  void openDirectory(uint64_t file_bytes);

  std::string name_;
  Read read_;  ///< Null if bytes_ is the whole file.
  Array<uint8_t> bytes_;
  Pack pack_;
};

/// One mesh's runs of the arrays of an UnpackedPack. With LOD they hold every level.
struct UnpackedMesh {
  uint32_t first_meshlet = 0, meshlet_count = 0;
  uint32_t first_vertex = 0, vertex_count = 0;
  uint64_t first_value = 0;  ///< In attribute_values.
};

/// A whole pack, decoded. Meshlets and vertices are in the order of the meshes.
struct UnpackedPack {
  std::vector<UnpackedMesh> meshes;
  Array<MbMeshletDesc> meshlets;
  Array<MbBounds> bounds;            ///< Per meshlet, in mesh space.
  Array<MbMeshletLod> lod;           ///< Per meshlet; empty without LOD.
  Array<uint32_t> vertex_indices;    ///< Into `positions`, counted over all meshes.
  Array<uint8_t> primitive_indices;  ///< Three per triangle; a meshlet is padded to 4 bytes.
  Array<MbFloat3> positions;
  /// Mesh by mesh, each attribute but the position in the mesh's order. See attributeValues().
  Array<float> attribute_values;
  /// For each of MbInfo::segments, where its first meshlet and its first vertex went.
  std::vector<uint32_t> segment_meshlets, segment_vertices;
  /// These two only with MB_PACK_TRIANGLE_IDS. See triangleIds().
  Array<uint32_t> triangle_ids, first_triangles;

  /// For each triangle of a meshlet, its index in its source primitive.
  [[nodiscard]] std::span<const uint32_t> triangleIds(size_t meshlet) const {
    return {triangle_ids.data() + first_triangles[meshlet], meshlets[meshlet].primCount};
  }
  [[nodiscard]] std::span<const uint32_t> vertices(const MbMeshletDesc& meshlet) const {
    return {vertex_indices.data() + meshlet.vertexBegin, meshlet.vertexCount};
  }
  /// The index in `positions` of a meshlet's corner, 0 to 3 * primCount.
  [[nodiscard]] uint32_t corner(const MbMeshletDesc& meshlet, uint32_t index) const {
    return vertex_indices[size_t{meshlet.vertexBegin} +
                          primitive_indices[size_t{meshlet.primBegin} + index]];
  }
  /// Calls `visit(a, b, c)` with the indices in `positions` of each triangle of a meshlet.
  template <class Visit>
  void forEachTriangle(size_t meshlet, const Visit& visit) const {
    const MbMeshletDesc desc = meshlets[meshlet];
    for (uint32_t i = 0; i < 3 * desc.primCount; i += 3) {
      visit(corner(desc, i), corner(desc, i + 1), corner(desc, i + 2));
    }
  }
  /// Whether a meshlet is of level 0, the source.
  [[nodiscard]] bool isSource(size_t meshlet) const {
    return lod.empty() || lod[meshlet].source == MB_NONE;
  }
};

/// Decodes every page, on all cores.
UnpackedPack unpack(const PackFile& file);

/// One attribute of one mesh: mbComponentCount() floats per vertex, from the mesh's first_vertex.
/// Empty if the mesh lacks it.
std::span<const float> attributeValues(const Pack& pack, const UnpackedPack& unpacked,
                                       uint32_t mesh, MbSemantic semantic, uint32_t index = 0);

/// A sphere and an error, as mbErrorShows() takes them.
struct LodSphere {
  MbFloat3 center;
  float radius, error;
};

/// Draw a meshlet when its parent's error shows and its own does not.
struct LodRecord {
  LodSphere own, parent;
  uint32_t level;
};

LodRecord lodRecord(const Pack& pack, MbMeshletLod lod);

}  // namespace meshbake
