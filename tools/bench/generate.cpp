#include "generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <numbers>
#include <unordered_map>
#include <utility>

#include "base/parallel.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::bench {
namespace {

using Point = glm::dvec3;
constexpr double kTurn = 2 * std::numbers::pi;

/// From -0.5 to 0.5, by Fibonacci hashing with a fold between two rounds.
double noise(uint64_t seed) {
  constexpr uint64_t kGolden = 0x9E3779B97F4A7C15;
  uint64_t bits = (seed + 1) * kGolden;
  bits = (bits ^ (bits >> 29)) * kGolden;
  bits = (bits ^ (bits >> 32)) * kGolden;
  return std::ldexp(static_cast<double>(bits >> 11), -53) - 0.5;
}

Point noisePoint(uint64_t seed) {
  return {noise(3 * seed), noise(3 * seed + 1), noise(3 * seed + 2)};
}

Point pointAt(const Mesh& mesh, size_t vertex) {
  return {mesh.positions[3 * vertex], mesh.positions[3 * vertex + 1],
          mesh.positions[3 * vertex + 2]};
}

uint32_t addPoint(Mesh& mesh, const Point& point) {
  for (int k = 0; k < 3; ++k) mesh.positions.push_back(static_cast<float>(point[k]));
  return static_cast<uint32_t>(mesh.vertexCount() - 1);
}

void addLooseTriangle(Mesh& mesh, const std::array<Point, 3>& corners) {
  for (const Point& corner : corners) mesh.indices.push_back(addPoint(mesh, corner));
}

/// An uneven square grid whose vertices `place(x, y, roughness)` gives. It closes on itself both
/// ways, and splits its cells along either diagonal.
template <class Place>
Mesh grid(size_t triangles, const Place& place) {
  const size_t side = std::max<size_t>(3, std::lround(std::sqrt(triangles / 2.0)));

  Mesh mesh;
  mesh.positions.resize(3 * side * side);
  mesh.indices.resize(6 * side * side);
  parallelBlocks(side * side, 1 << 16, [&](size_t begin, size_t end) {
    for (size_t v = begin; v < end; ++v) {
      const size_t x = v % side;
      const size_t y = v / side;
      const Point jitter = 0.6 * noisePoint(v);
      const Point point = place((x + jitter.x) / side, (y + jitter.y) / side, jitter.z / side);
      for (int k = 0; k < 3; ++k) mesh.positions[3 * v + k] = static_cast<float>(point[k]);

      const size_t right = (x + 1) % side;
      const size_t up = (y + 1) % side * side;
      std::array quad = {v, y * side + right, up + right, up + x};
      if (noise(~v) > 0) std::ranges::rotate(quad, quad.begin() + 1);
      uint32_t* out = &mesh.indices[6 * (y * side + x)];
      for (const size_t corner : {0, 1, 2, 0, 2, 3}) *out++ = static_cast<uint32_t>(quad[corner]);
    }
  });
  return mesh;
}

Mesh subdivided(size_t triangles) {
  Mesh mesh = scanLike(triangles / 16);
  for (int round = 0; round < 2; ++round) {
    std::unordered_map<uint64_t, uint32_t> middles;
    const auto middle = [&](uint32_t a, uint32_t b) {
      const auto [entry, is_new] =
          middles.try_emplace(uint64_t{std::min(a, b)} << 32 | std::max(a, b));
      if (is_new) {
        const Point p = pointAt(mesh, a);
        const Point q = pointAt(mesh, b);
        entry->second =
            addPoint(mesh, (p + q) / 2.0 + noisePoint(entry->first) * glm::distance(p, q) / 8.0);
      }
      return entry->second;
    };
    const Array<uint32_t> coarse = std::exchange(mesh.indices, {});
    for (size_t i = 0; i < coarse.size(); i += 3) {
      const auto [a, b, c] = std::array{coarse[i], coarse[i + 1], coarse[i + 2]};
      const auto [ab, bc, ca] = std::array{middle(a, b), middle(b, c), middle(c, a)};
      mesh.indices.insert(mesh.indices.end(), {a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca});
    }
  }
  return mesh;
}

Mesh unwelded(size_t triangles) {
  const Mesh scan = shuffled(scanLike(triangles), 1);
  Mesh mesh;
  for (const uint32_t index : scan.indices) {
    mesh.indices.push_back(addPoint(mesh, pointAt(scan, index)));
  }
  return mesh;
}

Mesh soup(size_t triangles) {
  Mesh mesh;
  for (uint64_t t = 0; t < triangles; ++t) {
    const Point at = noisePoint(3 * t);
    addLooseTriangle(mesh,
                     {at, at + noisePoint(3 * t + 1) / 50.0, at + noisePoint(3 * t + 2) / 50.0});
  }
  return mesh;
}

Mesh leafCards(size_t triangles) {
  constexpr uint64_t kLeavesPerTree = 2000;
  Mesh mesh;
  for (uint64_t leaf = 0; leaf < triangles / 2; ++leaf) {
    const Point at = noisePoint(~(leaf / kLeavesPerTree)) * Point(100, 2, 100) +
                     glm::normalize(noisePoint(3 * leaf)) * (2 + noise(~leaf));
    const Point along = glm::normalize(noisePoint(3 * leaf + 1)) / 6.0;
    const Point across = glm::normalize(glm::cross(along, noisePoint(3 * leaf + 2))) / 9.0;
    addLooseTriangle(mesh, {at, at + along, at + across});
    const uint32_t tip = addPoint(mesh, at + along + across);
    mesh.indices.insert(mesh.indices.end(), {tip - 1, tip - 2, tip});
  }
  return mesh;
}

Mesh farOutlier(size_t triangles) {
  Mesh mesh = scanLike(triangles);
  addLooseTriangle(mesh, {Point(1e6, 0, 0), Point(1e6, 1, 0), Point(1e6, 0, 1)});
  return mesh;
}

Mesh coincidentVertices(size_t triangles) {
  Mesh mesh;
  for (uint64_t t = 0; t < triangles; ++t) {
    addLooseTriangle(mesh, {Point(0), noisePoint(2 * t), noisePoint(2 * t + 1)});
  }
  return mesh;
}

Mesh repeatedTriangle(size_t triangles) {
  Mesh mesh;
  for (size_t t = 0; t < triangles; ++t) {
    addLooseTriangle(mesh, {Point(0), Point(1, 0, 0), Point(0, 1, 0)});
  }
  return mesh;
}

}  // namespace

Mesh scanLike(size_t triangles) {
  return grid(triangles, [](double x, double y, double roughness) {
    const double u = kTurn * x;
    const double v = kTurn * y;
    const double tube = 0.6 + std::sin(5 * u) * std::sin(3 * v) / 8 +
                        std::sin(37 * u + 2 * std::sin(11 * v)) * std::cos(23 * v) / 60 + roughness;
    const double ring = 1 + tube * std::cos(v);
    return Point(ring * std::cos(u), ring * std::sin(u), tube * std::sin(v));
  });
}

std::span<const Generator> awkwardInputs() {
  static constexpr std::array<Generator, 11> kInputs = {{
      {"scan-like surface", scanLike},
      {"subdivided and displaced", subdivided},
      {"shuffled", [](size_t count) { return shuffled(scanLike(count), 1); }},
      {"shuffled and unwelded", unwelded},
      {"random soup", soup},
      {"terrain grid", [](size_t count) { return terrain(std::lround(std::sqrt(count / 2.0))); }},
      {"one fan", [](size_t count) { return fan(count); }},
      {"leaf cards", leafCards},
      {"far outlier", farOutlier},
      {"coincident vertices", coincidentVertices},
      {"one triangle repeated", repeatedTriangle},
  }};
  return kInputs;
}

Scene manyObjects(size_t count) {
  const Mesh part = scanLike(18);
  Scene scene;
  scene.materials.resize(1);
  for (uint32_t i = 0; i < count; ++i) {
    Mesh& mesh = scene.meshes.emplace_back();
    mesh.name = fmt::format("part{}", i);
    mesh.indices = part.indices;
    const uint32_t row = i / 500;
    for (size_t v = 0; v < part.vertexCount(); ++v) {
      addPoint(mesh, pointAt(part, v) * (1 + noise(i)) + 5.0 * Point(i % 500, row, 0));
    }
    scene.instances.push_back({mesh.name, i});
  }
  return scene;
}

}  // namespace meshbake::bench
