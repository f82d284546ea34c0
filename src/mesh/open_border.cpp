#include "mesh/open_border.hpp"

#include "base/parallel.hpp"
#include "mesh/patch.hpp"

namespace meshbake {
namespace {

constexpr size_t kRingBlock = 1 << 17;

/// Around an inner point each neighbour is once the next corner and once the previous one, so the
/// next corners' keys less the previous corners' come to zero.
struct Ring {
  uint64_t key;  ///< Of the vertex's position.
  uint64_t balance;
};

Array<Ring> sumRings(const Mesh& mesh) {
  Array<Ring> rings(mesh.vertexCount());
  parallelBlocks(rings.size(), kRingBlock, [&](size_t begin, size_t end) {
    for (size_t v = begin; v < end; ++v) {
      const uint64_t hash = hashPosition(sourcePosition(mesh, v));
      rings[v] = {mixHash(hash, hash), 0};
    }
  });
  const uint32_t* const end = mesh.indices.data() + mesh.indices.size();
  for (const uint32_t* corners = mesh.indices.data(); corners != end; corners += 3) {
    Ring& a = rings[corners[0]];
    Ring& b = rings[corners[1]];
    Ring& c = rings[corners[2]];
    const std::array keys = {a.key, b.key, c.key};
    a.balance += keys[1] - keys[2];
    b.balance += keys[2] - keys[0];
    c.balance += keys[0] - keys[1];
  }
  return rings;
}

}  // namespace

std::vector<BorderVertex> findOpenBorder(const Mesh& mesh) {
  Array<SeamVertex> seams;
  return findOpenBorder(mesh, seams);
}

std::vector<BorderVertex> findOpenBorder(const Mesh& mesh, Array<SeamVertex>& seams) {
  Array<Ring> rings = sumRings(mesh);
  // Only vertices on a border or a seam are left, so only they need welding.
  seams.resize(rings.size() + 1);
  size_t count = 0;
  for (uint32_t v = 0; v < rings.size(); ++v) {
    seams[count].vertex = v;
    count += rings[v].balance != 0 ? 1 : 0;
  }
  seams.resize(count);

  const int bits = static_cast<int>(std::bit_width(2 * count + 1));
  std::vector<uint32_t> firsts(size_t{1} << bits, MB_NONE);
  for (auto& [vertex, first] : seams) {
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
