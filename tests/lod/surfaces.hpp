#pragma once

// Surfaces from formulas, and rays that look at them.

#include <functional>
#include <glm/glm.hpp>
#include <optional>

#include "support/triangles.hpp"

namespace meshbake::test {

inline constexpr double kAnyError = 1e30;

/// What a formula gives for one vertex. All of a surface's have the same members set.
struct Spot {
  glm::vec3 position;
  std::optional<glm::vec2> uv = {};
  std::optional<glm::vec3> morph = {};
  std::optional<float> weight = {};  ///< For joint 1; joint 0 has the rest.
};

/// Two triangles for each of `columns` by `rows` cells, over u and v from 0 to 1.
Mesh surface(uint32_t columns, uint32_t rows, const std::function<Spot(float, float)>& spot);

/// Closed, and facing outward.
Mesh ball(uint32_t columns, float radius);

/// Gives each instance a node and a material of its own, or all one node if `one_object`.
Scene partsOf(std::vector<Mesh> meshes, bool one_object);

/// Bakes with LOD, and requires that verify passes the pack against its source.
Baked bakeLevels(const Scene& scene, BakeOptions options = {});

/// The errors at which a pack's uniform cut changes, one for each octave.
std::vector<double> claimsOf(const Baked& baked);

uint64_t drawnTriangles(const Scene& scene);

struct RayHit {
  uint32_t material;
  glm::vec2 uv;
};
/// The first front face that a ray meets.
std::optional<RayHit> look(const Scene& scene, glm::dvec3 from, glm::dvec3 direction);

}  // namespace meshbake::test
