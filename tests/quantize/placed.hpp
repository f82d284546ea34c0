#pragma once

// Sheets made from formulas, and triangles in world space before and after a bake.

#include <functional>
#include <glm/gtc/matrix_transform.hpp>

#include "base/matrix.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {

/// A grid of quads over the unit square, with `place(u, v)` for its vertices.
inline Mesh sheet(uint32_t columns, uint32_t rows,
                  const std::function<glm::dvec3(double, double)>& place) {
  Mesh mesh;
  for (uint32_t j = 0; j <= rows; ++j) {
    for (uint32_t i = 0; i <= columns; ++i) {
      const glm::vec3 p = place(static_cast<double>(i) / columns, static_cast<double>(j) / rows);
      mesh.positions.insert(mesh.positions.end(), {p.x, p.y, p.z});
      if (i == columns || j == rows) continue;
      const uint32_t a = j * (columns + 1) + i;
      const uint32_t b = a + columns + 1;
      mesh.indices.insert(mesh.indices.end(), {a, b + 1, a + 1, a, b, b + 1});
    }
  }
  return mesh;
}

/// A level square that faces up.
inline Mesh level(glm::dvec3 centre, double side, uint32_t quads = 1) {
  return sheet(quads, quads,
               [&](double u, double v) { return centre + glm::dvec3(u - 0.5, 0, v - 0.5) * side; });
}

inline void transform(Mesh& mesh, const glm::dmat4& matrix) {
  for (size_t i = 0; i < mesh.positions.size(); i += 3) {
    float* p = &mesh.positions[i];
    const glm::dvec4 moved = matrix * glm::dvec4(p[0], p[1], p[2], 1);
    for (int k = 0; k < 3; ++k) p[k] = static_cast<float>(moved[k]);
  }
}

inline glm::dmat4 turn(double angle, glm::dvec3 axis) {
  return glm::rotate(glm::dmat4(1), angle, axis);
}

using WorldTriangle = std::array<glm::dvec3, 3>;

/// Of the source, or of its pack if that is given.
inline std::vector<WorldTriangle> worldTriangles(const Scene& scene, const Baked* baked = nullptr) {
  std::vector<WorldTriangle> all;
  for (const Instance& instance : scene.instances) {
    const glm::dmat4 matrix = toGlm(instance.matrix);
    const auto place = [&](Point p) {
      return glm::dvec3(matrix * glm::dvec4(p[0], p[1], p[2], 1));
    };
    for (const Triangle& t : baked != nullptr ? baked->triangles(instance.mesh)
                                              : trianglesOf(scene.meshes[instance.mesh])) {
      all.push_back({place(t[0]), place(t[1]), place(t[2])});
    }
  }
  return all;
}

}  // namespace meshbake::test
