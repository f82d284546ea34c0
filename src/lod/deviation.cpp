#include "lod/deviation.hpp"

#include <algorithm>
#include <utility>

namespace meshbake {
namespace {

/// From the origin to a triangle. In doubles, where products of lengths cannot overflow.
double distanceSquared(const std::array<glm::dvec3, 3>& corners) {
  const glm::dvec3 normal = glm::cross(corners[1] - corners[0], corners[2] - corners[0]);
  double nearest = kInfinity;
  for (size_t k = 0; k < 3; ++k) {
    const glm::dvec3 from = corners[k];
    const glm::dvec3 edge = corners[k == 2 ? 0 : k + 1] - from;
    if (glm::dot(glm::cross(from, edge), normal) > 0) continue;
    const double along = -glm::dot(from, edge);
    const double share = along > 0 ? std::min(along / lengthSquared(edge), 1.0) : 0;
    nearest = std::min(nearest, lengthSquared(from + edge * share));
  }
  if (nearest < kInfinity) return nearest;
  const double height = glm::dot(corners[0], normal);
  return height * height / lengthSquared(normal);
}

/// Marks the points of the parts of which no point is kept, and returns the square of half the
/// longest side of the largest.
double settleLostParts(const GroupMesh& group, const Array<uint8_t>& kept,
                       Array<uint8_t>& settled) {
  DisjointSets parts = findParts(group);
  Array<uint8_t> survives(settled.size(), 0);
  for (uint32_t point = 0; point < settled.size(); ++point)
    survives[parts.find(point)] |= kept[point];
  std::vector<Box> boxes(settled.size());
  double side = 0;
  for (uint32_t point = 0; point < settled.size(); ++point) {
    const uint32_t part = parts.find(point);
    if (survives[part] != 0) continue;
    settled[point] = 1;
    boxes[part].add(group.patch.sources[point]);
    side = std::max<double>(side, boxes[part].longestSide());
  }
  return side * side / 4;
}

}  // namespace

float meanEdge(const Patch& patch, std::span<const uint32_t> indices) {
  double sum = 0;
  for (size_t i = 0; i < indices.size(); i += 3) {
    sum += glm::distance(patch.positions[indices[i]], patch.positions[indices[i + 1]]);
  }
  return static_cast<float>(3 * sum / static_cast<double>(indices.size()));
}

float farthestVertex(const GroupMesh& group, std::span<const uint32_t> indices, float edge,
                     float least) {
  const Patch& patch = group.patch;
  const size_t count = indices.size() / 3;
  Array<Box4> boxes(count);
  Array<uint8_t> settled(patch.sources.size(), 0);
  for (size_t i = 0; i < indices.size(); ++i) {
    boxes[i / 3].add(toFloat4(patch.positions[indices[i]]));
    settled[patch.point_of[indices[i]]] = 1;
  }
  // Only the largest distance matters, so a vertex is done with once any triangle is nearer than
  // that. Vertices and triangles are in like orders: the search spreads from the last one found.
  double farthest = double{least} * least;
  const Array<uint8_t> kept = settled;
  bool parts_settled = false;
  size_t found = 0;
  for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
    if (std::exchange(settled[patch.point_of[v]], 1) != 0) continue;
    const Float4 p = toFloat4(patch.positions[v]);
    const glm::dvec3 origin = patch.positions[v];
    double nearest = kInfinity;
    const auto search = [&](size_t begin, size_t end, double reach) {
      for (size_t t = begin; t < end && nearest > farthest; ++t) {
        if (lengthSquared(min(max(p, boxes[t].low), boxes[t].high) - p) > std::min(reach, nearest))
          continue;
        const auto corner = [&](size_t k) {
          return glm::dvec3(patch.positions[indices[3 * t + k]]) - origin;
        };
        const double distance = distanceSquared({corner(0), corner(1), corner(2)});
        if (distance < nearest) nearest = distance, found = t;
      }
    };
    for (size_t low = found, high = found, width = 4; nearest > farthest && high - low < count;
         width *= 2) {
      const size_t new_low = low - std::min(low, width);
      const size_t new_high = std::min(high + width, count);
      search(std::exchange(high, new_high), new_high, farthest);
      search(new_low, std::exchange(low, new_low), farthest);
    }
    search(0, count, kInfinity);
    // Lost parts are rare, and looked for only once a vertex is far from everything.
    if (nearest > farthest && nearest > double{edge} * edge &&
        !std::exchange(parts_settled, true)) {
      settled[patch.point_of[v]] = 0;
      farthest = std::max(farthest, settleLostParts(group, kept, settled));
      if (std::exchange(settled[patch.point_of[v]], 1) != 0) continue;
    }
    farthest = std::max(farthest, nearest);
  }
  return static_cast<float>(std::sqrt(farthest));
}

}  // namespace meshbake
