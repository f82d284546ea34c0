#include "import/selection.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/names.hpp"

namespace meshbake::import {
namespace {

/// Which items of a list stay, and what their numbers become.
class Survivors {
 public:
  explicit Survivors(size_t count) : numbers_(count, MB_NONE) {}

  /// Returns whether the item is one that had not been kept yet.
  bool keep(uint32_t item) { return item != MB_NONE && std::exchange(numbers_[item], 0) != 0; }

  /// Removes the others. From then on renumber() may be called.
  template <class T>
  void compact(std::vector<T>& items) {
    std::vector<T> kept;
    for (size_t i = 0; i < items.size(); ++i) {
      if (numbers_[i] == MB_NONE) continue;
      numbers_[i] = static_cast<uint32_t>(kept.size());
      kept.push_back(std::move(items[i]));
    }
    items = std::move(kept);
  }

  void renumber(uint32_t& item) const {
    if (item != MB_NONE) item = numbers_[item];
  }

 private:
  std::vector<uint32_t> numbers_;
};

/// Per node, whether it or an ancestor is skipped. Counts the matches of each pattern.
std::vector<bool> findSkipped(Context& context) {
  const ImportOptions& options = context.options;
  std::vector<uint64_t>& matches = context.model.skip_matches;
  matches.resize(options.skip_nodes.size());
  std::vector<bool> skipped;
  for (const Node& node : context.model.scene.nodes) {
    bool skips =
        (options.skip_hidden && node.hidden) || (node.parent != MB_NONE && skipped[node.parent]);
    for (size_t i = 0; i < matches.size(); ++i) {
      if (!matchesName(options.skip_nodes[i], node.name)) continue;
      ++matches[i];
      skips = true;
    }
    skipped.push_back(skips);
  }
  return skipped;
}

void dropUnusedParts(Context& context) {
  Scene& scene = context.model.scene;
  Survivors meshes(scene.meshes.size());
  Survivors materials(scene.materials.size());
  Survivors skins(scene.skins.size());
  for (const Instance& instance : scene.instances) {
    meshes.keep(instance.mesh);
    materials.keep(instance.material);
    skins.keep(instance.skin);
  }
  meshes.compact(scene.meshes);
  meshes.compact(context.faces);
  materials.compact(scene.materials);
  skins.compact(scene.skins);
  for (Instance& instance : scene.instances) {
    meshes.renumber(instance.mesh);
    materials.renumber(instance.material);
    skins.renumber(instance.skin);
  }
}

void dropNodes(Scene& scene, const std::vector<bool>& skipped) {
  Survivors nodes(scene.nodes.size());
  for (uint32_t node = 0; node < skipped.size(); ++node) {
    if (!skipped[node]) nodes.keep(node);
  }
  for (const Skin& skin : scene.skins) {
    for (const Joint& joint : skin.joints) {
      for (uint32_t node = joint.node; nodes.keep(node);) node = scene.nodes[node].parent;
    }
  }
  nodes.compact(scene.nodes);
  for (Node& node : scene.nodes) nodes.renumber(node.parent);
  for (Instance& instance : scene.instances) nodes.renumber(instance.node);
  for (Skin& skin : scene.skins) {
    for (Joint& joint : skin.joints) nodes.renumber(joint.node);
  }
}

}  // namespace

void skipNodes(Context& context) {
  if (context.options.skip_nodes.empty() && !context.options.skip_hidden) return;
  const std::vector<bool> skipped = findSkipped(context);
  const auto count = static_cast<uint64_t>(std::ranges::count(skipped, true));
  if (count == 0) return;
  Scene& scene = context.model.scene;
  std::erase_if(scene.instances, [&](const Instance& instance) {
    return instance.node != MB_NONE && skipped[instance.node];
  });
  if (scene.instances.empty()) {
    refuse(
        "every node with triangles is skipped; narrow ImportOptions::skip_nodes or "
        "ImportOptions::skip_hidden, or exclude the model");
  }
  dropUnusedParts(context);
  dropNodes(scene, skipped);
  context.leaveOut(count, "skipped node");
}

}  // namespace meshbake::import
