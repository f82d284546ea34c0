#pragma once

#include <span>
#include <string>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake {

/// What moves a mesh's vertices: those of its morph positions, joints and weights that a bake
/// keeps. Artists hide a tear or a blush by collapsing it until a morph target opens it, so corners
/// count as one only if they also move as one.
class Motion {
 public:
  /// `kept` is BakeOptions::attributes. The mesh must outlive this.
  Motion(const Mesh& mesh, std::span<const std::string> kept);

  /// A hash that vertices share if they move alike.
  [[nodiscard]] int32_t tag(uint32_t vertex) const;
  /// Whether a triangle that has coincident corners loses them all when the mesh deforms.
  [[nodiscard]] bool opens(const uint32_t* corners) const;

 private:
  const Mesh* mesh_;
  std::vector<const Attribute*> attributes_;
};

}  // namespace meshbake
