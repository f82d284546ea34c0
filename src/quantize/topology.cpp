#include "quantize/topology.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace meshbake {
namespace {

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
std::vector<uint32_t> findPieceStarts(const Mesh& mesh, std::span<const SeamVertex> seams) {
  PieceSets pieces;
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
  for (const SeamVertex& seam : seams) pieces.join(label[seam.vertex], label[seam.first]);
  return pieces.starts();
}

}  // namespace

std::vector<Topology> findTopologies(const Scene& scene, const Survey& survey) {
  std::vector<Topology> topologies(scene.meshes.size());
  parallelFor(topologies.size(), [&](size_t m) {
    if (survey.meshes[m].triangles == 0) return;
    Array<SeamVertex> seams;
    topologies[m].border = findOpenBorder(scene.meshes[m], seams);
    topologies[m].piece_starts = findPieceStarts(scene.meshes[m], seams);
  });
  return topologies;
}

}  // namespace meshbake
