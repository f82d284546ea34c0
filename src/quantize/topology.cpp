#include "quantize/topology.hpp"

#include <algorithm>
#include <utility>

#include "base/disjoint_sets.hpp"
#include "base/parallel.hpp"
#include "mesh/patch.hpp"

namespace meshbake {
namespace {

/// A dense mesh has at least this many triangles for each point on a border. Any other is mostly
/// small pieces, which are probed anyway. Rule 17 of the pack format rests on it.
constexpr size_t kTrianglesPerBorderPoint = 8;
constexpr size_t kRimBlock = 1 << 18;

/// Sets of triangles, numbered from 1, of which the earliest stands for those that it has joined.
class PieceSets {
 public:
  uint32_t begin(size_t triangle) {
    pieces_.push_back({static_cast<uint32_t>(triangle), static_cast<uint32_t>(pieces_.size())});
    return pieces_.back().parent;
  }

  /// A set that stands for it or lies on the way there. 0 stays 0.
  [[nodiscard]] uint32_t above(uint32_t set) const { return pieces_[set].parent; }

  /// Either may be 0, for none.
  uint32_t join(uint32_t a, uint32_t b) {
    if (a == 0 || b == 0 || a == b) return a | b;
    const auto [early, late] = std::minmax({root(a), root(b)});
    return pieces_[late].parent = early;
  }

  [[nodiscard]] std::vector<uint32_t> starts() const {
    std::vector<uint32_t> starts;
    for (uint32_t p = 1; p < pieces_.size(); ++p) {
      if (pieces_[p].parent == p) starts.push_back(pieces_[p].start);
    }
    return starts;
  }

 private:
  struct Set {
    uint32_t start, parent;
  };

  uint32_t root(uint32_t p) {
    while (pieces_[p].parent != p) p = pieces_[p].parent = pieces_[pieces_[p].parent].parent;
    return p;
  }

  std::vector<Set> pieces_ = {{0, 0}};
};

/// Labels the vertices with pieces. Most triangles then find one label at their corners, and need
/// no search for the root of a set.
std::vector<uint32_t> labelPieces(const Mesh& mesh, PieceSets& pieces) {
  std::vector<uint32_t> labels(mesh.vertexCount());
  uint32_t* const label = labels.data();
  const uint32_t* const first = mesh.indices.data();
  for (const uint32_t *v = first, *end = v + mesh.indices.size(); v != end; v += 3) {
    const uint32_t a = pieces.above(label[v[0]]);
    const uint32_t b = pieces.above(label[v[1]]);
    const uint32_t c = pieces.above(label[v[2]]);
    uint32_t piece = a | b | c;
    if (piece == 0) {
      piece = pieces.begin((v - first) / 3);
    } else if (std::min(a - 1, std::min(b - 1, c - 1)) + 1 != piece) {
      // The least label other than 0 is not all of them together, so they differ.
      piece = pieces.join(pieces.join(a, b), c);
    }
    for (const uint32_t vertex : {v[0], v[1], v[2]}) label[vertex] = piece;
  }
  return labels;
}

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
    PieceSets pieces;
    std::vector<uint32_t> labels;
    const auto find_border = [&] {
      topology.border = findOpenBorder(mesh, seams);
      topology.rim_ends = findRimEnds(mesh, topology.border);
    };
    runTogether({find_border, [&] { labels = labelPieces(mesh, pieces); }});
    for (const SeamVertex& seam : seams) pieces.join(labels[seam.vertex], labels[seam.first]);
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
