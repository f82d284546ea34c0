// Makes data/sample.glb: a golden knot in a colonnade.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <glm/glm.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace {

using glm::dvec2;
using glm::dvec3;

constexpr double kTurn = 2 * std::numbers::pi;

struct Vertex {
  glm::vec3 position, normal;
  glm::vec2 uv;
};

dvec3 around(double radius, double height, double turns) {
  return {radius * std::sin(turns * kTurn), height, radius * std::cos(turns * kTurn)};
}

struct Shape {
  std::vector<Vertex> vertices;
  std::vector<uint16_t> indices;

  /// Adds a smooth surface over the unit square. From its front, u runs right and v runs up.
  Shape& patch(int columns, int rows, const std::function<dvec3(double, double)>& point,
               dvec2 uv_scale = {1, 1}) {
    constexpr double kDelta = 1e-4;
    for (int row = 0; row <= rows; ++row) {
      for (int column = 0; column <= columns; ++column) {
        const double u = 1.0 * column / columns;
        const double v = 1.0 * row / rows;
        const double off_pole = std::clamp(v, 2 * kDelta, 1 - 2 * kDelta);
        const dvec3 normal = cross(point(u + kDelta, off_pole) - point(u - kDelta, off_pole),
                                   point(u, off_pole + kDelta) - point(u, off_pole - kDelta));
        // Rounded, so that the two sides of a seam, and all of a pole, coincide.
        const dvec3 position = glm::round(point(u, v) * 65536.0) / 65536.0;
        vertices.push_back({position, normalize(normal), dvec2(u, 1 - v) * uv_scale});
        if (row == 0 || column == 0) continue;
        const size_t last = vertices.size() - 1;
        triangle(last - columns - 2, last - columns - 1, last);
        triangle(last - columns - 2, last, last - 1);
      }
    }
    return *this;
  }

  /// Turns an outline of (radius, height) points about the Y axis, with a hard edge at each point.
  Shape& lathe(int sides, const std::vector<dvec2>& outline) {
    for (size_t i = 1; i < outline.size(); ++i) {
      const dvec2 from = outline[i - 1];
      const dvec2 to = outline[i];
      const auto point = [&](double u, double v) {
        return around(glm::mix(from.x, to.x, v), glm::mix(from.y, to.y, v), u);
      };
      patch(sides, 1, point, {std::ceil(std::max(from.x, to.x) * 4), distance(from, to)});
    }
    return *this;
  }

  /// A ring of round section; a ball if `radius` is 0.
  Shape& ring(int columns, int rows, double radius, double thickness, double height) {
    return patch(columns, rows, [&](double u, double v) {
      const dvec3 section = around(thickness, 0, v / 2);
      return around(radius + section.x, height - section.z, u);
    });
  }

  Shape& box(dvec3 center, dvec3 size) {
    for (int face = 0; face < 6; ++face) {
      patch(1, 1, [&](double u, double v) {
        const double side = face < 3 ? 1 : -1;
        dvec3 corner;
        corner[face % 3] = side / 2;
        corner[(face + 1) % 3] = (u - 0.5) * side;
        corner[(face + 2) % 3] = v - 0.5;
        return center + corner * size;
      });
    }
    return *this;
  }

  void triangle(size_t a, size_t b, size_t c) {
    const auto same = [&](size_t i, size_t j) {
      return vertices[i].position == vertices[j].position;
    };
    if (same(a, b) || same(b, c) || same(c, a)) return;
    for (const size_t corner : {a, b, c}) indices.push_back(static_cast<uint16_t>(corner));
  }
};

class Glb {
 public:
  size_t material(std::string_view name, std::array<double, 3> color, double metallic,
                  double roughness) {
    return append(materials_,
                  R"({{"name":"{}","pbrMetallicRoughness":{{"baseColorFactor":[{},1],)"
                  R"("metallicFactor":{},"roughnessFactor":{}}}}})",
                  name, fmt::join(color, ","), metallic, roughness);
  }

  size_t mesh(std::string_view name, size_t material, const Shape& shape) {
    glm::vec3 low = shape.vertices[0].position;
    glm::vec3 high = low;
    for (const Vertex& vertex : shape.vertices) {
      low = min(low, vertex.position);
      high = max(high, vertex.position);
    }
    const size_t vertices = view(shape.vertices, R"("byteStride":32,"target":34962)");
    const auto floats = [&](size_t offset, int components, std::string_view more = "") {
      return append(accessors_,
                    R"({{"bufferView":{},"byteOffset":{},"componentType":5126,"count":{},)"
                    R"("type":"VEC{}"{}}})",
                    vertices, offset, shape.vertices.size(), components, more);
    };
    const size_t position = floats(0, 3,
                                   fmt::format(R"(,"min":[{},{},{}],"max":[{},{},{}])", low.x,
                                               low.y, low.z, high.x, high.y, high.z));
    const size_t normal = floats(offsetof(Vertex, normal), 3);
    const size_t uv = floats(offsetof(Vertex, uv), 2);
    const size_t indices =
        append(accessors_, R"({{"bufferView":{},"componentType":5123,"count":{},"type":"SCALAR"}})",
               view(shape.indices, R"("target":34963)"), shape.indices.size());
    return append(meshes_,
                  R"({{"name":"{}","primitives":[{{"attributes":{{"POSITION":{},"NORMAL":{},)"
                  R"("TEXCOORD_0":{}}},"indices":{},"material":{}}}]}})",
                  name, position, normal, uv, indices, material);
  }

  /// Places a mesh, turned about the Y axis.
  void place(std::string_view name, size_t mesh, dvec3 at = {}, double turns = 0) {
    const dvec3 half = around(1, 0, turns / 2);
    roots_.push_back(append(nodes_,
                            R"({{"name":"{}","mesh":{},"translation":[{:.6f},{:.6f},{:.6f}],)"
                            R"("rotation":[0,{:.7f},0,{:.7f}]}})",
                            name, mesh, at.x, at.y, at.z, half.x, half.z));
  }

  [[nodiscard]] std::vector<uint8_t> bytes() const {
    std::string json =
        fmt::format(R"({{"asset":{{"version":"2.0","generator":"meshbake"}},"scene":0,)"
                    R"("scenes":[{{"nodes":[{}]}}],"nodes":[{}],"meshes":[{}],"materials":[{}],)"
                    R"("accessors":[{}],"bufferViews":[{}],"buffers":[{{"byteLength":{}}}]}})",
                    fmt::join(roots_, ","), fmt::join(nodes_, ","), fmt::join(meshes_, ","),
                    fmt::join(materials_, ","), fmt::join(accessors_, ","), fmt::join(views_, ","),
                    binary_.size());
    json.resize((json.size() + 3) / 4 * 4, ' ');
    const auto json_size = static_cast<uint32_t>(json.size());
    const auto binary_size = static_cast<uint32_t>(binary_.size());
    std::vector<uint8_t> file;
    put(file, std::array<uint32_t, 5>{0x46546C67, 2, 28 + json_size + binary_size, json_size,
                                      0x4E4F534A});
    put(file, json);
    put(file, std::array<uint32_t, 2>{binary_size, 0x004E4942});
    put(file, binary_);
    return file;
  }

 private:
  template <class... Values>
  static size_t append(std::vector<std::string>& list, fmt::format_string<Values...> pattern,
                       Values&&... values) {
    list.push_back(fmt::format(pattern, std::forward<Values>(values)...));
    return list.size() - 1;
  }

  /// Appends the items' bytes, padded to a whole word.
  static void put(std::vector<uint8_t>& out, const auto& items) {
    for (const std::byte byte : as_bytes(std::span(items))) out.push_back(uint8_t(byte));
    out.resize((out.size() + 3) / 4 * 4);
  }

  size_t view(const auto& items, std::string_view more) {
    const size_t offset = binary_.size();
    put(binary_, items);
    return append(views_, R"({{"buffer":0,"byteOffset":{},"byteLength":{},{}}})", offset,
                  std::span(items).size_bytes(), more);
  }

  std::vector<std::string> materials_, meshes_, accessors_, views_, nodes_;
  std::vector<size_t> roots_;
  std::vector<uint8_t> binary_;
};

Shape knot() {
  const auto spine = [](double t) {
    const double a = t * kTurn;
    return 0.44 * dvec3(std::sin(a) + 2 * std::sin(2 * a), std::cos(a) - 2 * std::cos(2 * a),
                        -std::sin(3 * a));
  };
  const auto tube = [&](double u, double v) {
    const dvec3 along = normalize(spine(v + 1e-3) - spine(v - 1e-3));
    const dvec3 side = normalize(cross(along, dvec3(0, 0, 1)));
    const double radius = 0.22 + 0.025 * std::cos((4 * u + 15 * v) * kTurn);
    const dvec3 section = around(radius, 0, u);
    return spine(v) + side * section.z + cross(along, side) * section.x;
  };
  return Shape().patch(28, 224, tube, {1, 10});
}

Shape column() {
  const auto shaft = [](double u, double v) {
    const double flute = 0.95 + 0.05 * std::cos(12 * u * kTurn);
    return around((0.24 - 0.05 * v * v) * flute, 0.24 + 2.5 * v, u);
  };
  return Shape()
      .box({0, 0.06, 0}, {0.66, 0.12, 0.66})
      .ring(24, 5, 0.23, 0.07, 0.19)
      .patch(72, 8, shaft, {1, 2})
      .ring(24, 5, 0.18, 0.07, 2.79)
      .box({0, 2.91, 0}, {0.58, 0.12, 0.58});
}

Shape topiary() {
  return Shape().patch(24, 40, [](double u, double v) {
    const double outline = std::pow(std::sin(v * kTurn / 2), 0.6) * (0.42 - 0.3 * v);
    return around(outline * (1 + 0.2 * std::sin((u + 5 * v) * kTurn)), 1.25 * v, u);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: make_sample FILE.glb");
  Glb glb;
  const size_t marble = glb.material("Marble", {0.86, 0.82, 0.74}, 0, 0.5);
  const size_t slate = glb.material("Slate", {0.17, 0.21, 0.28}, 0, 0.8);
  const size_t gold = glb.material("Gold", {1, 0.58, 0.12}, 1, 0.3);
  const size_t glaze = glb.material("Glaze", {0.03, 0.42, 0.5}, 0, 0.25);
  const size_t clay = glb.material("Clay", {0.6, 0.18, 0.08}, 0, 0.9);
  const size_t leaves = glb.material("Leaves", {0.1, 0.36, 0.08}, 0, 1);

  const auto single = [&](std::string_view name, size_t material, const Shape& shape, double y) {
    glb.place(name, glb.mesh(name, material, shape), {0, y, 0});
  };
  single("Steps", slate,
         Shape().lathe(64, {{0, -0.4}, {4, -0.4}, {4, -0.2}, {3.6, -0.2}, {3.6, 0}, {0, 0}}), 0);
  single("Inlay", glaze, Shape().lathe(64, {{1.9, 0}, {1.86, 0.03}, {1.5, 0.03}, {1.46, 0}}), 0);
  single("Pedestal", marble,
         Shape().lathe(40, {{1, 0}, {1, 0.14}, {0.6, 0.24}, {0.45, 0.5}, {0.6, 0.6}, {0, 0.6}}), 0);
  single("Knot", gold, knot(), 2.12);

  const size_t pillar = glb.mesh("Column", marble, column());
  const size_t ball = glb.mesh("Ball", glaze, Shape().ring(24, 12, 0, 0.19, 0.19));
  const size_t beam =
      glb.mesh("Beam", marble,
               Shape().box({0, 0.14, 0}, {1.56, 0.28, 0.42}).box({0, 0.33, 0}, {1.58, 0.1, 0.58}));
  constexpr int kColumns = 8;
  for (int i = 0; i < kColumns; ++i) {
    const double turns = 0.5 + (i - 3.5) / 13;
    glb.place(fmt::format("Column {}", i + 1), pillar, around(3, 0, turns), turns);
    glb.place(fmt::format("Ball {}", i + 1), ball, around(3, 3.35, turns));
    const double between = turns + 0.5 / 13;
    // Every other beam is a hair higher, or their overlapping tops would flicker.
    const dvec3 place = around(2.92, 2.97 + 0.003 * (i % 2), between);
    if (i + 1 < kColumns) glb.place(fmt::format("Beam {}", i + 1), beam, place, between);
  }

  const size_t pot = glb.mesh(
      "Pot", clay,
      Shape().lathe(24, {{0.2, 0}, {0.3, 0.32}, {0.34, 0.32}, {0.34, 0.4}, {0.2, 0.4}, {0, 0.3}}));
  const size_t tree = glb.mesh("Topiary", leaves, topiary());
  for (const double turns : {-0.14, 0.14}) {
    glb.place(turns < 0 ? "Left pot" : "Right pot", pot, around(3, 0, turns));
    glb.place(turns < 0 ? "Left topiary" : "Right topiary", tree, around(3, 0.3, turns), turns);
  }
  meshbake::writeFile(argv[1], glb.bytes());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
