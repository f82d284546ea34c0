#pragma once

// The node tree of a format that has only a list of objects.

#include <algorithm>
#include <array>
#include <string_view>

#include "meshbake/scene.hpp"

namespace meshbake::import {

/// Adds a node with no parent, which moves its meshes back to `origin`. Returns its number.
inline uint32_t addObject(Scene& scene, std::string_view name, std::array<double, 3> origin) {
  const auto number = static_cast<uint32_t>(scene.nodes.size());
  Node& node = scene.nodes.emplace_back(Node{.name = std::string(name), .source = number});
  std::ranges::copy(origin, node.matrix.begin() + 12);
  return number;
}

inline void placeInObject(Scene& scene, uint32_t node, uint32_t primitive, uint32_t mesh,
                          uint32_t material) {
  const Node& object = scene.nodes[node];
  scene.instances.push_back({object.name, mesh, material, MB_NONE, object.matrix, node, primitive});
}

}  // namespace meshbake::import
