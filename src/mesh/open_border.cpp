#include "mesh/open_border.hpp"

#include "base/parallel.hpp"
#include "compiler/hints.hpp"
#include "mesh/patch.hpp"
#include "meshbake/threads.hpp"

namespace meshbake {
namespace {

constexpr size_t kRingBlock = 1 << 17;
constexpr size_t kLookAhead = 24;

/// Around an inner point each neighbour is once the next corner and once the previous one, so the
/// next corners' keys less the previous corners' come to zero.
struct Ring {
  uint64_t key;  ///< Of the vertex's position.
  uint64_t balance;
};

Array<Ring> sumRings(const Mesh& mesh, std::span<const Slice> slices) {
  Array<Ring> rings(mesh.vertexCount());
  parallelBlocks(rings.size(), kRingBlock, [&](size_t begin, size_t end) {
    for (size_t v = begin; v < end; ++v) {
      const uint64_t hash = hashPosition(sourcePosition(mesh, v));
      rings[v] = {mixHash(hash, hash), 0};
    }
  });
  parallelFor(slices.size(), [&, ring = rings.data()](size_t s) {
    const VertexRange own = slices[s].vertices;
    for (const std::span stretch : slices[s].stretches) {
      for (const uint32_t *v = stretch.data(), *end = v + stretch.size(); v != end; v += 3) {
        const std::array keys = {ring[v[0]].key, ring[v[1]].key, ring[v[2]].key};
        for (size_t k = 0; k < 3; ++k) {
          if (own.holds(v[k])) ring[v[k]].balance += keys[(k + 1) % 3] - keys[(k + 2) % 3];
        }
      }
    }
  });
  return rings;
}

}  // namespace

std::vector<BorderVertex> findOpenBorder(const Mesh& mesh) {
  Array<SeamVertex> seams;
  return findOpenBorder(mesh, sliceMesh(mesh, threadCount()), seams);
}

std::vector<BorderVertex> findOpenBorder(const Mesh& mesh, std::span<const Slice> slices,
                                         Array<SeamVertex>& seams) {
  Array<Ring> rings = sumRings(mesh, slices);
  // Only vertices on a border or a seam are left, so only they need welding.
  seams.resize(rings.size() + 1);
  size_t count = 0;
  for (uint32_t v = 0; v < rings.size(); ++v) {
    seams[count].vertex = v;
    count += rings[v].balance != 0 ? 1 : 0;
  }
  seams.resize(count);

  const int bits = static_cast<int>(std::bit_width(2 * count + 1));
  Array<uint32_t> firsts(size_t{1} << bits, MB_NONE);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t ahead = seams[std::min(i + kLookAhead, count - 1)].vertex;
    MESHBAKE_PREFETCH(&firsts[rings[ahead].key >> (64 - bits)]);
    auto& [vertex, first] = seams[i];
    const Ring ring = rings[vertex];
    size_t slot = ring.key >> (64 - bits);
    while (firsts[slot] != MB_NONE && rings[firsts[slot]].key != ring.key) {
      slot = (slot + 1) & (firsts.size() - 1);
    }
    first = firsts[slot] = std::min(firsts[slot], vertex);
    rings[first].balance += first == vertex ? 0 : ring.balance;
  }

  std::vector<BorderVertex> border;
  for (const auto& [vertex, first] : seams) {
    if (rings[first].balance == 0) continue;
    if (first == vertex) rings[first].key = border.size();  // The key has served its turn.
    border.push_back({vertex, static_cast<uint32_t>(rings[first].key),
                      first == vertex ? rings[first].balance : 0});
  }
  return border;
}

}  // namespace meshbake
