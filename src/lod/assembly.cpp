#include "lod/assembly.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "base/samples.hpp"
#include "base/spheres.hpp"
#include "lod/cell_mesh.hpp"
#include "lod/levels.hpp"

namespace meshbake::lod {
namespace {

/// A scene of another size gets no assembly, since squares of its lengths must fit a float.
constexpr double kLeastSize = 1e-15, kMostSize = 1e15;
// The finest stored level has at most this share of the triangles that the objects store at level
// 0, and some for each placement, within these limits. That is what bounds an assembly's bytes.
constexpr float kBudgetShare = 0.08F;
constexpr double kBudgetPerPlacement = 0.125;
constexpr double kLeastBudget = 512;
/// Enclosed parts are looked for in a cut of this many budgets. They are worth so fine a start if
/// they leave no more than kEnclosedShare of it.
constexpr float kSearchBudgets = 3;
constexpr double kMostBudget = kMostAssembledTriangles / double{kSearchBudgets};
constexpr float kEnclosedShare = 0.8F;
/// Otherwise merging gains little until a cut is down to this many times the objects' roots.
constexpr float kRootsAtStart = 4;
/// About what a cell starts from. Smaller cells switch over nearer the eye, but enclose less.
constexpr uint64_t kCellTriangles = 1 << 16;
/// Beyond this many triangles, crowds of loose copies are thinned before they are merged. With
/// kMostWork left even so, there is no assembly.
constexpr uint64_t kThinnedWork = 1 << 19;
constexpr uint64_t kMostWork = 1 << 23;

class AssemblyBuilder {
 public:
  AssemblyBuilder(const StaticScene& scene, std::span<const Object> objects,
                  const BakeOptions& options, Hierarchy& hierarchy)
      : scene_(scene),
        objects_(objects),
        options_(options),
        hierarchy_(hierarchy),
        levels_(objects.size()) {
    for (const LevelPatch& level : hierarchy.patches)
      levels_[level.object].add(level, hierarchy.groups);
    std::map<std::pair<uint32_t, float>, uint32_t> kind_ids;
    WideBox whole;
    for (const Placement& placement : scene.placements) {
      // Scales within a quarter of an octave share their cuts.
      const float scale = std::bit_cast<float>(
          (std::bit_cast<uint32_t>(static_cast<float>(largestScale(placement.matrix))) + 0x1FFFFF) &
          ~0x1FFFFFU);
      const auto [entry, fresh] = kind_ids.try_emplace({placement.object, scale}, kinds_.size());
      if (fresh) kinds_.push_back({placement.object, scale});
      ++kinds_[entry->second].count;
      kind_of_.push_back(entry->second);
      WideBox& box = boxes_.emplace_back();
      for (int i = 0; i < 8; ++i)
        box.add(placement.matrix * glm::dvec4(objects[placement.object].box.corner(i), 1));
      whole.add(box);
    }
    size_ = whole.longestSide();
    const double round = std::ldexp(1.0, std::ilogb(std::clamp(size_, kLeastSize, kMostSize)) - 4);
    out_.origin = glm::round(whole.center() / round) * round;
    out_.object.members = scene.members;
    out_.object.box = {whole.low - out_.origin, whole.high - out_.origin};
  }

  std::optional<Assembly> build() {
    if (!(size_ > kLeastSize && size_ < kMostSize)) return std::nullopt;
    const auto stored = static_cast<double>(scene_.stored_triangles);
    const auto budget = static_cast<uint64_t>(
        std::clamp(kBudgetShare * stored + kBudgetPerPlacement * static_cast<double>(boxes_.size()),
                   kLeastBudget, kMostBudget));
    const uint64_t roots = cutAt(kLargestError);
    if (!merge(static_cast<uint64_t>(kSearchBudgets * static_cast<float>(budget))))
      return std::nullopt;
    if (static_cast<float>(merged_triangles_) >
        kEnclosedShare * static_cast<float>(copied_triangles_)) {
      if (boxes_.size() == 1) return std::nullopt;
      const uint64_t coarse =
          std::min(budget, static_cast<uint64_t>(kRootsAtStart * static_cast<float>(roots)));
      if (copied_triangles_ > 2 * coarse && copied_triangles_ > roots) merge(coarse);
    }
    std::vector<LevelPatch> patches = startLevels(budget);
    if (patches.empty()) return std::nullopt;
    std::vector<Object> all(objects_.size());
    all.push_back(out_.object);
    buildLevels(all, std::move(patches), options_, [](uint64_t) {}, hierarchy_);
    return std::move(out_);
  }

 private:
  static constexpr float kLargestError = std::numeric_limits<float>::max();

  /// The placements of one object at about one scale.
  struct Kind {
    uint32_t object;
    float scale;
    uint64_t count = 0;
    ObjectCuts::Cut cut = {};
  };

  struct Cell {
    std::vector<uint32_t> placements;
    Rebuilt mesh;
    Group group;
  };

  /// Returns the triangles that all placements have at a world error.
  uint64_t cutAt(float error) {
    uint64_t triangles = 0;
    for (Kind& kind : kinds_) {
      kind.cut = levels_[kind.object].cut(
          std::clamp(error / kind.scale, objects_[kind.object].least_error, kLargestError));
      triangles += kind.count * kind.cut.triangles;
    }
    return triangles;
  }

  /// Cuts at the least power of two that leaves no more triangles, or at the roots. Returns it.
  float cutTo(uint64_t triangles) {
    int low = std::ilogb(size_) - 16;
    int high = std::ilogb(size_) + 4;
    const uint64_t wanted = std::max(triangles, cutAt(std::ldexp(1.0F, high)));
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (cutAt(std::ldexp(1.0F, middle)) <= wanted) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    copied_triangles_ = cutAt(std::ldexp(1.0F, high));
    return std::ldexp(1.0F, high);
  }

  [[nodiscard]] Sample sampleOf(uint32_t placement) const {
    return {boxes_[placement].center() - out_.origin, placement};
  }

  [[nodiscard]] bool isLoose(const Kind& kind) const {
    return std::ranges::all_of(kind.cut.meshlets, [](const MeshletRef& m) {
      return std::ranges::all_of(m.level->history,
                                 [](const PointHistory& h) { return h.pin == Pin::kNone; });
    });
  }

  /// In a crowd, one copy stands for its nearest `share` - 1, enlarged to cover as much as they
  /// did.
  [[nodiscard]] std::vector<Copy> copiesOf(std::vector<uint32_t> placements,
                                           std::span<const uint64_t> shares) const {
    std::ranges::stable_sort(placements, {}, [&](uint32_t p) { return kind_of_[p]; });
    std::vector<Sample> samples;
    samples.reserve(placements.size());
    for (const uint32_t p : placements) samples.push_back(sampleOf(p));
    std::vector<Copy> copies;
    const auto copy = [&](std::span<const Sample> run) {
      const Placement& placement = scene_.placements[run[run.size() / 2].id];
      const WideBox& own = boxes_[run[run.size() / 2].id];
      WideBox all;
      for (const Sample& sample : run) all.add(boxes_[sample.id]);
      const double reach = glm::distance(all.low, all.high);
      const double growth = std::min(std::sqrt(static_cast<double>(run.size())),
                                     reach / (glm::distance(own.low, own.high) + 1e-300));
      const glm::dmat4 grow = run.size() == 1
                                  ? glm::dmat4(1)
                                  : translation(own.center()) * scaling(glm::dvec3(growth)) *
                                        translation(-own.center());
      copies.push_back(
          {&kinds_[kind_of_[run[0].id]].cut, translation(-out_.origin) * grow * placement.matrix,
           &scene_.looks[placement.first_look], run.size() == 1 ? 0 : static_cast<float>(reach)});
    };
    for (size_t begin = 0, end = 0; begin < samples.size(); begin = end) {
      const uint32_t kind = kind_of_[placements[begin]];
      while (end < samples.size() && kind_of_[placements[end]] == kind) ++end;
      forEachCompactRun(
          std::span(samples).subspan(begin, end - begin),
          [&](auto run) { return run.size() <= shares[kind]; }, copy);
    }
    return copies;
  }

  /// Makes the cells from a cut of about so many triangles. Returns false if that is too much work.
  bool merge(uint64_t triangles) {
    const float error = cutTo(triangles);
    std::vector<uint64_t> shares;
    uint64_t work = 0;
    for (const Kind& kind : kinds_) {
      shares.push_back(copied_triangles_ > kThinnedWork && isLoose(kind)
                           ? 2 * copied_triangles_ / kThinnedWork
                           : 1);
      work += divideUp(kind.count, shares.back()) * kind.cut.triangles;
    }
    if (work > kMostWork) return false;

    std::vector<Sample> samples;
    samples.reserve(boxes_.size());
    for (uint32_t p = 0; p < boxes_.size(); ++p) samples.push_back(sampleOf(p));
    const auto fits = [&](std::span<const Sample> run) {
      double sum = 0;
      for (const Sample& s : run)
        sum += static_cast<double>(kinds_[kind_of_[s.id]].cut.triangles) /
               static_cast<double>(shares[kind_of_[s.id]]);
      return sum <= kCellTriangles;
    };
    cells_.clear();
    forEachCompactRun(samples, fits, [&](std::span<const Sample> run) {
      cells_.emplace_back();
      for (const Sample& sample : run) cells_.back().placements.push_back(sample.id);
    });
    std::vector<std::vector<Copy>> copies(cells_.size());
    parallelFor(cells_.size(),
                [&](size_t c) { copies[c] = copiesOf(cells_[c].placements, shares); });

    // Fine enough to add little to the error, and coarse enough that floats hold every cell.
    out_.object.step = std::ldexp(
        1.0F, std::clamp(std::ilogb(error) - 7, std::ilogb(size_) - 21, std::ilogb(size_) - 12));
    const Contacts contacts(copies, std::max(scene_.contact_reach, size_ * 0x1p-18));
    parallelFor(cells_.size(), [&](size_t c) { fill(cells_[c], copies[c], contacts); });
    merged_triangles_ = copied_triangles_ = 0;
    for (size_t c = 0; c < cells_.size(); ++c) {
      merged_triangles_ += cells_[c].mesh.indices.size() / 3;
      for (const Copy& copy : copies[c]) copied_triangles_ += copy.cut->triangles;
    }
    return true;
  }

  void fill(Cell& cell, std::span<const Copy> copies, const Contacts& contacts) const {
    cell.mesh = mergeCopies(copies, objects_, out_.object, contacts);
    float error = 0;
    uint32_t level = 0;
    SphereBuilder sphere;
    for (const uint32_t p : cell.placements) {
      const Kind& kind = kinds_[kind_of_[p]];
      error = std::max(error, kind.cut.error * kind.scale);
      level = std::max(level, kind.cut.level);
      sphere.add(
          {sampleOf(p).place,
           static_cast<float>(glm::distance(boxes_[p].low, boxes_[p].high) / 2 + size_ * 0x1p-20)});
    }
    for (const glm::vec3& p : cell.mesh.patch.sources) sphere.add({p, 0});
    for (PointHistory& history : cell.mesh.history) {
      error = std::max(error, history.error);
      if (history.pin == Pin::kContact) history.pin = Pin::kNone;
    }
    cell.group = {sphere.finish(), dropEnclosedParts(cell.mesh, out_.object, error), level};
  }

  /// Reduces the cells, each on its own, to the budget, and adds their groups to the hierarchy.
  std::vector<LevelPatch> startLevels(uint64_t budget) {
    const std::vector<Object> regions(cells_.size(), out_.object);
    Hierarchy scratch;
    std::vector<LevelPatch> patches(cells_.size());
    parallelFor(cells_.size(), [&](size_t c) {
      patches[c] = partitionMembers(out_.object, std::move(cells_[c].mesh), options_);
      patches[c].object = static_cast<uint32_t>(c);
      for (Cluster& cluster : patches[c].clusters) cluster.source = static_cast<uint32_t>(c);
    });
    for (const Cell& cell : cells_) scratch.groups.push_back(cell.group);
    std::erase_if(patches, [](const LevelPatch& level) { return level.clusters.empty(); });
    patches = reduceRegions(regions, std::move(patches), budget, options_, scratch);

    const auto first = static_cast<uint32_t>(hierarchy_.groups.size());
    std::vector<Group> groups(scratch.groups.begin(), scratch.groups.begin() + std::ssize(cells_));
    std::vector<uint64_t> triangles(cells_.size());
    for (LevelPatch& level : patches) {
      Group& cell = groups[level.object];
      triangles[level.object] += level.meshlets.triangleCount();
      for (Cluster& cluster : level.clusters) {
        cell.error = std::max(cell.error, scratch.groups[cluster.source].error);
        cluster.source = first + level.object;
      }
      for (const glm::vec3& p : level.patch.positions) {
        cell.sphere.radius =
            std::max(cell.sphere.radius, glm::distance(p, cell.sphere.center) * 1.001F);
      }
      level.object = static_cast<uint32_t>(objects_.size());
    }
    // What locked borders keep from shrinking is not stored a second time.
    constexpr uint64_t kMostBudgets = 4;
    if (std::reduce(triangles.begin(), triangles.end()) > kMostBudgets * budget) return {};
    out_.cell_count = static_cast<uint32_t>(cells_.size());
    out_.cells.resize(boxes_.size());
    for (uint32_t c = 0; c < cells_.size(); ++c) {
      for (const uint32_t p : cells_[c].placements) out_.cells[p] = triangles[c] > 0 ? c : MB_NONE;
    }
    hierarchy_.groups.insert(hierarchy_.groups.end(), groups.begin(), groups.end());
    return patches;
  }

  const StaticScene& scene_;
  std::span<const Object> objects_;
  const BakeOptions& options_;
  Hierarchy& hierarchy_;
  std::vector<ObjectCuts> levels_;  ///< Per object.
  std::vector<Kind> kinds_;
  std::vector<uint32_t> kind_of_;  ///< Per placement.
  std::vector<WideBox> boxes_;     ///< Likewise, in the world.
  double size_;
  std::vector<Cell> cells_;
  uint64_t copied_triangles_ = 0, merged_triangles_ = 0;
  Assembly out_;
};

}  // namespace

std::optional<Assembly> buildAssembly(const StaticScene& scene, std::span<const Object> objects,
                                      const BakeOptions& options, Hierarchy& hierarchy) {
  if (scene.placements.empty()) return std::nullopt;
  return AssemblyBuilder(scene, objects, options, hierarchy).build();
}

}  // namespace meshbake::lod
