#include "lod/stretch.hpp"

#include <algorithm>
#include <glm/vec2.hpp>

#include "base/parallel.hpp"

namespace meshbake::lod {
namespace {

/// A triangle whose UVs are all but equal shows no more detail than the texture has elsewhere.
constexpr float kMostOverAverage = 2;
/// Where UVs only pick colours from a palette, the next colour is as far away as the object is
/// long.
constexpr double kPaletteColors = 1024;

/// Returns the patch's area on the surface and in the texture. Raises `stretches`, if it is not
/// empty.
glm::dvec2 measureSet(const LevelPatch& level, const Field& field, std::span<float> stretches) {
  Array<glm::vec2> uvs(level.patch.vertexCount());
  for (uint32_t v = 0; v < uvs.size(); ++v) {
    const std::array<float, 4> uv = field.decode(level.patch.wordsOf(v).data());
    uvs[v] = glm::clamp(glm::vec2(uv[0], uv[1]), -kFarthestUv, kFarthestUv);
  }
  glm::dvec2 areas(0);
  for (size_t m = 0; m < level.meshlets.size(); ++m) {
    const std::span vertices = level.meshlets.vertices(m);
    for (std::span corners = level.meshlets.corners(m); !corners.empty();
         corners = corners.subspan(3)) {
      const std::array v = {vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]};
      const glm::dvec3 ab =
          glm::dvec3(level.patch.positions[v[1]]) - glm::dvec3(level.patch.positions[v[0]]);
      const glm::dvec3 ac =
          glm::dvec3(level.patch.positions[v[2]]) - glm::dvec3(level.patch.positions[v[0]]);
      const glm::dvec2 second = glm::dvec2(uvs[v[1]]) - glm::dvec2(uvs[v[0]]);
      const glm::dvec2 third = glm::dvec2(uvs[v[2]]) - glm::dvec2(uvs[v[0]]);
      const double area = std::abs(second.x * third.y - second.y * third.x);
      areas += glm::dvec2(glm::length(glm::cross(ab, ac)), area);
      if (stretches.empty()) continue;
      // The longer of the steps that one unit of u and one of v take, times the area.
      const double step = std::sqrt(std::max(lengthSquared(ab * third.x - ac * second.x),
                                             lengthSquared(ab * third.y - ac * second.y)));
      const float stretch = area > 0 ? static_cast<float>(step / area) : kInfinity;
      for (const uint32_t vertex : v) stretches[vertex] = std::max(stretches[vertex], stretch);
    }
  }
  return areas;
}

}  // namespace

void measureStretches(std::span<LevelPatch> patches, std::span<Object> objects) {
  const auto member_of = [&](const LevelPatch& level) -> Member& {
    return objects[level.object].members[level.clusters[0].member];
  };
  std::vector<std::vector<glm::dvec2>> areas(patches.size());
  parallelFor(patches.size(), [&](size_t p) {
    LevelPatch& level = patches[p];
    level.stretches.assign(level.patch.vertexCount(), 0);
    for (const Field& field : member_of(level).layout.fields) {
      if (field.stored.semantic != MB_UV) continue;
      areas[p].push_back(measureSet(
          level, field, areas[p].empty() ? std::span(level.stretches) : std::span<float>()));
    }
  });
  // A member's patches follow each other.
  for (size_t begin = 0, end = 0; begin < patches.size(); begin = end) {
    Member& member = member_of(patches[begin]);
    while (end < patches.size() && &member_of(patches[end]) == &member) ++end;
    const Box& box = objects[patches[begin].object].box;
    const double most = kPaletteColors * glm::distance(glm::dvec3(box.low), glm::dvec3(box.high));
    for (size_t set = 0; set < areas[begin].size(); ++set) {
      glm::dvec2 sum(0);
      for (size_t p = begin; p < end; ++p) sum += areas[p][set];
      member.uv_lengths.push_back(
          static_cast<float>(sum.x < most * most * sum.y ? std::sqrt(sum.x / sum.y) : most));
    }
  }
  parallelFor(patches.size(), [&](size_t p) {
    if (areas[p].empty()) return;
    for (float& stretch : patches[p].stretches)
      stretch = std::min(stretch, kMostOverAverage * member_of(patches[p]).uv_lengths[0]);
  });
}

}  // namespace meshbake::lod
