#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

#include "meshbake/scene.hpp"

namespace meshbake::test {

inline constexpr auto kIsFinite = [](double value) { return std::isfinite(value); };

inline std::string_view brokenPromise(const Material& material) {
  bool finite = std::ranges::all_of(material.base_color, kIsFinite) &&
                std::ranges::all_of(material.emissive, kIsFinite) &&
                std::isfinite(material.metallic) && std::isfinite(material.roughness);
  for (const Texture& texture : material.textures) {
    finite = finite && std::ranges::all_of(texture.offset, kIsFinite) &&
             std::ranges::all_of(texture.scale, kIsFinite);
  }
  return finite ? "" : "a material is not finite";
}

inline std::string_view brokenPromise(const Mesh& mesh) {
  if (mesh.indices.empty() || mesh.indices.size() % 3 != 0) return "a mesh has no whole triangles";
  if (std::ranges::max(mesh.indices) >= mesh.vertexCount()) return "an index is out of range";
  if (!std::ranges::all_of(mesh.positions, kIsFinite)) return "a position is not finite";
  std::set<std::pair<MbSemantic, uint32_t>> seen;
  for (const auto& [semantic, index, values] : mesh.attributes) {
    const size_t width = mbComponentCount(semantic);
    if (!seen.emplace(semantic, index).second) return "an attribute is there twice";
    if (values.size() != mesh.vertexCount() * width) return "an attribute has the wrong length";
    if (!std::ranges::all_of(values, kIsFinite)) return "an attribute is not finite";
    if (mbIsMorph(semantic) && index >= mesh.morph_targets.size()) return "a morph has no target";
    for (size_t i = 0; i < values.size() && (semantic == MB_NORMAL || semantic == MB_TANGENT);
         i += width) {
      if (values[i] == 0 && values[i + 1] == 0 && values[i + 2] == 0) return "a direction is zero";
    }
  }
  return "";
}

/// The first promise of meshbake/scene.hpp that the scene breaks, or nothing.
inline std::string_view brokenPromise(const Scene& scene) {
  for (const Mesh& mesh : scene.meshes) {
    if (const auto broken = brokenPromise(mesh); !broken.empty()) return broken;
  }
  for (const Material& material : scene.materials) {
    if (const auto broken = brokenPromise(material); !broken.empty()) return broken;
  }
  for (size_t i = 0; i < scene.nodes.size(); ++i) {
    if (scene.nodes[i].parent != MB_NONE && scene.nodes[i].parent >= i)
      return "a node precedes its parent";
    if (!std::ranges::all_of(scene.nodes[i].matrix, kIsFinite)) return "a node is not finite";
  }
  for (const Instance& instance : scene.instances) {
    if (instance.node != MB_NONE && instance.node >= scene.nodes.size())
      return "an instance has no node";
    if (instance.mesh >= scene.meshes.size() || instance.material >= scene.materials.size() ||
        (instance.skin != MB_NONE && instance.skin >= scene.skins.size())) {
      return "an instance refers to nothing";
    }
    if (!std::ranges::all_of(instance.matrix, kIsFinite)) return "a matrix is not finite";
  }
  return scene.instances.empty() ? "there is no instance" : "";
}

}  // namespace meshbake::test
