#include "pipeline/units.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/box_tree.hpp"
#include "base/disjoint_sets.hpp"
#include "base/samples.hpp"

namespace meshbake {
namespace {

/// As a share of a mesh's size. Meshes that are farther apart have no seam, and no close layers.
constexpr double kNearShare = 1.0 / 256;
/// On average. Meshes in a denser crowd are hardly apart.
constexpr uint64_t kMostTestsPerMesh = 256;

/// Parts the meshes of one node where their boxes leave a gap, into units of few enough triangles.
void partUnit(std::span<const uint32_t> meshes, const Survey& survey, uint64_t most_triangles,
              std::vector<uint32_t>& units) {
  Array<Box4> boxes(meshes.size());
  for (size_t i = 0; i < meshes.size(); ++i) {
    const Box& box = survey.meshes[meshes[i]].box;
    const double margin = kNearShare * box.longestSide();
    boxes[i] = boxAround({glm::dvec3(box.low) - margin, glm::dvec3(box.high) + margin});
  }
  const BoxTree tree(boxes);
  DisjointSets clumps(meshes.size());
  uint64_t work = 0;
  for (uint32_t i = 0; i < meshes.size(); ++i) {
    const auto join = [&](uint32_t other) {
      clumps.join(i, other);
      return ++work < kMostTestsPerMesh * meshes.size();
    };
    if (!tree.search(boxes[i], work, join)) return;
  }

  std::vector<uint64_t> triangles(meshes.size());
  std::vector<Sample> samples;
  for (uint32_t i = 0; i < meshes.size(); ++i) {
    triangles[clumps.find(i)] += survey.meshes[meshes[i]].triangles;
    if (clumps.find(i) == i) samples.push_back({toVec(boxes[i].center()), i});
  }
  const auto fits = [&](std::span<const Sample> run) {
    uint64_t sum = 0;
    for (const Sample& sample : run) sum += triangles[sample.id];
    return sum <= most_triangles;
  };
  std::vector<uint32_t> firsts(meshes.size());
  forEachCompactRun(samples, fits, [&](std::span<const Sample> run) {
    for (const Sample& sample : run) firsts[sample.id] = meshes[run[0].id];
  });
  for (uint32_t i = 0; i < meshes.size(); ++i) units[meshes[i]] = firsts[clumps.find(i)];
}

}  // namespace

std::vector<uint32_t> firstOfNodes(const Scene& scene) {
  std::vector<uint32_t> firsts(scene.instances.size());
  // A node that draws many copies lists each copy's primitives together, or each primitive's
  // copies.
  std::unordered_map<uint64_t, uint32_t> known;
  std::vector<uint32_t> counts(scene.nodes.size());
  for (const Instance& instance : scene.instances) {
    if (instance.node != MB_NONE) ++counts[instance.node];
  }
  for (uint32_t i = 0; i < firsts.size(); ++i) {
    const Instance& instance = scene.instances[i];
    const Instance& before = scene.instances[i > 0 ? i - 1 : 0];
    firsts[i] = i;
    if (i > 0 && before.node == instance.node && before.matrix == instance.matrix &&
        before.skin == instance.skin &&
        (instance.node != MB_NONE || before.name == instance.name)) {
      firsts[i] = firsts[i - 1];
    } else if (instance.node != MB_NONE && counts[instance.node] > 1) {
      uint64_t key = scatter(instance.node);
      for (const double value : instance.matrix)
        key = scatter(key ^ std::bit_cast<uint64_t>(value));
      firsts[i] = known.try_emplace(key, i).first->second;
    }
  }
  return firsts;
}

std::vector<uint32_t> findUnits(const Scene& scene, const Survey& survey, bool lod,
                                uint64_t most_triangles) {
  std::vector<uint32_t> units(scene.meshes.size());
  std::iota(units.begin(), units.end(), 0);
  if (!lod) return units;
  std::vector<uint64_t> placed_by(units.size());
  const std::vector<uint32_t> nodes = firstOfNodes(scene);
  for (size_t i = 0; i < nodes.size(); ++i) placed_by[scene.instances[i].mesh] += scatter(nodes[i]);

  std::unordered_map<uint64_t, uint32_t> known;
  std::vector<uint64_t> triangles(units.size());
  for (uint32_t m = 0; m < units.size(); ++m) {
    if (survey.meshes[m].triangles == 0) continue;
    units[m] = known.try_emplace(placed_by[m], m).first->second;
    triangles[units[m]] += survey.meshes[m].triangles;
  }
  std::unordered_map<uint32_t, std::vector<uint32_t>> large;
  for (uint32_t m = 0; m < units.size(); ++m) {
    if (triangles[units[m]] > most_triangles) large[units[m]].push_back(m);
  }
  for (const auto& [unit, meshes] : large) partUnit(meshes, survey, most_triangles, units);
  return units;
}

}  // namespace meshbake
