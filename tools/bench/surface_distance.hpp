#pragma once

#include <array>
#include <glm/vec3.hpp>
#include <vector>

namespace meshbake::bench {

using Triangle = std::array<glm::dvec3, 3>;

/// A set of triangles in a tree of boxes.
class Surface {
 public:
  explicit Surface(std::vector<Triangle> triangles);

  /// Distances to `other` from `count` points, spread evenly over this surface's area.
  [[nodiscard]] std::vector<double> sampleDistances(const Surface& other, size_t count) const;

 private:
  struct Box {
    glm::dvec3 low, high;
  };

  // Node n has the children 2n and 2n + 1, which halve its run of triangles.
  void build(size_t node, size_t begin, size_t end);
  void search(size_t node, size_t begin, size_t end, const glm::dvec3& point, double& best) const;

  std::vector<Triangle> triangles_;
  std::vector<Box> boxes_;
};

}  // namespace meshbake::bench
