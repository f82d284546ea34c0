#include "picture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/matrix.hpp"

namespace meshbake::bench {
namespace {

constexpr int kViews = 6;
constexpr int kSamples = 4;  ///< Along each side of a pixel.
constexpr double kWavePixels = 16;

const float* valuesOf(const Mesh& mesh, MbSemantic semantic) {
  for (const Attribute& a : mesh.attributes) {
    if (a.semantic == semantic && a.index == 0) return a.values.data();
  }
  return nullptr;
}

/// Columns: right, up, and toward the eye. The eyes lie on a golden spiral.
glm::mat3 axesOf(int view) {
  const float y = 1 - static_cast<float>(2 * view + 1) / kViews;
  const float angle = 0.4F + static_cast<float>(view) * 2.39996F;
  const glm::vec3 back =
      glm::vec3(std::cos(angle), 0, std::sin(angle)) * std::sqrt(1 - y * y) + glm::vec3(0, y, 0);
  const glm::vec3 right = glm::normalize(glm::cross(glm::vec3(0, 1, 0), back));
  return {right, glm::cross(back, right), back};
}

double sumOfSizes(glm::vec3 v) {
  return std::abs(v.x) + std::abs(v.y) + std::abs(v.z);
}

}  // namespace

struct PictureJudge::Triangle {
  glm::mat3 corners;  ///< In diameters from the centre.
  glm::mat3 normals;
  glm::mat3x2 uvs;
  uint32_t material;
  bool two_sided;

  [[nodiscard]] glm::vec3 face() const {
    return glm::cross(corners[1] - corners[0], corners[2] - corners[0]);
  }
};

uint64_t placedTriangles(const Scene& scene) {
  uint64_t count = 0;
  for (const Instance& instance : scene.instances)
    count += scene.meshes[instance.mesh].triangleCount();
  return count;
}

std::vector<PictureJudge::Triangle> PictureJudge::flatten(const Scene& scene) const {
  std::vector<Triangle> triangles;
  triangles.reserve(placedTriangles(scene));
  for (const Instance& instance : scene.instances) {
    const Mesh& mesh = scene.meshes[instance.mesh];
    const glm::dmat4 matrix =
        scaling(glm::dvec3(1 / diameter_)) * translation(-center_) * toGlm(instance.matrix);
    const glm::dmat3 turn = glm::transpose(glm::inverse(glm::dmat3(matrix)));
    const bool mirrored = glm::determinant(matrix) < 0;
    const float* normals = valuesOf(mesh, MB_NORMAL);
    const float* uvs = valuesOf(mesh, MB_UV);
    for (size_t i = 0; i < mesh.indices.size(); i += 3) {
      Triangle t = {{},
                    glm::mat3(0),
                    glm::mat3x2(0),
                    instance.material,
                    scene.materials[instance.material].double_sided};
      for (int k = 0; k < 3; ++k) {
        const size_t v = mesh.indices[i + (mirrored ? 2 - k : k)];
        const auto three = [&](const float* values) {
          return glm::dvec3(values[3 * v], values[3 * v + 1], values[3 * v + 2]);
        };
        t.corners[k] = matrix * glm::dvec4(three(mesh.positions.data()), 1);
        if (normals != nullptr) t.normals[k] = unitOrZero(turn * three(normals));
        if (uvs != nullptr) t.uvs[k] = {uvs[2 * v], uvs[2 * v + 1]};
      }
      triangles.push_back(t);
    }
  }
  return triangles;
}

PictureJudge::PictureJudge(const Scene& source, PictureSize size) : size_(size) {
  WideBox box;
  for (const Triangle& t : flatten(source)) {
    for (int k = 0; k < 3; ++k) box.add(glm::dvec3(t.corners[k]));
  }
  center_ = box.center();
  diameter_ = glm::distance(box.low, box.high);
  const std::vector<Triangle> triangles = flatten(source);
  std::vector<glm::dvec2> areas(source.materials.size(), glm::dvec2(0));
  for (const Triangle& t : triangles) {
    areas[t.material] +=
        glm::dvec2(glm::length(t.face()),
                   std::abs(glm::determinant(glm::mat2(t.uvs[1] - t.uvs[0], t.uvs[2] - t.uvs[0]))));
  }
  for (size_t m = 0; m < areas.size(); ++m) {
    uint64_t hash = 0;
    for (const char c : source.materials[m].name) hash = scatter(hash + c);
    hash = scatter(hash + std::bit_cast<uint32_t>(source.materials[m].base_color[0]));
    colors_.push_back(glm::vec3(hash >> 56, hash >> 48 & 255, hash >> 40 & 255) / 255.0F);
    const double length = areas[m].y > 0 ? std::sqrt(areas[m].x / areas[m].y) : 0;
    waves_.push_back(static_cast<float>(length * size.pixels / kWavePixels * 2 * std::numbers::pi));
  }
  for (int view = 0; view < kViews; ++view) wanted_.push_back(draw(triangles, view));
}

std::vector<PictureJudge::Pixel> PictureJudge::draw(const std::vector<Triangle>& triangles,
                                                    int view) const {
  struct Sample {
    float depth = -kInfinity;
    uint32_t triangle = MB_NONE;
    glm::vec2 weights = {};
  };
  const int side = size_.pixels * kSamples;
  const glm::mat3 axes = axesOf(view);
  const glm::mat3 to_samples = glm::transpose(axes) * static_cast<float>(side);
  const glm::vec3 middle = glm::vec3(1, 1, 0) * (static_cast<float>(side - 1) / 2);
  std::vector<Sample> samples(static_cast<size_t>(side) * side);
  for (uint32_t t = 0; t < triangles.size(); ++t) {
    const glm::mat3 p = to_samples * triangles[t].corners + glm::mat3(middle, middle, middle);
    const glm::ivec2 low = glm::max(glm::ceil(glm::min(p[0], glm::min(p[1], p[2]))), 0.0F);
    const glm::ivec2 high =
        glm::min(glm::floor(glm::max(p[0], glm::max(p[1], p[2]))), static_cast<float>(side - 1));
    const glm::mat2 edges(p[1] - p[0], p[2] - p[0]);
    const float area = glm::determinant(edges);
    if (low.x > high.x || area == 0 || (area < 0 && !triangles[t].two_sided)) continue;
    const glm::mat2 to_weights = glm::inverse(edges);
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) {
        const glm::vec2 w = to_weights * (glm::vec2(x, y) - glm::vec2(p[0]));
        const float depth = p[0].z + w.x * (p[1].z - p[0].z) + w.y * (p[2].z - p[0].z);
        Sample& sample = samples[static_cast<size_t>(y) * side + x];
        if (w.x >= 0 && w.y >= 0 && w.x + w.y <= 1 && depth > sample.depth) sample = {depth, t, w};
      }
    }
  }
  std::vector<Pixel> picture(static_cast<size_t>(size_.pixels) * size_.pixels, Pixel{});
  for (size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].triangle == MB_NONE) continue;
    const Triangle& t = triangles[samples[i].triangle];
    const glm::vec3 weights(1 - samples[i].weights.x - samples[i].weights.y, samples[i].weights);
    const glm::vec3 smooth = t.normals * weights;
    Pixel& pixel = picture[i / side / kSamples * size_.pixels + i % side / kSamples];
    pixel.coverage += 1;
    pixel.normal += unitOrZero(smooth == glm::vec3(0) ? t.face() : smooth) *
                    std::copysign(1.0F, glm::dot(t.face(), axes[2]));
    pixel.material += colors_[t.material];
    pixel.texture += glm::sin(t.uvs * weights * waves_[t.material]) / 2.0F;
  }
  return picture;
}

PictureError PictureJudge::errorOf(const Scene& cut) const {
  const std::vector<Triangle> triangles = flatten(cut);
  PictureError sum;
  double covered = 0;
  for (int view = 0; view < kViews; ++view) {
    const std::vector<Pixel> got = draw(triangles, view);
    for (size_t i = 0; i < got.size(); ++i) {
      const Pixel& wanted = wanted_[view][i];
      covered += wanted.coverage;
      sum.coverage += std::abs(got[i].coverage - wanted.coverage);
      sum.normal += sumOfSizes(got[i].normal - wanted.normal) / 3;
      sum.material += sumOfSizes(got[i].material - wanted.material) / 3;
      sum.texture += sumOfSizes(glm::vec3(got[i].texture - wanted.texture, 0)) / 2;
    }
  }
  return {sum.coverage / covered, sum.normal / covered, sum.material / covered,
          sum.texture / covered};
}

double PictureJudge::trianglesNeeded(const std::function<Scene(double)>& cut) const {
  constexpr double kLeastPixels = 1.0 / 256;
  double coarser_count = 0;
  double coarser_error = 0;
  for (int halvings = 0;; ++halvings) {
    const double pixels = std::ldexp(2.0 * size_.pixels, -halvings);
    const Scene scene = cut(pixels < kLeastPixels ? 0 : pixels * pixel());
    const auto count = static_cast<double>(placedTriangles(scene));
    if (count == coarser_count && pixels >= kLeastPixels) continue;
    const PictureError error = errorOf(scene);
    if (error.total() <= size_.allowed) {
      const double share = coarser_count == 0
                               ? 0
                               : (size_.allowed - error.total()) / (coarser_error - error.total());
      return std::pow(count, 1 - share) * std::pow(coarser_count, share);
    }
    coarser_count = count;
    coarser_error = error.total();
  }
}

}  // namespace meshbake::bench
