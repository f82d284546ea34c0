#include "lod/stage.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/samples.hpp"
#include "cull/bounds.hpp"
#include "mesh/welder.hpp"

namespace meshbake {
namespace {

struct Member {
  uint32_t stage, meshlet;
};

/// Turns space by another 53 degrees about two axes for each round.
glm::vec3 turn(glm::vec3 p, uint32_t round) {
  for (uint32_t i = 0; i < round % 8 + 1; ++i) {
    p = {p.x * 0.6F - p.y * 0.8F, p.x * 0.8F + p.y * 0.6F, p.z};
    p = {p.x, p.y * 0.6F - p.z * 0.8F, p.y * 0.8F + p.z * 0.6F};
  }
  return p;
}

/// Cuts the samples into as many compact parts as `parts` has entries. The first cut is off
/// centre by turns, for shapes whose halves meet at a waist whatever the direction.
void cut(std::span<Sample> samples, std::span<std::span<Sample>> parts, uint32_t skew) {
  if (parts.size() == 1) {
    std::ranges::sort(samples, {}, &Sample::id);
    parts[0] = samples;
    return;
  }
  const size_t half = std::max<size_t>(parts.size() * (4 - skew) / 8, 1);
  const size_t count = samples.size() * half / parts.size();
  splitSamples(samples, count, sparsestAxis(samples));
  parallelFor(2, [&](size_t side) {
    if (side == 0) cut(samples.first(count), parts.first(half), 0);
    if (side == 1) cut(samples.subspan(count), parts.subspan(half), 0);
  });
}

Stage gather(const std::vector<Stage>& small, std::span<const Member> members,
             std::span<const Sample> chosen, std::span<const MeshPlan> plans, bool signed_zeros) {
  size_t most_vertices = 0;
  for (const Sample& sample : chosen) {
    const Member member = members[sample.id];
    most_vertices += small[member.stage].part.meshlets.descs[member.meshlet].vertexCount;
  }
  Stage stage;
  stage.part.mesh = small[members[chosen[0].id].stage].part.mesh;
  const MeshPlan& plan = plans[stage.part.mesh];
  Welder welder(most_vertices, plan.layout, signed_zeros);
  std::array<uint32_t, 256> vertices = {};
  for (const Sample& sample : chosen) {
    const Member member = members[sample.id];
    const MeshletPatch& from = small[member.stage].part;
    size_t count = 0;
    for (const uint32_t v : from.meshlets.vertices(member.meshlet)) {
      vertices[count++] =
          welder.add(from.patch.sources[from.patch.point_of[v]], from.patch.wordsOf(v).data(),
                     [&] { return from.patch.positions[v]; });
    }
    stage.part.meshlets.add({vertices.data(), count}, from.meshlets.corners(member.meshlet));
    stage.origins.push_back(small[member.stage].origins[member.meshlet]);
  }
  stage.part.patch = welder.finish();
  addBounds(stage.part, plan);
  return stage;
}

}  // namespace

std::vector<Stage> restage(const std::vector<Stage>& small, std::span<const MeshPlan> plans,
                           uint32_t round, bool signed_zeros) {
  std::vector<size_t> starts = {0};
  for (const Stage& stage : small) starts.push_back(starts.back() + stage.origins.size());
  Array<Member> members(starts.back());
  Array<Sample> samples(starts.back());
  std::vector<size_t> triangles(small.size());
  parallelFor(small.size(), [&](size_t s) {
    const MeshletPatch& part = small[s].part;
    for (uint32_t m = 0; m < part.meshlets.size(); ++m) {
      const std::span vertices = part.meshlets.vertices(m);
      const glm::vec3 place = part.patch.positions[vertices.front()] +
                              part.patch.positions[vertices[vertices.size() / 2]];
      members[starts[s] + m] = {static_cast<uint32_t>(s), m};
      samples[starts[s] + m] = {turn(place, round), static_cast<uint32_t>(starts[s] + m)};
      triangles[s] += part.meshlets.descs[m].primCount;
    }
  });

  std::vector<std::span<Sample>> parts;
  for (size_t begin = 0, end = 0; begin < small.size(); begin = end) {
    size_t total = 0;
    for (; end < small.size() && small[end].part.mesh == small[begin].part.mesh; ++end) {
      total += triangles[end];
    }
    const size_t first = parts.size();
    parts.resize(first + divideUp(total, kChunkTriangles));
    cut(std::span(samples).subspan(starts[begin], starts[end] - starts[begin]),
        std::span(parts).subspan(first), round % 2);
  }
  std::vector<Stage> stages(parts.size());
  parallelFor(parts.size(),
              [&](size_t i) { stages[i] = gather(small, members, parts[i], plans, signed_zeros); });
  return stages;
}

}  // namespace meshbake
