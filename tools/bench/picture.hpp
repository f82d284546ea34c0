#pragma once

// How unlike its source a cut looks. Claimed errors mean something else in every tool, so LODs are
// compared by the triangles that they need for pictures that are equally near.

#include <array>
#include <functional>
#include <glm/vec2.hpp>
#include <vector>

#include "base/geometry.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::bench {

/// Pixels across the model, and the picture error that is allowed at that size.
struct PictureSize {
  int pixels;
  double allowed;
};
inline constexpr std::array<PictureSize, 3> kPictureSizes = {{{256, 0.01}, {64, 0.02}, {16, 0.04}}};

/// Mean differences over the pixels that the source covers.
struct PictureError {
  double coverage = 0, normal = 0, material = 0, texture = 0;

  [[nodiscard]] double total() const { return (coverage + normal + material + texture) / 4; }
};

uint64_t placedTriangles(const Scene& scene);

/// Draws six orthographic views with 16 samples a pixel. A material is a colour made from its name,
/// and its texture a wave 16 pixels long, as a mipmap's coarse features are.
class PictureJudge {
 public:
  PictureJudge(const Scene& source, PictureSize size);

  [[nodiscard]] double pixel() const { return diameter_ / size_.pixels; }
  /// The cut must have the source's materials.
  [[nodiscard]] PictureError errorOf(const Scene& cut) const;

  /// Between the last two of the cuts that `cut` gives for claims that halve until one looks near
  /// enough.
  [[nodiscard]] double trianglesNeeded(const std::function<Scene(double)>& cut) const;

 private:
  struct Pixel {
    float coverage;
    glm::vec3 normal, material;
    glm::vec2 texture;
  };
  struct Triangle;

  [[nodiscard]] std::vector<Triangle> flatten(const Scene& scene) const;
  [[nodiscard]] std::vector<Pixel> draw(const std::vector<Triangle>& triangles, int view) const;

  PictureSize size_;
  glm::dvec3 center_ = glm::dvec3(0);
  double diameter_ = 1;
  std::vector<glm::vec3> colors_;  ///< Per material.
  std::vector<float> waves_;       ///< Per material, the texture's radians per unit of UV.
  std::vector<std::vector<Pixel>> wanted_;
};

}  // namespace meshbake::bench
