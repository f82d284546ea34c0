#include "verify/layer_sites.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "base/disjoint_sets.hpp"
#include "base/geometry.hpp"
#include "base/parallel.hpp"
#include "base/repeats.hpp"
#include "verify/checks.hpp"

namespace meshbake {
namespace {

constexpr size_t kLeastShare = 1 << 17;
constexpr size_t kMostShares = 16;

constexpr uint64_t kSearchedScene = 2048;
constexpr size_t kSearchedMesh = 8;
constexpr size_t kMeasureEvery = 251;
constexpr size_t kDenseTrianglesPerPoint = 10;
constexpr double kLargeSteps = 8200;

glm::dvec3 positionOf(const Mesh& mesh, size_t corner) {
  const float* p = &mesh.positions[size_t{3} * mesh.indices[corner]];
  return {p[0], p[1], p[2]};
}

/// The first and last triangle on each chain of edges that no other has, if few points are on
/// borders. `points` gives the vertices at one position one number.
std::vector<uint32_t> chooseAtRims(const Mesh& mesh, std::span<const uint32_t> points) {
  const auto for_each_edge = [&](const auto& visit) {
    for (size_t t = 0; t < mesh.triangleCount(); ++t) {
      const uint32_t* const corners = &mesh.indices[3 * t];
      const auto [a, b, c] = std::array{points[corners[0]], points[corners[1]], points[corners[2]]};
      visit(a, b, t);
      visit(b, c, t);
      visit(c, a, t);
    }
  };
  std::vector<uint64_t> sums(points.size());  // Zero where each edge is also run the other way.
  for_each_edge([&](uint32_t from, uint32_t to, size_t /*triangle*/) {
    sums[from] += scatter(to);
    sums[to] -= scatter(from);
  });
  const size_t open = sums.size() - std::ranges::count(sums, 0);
  if (open == 0 || open * kDenseTrianglesPerPoint > mesh.triangleCount()) return {};
  std::map<std::pair<uint32_t, uint32_t>, size_t> owners;
  for_each_edge([&](uint32_t from, uint32_t to, size_t triangle) {
    if (sums[from] == 0 || sums[to] == 0 || from == to) return;
    const auto [owner, fresh] = owners.emplace(std::minmax(from, to), triangle);
    if (!fresh) owner->second = SIZE_MAX;
  });
  std::erase_if(owners, [](const auto& owner) { return owner.second == SIZE_MAX; });
  DisjointSets chains(points.size());
  for (const auto& [ends, triangle] : owners) chains.join(ends.first, ends.second);
  std::map<uint32_t, std::set<size_t>> rims;
  for (const auto& [ends, triangle] : owners) rims[chains.find(ends.first)].insert(triangle);
  std::vector<uint32_t> chosen;
  for (const auto& [chain, rim] : rims) {
    for (const size_t t : {*rim.begin(), *rim.rbegin()}) chosen.push_back(static_cast<uint32_t>(t));
  }
  return chosen;
}

/// Per vertex, the first one at its position.
Array<uint32_t> numberPoints(const Mesh& mesh) {
  Array<uint64_t> hashes(mesh.vertexCount());
  parallelBlocks(hashes.size(), kLeastShare, [&](size_t begin, size_t end) {
    for (size_t v = begin; v < end; ++v) {
      const float* p = &mesh.positions[3 * v];
      hashes[v] = hashPoint({p[0], p[1], p[2]});
    }
  });
  const size_t shares = sharesOf(hashes.size());
  Array<uint32_t> numbers(hashes.size());
  parallelFor(shares, [&](size_t share) {
    Array<uint32_t> own(hashes.size() + 1);
    size_t count = 0;
    for (uint32_t v = 0; v < hashes.size(); ++v) {
      own[count] = v;
      count += (hashes[v] >> 32) * shares >> 32 == share ? 1 : 0;
    }
    Array<uint32_t> firsts(std::bit_ceil(2 * count), MB_NONE);
    const size_t mask = firsts.size() - 1;
    for (const uint32_t v : std::span(own).first(count)) {
      size_t slot = hashes[v] & mask;
      while (firsts[slot] != MB_NONE && hashes[firsts[slot]] != hashes[v]) slot = (slot + 1) & mask;
      numbers[v] = firsts[slot] = std::min(firsts[slot], v);
    }
  });
  return numbers;
}

std::vector<uint32_t> chooseFirstOfPieces(const Mesh& mesh, std::span<const uint32_t> points) {
  DisjointSets pieces(points.size());
  const auto point_at = [&](size_t corner) { return points[mesh.indices[corner]]; };
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    pieces.join(point_at(i), point_at(i + 1));
    pieces.join(point_at(i), point_at(i + 2));
  }
  std::vector<bool> begun(points.size());
  std::vector<uint32_t> chosen;
  for (uint32_t t = 0; t < mesh.triangleCount(); ++t) {
    auto piece = begun[pieces.find(point_at(size_t{3} * t))];
    if (!piece) chosen.push_back(t);
    piece = true;
  }
  return chosen;
}

std::vector<uint32_t> chooseLargeAndRegular(const Mesh& mesh, double step) {
  std::vector<uint32_t> chosen;
  for (size_t t = 0; t < mesh.triangleCount(); ++t) {
    const glm::dvec3 a = positionOf(mesh, 3 * t);
    const glm::dvec3 across =
        glm::cross(positionOf(mesh, 3 * t + 1) - a, positionOf(mesh, 3 * t + 2) - a);
    const bool large = glm::length(across) / 2 >= kLargeSteps * step * kLargeSteps * step;
    if (large || t % kMeasureEvery == 0) chosen.push_back(static_cast<uint32_t>(t));
  }
  return chosen;
}

}  // namespace

size_t sharesOf(size_t count) {
  return std::min(divideUp(count, kLeastShare), kMostShares);
}

std::vector<uint32_t> chooseLayerSites(const Mesh& mesh, double step, uint64_t placed_triangles) {
  if (placed_triangles <= kSearchedScene || mesh.triangleCount() <= kSearchedMesh) {
    std::vector<uint32_t> all(mesh.triangleCount());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  const Array<uint32_t> points = numberPoints(mesh);
  std::vector<std::vector<uint32_t>> lists(3);
  runTogether({[&] { lists[0] = chooseFirstOfPieces(mesh, points); },
               [&] { lists[1] = chooseAtRims(mesh, points); },
               [&] { lists[2] = chooseLargeAndRegular(mesh, step); }});
  std::vector<uint32_t> measured = flatten(std::move(lists));
  dropRepeats(measured);
  return measured;
}

}  // namespace meshbake
