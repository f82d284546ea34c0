// Hard edges and seams of UVs cut a modelled mesh into islands, most of which fit a meshlet.
// Growing would take each of those whole, after scoring all its vertices.

#include <algorithm>
#include <numeric>

#include "base/disjoint_sets.hpp"
#include "partition/clusters.hpp"

namespace meshbake {
namespace {

/// A closed surface has 0.5. Below this, islands hold too few triangles to repay the search.
constexpr double kLeastVerticesPerTriangle = 0.6;

/// Gives each triangle the number of its island, and returns their sizes. Some are empty.
std::vector<Clusters::Run> labelIslands(const Surface& surface, std::span<uint32_t> labels) {
  const auto count = static_cast<uint32_t>(labels.size());
  Array<uint32_t> firsts(surface.positions.size());  // Per vertex, its first triangle.
  for (uint32_t t = count; t-- > 0;) {
    for (const uint32_t vertex : surface.corners(t)) firsts[vertex] = t;
  }
  // A triangle takes the least label of those before it, or a new one. Where others differ from
  // that, they are joined afterwards.
  Array<std::array<uint32_t, 2>> meetings(size_t{2} * count + 1);
  Array<uint8_t> new_vertices(count);
  size_t meeting_count = 0;
  uint32_t label_count = 0;
  for (uint32_t t = 0; t < count; ++t) {
    labels[t] = label_count;
    const std::span corners = surface.corners(t);
    const std::array own = {labels[firsts[corners[0]]], labels[firsts[corners[1]]],
                            labels[firsts[corners[2]]]};
    const uint32_t least = labels[t] = std::min(own[0], std::min(own[1], own[2]));
    uint32_t fresh = 0;
    uint32_t strange = 0;
    for (const uint32_t label : own) {
      fresh += label == label_count ? 1 : 0;
      strange |= (label ^ least) & (label == label_count ? 0 : UINT32_MAX);
    }
    if (strange != 0) [[unlikely]] {
      for (const uint32_t label : own) {
        meetings[meeting_count] = {least, label};
        meeting_count += label != least && label != label_count ? 1 : 0;
      }
    }
    new_vertices[t] = static_cast<uint8_t>(fresh);
    label_count += fresh / 3;
  }
  DisjointSets sets(label_count);
  for (const auto& [a, b] : std::span(meetings).first(meeting_count)) sets.join(a, b);
  Array<uint32_t>& islands = firsts;
  for (uint32_t label = 0; label < label_count; ++label) islands[label] = sets.find(label);
  std::vector<Clusters::Run> runs(label_count);
  for (uint32_t t = 0; t < count; ++t) {
    Clusters::Run& run = runs[labels[t] = islands[labels[t]]];
    ++run.count;
    run.vertices += new_vertices[t];
  }
  return runs;
}

}  // namespace

Islands findIslands(const Surface& surface, const PartitionOptions& options) {
  const auto triangle_count = static_cast<uint32_t>(surface.normals.size());
  const size_t vertex_count = surface.positions.size();
  Islands found;
  Array<uint32_t>& triangles = found.clusters.triangles;
  triangles.resize(triangle_count);
  if (static_cast<double>(vertex_count) < kLeastVerticesPerTriangle * triangle_count) {
    std::iota(triangles.begin(), triangles.end(), 0);
    return found;
  }

  // A counting sort by island, in which all that are too large count as one, the last.
  Array<uint32_t> owners(triangle_count);
  std::vector<Clusters::Run>& runs = found.clusters.runs = labelIslands(surface, owners);
  Array<uint32_t> places(runs.size());
  size_t small_count = 0;
  for (uint32_t i = 0; i < places.size(); ++i) {
    const Clusters::Run run = {found.covered, runs[i].count, runs[i].vertices};
    const bool fits = run.count - 1 < options.max_triangles && run.vertices <= options.max_vertices;
    places[i] = fits ? run.begin : MB_NONE;
    runs[small_count] = run;
    small_count += fits ? 1 : 0;
    found.covered += fits ? run.count : 0;
  }
  runs.resize(small_count);
  uint32_t rest = found.covered;
  for (uint32_t t = 0; t < triangle_count; ++t)
    triangles[places[owners[t]] == MB_NONE ? rest++ : places[owners[t]]++] = t;
  return found;
}

}  // namespace meshbake
