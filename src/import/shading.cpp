#include "import/shading.hpp"

#include <meshoptimizer.h>

#include <cmath>
#include <glm/common.hpp>
#include <numbers>
#include <numeric>

#include "import/vectors.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace {

uint32_t nextCorner(uint32_t corner) {
  return corner % 3 == 2 ? corner - 2 : corner + 1;
}

uint32_t previousCorner(uint32_t corner) {
  return corner % 3 == 0 ? corner + 2 : corner - 1;
}

/// Sorts the corners around one point into fans: triangles joined edge to edge.
class FanFinder {
 public:
  /// `points` holds, for each corner of the mesh, a number shared by the corners that coincide.
  explicit FanFinder(std::span<const uint32_t> points) : points_(points) {}

  /// Returns (fan, corner) pairs, sorted. kind_of(triangle) is a bit set, and a fan keeps at least
  /// one bit that all its triangles have; is_smooth(triangle, triangle) must hold at each edge.
  template <class KindOf, class IsSmooth>
  std::span<const std::pair<uint32_t, uint32_t>> find(std::span<const uint32_t> corners,
                                                      const KindOf& kind_of,
                                                      const IsSmooth& is_smooth) {
    leaving_.clear();
    fans_.clear();
    kinds_.clear();
    for (uint32_t i = 0; i < corners.size(); ++i) {
      fans_.emplace_back(i, corners[i]);
      kinds_.push_back(kind_of(corners[i] / 3));
      if (!isCollapsed(corners[i])) leaving_.emplace_back(points_[nextCorner(corners[i])], i);
    }
    std::ranges::sort(leaving_);
    for (const auto& [target, i] : leaving_) {
      const uint32_t source = points_[previousCorner(corners[i])];
      auto other = std::ranges::lower_bound(leaving_, std::pair(source, 0U));
      // More than a few faces on one edge are not a surface.
      for (int tries = 0; tries < 4 && other != leaving_.end() && other->first == source;
           ++tries, ++other) {
        const uint32_t a = root(i);
        const uint32_t b = root(other->second);
        if ((kinds_[a] & kinds_[b]) == 0 || !is_smooth(corners[i] / 3, corners[other->second] / 3))
          continue;
        fans_[a].first = b;
        kinds_[b] &= kinds_[a];
        break;
      }
    }
    for (uint32_t i = 0; i < corners.size(); ++i) fans_[i].first = root(i);
    std::ranges::sort(fans_);
    return fans_;
  }

 private:
  [[nodiscard]] bool isCollapsed(uint32_t corner) const {
    const uint32_t next = points_[nextCorner(corner)];
    const uint32_t previous = points_[previousCorner(corner)];
    return next == previous || next == points_[corner] || previous == points_[corner];
  }

  uint32_t root(uint32_t i) {
    while (fans_[i].first != i) i = fans_[i].first = fans_[fans_[i].first].first;
    return i;
  }

  std::span<const uint32_t> points_;
  std::vector<std::pair<uint32_t, uint32_t>> leaving_;  ///< The far point of each outgoing edge.
  std::vector<std::pair<uint32_t, uint32_t>> fans_;     ///< While searching, a union-find forest.
  std::vector<uint32_t> kinds_;
};

/// Sums term(corner) over each fan, and calls store(corner, sum) for each of its corners. Vertices
/// with one number in `remap` count as one point.
template <class KindOf, class IsSmooth, class Term, class Store>
void sumOverFans(const Mesh& mesh, std::span<const uint32_t> remap, const KindOf& kind_of,
                 const IsSmooth& is_smooth, const Term& term, const Store& store) {
  Array<uint32_t> points(mesh.indices.size());
  Array<uint32_t> starts(remap.size() + 2, 0);
  for (size_t corner = 0; corner < points.size(); ++corner) {
    points[corner] = remap[mesh.indices[corner]];
    ++starts[points[corner] + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Array<uint32_t> corners(points.size());
  for (uint32_t corner = 0; corner < points.size(); ++corner)
    corners[starts[points[corner] + 1]++] = corner;

  parallelBlocks(remap.size(), kBlockItems / 8, [&](size_t begin, size_t end) {
    FanFinder finder(points);
    for (size_t point = begin; point < end; ++point) {
      const auto fans = finder.find(
          {corners.data() + starts[point], corners.data() + starts[point + 1]}, kind_of, is_smooth);
      for (size_t first = 0, last = 0; first < fans.size();) {
        glm::dvec4 sum(0);
        for (; last < fans.size() && fans[last].first == fans[first].first; ++last)
          sum += term(fans[last].second);
        for (; first < last; ++first) store(fans[first].second, sum);
      }
    }
  });
}

/// The edge from a corner to another of its triangle.
glm::dvec3 edge(const Mesh& mesh, uint32_t from, uint32_t to) {
  return vectorAt(mesh.positions.data(), mesh.indices[to]) -
         vectorAt(mesh.positions.data(), mesh.indices[from]);
}

double angleBetween(const glm::dvec3& a, const glm::dvec3& b) {
  return std::acos(std::clamp(glm::dot(unitOrZero(a), unitOrZero(b)), -1.0, 1.0));
}

/// compute(first corner) for each triangle.
template <class Compute>
Array<glm::vec4> perTriangle(const Mesh& mesh, const Compute& compute) {
  Array<glm::vec4> values(mesh.triangleCount());
  parallelBlocks(values.size(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) values[i] = compute(static_cast<uint32_t>(3 * i));
  });
  return values;
}

}  // namespace

void fillNormals(Mesh& mesh, const Smoothing& smoothing) {
  const Array<glm::vec4> faces = perTriangle(mesh, [&](uint32_t corner) {
    return glm::vec4(
        unitOrZero(glm::cross(edge(mesh, corner, corner + 1), edge(mesh, corner, corner + 2))), 0);
  });
  const Attribute* given = findAttribute(mesh, MB_NORMAL);
  Attribute normals = {MB_NORMAL, 0, Array<float>(mesh.indices.size() * 3)};
  const auto store = [&](uint32_t corner, const glm::dvec3& sum) {
    glm::dvec3 normal =
        given != nullptr ? vectorAt(given->values.data(), mesh.indices[corner]) : glm::dvec3(0);
    for (const glm::dvec3& fallback :
         {unitOrZero(sum), glm::dvec3(faces[corner / 3]), glm::dvec3(0, 1, 0)}) {
      if (normal == glm::dvec3(0)) normal = fallback;
    }
    storeVector(normal, &normals.values[size_t{corner} * 3]);
  };

  if (smoothing.crease_degrees <= 0) {
    parallelBlocks(mesh.indices.size(), kBlockItems, [&](size_t begin, size_t end) {
      for (size_t corner = begin; corner < end; ++corner)
        store(static_cast<uint32_t>(corner), glm::dvec3(0));
    });
  } else {
    Array<uint32_t> remap(mesh.vertexCount());
    meshopt_generatePositionRemap(remap.data(), mesh.positions.data(), remap.size(),
                                  3 * sizeof(float));
    // The slack keeps edges at exactly the crease angle, as on a hexagonal prism, all alike.
    const double least_cosine =
        std::cos(std::min(smoothing.crease_degrees, 180.0F) * std::numbers::pi / 180) - 1e-5;
    const auto is_smooth = [&](uint32_t a, uint32_t b) {
      const auto groups = smoothing.groups;
      if (!groups.empty() &&
          ((groups[a] & groups[b]) == 0 || (!smoothing.masks && groups[a] != groups[b])))
        return false;
      return glm::dot(faces[a], faces[b]) >= least_cosine || faces[a] == glm::vec4(0) ||
             faces[b] == glm::vec4(0);
    };
    const auto term = [&](uint32_t corner) {
      return glm::dvec4(faces[corner / 3]) *
             angleBetween(edge(mesh, corner, nextCorner(corner)),
                          edge(mesh, corner, previousCorner(corner)));
    };
    sumOverFans(mesh, remap, [](uint32_t /*triangle*/) { return 1U; }, is_smooth, term, store);
  }
  setCornerAttribute(mesh, std::move(normals));
}

void generateTangents(Mesh& mesh, uint32_t uv_set) {
  const float* normals = findAttribute(mesh, MB_NORMAL)->values.data();
  const float* uvs = findAttribute(mesh, MB_UV, uv_set)->values.data();
  // The direction of growing U, and the sign: 0 where the UVs have no area.
  const Array<glm::vec4> faces = perTriangle(mesh, [&](uint32_t corner) {
    const auto uv = [&](uint32_t i) {
      const float* at = uvs + size_t{mesh.indices[corner + i]} * 2;
      return glm::dvec2(at[0], -at[1]);  // MikkTSpace has V up.
    };
    const glm::dvec2 b = uv(1) - uv(0);
    const glm::dvec2 c = uv(2) - uv(0);
    const double sign = glm::sign(b.x * c.y - b.y * c.x);
    return glm::vec4(sign * unitOrZero(c.y * edge(mesh, corner, corner + 1) -
                                       b.y * edge(mesh, corner, corner + 2)),
                     sign);
  });

  const std::array<meshopt_Stream, 3> streams = {
      {{mesh.positions.data(), 12, 12}, {normals, 12, 12}, {uvs, 8, 8}}};
  Array<uint32_t> remap(mesh.vertexCount());
  meshopt_generateVertexRemapMulti(remap.data(), nullptr, remap.size(), remap.size(),
                                   streams.data(), streams.size());

  const auto normal_at = [&](uint32_t corner) {
    return unitOrZero(vectorAt(normals, mesh.indices[corner]));
  };
  const auto term = [&](uint32_t corner) {
    const glm::dvec3 normal = normal_at(corner);
    const auto flatten = [&](const glm::dvec3& vector) {
      return vector - normal * glm::dot(normal, vector);
    };
    const double angle = angleBetween(flatten(edge(mesh, corner, nextCorner(corner))),
                                      flatten(edge(mesh, corner, previousCorner(corner))));
    return glm::dvec4(angle * unitOrZero(flatten(glm::dvec3(faces[corner / 3]))),
                      faces[corner / 3].w);
  };
  Attribute tangents = {MB_TANGENT, 0, Array<float>(mesh.indices.size() * 4)};
  const auto store = [&](uint32_t corner, const glm::dvec4& sum) {
    const glm::dvec3 tangent = unitOrZero(glm::dvec3(sum));
    float* out = &tangents.values[size_t{corner} * 4];
    storeVector(tangent == glm::dvec3(0) ? perpendicular(normal_at(corner)) : tangent, out);
    out[3] = sum.w < 0 ? -1 : 1;
  };
  const auto kind_of = [&](uint32_t triangle) {
    return (faces[triangle].w >= 0 ? 1U : 0U) | (faces[triangle].w <= 0 ? 2U : 0U);
  };
  sumOverFans(
      mesh, remap, kind_of, [](uint32_t /*a*/, uint32_t /*b*/) { return true; }, term, store);
  setCornerAttribute(mesh, std::move(tangents));
}

}  // namespace meshbake::import
