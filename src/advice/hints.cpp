#include "advice/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "advice/causes.hpp"
#include "base/attribute_names.hpp"
#include "base/names.hpp"
#include "base/values.hpp"
#include "pipeline/objects.hpp"

namespace meshbake {
namespace {

/// Unreal's collision shapes, the levels of Unreal and Unity, Godot's suffixes, and plain words.
constexpr auto kConventions = std::to_array<std::string_view>(
    {"UCX_*", "UBX_*", "USP_*", "UCP_*", "*_LOD[1-9]*", "*-colonly*", "*-convcolonly*",
     "*_collision*", "*_collider*"});
/// A smaller mesh has a few meshlets that face every way: cones cull 4% of a ball of 320 triangles.
constexpr size_t kLeastConeTriangles = 512;
/// Enough to tell the main cause, for about 1% of the bake of a small model.
constexpr size_t kHintSamples = 384;
/// A model must be able to lose a third of its vertices; less leaves most of the spare meshlets.
constexpr double kLargeSharingGain = 1.5;

/// Rules out nearly every name, far sooner than the patterns would.
bool mayFollowConvention(std::string_view name) {
  for (size_t i = 0; i + 4 < name.size(); ++i) {
    if (name[i] != '_' && name[i] != '-') continue;
    const std::string next = lowerCase(name.substr(i + 1, 4));
    if (next.starts_with("co") || (next.starts_with("lod") && next[3] != '0')) return true;
  }
  return name.size() > 3 && name[3] == '_' && (name[0] == 'U' || name[0] == 'u');
}

/// Per node, the convention that its name or an ancestor's follows, or null.
std::vector<const std::string_view*> conventionsOf(std::span<const Node> nodes) {
  std::vector<const std::string_view*> found;
  found.reserve(nodes.size());
  for (const Node& node : nodes) {
    const std::string_view* convention = node.parent == MB_NONE ? nullptr : found[node.parent];
    if (convention == nullptr && mayFollowConvention(node.name)) {
      for (const std::string_view& pattern : kConventions) {
        if (convention == nullptr && matchesName(pattern, node.name)) convention = &pattern;
      }
    }
    found.push_back(convention);
  }
  return found;
}

/// As "120 of 900 triangles, as in 'UCX_Rock'". Empty if the nodes hold none of
/// them, or all: then they are what the file is for.
std::string shareOfNodes(const Scene& scene, const auto& is_meant) {
  uint64_t all = 0;
  uint64_t theirs = 0;
  const Instance* first = nullptr;
  for (const Instance& instance : scene.instances) {
    const uint64_t triangles = sizeOf(scene.meshes[instance.mesh]).triangles;
    all += triangles;
    if (instance.node == MB_NONE || !is_meant(instance.node)) continue;
    theirs += triangles;
    if (first == nullptr) first = &instance;
  }
  if (first == nullptr || theirs == all) return "";
  return fmt::format("{} of {} triangles, as in '{}'", formatCount(theirs), formatCount(all),
                     first->name);
}

bool moves(const Mesh& mesh, const BakeOptions& options) {
  return std::ranges::any_of(mesh.attributes, [&](const Attribute& attribute) {
    return movesVertices(attribute.semantic) &&
           keepsAttribute(options.attributes, attribute.semantic, attribute.index);
  });
}

std::optional<Advice> fillHint(const Scene& scene, const Settings& settings,
                               const Filling& filling) {
  if (!kVeryLowFill.holdsFor(filling)) return std::nullopt;
  const Splits splits = findSplits(scene.meshes, settings.bake.attributes, kHintSamples);
  const Cause cause = causeOf(filling, splits, countMaterialCuts(scene));
  const bool may_join = cause == Cause::kTinyMeshes || cause == Cause::kManyMaterials;
  if (cause == Cause::kNone ||
      (!may_join && splits.vertices < kLargeSharingGain * splits.if_only_smooth)) {
    return std::nullopt;
  }
  const bool may_smooth = !may_join && settings.import.normals == NormalMode::kKeep &&
                          splits.vertices >= kLargeSharingGain * splits.if_smooth;
  return Advice{
      std::string(kFillTopic),
      fmt::format("{} keep the fill at {:.0f}%; meshbake info measures {}", causeName(cause),
                  filling.fill(), may_smooth ? "what --normals smooth gains" : "the remedies")};
}

}  // namespace

std::string_view singleSidedRemedy(const Scene& scene) {
  const bool needs_backs = std::ranges::any_of(scene.materials, [](const Material& material) {
    return material.double_sided && !isOpaque(material);
  });
  return needs_backs ? "single-sided opaque materials (--sidedness single changes all)"
                     : "--sidedness single";
}

std::vector<Advice> nodeHints(const Scene& scene) {
  std::vector<Advice> hints;
  const std::vector<const std::string_view*> conventions = conventionsOf(scene.nodes);
  std::array<bool, kConventions.size()> is_used = {};
  const std::string named = shareOfNodes(scene, [&](uint32_t node) {
    if (conventions[node] != nullptr) is_used.at(conventions[node] - kConventions.data()) = true;
    return conventions[node] != nullptr;
  });
  if (!named.empty()) {
    std::string flags;
    for (size_t i = 0; i < is_used.size(); ++i) {
      if (is_used.at(i)) flags += fmt::format(" --skip-nodes '{}'", kConventions.at(i));
    }
    hints.push_back({std::string(kHelperTopic),
                     fmt::format("nodes named like collision shapes or LODs hold {}; leave them "
                                 "out with{}",
                                 named, flags)});
  }
  if (std::ranges::none_of(scene.nodes, &Node::hidden)) return hints;
  const std::vector<bool> hidden = hiddenNodes(scene.nodes);
  const std::string unseen = shareOfNodes(scene, [&](uint32_t node) { return hidden[node]; });
  if (!unseen.empty()) {
    hints.push_back(
        {std::string(kHiddenTopic),
         fmt::format("hidden nodes hold {}; leave them out with --skip-hidden", unseen)});
  }
  return hints;
}

bool losesConesToSidedness(const Scene& scene, const Settings& settings) {
  if (settings.import.sidedness != Sidedness::kKeep) return false;
  // Leaves and glass are seen from both sides.
  std::vector<bool> needs_no_back;
  needs_no_back.reserve(scene.materials.size());
  for (const Material& material : scene.materials) {
    needs_no_back.push_back(material.double_sided && isOpaque(material));
  }
  uint64_t all = 0;
  uint64_t lost = 0;
  for (const Instance& instance : scene.instances) {
    const Mesh& mesh = scene.meshes[instance.mesh];
    const uint64_t triangles = sizeOf(mesh).triangles;
    all += triangles;
    if (needs_no_back[instance.material] && triangles >= kLeastConeTriangles &&
        !moves(mesh, settings.bake)) {
      lost += triangles;
    }
  }
  return 2 * lost > all;
}

std::vector<Advice> findHints(const Scene& scene, const Settings& settings, const MbInfo& pack) {
  std::vector<Advice> hints = nodeHints(scene);
  if (std::optional<Advice> hint = fillHint(scene, settings, fillingOf(pack))) {
    hints.push_back(std::move(*hint));
  }
  if (losesConesToSidedness(scene, settings)) {
    hints.push_back({std::string(kSidednessTopic),
                     fmt::format("double-sided materials, Blender's default, get no cone culling; "
                                 "if no back is ever seen, try {}",
                                 singleSidedRemedy(scene))});
  }
  return hints;
}

}  // namespace meshbake
