// MikkTSpace cuts a quad in its own way, whichever way it is drawn. So tangents are worked out on a
// copy of the triangles that is cut like that, and then handed to the corners that are drawn.

#include <meshoptimizer.h>

#include "import/fans.hpp"
#include "import/shading.hpp"

namespace meshbake::import {
namespace {

/// Numbers the vertices by their position, normal and UV, with 0 and -0 alike.
Array<uint32_t> findPoints(const Mesh& mesh, const float* normals, const float* uvs) {
  Array<std::array<float, 8>> keys(mesh.vertexCount());
  parallelBlocks(keys.size(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      std::copy_n(&mesh.positions[3 * i], 3, keys[i].begin());
      std::copy_n(normals + 3 * i, 3, keys[i].begin() + 3);
      std::copy_n(uvs + 2 * i, 2, keys[i].begin() + 6);
      for (float& value : keys[i]) value += 0.0F;
    }
  });
  Array<uint32_t> points(keys.size());
  meshopt_generateVertexRemap(points.data(), nullptr, keys.size(), keys.data(), keys.size(),
                              sizeof keys[0]);
  return points;
}

class TangentMaker {
 public:
  TangentMaker(Mesh& mesh, uint32_t uv_set)
      : mesh_(mesh),
        normals_(findAttribute(mesh, MB_NORMAL)->values.data()),
        uvs_(findAttribute(mesh, MB_UV, uv_set)->values.data()),
        points_(findPoints(mesh, normals_, uvs_)) {}

  /// One per corner of the mesh, which is left as it was.
  Array<float> make(std::span<const uint8_t> quad_starts) {
    Array<uint32_t> drawn = quad_starts.empty() ? Array<uint32_t>() : mesh_.indices;
    Array<uint8_t> quads(quad_starts.begin(), quad_starts.end());
    const auto for_each_quad = [&](const auto& body) {
      parallelBlocks(quads.size(), kBlockItems, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
          if (quads[i] != 0) body(static_cast<uint32_t>(i));
        }
      });
    };
    for_each_quad(
        [&](uint32_t first) { quads[first] = recut(&mesh_.indices[size_t{3} * first]) ? 1 : 0; });
    faces_ = perTriangle(mesh_, [&](uint32_t corner) { return faceTangent(corner); });
    for_each_quad([&](uint32_t first) { agreeOnSign(first); });
    average();
    for_each_quad([&](uint32_t first) { handBack(3 * first, &drawn[size_t{3} * first]); });
    if (!drawn.empty()) mesh_.indices = std::move(drawn);
    return std::move(tangents_);
  }

 private:
  [[nodiscard]] glm::vec3 positionOf(uint32_t vertex) const {
    return vectorAt(mesh_.positions.data(), vertex);
  }

  /// With V up, as MikkTSpace has it.
  [[nodiscard]] glm::vec2 uvOf(uint32_t vertex) const {
    return {uvs_[size_t{2} * vertex], -uvs_[size_t{2} * vertex + 1]};
  }

  /// Cuts a quad along its shorter diagonal in UV space or, on a tie, in mesh space. Returns false
  /// if its halves have parted, as under flat normals.
  bool recut(uint32_t* six) const {
    const auto same = [&](int a, int b) { return points_[six[a]] == points_[six[b]]; };
    const bool from_first = same(0, 3) && same(2, 4);
    if (!from_first && !(same(1, 3) && same(2, 5))) return false;
    const uint32_t a = six[0];
    const uint32_t b = six[1];
    const uint32_t c = six[4];
    const uint32_t d = six[5];
    const auto length = [&](uint32_t from, uint32_t to) {
      return std::pair(lengthSquared(uvOf(to) - uvOf(from)),
                       lengthSquared(positionOf(to) - positionOf(from)));
    };
    std::ranges::copy(
        length(b, d) < length(a, c) ? std::array{a, b, d, b, c, d} : std::array{a, b, c, a, c, d},
        six);
    return true;
  }

  [[nodiscard]] bool isCollapsed(uint32_t triangle) const {
    const auto at = [&](size_t i) { return positionOf(mesh_.indices[size_t{3} * triangle + i]); };
    return at(0) == at(1) || at(1) == at(2) || at(2) == at(0);
  }

  /// The triangle's two edges from its first corner, in UV space.
  [[nodiscard]] glm::dmat2 uvEdges(uint32_t corner) const {
    const auto uv = [&](uint32_t i) { return glm::dvec2(uvOf(mesh_.indices[corner + i])); };
    return {uv(1) - uv(0), uv(2) - uv(0)};
  }

  /// The direction of growing U, and the sign. Both are zero if the UVs give no directions.
  [[nodiscard]] glm::vec4 faceTangent(uint32_t corner) const {
    const glm::dmat2 uv = uvEdges(corner);
    const glm::dvec3 b = edge(mesh_, corner, corner + 1);
    const glm::dvec3 c = edge(mesh_, corner, corner + 2);
    const glm::dvec3 along_u = unitOrZero(uv[1].y * b - uv[0].y * c);
    if (along_u == glm::dvec3(0) || uv[0].x * c == uv[1].x * b) return glm::vec4(0);
    return glm::sign(glm::determinant(uv)) * glm::dvec4(along_u, 1);
  }

  /// In a quad that is folded in UV space, the larger half decides.
  void agreeOnSign(uint32_t first) {
    if (faces_[first].w * faces_[first + 1].w >= 0 || isCollapsed(first) || isCollapsed(first + 1))
      return;
    const auto area = [&](uint32_t triangle) {
      return std::abs(glm::determinant(uvEdges(3 * triangle)));
    };
    faces_[first].w = faces_[first + 1].w =
        faces_[area(first) >= area(first + 1) ? first : first + 1].w;
  }

  void average() {
    const auto normal_at = [&](uint32_t corner) {
      return unitOrZero(vectorAt(normals_, mesh_.indices[corner]));
    };
    const auto flatten = [](const glm::dvec3& vector, const glm::dvec3& normal) {
      return vector - normal * glm::dot(normal, vector);
    };
    const auto term = [&](uint32_t corner) {
      const glm::dvec3 normal = normal_at(corner);
      const double angle =
          angleBetween(flatten(edge(mesh_, corner, nextCorner(corner)), normal),
                       flatten(edge(mesh_, corner, previousCorner(corner)), normal));
      return glm::dvec4(angle * unitOrZero(flatten(faces_[corner / 3], normal)),
                        faces_[corner / 3].w);
    };
    tangents_.resize(mesh_.indices.size() * 4);
    const auto store = [&](uint32_t corner, const glm::dvec4& sum) {
      glm::dvec3 tangent = unitOrZero(glm::dvec3(sum));
      if (tangent == glm::dvec3(0))
        tangent = unitOrZero(flatten(faces_[corner / 3], normal_at(corner)));
      if (tangent == glm::dvec3(0)) tangent = perpendicular(normal_at(corner));
      storeVector(tangent + 0.0, &tangents_[size_t{corner} * 4]);
      tangents_[size_t{corner} * 4 + 3] = sum.w < 0 ? -1 : 1;
    };
    // A bit for each sign that the triangle may be averaged with.
    const auto kind_of = [&](uint32_t triangle) {
      if (isCollapsed(triangle)) return 0U;
      return (faces_[triangle].w >= 0 ? 1U : 0U) | (faces_[triangle].w <= 0 ? 2U : 0U);
    };
    sumOverFans(
        mesh_, points_, kind_of, [](uint32_t /*a*/, uint32_t /*b*/) { return true; }, term, store);
  }

  /// Gives the six corners of a quad as it is `drawn` the tangents of those from `first` on. Where
  /// a half is collapsed, its corners take the tangents at their positions in the other.
  void handBack(uint32_t first, const uint32_t* drawn) {
    std::array<glm::vec4, 6> made;
    std::memcpy(made.data(), &tangents_[size_t{4} * first], sizeof made);
    const std::array collapsed = {isCollapsed(first / 3), isCollapsed(first / 3 + 1)};
    for (uint32_t to = 0; to < 6; ++to) {
      const auto fitness = [&](uint32_t from) {
        const uint32_t vertex = mesh_.indices[first + from];
        return std::tuple(positionOf(vertex) == positionOf(drawn[to]), !collapsed[from / 3],
                          points_[vertex] == points_[drawn[to]]);
      };
      const uint32_t from = std::ranges::max({0U, 1U, 2U, 3U, 4U, 5U}, {}, fitness);
      std::memcpy(&tangents_[size_t{4} * (first + to)], &made[from], sizeof made[0]);
    }
  }

  Mesh& mesh_;
  const float* normals_;
  const float* uvs_;
  Array<uint32_t> points_;
  Array<glm::vec4> faces_;
  Array<float> tangents_;
};

}  // namespace

void generateTangents(Mesh& mesh, uint32_t uv_set, std::span<const uint8_t> quad_starts) {
  Array<float> tangents = TangentMaker(mesh, uv_set).make(quad_starts);
  setCornerAttribute(mesh, {MB_TANGENT, 0, std::move(tangents)});
}

}  // namespace meshbake::import
