#include "shapes/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace meshbake {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
using Point = std::array<double, 3>;

template <size_t kCount>
void push(Array<float>& values, const std::array<double, kCount>& more) {
  for (const double value : more) values.push_back(static_cast<float>(value));
}

void addQuad(Mesh& mesh, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  mesh.indices.insert(mesh.indices.end(), {a, b, c, a, c, d});
}

/// Quads over a lattice of (columns + 1) * (rows + 1) vertices, row by row.
void addLattice(Mesh& mesh, uint32_t columns, uint32_t rows) {
  for (uint32_t row = 0; row < rows; ++row) {
    for (uint32_t column = 0; column < columns; ++column) {
      const uint32_t v = row * (columns + 1) + column;
      addQuad(mesh, v, v + columns + 1, v + columns + 2, v + 1);
    }
  }
}

Point unitCross(const Point& a, const Point& b) {
  const Point n = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  const double length = std::hypot(n[0], n[1], n[2]);
  return length > 0 ? Point{n[0] / length, n[1] / length, n[2] / length} : Point{0, 1, 0};
}

}  // namespace

Mesh torus(uint32_t around, uint32_t across, bool attributes) {
  Mesh mesh = {"torus", {}, {}, {}, {}};
  if (attributes) mesh.attributes = {{MB_NORMAL, 0, {}}, {MB_UV, 0, {}}};
  for (uint32_t j = 0; j <= across; ++j) {
    for (uint32_t i = 0; i <= around; ++i) {
      const double u = kTurn * (i % around) / around;
      const double v = kTurn * (j % across) / across;
      const double tube = 0.4 + 0.03 * std::sin(7 * u) * std::cos(5 * v);
      const Point out = {std::cos(v) * std::cos(u), std::sin(v), std::cos(v) * std::sin(u)};
      push(mesh.positions,
           Point{std::cos(u) + tube * out[0], tube * out[1], std::sin(u) + tube * out[2]});
      if (!attributes) continue;
      push(mesh.attributes[0].values, out);
      push(mesh.attributes[1].values, std::array{3.0 * i / around, 1.0 * j / across});
    }
  }
  addLattice(mesh, around, across);
  return mesh;
}

Mesh terrain(uint32_t side) {
  Mesh mesh = {"terrain", {}, {}, {}, {}};
  for (uint32_t j = 0; j <= side; ++j) {
    for (uint32_t i = 0; i <= side; ++i) {
      const double x = 1.0 * i / side;
      const double z = 1.0 * j / side;
      push(mesh.positions, Point{x, 0.05 * std::sin(9 * x) * std::sin(7 * z + x), z});
    }
  }
  addLattice(mesh, side, side);
  return mesh;
}

Mesh box(std::array<float, 3> low, std::array<float, 3> high) {
  Mesh mesh = {"box", {}, {}, {}, {}};
  for (uint32_t corner = 0; corner < 8; ++corner) {
    for (uint32_t axis = 0; axis < 3; ++axis) {
      mesh.positions.push_back((corner >> axis & 1) != 0 ? high[axis] : low[axis]);
    }
  }
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const uint32_t w = 1U << axis;
    const uint32_t u = 1U << (axis + 1) % 3;
    const uint32_t v = 1U << (axis + 2) % 3;
    addQuad(mesh, 0, v, u + v, u);
    addQuad(mesh, w, w + u, w + u + v, w + v);
  }
  return flatShaded(mesh);
}

Mesh leaves(uint32_t count, float size) {
  Mesh mesh = {"leaves", {}, {}, {}, {}};
  std::mt19937 random(count);
  const auto point = [&](double offset) {
    Point p;
    for (double& value : p) value = static_cast<double>(random()) / std::mt19937::max() + offset;
    return p;
  };
  for (uint32_t leaf = 0; leaf < count; ++leaf) {
    const Point at = point(0);
    const Point direction = point(-0.5);
    const Point u = unitCross(direction, point(-0.5));
    const Point v = unitCross(direction, u);
    for (const auto& [s, t] : {std::pair{0.0F, 0.0F}, {size, 0.0F}, {size, size}, {0.0F, size}}) {
      push(mesh.positions, Point{at[0] + s * u[0] + t * v[0], at[1] + s * u[1] + t * v[1],
                                 at[2] + s * u[2] + t * v[2]});
    }
    addQuad(mesh, 4 * leaf, 4 * leaf + 1, 4 * leaf + 2, 4 * leaf + 3);
  }
  return mesh;
}

Mesh fan(uint32_t spokes) {
  Mesh mesh = {"fan", {0, 0, 0}, {}, {}, {}};
  for (uint32_t i = 0; i < spokes; ++i) {
    push(mesh.positions, Point{std::cos(kTurn * i / spokes), std::sin(kTurn * i / spokes), 0});
    mesh.indices.insert(mesh.indices.end(), {0, 1 + i, 1 + (i + 1) % spokes});
  }
  return mesh;
}

Mesh flatShaded(const Mesh& mesh) {
  Mesh flat = {mesh.name, {}, {}, {{MB_NORMAL, 0, {}}}, {}};
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    std::array<Point, 3> corners = {};
    std::array<Point, 3> arms = {};
    for (size_t k = 0; k < 9; ++k) {
      corners[k / 3][k % 3] = mesh.positions[size_t{3} * mesh.indices[i + k / 3] + k % 3];
      arms[k / 3][k % 3] = corners[k / 3][k % 3] - corners[0][k % 3];
    }
    for (const Point& corner : corners) {
      flat.indices.push_back(static_cast<uint32_t>(flat.vertexCount()));
      push(flat.positions, corner);
      push(flat.attributes[0].values, unitCross(arms[1], arms[2]));
    }
  }
  return flat;
}

Mesh shuffled(Mesh mesh, uint32_t seed) {
  std::mt19937 random(seed);
  for (size_t t = mesh.triangleCount(); t > 1; --t) {
    const size_t other = random() % t;
    for (size_t k = 0; k < 3; ++k)
      std::swap(mesh.indices[3 * (t - 1) + k], mesh.indices[3 * other + k]);
  }
  return mesh;
}

void append(Mesh& mesh, const Mesh& more) {
  const auto base = static_cast<uint32_t>(mesh.vertexCount());
  for (const uint32_t index : more.indices) mesh.indices.push_back(base + index);
  std::ranges::copy(more.positions, std::back_inserter(mesh.positions));
  for (size_t i = 0; i < mesh.attributes.size(); ++i) {
    std::ranges::copy(more.attributes[i].values, std::back_inserter(mesh.attributes[i].values));
  }
}

Scene sceneOf(std::vector<Mesh> meshes) {
  Scene scene;
  scene.meshes = std::move(meshes);
  scene.materials.emplace_back().name = "plain";
  for (uint32_t m = 0; m < scene.meshes.size(); ++m) {
    scene.instances.push_back({scene.meshes[m].name, m, 0, MB_NONE, kIdentity});
  }
  return scene;
}

}  // namespace meshbake
