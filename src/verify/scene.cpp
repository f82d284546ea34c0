// Compares a pack's meshes, nodes, instances, materials and skins with the source's.

#include <algorithm>
#include <set>
#include <tuple>

#include "meshbake/export.hpp"
#include "verify/checks.hpp"

namespace meshbake {
namespace {

/// A pack's strings end at the first zero byte.
std::string_view stored(const std::string& text) {
  return text.c_str();  // NOLINT(readability-redundant-string-cstr)
}

auto fields(const Texture& t) {
  return std::tuple(stored(t.slot), t.uv_set, t.offset, t.scale, t.rotation);
}
auto fields(const Material& m) {
  return std::tuple(stored(m.name), m.base_color, m.emissive, m.metallic, m.roughness,
                    m.alpha_cutoff, m.alpha_mode, m.double_sided);
}
auto fields(const Skin& s) {
  return stored(s.name);
}
auto fields(const Joint& j) {
  return std::tuple(stored(j.name), j.parent, j.inverse_bind, j.rest);
}
auto fields(const MorphTarget& t) {
  return std::tuple(stored(t.name), t.weight);
}
auto fields(const CustomAttribute& a) {
  return std::tuple(stored(a.name), a.components);
}

// What version 1.1 added. It also spells references to images in another way.
auto laterFields(const Texture& t) {
  return std::tuple(stored(t.uri), t.sampler, t.strength, t.source);
}
auto laterFields(const Material& m) {
  return std::tuple(m.source, m.unlit, stored(m.extensions), stored(m.extras));
}
auto laterFields(const Skin& s) {
  return s.dual_quaternion;
}
auto laterFields(const Joint& j) {
  return j.node;
}

/// Compares records in what the pack's format has of them.
struct SameRecord {
  bool knows_scene;

  template <class T>
  bool operator()(const T& a, const T& b) const {
    if constexpr (requires { laterFields(a); }) {
      if (knows_scene && laterFields(a) != laterFields(b)) return false;
    }
    return fields(a) == fields(b);
  }
  template <class T>
  bool operator()(const std::vector<T>& a, const std::vector<T>& b) const {
    return std::ranges::equal(a, b, *this);
  }
};

void checkTree(Checks& checks, const Scene& ours, const Scene& source) {
  if (!SameRecord{true}(ours.custom_attributes, source.custom_attributes)) {
    checks.report(Rule::kSourceScene, MB_NONE, 0, "the custom attributes are not the source's");
  }
  if (ours.nodes.size() != source.nodes.size()) {
    checks.report(Rule::kSourceScene, MB_NONE, 0, "the pack has {} nodes and the source {}",
                  ours.nodes.size(), source.nodes.size());
    return;
  }
  for (size_t i = 0; i < ours.nodes.size(); ++i) {
    const Node& a = ours.nodes[i];
    const Node& b = source.nodes[i];
    for (const auto& [part, equal] :
         {std::pair("name", a.name == stored(b.name)),
          {"parent", a.parent == b.parent},
          {"transform", a.matrix == b.matrix && (!b.trs || a.trs == b.trs)},
          {"visibility", a.hidden == b.hidden},
          {"mark of animation", a.animated == b.animated},
          {"index", a.source == b.source},
          {"JSON", a.extras == stored(b.extras)}}) {
      if (equal) continue;
      checks.report(Rule::kSourceScene, MB_NONE, i, "the {} of node {} \"{}\" is not the source's",
                    part, i, a.name);
    }
  }
}

/// For each mesh of the source, its index in the pack, or MB_NONE if a bake leaves it out.
std::vector<uint32_t> numberMeshes(const Checks& checks, const Scene& source) {
  std::vector<uint32_t> numbers(source.meshes.size(), MB_NONE);
  for (const Instance& instance : source.instances) {
    if (sizeOf(source.meshes.at(instance.mesh)).triangles > 0) numbers[instance.mesh] = 0;
  }
  // Only where some must be missing is it worth reading the meshes to tell which.
  const size_t count = std::ranges::count(numbers, 0);
  const bool lacks_some = count != checks.pack.sourceMeshes().size();
  const auto has_kept_triangle = [&](const LoadedMesh& mesh) {
    size_t triangle = 0;
    while (triangle < mesh->triangleCount() && !checks.isKept(*mesh, triangle)) ++triangle;
    return triangle < mesh->triangleCount();
  };
  uint32_t next = 0;
  for (size_t m = 0; m < numbers.size(); ++m) {
    if (numbers[m] == MB_NONE) continue;
    numbers[m] = !lacks_some || has_kept_triangle(LoadedMesh(source.meshes[m])) ? next++ : MB_NONE;
  }
  return numbers;
}

void checkInstances(Checks& checks, const Scene& ours, const Scene& source,
                    std::span<const uint32_t> numbers) {
  const SameRecord same = {checks.knowsScene()};
  std::set<std::pair<uint32_t, uint32_t>> skins_seen;
  const auto same_skin = [&](const Instance& a, const Instance& b) {
    // A bake without joints needs no skin.
    if (a.skin == MB_NONE) {
      return b.skin == MB_NONE ||
             std::ranges::none_of(checks.pack.attributes(checks.pack.meshes()[a.mesh]),
                                  [](const MbAttribute& attribute) {
                                    return attribute.semantic == MB_JOINTS && attribute.index == 0;
                                  });
    }
    if (b.skin == MB_NONE) return false;
    const Skin& skin = source.skins.at(b.skin);
    return !skins_seen.emplace(a.skin, b.skin).second ||
           (same(ours.skins[a.skin], skin) && same(ours.skins[a.skin].joints, skin.joints));
  };
  size_t count = 0;
  for (const Instance& theirs : source.instances) {
    if (numbers[theirs.mesh] == MB_NONE || count++ >= ours.instances.size()) continue;
    const Instance& instance = ours.instances[count - 1];
    const Material& material = ours.materials[instance.material];
    const Material& their_material = source.materials.at(theirs.material);
    for (const auto& [part, equal] :
         {std::pair("mesh", instance.mesh == numbers[theirs.mesh]),
          {"name", instance.name == stored(theirs.name)},
          {"matrix", instance.matrix == theirs.matrix},
          {"material",
           same(material, their_material) && same(material.textures, their_material.textures)},
          {"node", !checks.knowsScene() || instance.node == theirs.node},
          {"primitive", !checks.knowsScene() || instance.primitive == theirs.primitive},
          {"custom data", !checks.knowsScene() || instance.custom == theirs.custom},
          {"skin", same_skin(instance, theirs)}}) {
      if (equal) continue;
      checks.report(Rule::kSourceScene, instance.mesh, count,
                    "the {} of instance {} \"{}\" is not the source's", part, count - 1,
                    instance.name);
    }
  }
  if (count != ours.instances.size()) {
    checks.report(Rule::kSourceScene, MB_NONE, 0, "the pack has {} instances and the source {}",
                  ours.instances.size(), count);
  }
}

}  // namespace

std::optional<std::vector<uint32_t>> checkScene(Checks& checks, const Scene& source) {
  const Scene ours = describeScene(checks.pack);
  std::vector<uint32_t> numbers = numberMeshes(checks, source);
  const size_t count = numbers.size() - std::ranges::count(numbers, MB_NONE);
  if (count != ours.meshes.size()) {
    checks.report(Rule::kSourceScene, MB_NONE, 0, "the pack has {} meshes and the source {}",
                  ours.meshes.size(), count);
    return std::nullopt;
  }
  if (checks.knowsScene()) checkTree(checks, ours, source);
  checkInstances(checks, ours, source, numbers);
  for (size_t m = 0; m < numbers.size(); ++m) {
    if (numbers[m] == MB_NONE) continue;
    const Mesh& mesh = ours.meshes[numbers[m]];
    const Mesh& theirs = source.meshes[m];
    if (mesh.name != stored(theirs.name) ||
        (!mesh.morph_targets.empty() &&
         !SameRecord{true}(mesh.morph_targets, theirs.morph_targets))) {
      checks.report(Rule::kSourceScene, numbers[m], 0,
                    "its name or its morph targets are not those of the source's \"{}\"",
                    theirs.name);
    }
  }
  return numbers;
}

}  // namespace meshbake
