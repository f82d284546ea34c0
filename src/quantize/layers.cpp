// Probes find a layer at a few points. From each the search spreads, a round at a time, to every
// triangle that overlaps one of the layer's or adjoins it.

#include "quantize/layers.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>
#include <utility>

#include "base/parallel.hpp"
#include "mesh/patch.hpp"
#include "quantize/probes.hpp"

namespace meshbake {
namespace {

constexpr size_t kProbesPerTask = 512;

// The search's allowance, counted in tests of a box, of a few nanoseconds each. It comes to about
// the time of the rest of a bake, which only piles and fans of thousands of triangles, and large
// models that are layers all over, use up.
constexpr uint64_t kBaseWork = uint64_t{1} << 25;
constexpr uint64_t kWorkPerTriangle = 64;
constexpr uint64_t kWorkPerInstance = 2048;

/// What is asked of a triangle. Each need includes those before it.
enum class Need : uint8_t { kNothing, kProbe, kSearch, kExact };

struct Request {
  PlacedTriangle of;
  Need need;
};

/// The greatest need of each placed triangle that has been met.
class Needs {
 public:
  Needs(const Scene& scene, const TriangleIndex& index)
      : starts_(scene.instances.size(), kNoStart) {
    size_t count = 0;
    for (uint32_t m = 0; m < scene.meshes.size(); ++m) {
      if (index.firstInstance(m) == MB_NONE) continue;
      starts_[index.firstInstance(m)] = count;
      count += scene.meshes[m].triangleCount();
    }
    firsts_.resize(count);
  }

  [[nodiscard]] Need get(PlacedTriangle t) const {
    if (starts_[t.instance] != kNoStart) return firsts_[starts_[t.instance] + t.triangle];
    const auto found = blocks_.find(keyOf(t));
    return found == blocks_.end() ? Need::kNothing : found->second[t.triangle % kBlock];
  }
  Need& operator[](PlacedTriangle t) {
    if (starts_[t.instance] != kNoStart) return firsts_[starts_[t.instance] + t.triangle];
    return blocks_[keyOf(t)][t.triangle % kBlock];
  }

 private:
  static constexpr size_t kNoStart = SIZE_MAX;
  static constexpr uint32_t kBlock = 64;
  static uint64_t keyOf(PlacedTriangle t) {
    return uint64_t{t.instance} << 32 | t.triangle / kBlock;
  }

  std::vector<size_t> starts_;  ///< Per instance, in `firsts_`.
  std::vector<Need> firsts_;    ///< Of each mesh's first instance.
  std::unordered_map<uint64_t, std::array<Need, kBlock>> blocks_;  ///< Of the others.
};

bool shareCorner(const Mesh& a, uint32_t a_triangle, const Mesh& b, uint32_t b_triangle) {
  const SourceTriangle ours(a, a_triangle);
  const SourceTriangle theirs(b, b_triangle);
  const auto has = [&](Float4 p) {
    return laneBits(ours.a != p) == 0 || laneBits(ours.b != p) == 0 || laneBits(ours.c != p) == 0;
  };
  return has(theirs.a) || has(theirs.b) || has(theirs.c);
}

class LayerSearch {
 public:
  LayerSearch(const Scene& scene, const Survey& survey, std::span<const Topology> topologies,
              const TriangleIndex& index, std::span<const uint32_t> grid_ids,
              std::span<const float> steps)
      : scene_(scene),
        grid_ids_(grid_ids),
        steps_(steps),
        index_(index),
        probes_(chooseProbes(scene, survey, index_, topologies, steps)),
        allowance_(kBaseWork + kWorkPerTriangle * survey.triangles +
                   kWorkPerInstance * scene.instances.size()),
        met_(scene, index) {}

  std::optional<std::vector<uint64_t>> run() {
    while (!probes_.empty()) {
      std::vector<std::vector<Request>> requests(divideUp(probes_.size(), kProbesPerTask));
      parallelBlocks(probes_.size(), kProbesPerTask, [&](size_t begin, size_t end) {
        std::optional<TriangleIndex::Finds> own;
        TriangleIndex::Finds& finds = begin == 0 ? first_finds_ : own.emplace();
        uint64_t work = 0;
        // Whether the sum passes the allowance does not depend on the order of its terms.
        for (size_t i = begin; i < end && work + work_ <= allowance_; ++i) {
          work += look(probes_[i], finds, requests[begin / kProbesPerTask]);
        }
        work_ += work;
      });
      if (work_ > allowance_) return std::nullopt;
      probes_.clear();
      for (const std::vector<Request>& some : requests) {
        for (const Request& request : some) grant(request);
      }
      // Searches often come upon a neighbour as a layer, which saves its probe.
      if (!probes_.empty()) continue;
      for (const PlacedTriangle t : std::exchange(neighbours_, {})) {
        if (met_.get(t) == Need::kProbe) probes_.push_back({t, false});
      }
    }
    return std::move(exact_);
  }

 private:
  [[nodiscard]] uint32_t meshOf(PlacedTriangle t) const {
    return scene_.instances[t.instance].mesh;
  }

  [[nodiscard]] bool adjoin(PlacedTriangle a, PlacedTriangle b) const {
    return grid_ids_[a.instance] == grid_ids_[b.instance] &&
           shareCorner(scene_.meshes[meshOf(a)], a.triangle, scene_.meshes[meshOf(b)], b.triangle);
  }

  /// Returns the work that it did. `finds` is scratch space.
  uint64_t look(const Probe& probe, TriangleIndex::Finds& finds,
                std::vector<Request>& requests) const {
    const PlacedTriangle at = probe.at;
    const Facet ours(scene_, at);
    if (ours.normal == glm::dvec3(0)) return 1;
    const uint64_t work = index_.search(probe, ours, allowance_, finds);
    if (work > allowance_) return work;

    Need own = probe.whole ? met_.get(at) : Need::kNothing;
    for (const auto [other, beside] : finds.near) {
      if (beside || (other.instance == at.instance && other.triangle == at.triangle)) continue;
      if (own == Need::kExact && met_.get(other) == Need::kExact) continue;
      if (!probe.whole && !probe.at_rim && adjoin(at, other)) continue;
      const Facet theirs(scene_, other);
      if (!areParallel(ours, theirs)) continue;
      const Layering layering =
          judgeLayers(ours, steps_[meshOf(at)], theirs, steps_[meshOf(other)]);
      if (layering == Layering::kNone) continue;
      const Need need = layering == Layering::kSpoilt ? Need::kExact : Need::kSearch;
      requests.push_back({other, need});
      own = std::max(own, need);
    }
    if (own >= Need::kSearch) requests.push_back({at, own});
    if (own >= Need::kSearch && probe.whole) {
      for (const auto [other, beside] : finds.near) {
        if (met_.get(other) == Need::kNothing && adjoin(at, other)) {
          requests.push_back({other, Need::kProbe});
        }
      }
    }
    return work;
  }

  void grant(const Request& request) {
    const PlacedTriangle of = request.of;
    Need& met = met_[of];
    if (met >= request.need) return;
    if (request.need == Need::kProbe) {
      neighbours_.push_back(of);
    } else if (met < Need::kSearch) {
      probes_.push_back({of, true});
    }
    met = request.need;
    if (met != Need::kExact) return;
    const Mesh& mesh = scene_.meshes[meshOf(of)];
    for (size_t k = 0; k < 3; ++k) {
      exact_.push_back(
          hashPosition(sourcePosition(mesh, mesh.indices[size_t{3} * of.triangle + k])));
    }
  }

  const Scene& scene_;
  std::span<const uint32_t> grid_ids_;
  std::span<const float> steps_;
  const TriangleIndex& index_;
  std::vector<Probe> probes_;               ///< Of the next round.
  std::vector<PlacedTriangle> neighbours_;  ///< To probe once no search is left.
  const uint64_t allowance_;
  std::atomic<uint64_t> work_ = 0;
  TriangleIndex::Finds first_finds_;  ///< Of each round's first task, which is often its only one.
  Needs met_;
  std::vector<uint64_t> exact_;
};

}  // namespace

std::optional<std::vector<uint64_t>> findCloseLayers(const Scene& scene, const Survey& survey,
                                                     std::span<const Topology> topologies,
                                                     const TriangleIndex& index,
                                                     std::span<const uint32_t> grid_ids,
                                                     std::span<const float> steps) {
  return LayerSearch(scene, survey, topologies, index, grid_ids, steps).run();
}

}  // namespace meshbake
