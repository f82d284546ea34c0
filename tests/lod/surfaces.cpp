#include "surfaces.hpp"

#include <catch2/catch_test_macros.hpp>
#include <numbers>
#include <set>

#include "base/matrix.hpp"
#include "mesh/patch.hpp"
#include "meshbake/verify.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {

Mesh surface(uint32_t columns, uint32_t rows, const std::function<Spot(float, float)>& spot) {
  Mesh mesh;
  const auto add = [&](MbSemantic semantic, std::initializer_list<float> values) {
    auto found = std::ranges::find(mesh.attributes, semantic, &Attribute::semantic);
    if (found == mesh.attributes.end()) found = mesh.attributes.insert(found, {semantic, 0, {}});
    found->values.insert(found->values.end(), values);
  };
  for (uint32_t j = 0; j <= rows; ++j) {
    for (uint32_t i = 0; i <= columns; ++i) {
      const Spot s = spot(static_cast<float>(i) / columns, static_cast<float>(j) / rows);
      mesh.positions.insert(mesh.positions.end(), {s.position.x, s.position.y, s.position.z});
      if (s.uv) add(MB_UV, {s.uv->x, s.uv->y});
      if (s.morph) add(MB_MORPH_POSITION, {s.morph->x, s.morph->y, s.morph->z});
      if (s.weight) add(MB_JOINTS, {0, 1, 0, 0}), add(MB_WEIGHTS, {1 - *s.weight, *s.weight, 0, 0});
      mesh.morph_targets.resize(s.morph ? 1 : 0);
      const uint32_t a = j * (columns + 1) + i;
      if (i == columns || j == rows) continue;
      mesh.indices.insert(mesh.indices.end(),
                          {a, a + 1, a + columns + 2, a, a + columns + 2, a + columns + 1});
    }
  }
  return mesh;
}

Mesh ball(uint32_t columns, float radius) {
  return surface(columns, columns / 2, [&](float u, float v) {
    const float around = u < 1 ? 2 * std::numbers::pi_v<float> * u : 0;
    const float ring = v > 0 && v < 1 ? std::sin(std::numbers::pi_v<float> * v) : 0;
    return Spot{radius * glm::vec3(ring * std::cos(around), std::cos(std::numbers::pi_v<float> * v),
                                   ring * std::sin(around))};
  });
}

Scene partsOf(std::vector<Mesh> meshes, bool one_object) {
  Scene scene = sceneOf(std::move(meshes));
  scene.materials.resize(scene.meshes.size());
  scene.nodes.resize(one_object ? 1 : scene.meshes.size());
  for (uint32_t i = 0; i < scene.instances.size(); ++i) {
    scene.instances[i].material = i;
    scene.instances[i].node = one_object ? 0 : i;
  }
  return scene;
}

Baked bakeLevels(const Scene& scene, BakeOptions options) {
  options.lod = true;
  Baked baked(scene, options);
  for (const Finding& finding : verify(baked.file.pack(), baked.data, &scene))
    FAIL(describe(finding));
  return baked;
}

std::vector<double> claimsOf(const Baked& baked) {
  std::set<double> claims;
  for (const MbGroup& group : baked.file.pack().groups()) {
    if (std::isfinite(group.error)) claims.insert(std::ldexp(2.0, std::ilogb(group.error)));
  }
  REQUIRE(claims.size() > 1);
  return {claims.begin(), claims.end()};
}

uint64_t drawnTriangles(const Scene& scene) {
  uint64_t count = 0;
  for (const Instance& instance : scene.instances)
    count += scene.meshes[instance.mesh].triangleCount();
  return count;
}

std::optional<RayHit> look(const Scene& scene, glm::dvec3 from, glm::dvec3 direction) {
  std::optional<RayHit> hit;
  double nearest = kInfinity;
  for (const Instance& instance : scene.instances) {
    const Mesh& mesh = scene.meshes[instance.mesh];
    const glm::dmat4 back = glm::inverse(toGlm(instance.matrix));
    const glm::dvec3 start = back * glm::dvec4(from, 1);
    const glm::dvec3 way = back * glm::dvec4(direction, 0);
    const auto uvs = std::ranges::find(mesh.attributes, MB_UV, &Attribute::semantic);
    for (size_t i = 0; i < mesh.indices.size(); i += 3) {
      glm::dmat3 c;
      for (int k = 0; k < 3; ++k)
        c[k] = glm::dvec3(sourcePosition(mesh, mesh.indices[i + k])) - start;
      const glm::dvec3 weights =
          way * glm::dmat3(glm::cross(c[1], c[2]), glm::cross(c[2], c[0]), glm::cross(c[0], c[1]));
      const double facing = weights.x + weights.y + weights.z;
      if (facing == 0 || largest(weights) > 0) continue;
      const double distance = glm::determinant(c) / facing;
      if (distance < 0 || distance >= nearest) continue;
      nearest = distance;
      hit = {instance.material, glm::vec2(0)};
      for (int k = 0; k < 3 && uvs != mesh.attributes.end(); ++k) {
        const float* uv = &uvs->values[size_t{2} * mesh.indices[i + k]];
        hit->uv += glm::vec2(uv[0], uv[1]) * static_cast<float>(weights[k] / facing);
      }
    }
  }
  return hit;
}

}  // namespace meshbake::test
