#include "import/gltf/tree.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "import/limits.hpp"
#include "import/text.hpp"

namespace meshbake::import::gltf {
namespace {

Node readNode(Json json) {
  Node node;
  node.name = shortName(json["name"].name());
  node.extras = json["extras"].dump();
  const Json visible = json["extensions"]["KHR_node_visibility"]["visible"];
  node.hidden = visible && !visible.isTrue();
  if (const Json given = json["matrix"]) {
    given.readNumbers(node.matrix);
    node.matrix = affine(node.matrix);
    return node;
  }
  Trs& trs = node.trs.emplace();
  json["translation"].readNumbers(trs.translation);
  json["rotation"].readNumbers(trs.rotation);
  json["scale"].readNumbers(trs.scale);
  node.matrix = compose(trs);
  return node;
}

/// The node of a channel's target, in the core's terms or KHR_animation_pointer's, or MB_NONE.
uint32_t targetNode(Json target, size_t count) {
  constexpr std::string_view kPrefix = "/nodes/";
  std::string_view pointer = target["extensions"]["KHR_animation_pointer"]["pointer"].name();
  if (!pointer.starts_with(kPrefix)) return target["node"].indexOrNone(count);
  pointer.remove_prefix(kPrefix.size());
  const auto node = parseInteger<uint32_t>(pointer.substr(0, pointer.find('/')));
  return node && *node < count ? *node : MB_NONE;
}

}  // namespace

Matrix affine(Matrix matrix) {
  for (size_t i = 3; i < matrix.size(); i += 4) {
    if (std::abs(matrix[i] - kIdentity[i]) > 1e-3)
      refuse("its matrix is not affine, or not in column-major order; export the model again");
    matrix[i] = kIdentity[i];
  }
  return matrix;
}

Tree::Tree(Context& context, Json root)
    : nodes_(root["nodes"].items()), in_scene_(nodes_.size(), MB_NONE) {
  if (size() > kMaxNodes) refuse("more than the limit of {} nodes; split the model", kMaxNodes);
  link();
  findShown(context, root);
  const std::vector<bool> needed = findNeeded(root);
  Scene& scene = context.model.scene;
  scene.nodes.reserve(static_cast<size_t>(std::count(needed.begin(), needed.end(), true)));
  for (const uint32_t node : order_) {
    if (!needed[node]) continue;
    in_scene_[node] = static_cast<uint32_t>(scene.nodes.size());
    Node& added = scene.nodes.emplace_back(
        within([&] { return labelOf(node); }, [&] { return readNode(nodes_[node]); }));
    added.source = node;
    if (parents_[node] != MB_NONE) added.parent = in_scene_[parents_[node]];
  }
  markAnimated(root, scene);
  worlds_ = worldMatrices(scene.nodes);
}

std::string Tree::labelOf(uint32_t node) const {
  return label("node", nodes_[node]["name"].name(), node);
}

/// Finds each node's parent, and their depth-first order.
void Tree::link() {
  parents_.assign(size(), MB_NONE);
  for (uint32_t node = 0; node < size(); ++node) {
    for (const Json item : nodes_[node]["children"].items()) {
      const uint32_t child = item.index(size());
      if (parents_[child] != MB_NONE) refuseNonTree(labelOf(child));
      parents_[child] = node;
    }
  }
  for (uint32_t node = 0; node < size(); ++node) {
    if (parents_[node] == MB_NONE) visit(node, 1);
  }
  if (order_.size() == size()) return;
  std::vector<bool> reached(size());
  for (const uint32_t node : order_) reached[node] = true;
  refuseNonTree(labelOf(
      static_cast<uint32_t>(std::find(reached.begin(), reached.end(), false) - reached.begin())));
}

void Tree::visit(uint32_t node, uint32_t depth) {
  checkNodeDepth(depth);
  order_.push_back(node);
  for (const Json child : nodes_[node]["children"].items()) visit(child.index(size()), depth + 1);
}

void Tree::findShown(Context& context, Json root) {
  const std::vector<Json> scenes = root["scenes"].items();
  std::vector<bool> shown(size());
  for (size_t node = 0; node < size(); ++node)
    shown[node] = scenes.empty() && parents_[node] == MB_NONE;
  if (!scenes.empty()) {
    const Json chosen = scenes[root["scene"] ? root["scene"].index(scenes.size()) : 0];
    for (const Json node : chosen["nodes"].items()) shown[node.index(size())] = true;
    context.leaveOut(scenes.size() - 1, "other scene");
  }
  // A coarser level stands in for its node, and is never drawn beside it.
  std::vector<bool> coarser(size());
  for (uint32_t node = 0; node < size(); ++node) {
    for (const Json id : nodes_[node]["extensions"]["MSFT_lod"]["ids"].itemsIfAny()) {
      const uint32_t level = id.indexOrNone(size());
      if (level != MB_NONE && level != node) coarser[level] = true;
    }
  }
  context.leaveOut(std::count(coarser.begin(), coarser.end(), true), "coarser MSFT_lod level");
  size_t strays = 0;
  for (const uint32_t node : order_) {
    const uint32_t parent = parents_[node];
    if (parent != MB_NONE && coarser[parent]) coarser[node] = true;
    shown[node] = !coarser[node] && (shown[node] || (parent != MB_NONE && shown[parent]));
    if (shown[node]) shown_.push_back(node);
    if (!shown[node] && !coarser[node] && scenes.size() == 1) ++strays;
  }
  context.leaveOut(strays, "out-of-scene node");
}

std::vector<bool> Tree::findNeeded(Json root) const {
  std::vector<bool> needed(size());
  const auto need = [&](uint32_t node) {
    for (; node != MB_NONE && !needed[node]; node = parents_[node]) needed[node] = true;
  };
  std::vector<Json> skins = root["skins"].items();
  for (const uint32_t node : shown_) {
    need(node);
    const uint32_t skin = nodes_[node]["skin"].indexOrNone(skins.size());
    if (skin == MB_NONE) continue;
    for (const Json joint : std::exchange(skins[skin], {})["joints"].itemsIfAny()) {
      need(joint.indexOrNone(size()));
    }
  }
  return needed;
}

/// A pack holds no animation, so a broken one is no reason to refuse the model.
void Tree::markAnimated(Json root, Scene& scene) const {
  for (const Json animation : root["animations"].items()) {
    for (const Json channel : animation["channels"].itemsIfAny()) {
      const uint32_t node = targetNode(channel["target"], size());
      if (node != MB_NONE && in_scene_[node] != MB_NONE)
        scene.nodes[in_scene_[node]].animated = true;
    }
  }
}

}  // namespace meshbake::import::gltf
