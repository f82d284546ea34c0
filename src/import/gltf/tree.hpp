#pragma once

#include <string>
#include <vector>

#include "import/context.hpp"
#include "import/gltf/json.hpp"

namespace meshbake::import::gltf {

/// A file's nodes. Adds to the scene those that the default scene shows, with the joints of their
/// skins and the ancestors of both.
class Tree {
 public:
  Tree(Context& context, Json root);

  [[nodiscard]] size_t size() const { return nodes_.size(); }
  [[nodiscard]] Json operator[](uint32_t node) const { return nodes_[node]; }
  [[nodiscard]] std::string labelOf(uint32_t node) const;
  /// Those of the default scene, depth first.
  [[nodiscard]] const std::vector<uint32_t>& shown() const { return shown_; }
  /// Per node, its parent or MB_NONE.
  [[nodiscard]] const std::vector<uint32_t>& parents() const { return parents_; }

  // For a node that was added.
  [[nodiscard]] uint32_t inScene(uint32_t node) const { return in_scene_[node]; }
  [[nodiscard]] const Matrix& world(uint32_t node) const { return worlds_[in_scene_[node]]; }

 private:
  void link();
  void visit(uint32_t node, uint32_t depth);
  void findShown(Context& context, Json root);
  [[nodiscard]] std::vector<bool> findNeeded(Json root) const;
  void markAnimated(Json root, Scene& scene) const;

  std::vector<Json> nodes_;
  std::vector<uint32_t> parents_, order_, shown_, in_scene_;
  std::vector<Matrix> worlds_;
};

/// Sets the bottom row, which exporters leave with rounding errors, or refuses a projection.
Matrix affine(Matrix matrix);

}  // namespace meshbake::import::gltf
