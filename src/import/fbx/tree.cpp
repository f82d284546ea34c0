#include "import/fbx/tree.hpp"

#include <ranges>

#include "import/fbx/properties.hpp"

namespace meshbake::import::fbx {
namespace {

/// Whether a curve drives a property that begins so. Exporters also write nodes that have no curve.
bool isDriven(const Object& object, std::string_view property) {
  return std::ranges::any_of(object.sources, [&](const Object::Link& link) {
    return link.object->type() == "AnimationCurveNode" && !link.object->sources.empty() &&
           link.property.starts_with(property);
  });
}

bool isAnimated(const Object& model) {
  if (isDriven(model, "Lcl ") || isDriven(model, "Visibility")) return true;
  for (const Object* geometry : model.sourcesOf("Geometry")) {
    if (isDriven(*geometry, "")) return true;  // By the shapes that FBX 7.1 keeps inside it.
    for (const Object* deformer : geometry->sourcesOf("Deformer", "BlendShape")) {
      for (const Object* channel : deformer->sourcesOf("Deformer")) {
        if (isDriven(*channel, "DeformPercent")) return true;
      }
    }
  }
  return false;
}

struct Visibility {
  bool is_off = false;       ///< By its own properties, or by its display layer's.
  bool is_unseen = false;    ///< Also through its ancestors.
  bool shows_below = false;  ///< It has a descendant that is seen, since that inherits nothing.
};

std::vector<Visibility> findVisibility(const Document& document, const Nodes& placed) {
  const std::vector<Object>& objects = document.objects();
  std::vector<Visibility> all(objects.size());
  for (const Object& layer : objects) {
    if (layer.type() != "CollectionExclusive" || layer.number("Show", 1) != 0) continue;
    for (const Object* member : layer.sourcesOf("Model"))
      all[document.indexOf(*member)].is_off = true;
  }
  for (const uint32_t i : placed.order) {
    const uint32_t parent = placed.parents[i];
    all[i].is_off |= objects[i].number("Visibility", 1) <= 0 || objects[i].number("Show", 1) == 0;
    all[i].is_unseen = all[i].is_off || (parent != MB_NONE && all[parent].is_unseen &&
                                         objects[i].number("Visibility Inheritance", 1) != 0);
  }
  for (const uint32_t i : placed.order | std::views::reverse) {
    if (placed.parents[i] != MB_NONE)
      all[placed.parents[i]].shows_below |= all[i].shows_below || !all[i].is_unseen;
  }
  return all;
}

}  // namespace

Tree addTree(Scene& scene, const Document& document, const Nodes& placed) {
  const std::vector<Object>& objects = document.objects();
  const std::vector<Visibility> visibility = findVisibility(document, placed);
  Tree tree = {std::vector(objects.size(), MB_NONE), std::vector(objects.size(), MB_NONE)};
  std::vector<bool> has_child(objects.size());
  for (const uint32_t i : placed.order) {
    const Object& model = objects[i];
    const uint32_t parent = placed.parents[i];
    const bool is_root = parent == MB_NONE;
    // The scene's flag hides all that is below, so it goes to the nodes that have nothing to show.
    const auto [is_off, is_unseen, shows_below] = visibility[i];
    tree.mesh_nodes[i] = tree.nodes[i] = static_cast<uint32_t>(scene.nodes.size());
    scene.nodes.push_back(
        {.name = model.name(),
         .parent = is_root ? MB_NONE : tree.nodes[parent],
         .matrix = toMatrix(placed.locals[i]),
         .hidden = is_unseen && !shows_below && (is_off || visibility[parent].shows_below),
         .animated = isAnimated(model),
         .source = model.number_in_type,
         .extras = userProperties(model)});
    if (is_unseen && shows_below && !model.sourcesOf("Geometry").empty()) {
      tree.mesh_nodes[i] = static_cast<uint32_t>(scene.nodes.size());
      scene.nodes.push_back({.name = model.name(), .parent = tree.nodes[i], .hidden = true});
    }
    if (is_root) continue;
    // An LOD group's first child is its finest level.
    const bool is_coarser = objects[parent].subtype() == "LodGroup" && has_child[parent];
    has_child[parent] = true;
    tree.coarser_levels += is_coarser ? 1 : 0;
    if (is_coarser || tree.mesh_nodes[parent] == MB_NONE) tree.mesh_nodes[i] = MB_NONE;
  }
  return tree;
}

}  // namespace meshbake::import::fbx
