// Writes a Scene as binary glTF 2.0.

#include <algorithm>
#include <map>
#include <optional>

#include "export/glb_materials.hpp"
#include "export/glb_tree.hpp"
#include "meshbake/export.hpp"

namespace meshbake {
namespace {

std::string transformMembers(const Trs& trs) {
  std::string members;
  const auto add = [&](std::string_view name, auto Trs::* part) {
    if (trs.*part != Trs().*part) members += fmt::format(R"(,"{}":{})", name, jsonArray(trs.*part));
  };
  add("translation", &Trs::translation);
  add("rotation", &Trs::rotation);
  add("scale", &Trs::scale);
  return members;
}

std::string morphMembers(const Mesh& mesh) {
  if (mesh.morph_targets.empty()) return "";
  std::vector<float> weights;
  std::vector<std::string> names;
  for (const MorphTarget& target : mesh.morph_targets) {
    weights.push_back(target.weight);
    names.push_back(jsonString(target.name));
  }
  return fmt::format(R"(,"weights":{},"extras":{{"targetNames":{}}})", jsonArray(weights),
                     jsonArray(names));
}

class GlbWriter {
 public:
  explicit GlbWriter(const Scene& scene)
      : scene_(scene), materials_(file_, scene), geometries_(scene.meshes.size()) {}

  Array<uint8_t> write() {
    const GlbTree tree = planGlbTree(scene_);
    std::vector<std::vector<uint32_t>> children(tree.nodes.size());
    std::vector<uint32_t> roots;
    for (uint32_t i = 0; i < tree.nodes.size(); ++i) {
      (tree.nodes[i].parent == MB_NONE ? roots : children[tree.nodes[i].parent]).push_back(i);
    }
    for (size_t i = 0; i < tree.nodes.size(); ++i) addNode(tree.nodes[i], children[i]);
    for (size_t i = 0; i < scene_.skins.size(); ++i) addSkin(scene_.skins[i], tree.joints[i]);
    materials_.finish();
    file_.list("scenes").add("{{{}}}", roots.empty() ? "" : R"("nodes":)" + jsonArray(roots));
    return file_.finish();
  }

 private:
  /// glTF binds materials in the mesh, so nodes share one only if they agree in those. All share
  /// the accessors.
  size_t meshFor(const GlbNode& node) {
    const bool skinned = node.skin != MB_NONE;
    std::vector<uint32_t> key = {skinned ? 1U : 0U};
    for (const uint32_t i : node.instances) {
      key.insert(key.end(), {scene_.instances[i].mesh, scene_.instances[i].material});
    }
    const auto [entry, is_new] = meshes_.try_emplace(std::move(key));
    if (!is_new) return entry->second;
    JsonList primitives;
    for (const uint32_t i : node.instances) {
      const Instance& instance = scene_.instances[i];
      std::optional<GlbGeometry>& geometry = geometries_[instance.mesh];
      if (!geometry) geometry = addGeometry(file_, scene_, scene_.meshes[instance.mesh]);
      primitives.add(R"({{"attributes":{{{}{}}},{},"material":{}}})", geometry->attributes,
                     skinned ? geometry->influences : "", geometry->rest,
                     materials_.use(instance.material, *geometry));
    }
    const Mesh& first = scene_.meshes[scene_.instances[node.instances[0]].mesh];
    return entry->second = file_.list("meshes").add(R"({{"name":{},"primitives":[{}]{}}})",
                                                    jsonString(first.name), primitives.text(),
                                                    morphMembers(first));
  }

  std::string instancingMember(std::span<const GlbNode::Copy> copies) {
    std::vector<std::string> members;
    const auto add = [&](std::string_view name, size_t width, const auto& value_of) {
      Array<float> values;
      for (const GlbNode::Copy& copy : copies) {
        const auto& value = value_of(copy);
        values.insert(values.end(), value.data(), value.data() + width);
      }
      members.push_back(fmt::format(
          "{}:{}", name,
          file_.addAccessor(file_.keep(std::move(values)), width, GlbFile::Target::kNone)));
    };
    add(R"("TRANSLATION")", 3, [](const auto& copy) { return copy.trs.translation; });
    add(R"("ROTATION")", 4, [](const auto& copy) { return copy.trs.rotation; });
    add(R"("SCALE")", 3, [](const auto& copy) { return copy.trs.scale; });
    const std::vector<CustomValue>& custom = scene_.instances[copies[0].instance].custom;
    for (size_t i = 0; i < custom.size(); ++i) {
      const CustomAttribute& attribute = scene_.custom_attributes.at(custom[i].attribute);
      add(glbCustomName(attribute), attribute.components,
          [&](const auto& copy) { return scene_.instances[copy.instance].custom[i].value; });
    }
    file_.require("EXT_mesh_gpu_instancing");
    return fmt::format(R"("EXT_mesh_gpu_instancing":{{"attributes":{{{}}}}})",
                       fmt::join(members, ","));
  }

  void addNode(const GlbNode& node, std::span<const uint32_t> children) {
    std::string members = transformMembers(node.trs);
    if (!children.empty()) members += R"(,"children":)" + jsonArray(children);
    if (!node.instances.empty()) members += fmt::format(R"(,"mesh":{})", meshFor(node));
    if (node.skin != MB_NONE) members += fmt::format(R"(,"skin":{})", node.skin);
    if (!node.extras.empty()) members += R"(,"extras":)" + jsonValue(node.extras);
    std::vector<std::string> extensions;
    if (!node.copies.empty()) extensions.push_back(instancingMember(node.copies));
    if (node.hidden) {
      file_.use("KHR_node_visibility");
      extensions.emplace_back(R"("KHR_node_visibility":{"visible":false})");
    }
    if (!extensions.empty())
      members += fmt::format(R"(,"extensions":{{{}}})", fmt::join(extensions, ","));
    file_.list("nodes").add(R"({{"name":{}{}}})", jsonString(node.name), members);
  }

  void addSkin(const Skin& skin, std::span<const uint32_t> nodes) {
    Array<float> binds;
    for (const Joint& joint : skin.joints) {
      binds.insert(binds.end(), joint.inverse_bind.begin(), joint.inverse_bind.end());
    }
    file_.list("skins").add(
        R"({{"name":{},"joints":{},"inverseBindMatrices":{}{}}})", jsonString(skin.name),
        jsonArray(nodes),
        file_.addAccessor(file_.keep(std::move(binds)), 16, GlbFile::Target::kNone),
        skin.dual_quaternion ? R"(,"extras":{"dualQuaternion":true})" : "");
  }

  const Scene& scene_;
  GlbFile file_;
  GlbMaterials materials_;
  std::vector<std::optional<GlbGeometry>> geometries_;  ///< Per mesh of the scene.
  std::map<std::vector<uint32_t>, size_t> meshes_;
};

}  // namespace

Array<uint8_t> encodeGlb(const Scene& scene) {
  const auto is_stored = [](const Mesh& mesh) { return mesh.stored != nullptr; };
  if (std::ranges::none_of(scene.meshes, is_stored)) return GlbWriter(scene).write();
  Scene whole = scene;
  for (Mesh& mesh : whole.meshes) mesh = Mesh(*LoadedMesh(mesh));
  return GlbWriter(whole).write();
}

}  // namespace meshbake
