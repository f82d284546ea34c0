// The rules of meshlets and vertices. Conditions are written so that NaN breaks them.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "base/geometry.hpp"
#include "base/parallel.hpp"
#include "format/format.hpp"
#include "unpack/geometry.hpp"
#include "verify/checks.hpp"

namespace meshbake {
namespace {

/// Checks the meshlets and vertices that one mesh has in one page.
class SegmentChecker {
 public:
  SegmentChecker(Checks& checks, uint32_t index)
      : checks_(checks),
        unpacked_(checks.unpacked),
        segment_(checks.pack.info().segments[index]),
        mesh_(checks.pack.meshes()[segment_.mesh]),
        first_meshlet_(unpacked_.segment_meshlets[index]),
        first_vertex_(unpacked_.segment_vertices[index]),
        mesh_first_vertex_(unpacked_.meshes[segment_.mesh].first_vertex),
        morphs_(checks.morphMoves(segment_.mesh)) {}

  /// Returns whether the indices are safe to follow.
  bool check() {
    checkVertices();
    bool safe = true;
    last_user_.assign(segment_.vertex_count, MB_NONE);
    for (uint32_t m = first_meshlet_; m < first_meshlet_ + segment_.meshlet_count; ++m) {
      if (checkLayout(m) && checkIndices(m)) {
        checkSphere(m);
        checkCone(m);
      } else {
        safe = false;
      }
    }
    return safe;
  }

 private:
  [[nodiscard]] uint64_t meshletNumber(uint32_t m) const {
    return checks_.meshletNumber(segment_.mesh, m);
  }
  [[nodiscard]] uint64_t vertexNumber(uint32_t v) const {
    return checks_.vertexNumber(segment_.mesh, v);
  }

  template <class... Arguments>
  bool fail(Rule rule, uint64_t item, fmt::format_string<Arguments...> format,
            Arguments&&... arguments) {
    checks_.report(rule, segment_.mesh, item, format, std::forward<Arguments>(arguments)...);
    return false;
  }

  bool checkLayout(uint32_t m) {
    const uint64_t n = meshletNumber(m);
    const MbInfo& info = checks_.pack.info();
    const MbMeshletDesc& meshlet = unpacked_.meshlets[m];
    if (meshlet.vertexCount - 1 >= info.max_vertices ||
        meshlet.primCount - 1 >= info.max_triangles) {
      return fail(Rule::kLimits, n,
                  "meshlet {} has {} vertices and {} triangles; the limits are {} and {}", n,
                  meshlet.vertexCount, meshlet.primCount, info.max_vertices, info.max_triangles);
    }
    if (meshlet.primBegin % 4 != 0) {
      return fail(Rule::kPadding, n, "the triangles of meshlet {} begin at byte {}", n,
                  meshlet.primBegin);
    }
    const size_t end = meshlet.primBegin + size_t{3} * meshlet.primCount;
    const size_t padded_end = divideUp(end, 4) * 4;
    if (padded_end > unpacked_.primitive_indices.size() ||
        size_t{meshlet.vertexBegin} + meshlet.vertexCount > unpacked_.vertex_indices.size()) {
      return fail(Rule::kIndices, n, "meshlet {} runs past the end of the indices", n);
    }
    for (size_t i = end; i < padded_end; ++i) {
      if (unpacked_.primitive_indices[i] == 0) continue;
      fail(Rule::kPadding, n, "the padding of meshlet {} is not zero", n);
    }
    return true;
  }

  bool checkIndices(uint32_t m) {
    const uint64_t n = meshletNumber(m);
    const MbMeshletDesc& meshlet = unpacked_.meshlets[m];
    const uint32_t highest = std::ranges::max(
        std::span(&unpacked_.primitive_indices[meshlet.primBegin], size_t{3} * meshlet.primCount));
    if (highest >= meshlet.vertexCount) {
      return fail(Rule::kIndices, n, "a triangle of meshlet {} uses vertex {} of {}", n, highest,
                  meshlet.vertexCount);
    }
    glm::dvec3* point = points_.data();
    for (const uint32_t vertex : unpacked_.vertices(meshlet)) {
      if (vertex - first_vertex_ >= segment_.vertex_count) {
        return fail(Rule::kIndices, n, "meshlet {} lists vertex {}, which is not of its segment", n,
                    vertexNumber(vertex));
      }
      if (std::exchange(last_user_[vertex - first_vertex_], m) == m) {
        fail(Rule::kIndices, n, "meshlet {} lists vertex {} twice", n, vertexNumber(vertex));
      }
      *point++ = toDouble(unpacked_.positions[vertex]);
    }
    return true;
  }

  /// How far morph targets take a vertex at `offset` from the centre. The farthest mix is a corner
  /// of a zonotope; this climbs toward it from two starts, so what it finds is always reachable.
  [[nodiscard]] double morphedDistance(uint32_t vertex, const glm::dvec3& offset) const {
    glm::dvec3 longest(0);
    for (const MorphMoves& target : morphs_) {
      const glm::dvec3 d = target.at(vertex - mesh_first_vertex_);
      if (glm::dot(d, d) > glm::dot(longest, longest)) longest = d;
    }
    double farthest = 0;
    for (glm::dvec3 toward : {offset, glm::dot(longest, offset) < 0 ? -longest : longest}) {
      for (int round = 0; round < 2; ++round) {
        glm::dvec3 corner = offset;
        for (const MorphMoves& target : morphs_) {
          const glm::dvec3 d = target.at(vertex - mesh_first_vertex_);
          corner += glm::dot(d, toward) < 0 ? -d : d;
        }
        toward = corner;
      }
      farthest = std::max(farthest, glm::length(toward));
    }
    return farthest;
  }

  void checkSphere(uint32_t m) {
    const uint64_t n = meshletNumber(m);
    const MbBounds& bounds = unpacked_.bounds[m];
    const std::span vertices = unpacked_.vertices(unpacked_.meshlets[m]);
    for (size_t v = 0; v < vertices.size(); ++v) {
      const glm::dvec3 offset = points_[v] - toDouble(bounds.center);
      const double distance =
          morphs_.empty() ? glm::length(offset) : morphedDistance(vertices[v], offset);
      if (distance <= bounds.radius) continue;
      fail(Rule::kSphere, n, "a vertex {} {:.9g} from the centre of meshlet {}, whose radius is {}",
           morphs_.empty() ? "lies" : "morphs to", distance, n, bounds.radius);
      return;
    }
  }

  /// The culled eyes fill a cone that opens from the apex against the axis. It lies behind a
  /// triangle's plane if the apex does and no ray of the cone leads toward the plane's front.
  void checkCone(uint32_t m) {
    const MbBounds& bounds = unpacked_.bounds[m];
    if (bounds.cutoff > 1) return;
    const uint64_t n = meshletNumber(m);
    if (mesh_.flags != 0) {
      fail(Rule::kNoCone, n, "meshlet {} has a cone, but the mesh is double-sided or deforms", n);
    }
    const glm::dvec3 apex = toDouble(bounds.apex);
    const glm::dvec3 axis = glm::normalize(toDouble(bounds.axis));
    const double cosine = bounds.cutoff / glm::length(toDouble(bounds.axis));
    const double least = cosine > 0 ? std::sqrt(std::max(0.0, 1 - cosine * cosine)) : 2;
    const MbMeshletDesc& meshlet = unpacked_.meshlets[m];
    const uint8_t* corner = &unpacked_.primitive_indices[meshlet.primBegin];
    for (uint32_t t = 0; t < meshlet.primCount; ++t, corner += 3) {
      const glm::dvec3& a = points_[corner[0]];
      const glm::dvec3 b = points_[corner[1]] - a;
      const glm::dvec3 c = points_[corner[2]] - a;
      const glm::dvec3 normal = glm::cross(b, c);
      // Doubles cannot tell the front of a thinner triangle, and no rasterizer can draw it.
      if (glm::length(normal) < 1e-9 * std::max(lengthSquared(b), lengthSquared(c))) continue;
      const bool narrow = glm::dot(normal, axis) >= least * glm::length(normal);
      if (narrow && glm::dot(normal, apex - a) <= 0) continue;
      fail(Rule::kCone, n, "the cone of meshlet {} culls its triangle {} from the front: {}", n, t,
           narrow ? "the apex is in front of it" : "the cutoff is too low for its normal");
      return;
    }
  }

  void checkVertices() {
    const auto inside = [](MbFloat3 p, MbFloat3 low, MbFloat3 high) {
      return p.x >= low.x && p.y >= low.y && p.z >= low.z && p.x <= high.x && p.y <= high.y &&
             p.z <= high.z;
    };
    for (uint32_t v = first_vertex_; v < first_vertex_ + segment_.vertex_count; ++v) {
      const MbFloat3 p = unpacked_.positions[v];
      const bool in_mesh = inside(p, mesh_.box_min, mesh_.box_max);
      if (in_mesh && inside(p, segment_.box_min, segment_.box_max)) continue;
      fail(Rule::kBox, vertexNumber(v), "vertex {} at ({}, {}, {}) is outside the box of its {}",
           vertexNumber(v), p.x, p.y, p.z, in_mesh ? "segment" : "mesh");
    }
    std::vector<std::span<const float>> weights;
    for (const MbAttribute& a : checks_.pack.attributes(mesh_).subspan(1)) {
      const auto semantic = static_cast<MbSemantic>(a.semantic);
      const size_t width = mbComponentCount(semantic);
      const auto all = attributeValues(checks_.pack, unpacked_, segment_.mesh, semantic, a.index);
      const auto own =
          all.subspan(width * (first_vertex_ - mesh_first_vertex_), width * segment_.vertex_count);
      if (!std::ranges::all_of(own, [](float value) { return std::isfinite(value); })) {
        fail(Rule::kValues, vertexNumber(first_vertex_), "an attribute in page {} is not finite",
             segment_.page);
      }
      // Floats are the source's, whatever their sum.
      if (semantic == MB_WEIGHTS && a.encoding != MB_ENCODING_FLOAT) weights.push_back(own);
    }
    if (!weights.empty()) checkWeights(weights);
  }

  void checkWeights(const std::vector<std::span<const float>>& sets) {
    for (uint32_t v = 0; v < segment_.vertex_count; ++v) {
      double sum = 0;
      float lowest = 0;
      for (const std::span<const float> set : sets) {
        for (const float weight : set.subspan(size_t{4} * v, 4)) {
          sum += weight;
          lowest = std::min(lowest, weight);
        }
      }
      if (lowest >= 0 && std::abs(sum - 1) <= 1e-6) continue;
      const uint64_t n = vertexNumber(first_vertex_ + v);
      fail(Rule::kValues, n, "the weights of vertex {} sum to {:.7g}{}", n, sum,
           lowest < 0 ? ", and one is negative" : "");
    }
  }

  Checks& checks_;
  const UnpackedPack& unpacked_;
  const MbSegment& segment_;
  const MbMesh& mesh_;
  uint32_t first_meshlet_, first_vertex_, mesh_first_vertex_;
  std::vector<MorphMoves> morphs_;
  std::vector<uint32_t> last_user_;  ///< Per vertex of the segment, a meshlet.
  std::array<glm::dvec3, format::kMaxMeshletSize> points_;  ///< Of the meshlet in hand.
};

}  // namespace

bool checkSegments(Checks& checks) {
  std::atomic<bool> safe = true;
  parallelFor(checks.part.segments.size(), [&](size_t i) {
    if (!SegmentChecker(checks, checks.part.segments[i]).check()) safe = false;
  });
  return safe;
}

}  // namespace meshbake
