// Probes find a layer at a few points. From each the search spreads, a round at a time, to every
// triangle that overlaps one of the layer's or adjoins it.

#include "quantize/layer_spread.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/parallel.hpp"
#include "mesh/patch.hpp"

namespace meshbake {
namespace {

constexpr size_t kProbesPerTask = 512;

/// What is asked of a triangle. Each need includes those before it.
enum class Need : uint8_t { kNothing, kProbe, kSearch, kExact };

struct Request {
  PlacedTriangle of;
  Need need;
};

/// The greatest need of each placed triangle that has been met.
class Needs {
 public:
  Needs(const ScenePart& part, const TriangleIndex& index)
      : starts_(part.instances.size(), kNoStart) {
    size_t count = 0;
    for (uint32_t m = 0; m < part.meshCount(); ++m) {
      starts_[index.firstInstance(m)] = count;
      count += part.mesh(m).triangleCount();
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

bool haveCommonCorner(const SourceTriangle& ours, const SourceTriangle& theirs) {
  const auto has = [&](Float4 p) {
    return laneBits(ours.a != p) == 0 || laneBits(ours.b != p) == 0 || laneBits(ours.c != p) == 0;
  };
  return has(theirs.a) || has(theirs.b) || has(theirs.c);
}

class Spreader {
 public:
  Spreader(const ScenePart& part, const TriangleIndex& index, std::span<const uint32_t> grid_ids,
           std::span<const float> steps, LayerWork& work)
      : part_(part),
        grid_ids_(part.perInstance(grid_ids)),
        steps_(part.perMesh(steps)),
        index_(index),
        work_(work),
        met_(part, index) {}

  LayerSpread run(std::vector<Probe> first) {
    probes_ = std::move(first);
    for (const Probe& probe : probes_) {
      if (probe.in_layer) met_[probe.at] = Need::kSearch;
    }
    while (!probes_.empty()) {
      std::vector<std::vector<Request>> requests(divideUp(probes_.size(), kProbesPerTask));
      parallelBlocks(probes_.size(), kProbesPerTask, [&](size_t begin, size_t end) {
        std::optional<TriangleIndex::Finds> own;
        TriangleIndex::Finds& finds = begin == 0 ? first_finds_ : own.emplace();
        uint64_t work = 0;
        for (size_t i = begin; i < end && work + work_.done <= work_.allowance; ++i) {
          work += look(probes_[i], finds, requests[begin / kProbesPerTask]);
        }
        work_.done += work;
      });
      if (work_.isSpent()) break;
      probes_.clear();
      for (const std::vector<Request>& some : requests) {
        for (const Request& request : some) grant(request);
      }
      // Searches often come upon a neighbour as a layer, which saves its probe.
      if (probes_.empty()) probeNeighbours();
      out_.further.insert(out_.further.end(), probes_.begin(), probes_.end());
    }
    return std::move(out_);
  }

 private:
  void probeNeighbours() {
    for (const PlacedTriangle t : std::exchange(neighbours_, {})) {
      if (met_.get(t) == Need::kProbe) probes_.push_back({t, false});
    }
  }

  [[nodiscard]] uint32_t meshOf(PlacedTriangle t) const { return part_.instances[t.instance].mesh; }

  [[nodiscard]] bool adjoin(PlacedTriangle a, PlacedTriangle b) const {
    return grid_ids_[a.instance] == grid_ids_[b.instance] &&
           haveCommonCorner({part_.mesh(meshOf(a)), a.triangle},
                            {part_.mesh(meshOf(b)), b.triangle});
  }

  /// Returns the work that it did. `finds` is scratch space.
  uint64_t look(const Probe& probe, TriangleIndex::Finds& finds,
                std::vector<Request>& requests) const {
    const PlacedTriangle at = probe.at;
    const Facet ours(part_, at);
    if (ours.normal == glm::dvec3(0)) return 1;
    const uint64_t work = index_.search(probe, ours, work_.allowance, finds);
    if (work > work_.allowance) return work;

    Need own = probe.whole ? met_.get(at) : Need::kNothing;
    for (const auto [other, beside] : finds.near) {
      if (beside || (other.instance == at.instance && other.triangle == at.triangle)) continue;
      if (own == Need::kExact && met_.get(other) == Need::kExact) continue;
      if (!probe.whole && !probe.at_rim && adjoin(at, other)) continue;
      const Facet theirs(part_, other);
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
      probes_.push_back({.at = of, .whole = true, .in_layer = true});
    }
    met = request.need;
    if (met != Need::kExact) return;
    const Mesh& mesh = part_.mesh(meshOf(of));
    for (size_t k = 0; k < 3; ++k) {
      out_.exact.push_back(
          hashPosition(sourcePosition(mesh, mesh.indices[size_t{3} * of.triangle + k])));
    }
  }

  const ScenePart& part_;
  std::vector<uint32_t> grid_ids_;
  std::vector<float> steps_;
  const TriangleIndex& index_;
  std::vector<Probe> probes_;               ///< Of the next round.
  std::vector<PlacedTriangle> neighbours_;  ///< To probe once no search is left.
  LayerWork& work_;
  TriangleIndex::Finds first_finds_;  ///< Of each round's first task, which is often its only one.
  Needs met_;
  LayerSpread out_;
};

}  // namespace

LayerSpread spreadLayers(const ScenePart& part, const TriangleIndex& index,
                         std::span<const uint32_t> grid_ids, std::span<const float> steps,
                         std::vector<Probe> probes, LayerWork& work) {
  return Spreader(part, index, grid_ids, steps, work).run(std::move(probes));
}

}  // namespace meshbake
