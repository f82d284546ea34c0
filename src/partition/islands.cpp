// Hard edges and seams of UVs cut a modelled mesh into islands, most of which fit a meshlet.
// Growing would take each of those whole, after scoring all its vertices.

#include <algorithm>
#include <numeric>

#include "partition/clusters.hpp"

namespace meshbake {
namespace {

/// A closed surface has 0.5. Below this, islands hold too few triangles to repay the search.
constexpr double kLeastVerticesPerTriangle = 0.6;

/// Per vertex, the lowest that triangles connect it with.
Array<uint32_t> findRoots(std::span<const uint32_t> indices, size_t vertex_count) {
  Array<uint32_t> roots(vertex_count);
  std::iota(roots.begin(), roots.end(), 0);
  uint32_t* const above = roots.data();
  for (size_t i = 0; i < indices.size(); i += 3) {
    const std::array<uint32_t, 3> own = {indices[i], indices[i + 1], indices[i + 2]};
    // Nearly every path is this short, so a CPU foresees that the loops below do not run.
    std::array tops = {above[above[own[0]]], above[above[own[1]]], above[above[own[2]]]};
    for (uint32_t& top : tops) {
      while (above[top] != top) top = above[top] = above[above[top]];
    }
    const uint32_t lowest = std::min(tops[0], std::min(tops[1], tops[2]));
    for (size_t k = 0; k < 3; ++k) above[own[k]] = above[tops[k]] = lowest;
  }
  for (uint32_t& root : roots) root = above[root];
  return roots;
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
  Array<uint32_t> roots = findRoots(surface.indices, vertex_count);
  Array<uint32_t> islands(vertex_count);
  uint32_t island_count = 0;
  for (uint32_t v = 0; v < vertex_count; ++v) {
    islands[v] = island_count;
    island_count += roots[v] == v ? 1 : 0;
  }
  std::vector<Clusters::Run>& runs = found.clusters.runs;
  runs.resize(island_count);
  for (uint32_t& root : roots) ++runs[root = islands[root]].vertices;
  Array<uint32_t> owners(triangle_count);
  for (uint32_t t = 0; t < triangle_count; ++t)
    ++runs[owners[t] = roots[surface.corners(t)[0]]].count;

  Array<uint32_t>& places = islands;
  size_t small_count = 0;
  for (uint32_t i = 0; i < island_count; ++i) {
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
