#include "quantize/topology.hpp"

#include <algorithm>
#include <utility>

#include "base/disjoint_sets.hpp"
#include "base/parallel.hpp"
#include "mesh/patch.hpp"
#include "mesh/pieces.hpp"
#include "meshbake/threads.hpp"

namespace meshbake {
namespace {

/// A dense mesh has at least this many triangles for each point on a border. Any other is mostly
/// small pieces, which are probed anyway. Rule 17 of the pack format rests on it.
constexpr size_t kTrianglesPerBorderPoint = 8;
constexpr size_t kRimBlock = 1 << 18;

std::vector<uint32_t> findRimEnds(const Mesh& mesh, std::span<const BorderVertex> border) {
  const auto point_count = static_cast<size_t>(
      std::ranges::count_if(border, [](const BorderVertex& open) { return open.balance != 0; }));
  if (point_count == 0 || point_count * kTrianglesPerBorderPoint > mesh.triangleCount()) return {};
  Array<uint8_t> on_border(mesh.vertexCount(), 0);
  Array<uint32_t> points(mesh.vertexCount());
  for (const BorderVertex& open : border) {
    on_border[open.vertex] = 1;
    points[open.vertex] = open.point;
  }
  struct Edge {
    uint32_t low, high, triangle;
  };
  std::vector<std::vector<Edge>> blocks(divideUp(mesh.triangleCount(), kRimBlock));
  parallelBlocks(mesh.triangleCount(), kRimBlock, [&](size_t from, size_t to) {
    std::vector<Edge>& edges = blocks[from / kRimBlock];
    const uint8_t* const on = on_border.data();
    const uint32_t* const first = mesh.indices.data();
    for (const uint32_t *v = first + 3 * from, *end = first + 3 * to; v != end; v += 3) {
      if (on[v[0]] + on[v[1]] + on[v[2]] < 2) continue;
      for (size_t k = 0; k < 3; ++k) {
        if ((on[v[k]] & on[v[(k + 1) % 3]]) == 0) continue;
        const auto [low, high] = std::minmax(points[v[k]], points[v[(k + 1) % 3]]);
        if (low != high) edges.push_back({low, high, static_cast<uint32_t>((v - first) / 3)});
      }
    }
  });
  std::vector<Edge> edges = flatten(std::move(blocks));

  const int bits = static_cast<int>(std::bit_width(2 * edges.size() + 1));
  std::vector<uint32_t> table(size_t{1} << bits, MB_NONE);
  for (uint32_t i = 0; i < edges.size(); ++i) {
    const auto differs = [&](const Edge& e) {
      return e.low != edges[i].low || e.high != edges[i].high;
    };
    size_t slot = mixHash(mixHash(1, edges[i].low), edges[i].high) >> (64 - bits);
    while (table[slot] != MB_NONE && differs(edges[table[slot]]))
      slot = (slot + 1) & (table.size() - 1);
    if (table[slot] != MB_NONE) edges[i].triangle = edges[table[slot]].triangle = MB_NONE;
    table[slot] = i;
  }
  std::erase_if(edges, [](const Edge& edge) { return edge.triangle == MB_NONE; });

  DisjointSets chains(border.size());
  for (const Edge& edge : edges) chains.join(edge.low, edge.high);
  std::vector<uint32_t> lasts(border.size(), MB_NONE);
  std::vector<uint32_t> ends;
  for (const Edge& edge : edges) {
    if (std::exchange(lasts[chains.find(edge.low)], edge.triangle) == MB_NONE)
      ends.push_back(edge.triangle);
  }
  std::ranges::remove_copy(lasts, std::back_inserter(ends), MB_NONE);
  return ends;
}

}  // namespace

std::vector<Topology> findTopologies(const ScenePart& part) {
  std::vector<Topology> topologies(part.meshCount());
  parallelFor(topologies.size(), [&](size_t m) {
    const Mesh& mesh = part.mesh(m);
    Topology& topology = topologies[m];
    Array<SeamVertex> seams;
    const std::vector<Slice> slices = sliceMesh(mesh, threadCount());
    Pieces pieces;
    const auto find_border = [&] {
      topology.border = findOpenBorder(mesh, slices, seams);
      topology.rim_ends = findRimEnds(mesh, topology.border);
    };
    runTogether({find_border, [&] { pieces = Pieces(mesh, slices); }});
    for (const SeamVertex& seam : seams) pieces.join(seam.vertex, seam.first);
    topology.piece_starts = pieces.starts();
  });
  return topologies;
}

void addBorderPositions(const Mesh& mesh, std::span<const BorderVertex> border,
                        std::vector<uint64_t>& positions) {
  for (const BorderVertex& open : border)
    positions.push_back(hashPosition(sourcePosition(mesh, open.vertex)));
}

}  // namespace meshbake
