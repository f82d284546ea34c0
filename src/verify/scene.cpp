// Compares a pack's meshes, instances, materials and skins with the source's.

#include <algorithm>
#include <set>
#include <tuple>

#include "base/parallel.hpp"
#include "meshbake/export.hpp"
#include "verify/checks.hpp"
#include "verify/layers.hpp"

namespace meshbake {
namespace {

/// A pack's strings end at the first zero byte.
std::string_view stored(const std::string& text) {
  return text.c_str();  // NOLINT(readability-redundant-string-cstr)
}

auto fields(const Texture& t) {
  return std::tuple(stored(t.slot), stored(t.uri), t.uv_set, t.offset, t.scale, t.rotation);
}
auto fields(const Material& m) {
  return std::tuple(stored(m.name), m.base_color, m.emissive, m.metallic, m.roughness,
                    m.alpha_cutoff, m.alpha_mode, m.double_sided);
}
auto fields(const Joint& j) {
  return std::tuple(stored(j.name), j.parent, j.inverse_bind, j.rest);
}
auto fields(const MorphTarget& t) {
  return std::tuple(stored(t.name), t.weight);
}

template <class T>
bool same(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](const T& x, const T& y) { return fields(x) == fields(y); });
}

/// For each mesh of the source, its index in the pack, or MB_NONE if a bake leaves it out.
std::vector<uint32_t> numberMeshes(const Checks& checks, const Scene& source) {
  std::vector<uint32_t> numbers(source.meshes.size(), MB_NONE);
  for (const Instance& instance : source.instances) numbers.at(instance.mesh) = 0;
  uint32_t next = 0;
  for (size_t m = 0; m < numbers.size(); ++m) {
    const Mesh& mesh = source.meshes[m];
    size_t triangle = 0;
    while (triangle < mesh.triangleCount() && !checks.isKept(mesh, triangle)) ++triangle;
    numbers[m] = numbers[m] == 0 && triangle < mesh.triangleCount() ? next++ : MB_NONE;
  }
  return numbers;
}

void checkInstances(Checks& checks, const Scene& ours, const Scene& source,
                    std::span<const uint32_t> numbers) {
  std::set<std::pair<uint32_t, uint32_t>> skins_seen;
  const auto same_skin = [&](const Instance& a, const Instance& b) {
    // A bake without joints needs no skin.
    if (a.skin == MB_NONE) {
      return b.skin == MB_NONE ||
             attributeValues(checks.pack, checks.unpacked, a.mesh, MB_JOINTS).empty();
    }
    if (b.skin == MB_NONE) return false;
    const Skin& skin = source.skins.at(b.skin);
    return !skins_seen.emplace(a.skin, b.skin).second ||
           (ours.skins[a.skin].name == stored(skin.name) &&
            same(ours.skins[a.skin].joints, skin.joints));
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
          {"material", fields(material) == fields(their_material) &&
                           same(material.textures, their_material.textures)},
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

void checkSource(Checks& checks, const Scene& source) {
  const Scene ours = describeScene(checks.pack);
  const std::vector<uint32_t> numbers = numberMeshes(checks, source);
  const size_t count = numbers.size() - std::ranges::count(numbers, MB_NONE);
  if (count != ours.meshes.size()) {
    checks.report(Rule::kSourceScene, MB_NONE, 0, "the pack has {} meshes and the source {}",
                  ours.meshes.size(), count);
    return;
  }
  checkInstances(checks, ours, source, numbers);
  parallelFor(numbers.size(), [&](size_t m) {
    if (numbers[m] == MB_NONE) return;
    const Mesh& mesh = ours.meshes[numbers[m]];
    const Mesh& theirs = source.meshes[m];
    if (mesh.name != stored(theirs.name) ||
        (!mesh.morph_targets.empty() && !same(mesh.morph_targets, theirs.morph_targets))) {
      checks.report(Rule::kSourceScene, numbers[m], 0,
                    "its name or its morph targets are not those of the source's \"{}\"",
                    theirs.name);
    }
    checkTriangles(checks, numbers[m], theirs);
  });
  checkLayers(checks, source, numbers);
}

}  // namespace meshbake
