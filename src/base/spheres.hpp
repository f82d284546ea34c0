#pragma once

#include <algorithm>
#include <vector>

#include "base/geometry.hpp"

namespace meshbake {

/// Finds a sphere around others, with room for a renderer's rounding.
class SphereBuilder {
 public:
  void add(const Sphere& sphere) {
    spheres_.push_back(sphere);
    box_.add({sphere.center - sphere.radius, sphere.center + sphere.radius});
  }

  [[nodiscard]] Sphere finish() const {
    if (spheres_.size() == 1) return spheres_[0];
    // A centre with few digits compresses well, and costs a hundredth of the radius at most.
    const float step = std::ldexp(
        1.0F, std::ilogb(std::max(
                  {box_.longestSide(), largest(glm::abs(box_.center())) * 0x1p-16F, 1e-30F})) -
                  8);
    const glm::vec3 center = glm::round(box_.center() / step) * step;
    double radius = 0;
    for (const Sphere& s : spheres_) {
      radius = std::max(radius, glm::distance(glm::dvec3(s.center), glm::dvec3(center)) + s.radius);
    }
    return {center, static_cast<float>(radius * (1 + 0x1p-12))};
  }

 private:
  std::vector<Sphere> spheres_;
  Box box_;
};

}  // namespace meshbake
