// Turns a pack back into a Scene.

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/gather.hpp"
#include "base/geometry.hpp"
#include "base/material.hpp"
#include "base/parallel.hpp"
#include "meshbake/export.hpp"
#include "meshbake/threads.hpp"
#include "unpack/parts.hpp"
#include "unpack/sizes.hpp"

namespace meshbake {
namespace {

Node toNode(const MbSceneNode& from) {
  Node node = {from.name,
               from.parent,
               std::to_array(from.matrix),
               (from.flags & MB_SCENE_NODE_HIDDEN) != 0,
               (from.flags & MB_SCENE_NODE_ANIMATED) != 0,
               from.source,
               from.extras};
  if ((from.flags & MB_SCENE_NODE_MATRIX) == 0) {
    node.trs = {std::to_array(from.translation), std::to_array(from.rotation),
                std::to_array(from.scale)};
  }
  return node;
}

/// Gives vertices that are equal in every bit one number.
void mergeEqualVertices(Mesh& mesh) {
  const size_t count = mesh.vertexCount();
  std::vector<std::pair<const float*, size_t>> arrays = {{mesh.positions.data(), 3}};
  for (const Attribute& attribute : mesh.attributes) {
    arrays.emplace_back(attribute.values.data(), mbComponentCount(attribute.semantic));
  }
  const auto are_equal = [&](size_t a, size_t b) {
    return std::ranges::all_of(arrays, [&](const auto& array) {
      const auto [values, width] = array;
      return std::memcmp(values + a * width, values + b * width, width * sizeof(float)) == 0;
    });
  };
  Array<uint32_t> table(std::bit_ceil(2 * count), MB_NONE);
  const size_t mask = table.size() - 1;
  Array<uint32_t> numbers(count);
  for (uint32_t vertex = 0; vertex < count; ++vertex) {
    uint64_t hash = 0;
    for (const auto& [values, width] : arrays) {
      for (const float value : std::span(values + vertex * width, width)) {
        hash = mixHash(hash, std::bit_cast<uint32_t>(value));
      }
    }
    size_t slot = scatter(hash) & mask;
    while (table[slot] != MB_NONE && !are_equal(table[slot], vertex)) slot = (slot + 1) & mask;
    numbers[vertex] = table[slot] = std::min(table[slot], vertex);
  }
  gatherVertices(mesh, numberVertices(numbers), mesh);
  for (uint32_t& index : mesh.indices) index = numbers[index];
}

/// Gives `mesh` the triangles of the meshlets and the vertices that they use.
void fillMesh(const Pack& pack, const UnpackedPack& unpacked, uint32_t index,
              std::span<const uint32_t> meshlets, Mesh& mesh) {
  const UnpackedMesh& placed = unpacked.meshes[index];
  Array<uint32_t> renumbered(placed.vertex_count, MB_NONE);
  Array<uint32_t> kept;
  kept.reserve(placed.vertex_count);
  std::vector<size_t> first_corners = {0};
  for (const uint32_t m : meshlets) {
    const MbMeshletDesc& meshlet = unpacked.meshlets[m];
    first_corners.push_back(first_corners.back() + size_t{3} * meshlet.primCount);
    if (!unpacked.triangle_ids.empty()) {
      const std::span ids = unpacked.triangleIds(m);
      mesh.triangle_ids.insert(mesh.triangle_ids.end(), ids.begin(), ids.end());
    }
    for (const uint32_t vertex : unpacked.vertices(meshlet)) {
      uint32_t& number = renumbered[vertex - placed.first_vertex];
      if (number != MB_NONE) continue;
      number = static_cast<uint32_t>(kept.size());
      kept.push_back(vertex - placed.first_vertex);
    }
  }
  mesh.indices.resize(first_corners.back());
  parallelBlocks(meshlets.size(), 512, [&](size_t begin, size_t end) {
    for (size_t m = begin; m < end; ++m) {
      const MbMeshletDesc meshlet = unpacked.meshlets[meshlets[m]];
      for (uint32_t i = 0; i < 3 * meshlet.primCount; ++i) {
        mesh.indices[first_corners[m] + i] =
            renumbered[unpacked.corner(meshlet, i) - placed.first_vertex];
      }
    }
  });
  for (const MbAttribute& attribute : pack.attributes(pack.meshes()[index])) {
    const auto semantic = static_cast<MbSemantic>(attribute.semantic);
    Array<float> values = gather(attributeValues(pack, unpacked, index, semantic, attribute.index),
                                 mbComponentCount(semantic), kept);
    if (semantic == MB_POSITION) {
      mesh.positions = std::move(values);
    } else {
      mesh.attributes.push_back({semantic, attribute.index, std::move(values)});
    }
  }
  // Pages repeat the vertices on their borders, which counts where they are small enough for slots,
  // and a packed page repeats those of its meshlets too.
  if (pack.info().page_bytes != 0 || (pack.info().flags & MB_PACK_PACKED) != 0)
    mergeEqualVertices(mesh);
}

}  // namespace

std::vector<uint32_t> selectMeshlets(const Pack& pack, const UnpackedPack& unpacked, uint32_t mesh,
                                     std::optional<double> error) {
  const auto selected = [&](uint32_t meshlet) {
    if (!error || unpacked.lod.empty()) return unpacked.isSource(meshlet);
    const LodRecord record = lodRecord(pack, unpacked.lod[meshlet]);
    return mbIsInUniformCut(record.own.error, record.parent.error, floatBelow(*error));
  };
  std::vector<uint32_t> meshlets;
  const UnpackedMesh& placed = unpacked.meshes[mesh];
  for (uint32_t m = placed.first_meshlet; m < placed.first_meshlet + placed.meshlet_count; ++m) {
    if (selected(m)) meshlets.push_back(m);
  }
  return meshlets;
}

Scene describeScene(const Pack& pack) {
  const MbInfo& info = pack.info();
  Scene scene;
  scene.meshes.reserve(info.mesh_count);
  for (const MbMesh& from : pack.sourceMeshes()) {
    Mesh& mesh = scene.meshes.emplace_back();
    mesh.name = from.name;
    for (const MbMorphTarget& target :
         std::span(info.morph_targets + from.first_morph_target, from.morph_target_count)) {
      mesh.morph_targets.push_back({target.name, target.weight});
    }
  }
  for (const MbMaterial& from : pack.materials())
    scene.materials.push_back(toMaterial(from, info.textures));
  for (const MbSkin& from : pack.skins()) {
    Skin& skin = scene.skins.emplace_back(Skin{from.name, {}, from.dual_quaternion != 0});
    for (const MbJoint& j : pack.joints(from)) {
      skin.joints.push_back(
          {j.name, j.parent, std::to_array(j.inverse_bind), std::to_array(j.rest), j.node});
    }
  }
  scene.instances.reserve(info.instance_count);
  for (const MbInstance& i : pack.instances()) {
    scene.instances.push_back(
        {i.name, i.mesh, i.material, i.skin, std::to_array(i.matrix), i.node, i.primitive});
    for (const MbCustomValue& custom : pack.customValues(i)) {
      scene.instances.back().custom.push_back({custom.attribute, std::to_array(custom.value)});
    }
  }
  scene.nodes.reserve(info.scene_node_count);
  for (const MbSceneNode& node : pack.sceneNodes()) scene.nodes.push_back(toNode(node));
  for (const MbCustomAttribute& attribute : pack.customAttributes()) {
    scene.custom_attributes.push_back({attribute.name, attribute.components});
  }
  return scene;
}

namespace {

/// How much is decoded at a time.
constexpr uint64_t kCutBytesPerThread = 32 << 20;

/// The scene of cutAt(), or without an error that of level 0.
Scene unpackCut(const PackFile& file, std::optional<double> error, bool distant) {
  const Pack& pack = file.pack();
  const Cut cut = cutAt(pack, error.value_or(0), distant);
  Scene scene = describeScene(pack);
  std::vector<Instance> all = std::exchange(scene.instances, {});
  const size_t assembled = distant ? pack.assemblyInstances().size() : 0;
  for (const MbInstance* instance :
       std::span(cut.instances).first(cut.instances.size() - assembled)) {
    scene.instances.push_back(std::move(all[instance - pack.instances().data()]));
  }
  for (const MbInstance* i : std::span(cut.instances).last(assembled)) {
    scene.meshes.emplace_back().name = i->name;
    scene.instances.push_back({i->name, i->mesh, i->material, MB_NONE, std::to_array(i->matrix)});
  }
  // A coarse cut of a large pack is small, so the pack is never whole in memory.
  std::vector<uint32_t> meshes;
  std::vector<uint64_t> needs;
  const std::vector<DecodedSize> sizes = decodedSizes(pack);
  for (uint32_t mesh = 0; mesh < scene.meshes.size(); ++mesh) {
    if (!cut.errors[mesh]) continue;
    meshes.push_back(mesh);
    needs.push_back(sizes[mesh].bytes);
  }
  Unpacker unpacker(file);
  size_t first = 0;
  for (const size_t end : cutIntoRuns(needs, kCutBytesPerThread * threadCount())) {
    const std::span some = std::span(meshes).subspan(first, end - first);
    const UnpackedPack unpacked = unpacker.unpack(PackPart::ofMeshes(pack, some));
    parallelFor(some.size(), [&](size_t i) {
      const uint32_t mesh = some[i];
      const auto mesh_error = error ? std::optional<double>(cut.errors[mesh]) : error;
      fillMesh(pack, unpacked, mesh, selectMeshlets(pack, unpacked, mesh, mesh_error),
               scene.meshes[mesh]);
    });
    first = end;
  }
  // A material that is smaller than the error has no triangles left.
  std::erase_if(scene.instances,
                [&](const Instance& i) { return scene.meshes[i.mesh].indices.empty(); });
  return scene;
}

}  // namespace

Scene unpackScene(const PackFile& file, std::optional<double> error) {
  return unpackCut(file, error, false);
}

Scene unpackDistant(const PackFile& file, double error) {
  return unpackCut(file, error, true);
}

}  // namespace meshbake
