#include "lod/regroup.hpp"

#include <algorithm>
#include <atomic>

#include "base/parallel.hpp"
#include "base/renumber.hpp"
#include "base/samples.hpp"
#include "format/format.hpp"
#include "mesh/welder.hpp"

namespace meshbake::lod {
namespace {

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

/// The patches of one object.
std::vector<LevelPatch> regroupObject(std::span<LevelPatch> small, const Object& object,
                                      uint32_t round) {
  // One patch is whole, and a mesh's chunks were cut to suit it.
  if (small[0].clusters[0].source == MB_NONE && round == 0
          ? small.size() == 1 || object.members.size() == 1
          : small.size() == 1 && small[0].meshlets.triangleCount() <= kChunkTriangles) {
    return {std::make_move_iterator(small.begin()), std::make_move_iterator(small.end())};
  }
  std::vector<size_t> starts = {0};
  for (const LevelPatch& level : small) starts.push_back(starts.back() + level.clusters.size());
  Array<MeshletRef> refs(starts.back());
  Array<Sample> samples(starts.back());
  std::atomic<size_t> triangles = 0;
  parallelBlocks(small.size(), 64, [&](size_t begin, size_t end) {
    for (size_t s = begin; s < end; ++s) {
      const LevelPatch& level = small[s];
      for (uint32_t m = 0; m < level.meshlets.size(); ++m) {
        const std::span vertices = level.meshlets.vertices(m);
        const glm::vec3 place = level.patch.positions[vertices.front()] +
                                level.patch.positions[vertices[vertices.size() / 2]];
        refs[starts[s] + m] = {&level, m};
        samples[starts[s] + m] = {turn(place, round), static_cast<uint32_t>(starts[s] + m)};
      }
      triangles += level.meshlets.triangleCount();
    }
  });
  std::vector<std::span<Sample>> parts(divideUp(triangles, kChunkTriangles));
  cut(samples, parts, round % 2);
  std::vector<LevelPatch> joined(parts.size());
  parallelFor(parts.size(), [&](size_t i) {
    std::vector<MeshletRef> chosen;
    for (const Sample& sample : parts[i]) chosen.push_back(refs[sample.id]);
    joined[i] = copyMeshlets(object, chosen);
  });
  return joined;
}

}  // namespace

void widen(Patch& patch, const Object& object, uint32_t member) {
  if (object.members.size() == 1) return;
  const VertexLayout layout = object.layout();
  const uint32_t member_word = object.memberWord();
  Array<int32_t> words(size_t{patch.vertexCount()} * layout.stride, 0);
  for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
    int32_t* out = &words[size_t{v} * layout.stride];
    std::copy_n(patch.wordsOf(v).data(), patch.stride - (patch.tagged ? 1 : 0), out);
    out[member_word] = static_cast<int32_t>(member);
    if (patch.tagged) out[layout.stride - 1] = patch.wordsOf(v).back();
  }
  patch.words = std::move(words);
  patch.stride = layout.stride;
  patch.tagged = layout.tagged;
}

Patch narrow(const Patch& patch, const VertexLayout& layout, std::span<uint32_t> vertices) {
  const Array<uint32_t> used = renumber(vertices, patch.vertexCount());
  Patch out = {{},
               Array<uint32_t>(used.size()),
               Array<glm::vec3>(used.size()),
               Array<int32_t>(used.size() * layout.stride),
               layout.stride,
               layout.tagged};
  for (size_t v = 0; v < used.size(); ++v) {
    out.point_of[v] = patch.point_of[used[v]];
    out.positions[v] = patch.positions[used[v]];
    std::copy_n(patch.wordsOf(used[v]).data(), layout.stride, out.words.data() + v * layout.stride);
    if (layout.tagged) out.words[(v + 1) * layout.stride - 1] = patch.wordsOf(used[v]).back();
  }
  for (const uint32_t point : renumber(out.point_of, patch.sources.size()))
    out.sources.push_back(patch.sources[point]);
  return out;
}

LevelPatch copyMeshlets(const Object& object, std::span<const MeshletRef> meshlets) {
  size_t most_vertices = 0;
  for (const auto& [from, m] : meshlets) most_vertices += from->meshlets.descs[m].vertexCount;
  LevelPatch out;
  out.object = meshlets[0].level->object;
  Welder welder(most_vertices, object.layout(), true);
  std::array<uint32_t, format::kMaxMeshletSize> vertices = {};
  for (const auto& [from, m] : meshlets) {
    const Patch& patch = from->patch;
    size_t count = 0;
    for (const uint32_t v : from->meshlets.vertices(m)) {
      const uint32_t vertex = vertices[count++] =
          welder.add(patch.sources[patch.point_of[v]], patch.wordsOf(v).data(),
                     [&] { return patch.positions[v]; });
      if (vertex == out.stretches.size()) out.stretches.push_back(0);
      out.stretches[vertex] = std::max(out.stretches[vertex], from->stretches[v]);
      const PointHistory& history = from->history[patch.point_of[v]];
      if (welder.patch().point_of[vertex] == out.history.size()) out.history.push_back(history);
      out.history[welder.patch().point_of[vertex]].merge(history);
    }
    out.meshlets.add({vertices.data(), count}, from->meshlets.corners(m));
    out.clusters.push_back({from->clusters[m].member, from->clusters[m].source});
  }
  out.patch = welder.finish();
  return out;
}

std::vector<LevelPatch> regroup(std::vector<LevelPatch> small, std::span<const Object> objects,
                                uint32_t round) {
  std::vector<std::span<LevelPatch>> runs;
  for (size_t begin = 0, end = 0; begin < small.size(); begin = end) {
    while (end < small.size() && small[end].object == small[begin].object) ++end;
    runs.push_back(std::span(small).subspan(begin, end - begin));
  }
  std::vector<std::vector<LevelPatch>> joined(runs.size());
  parallelFor(runs.size(), [&](size_t i) {
    joined[i] = regroupObject(runs[i], objects[runs[i][0].object], round);
  });
  return flatten(std::move(joined));
}

}  // namespace meshbake::lod
