// Measures the gap from the centre of a triangle to each surface that lies close along it, in the
// source and as decoded. docs/precision.md says which triangles and surfaces those are. Each limit
// here is a little inside the baker's, so that the two need not round alike.

#include "verify/layers.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "base/matrix.hpp"
#include "platform/memory.hpp"
#include "unpack/geometry.hpp"
#include "verify/layer_sites.hpp"

namespace meshbake {
namespace {

constexpr double kMostGapChange = 0.25;
constexpr double kLayerCosine = 0.985;  ///< Of 10 degrees.
/// Relative to a coordinate: four units in a float's last place. A smaller gap is no gap.
constexpr double kLeastGap = 0x1p-21;
/// Rounding moves a point by under a step, so it cannot change a gap of more steps by a quarter.
constexpr double kReachSteps = 4;
/// Boxes and triangles per measurement, so that a pile of triangles takes no quadratic time.
constexpr uint64_t kMostWork = 4096;
constexpr size_t kInstancesPerTask = 256;  ///< Where each has only a few measurements.
constexpr size_t kMeasurementsPerTask = 1024;
/// The most triangles in a leaf of a tree, and how many times as wide as the first it may be.
constexpr size_t kLeafTriangles = 8;
constexpr float kLeafWidth = 6;

// How a scene with many repeats is thinned, as docs/precision.md has it.
constexpr uint64_t kMostPlaced = uint64_t{1} << 20;
constexpr size_t kRepeatMeasurements = 4;

using LayerCorners = LayerChecker::Corners;

LayerCorners cornersIn(const Mesh& mesh, size_t triangle, const DecodedPositions& decoded) {
  LayerCorners corners = {};
  for (size_t k = 0; k < 3; ++k) {
    const float* p = &mesh.positions[size_t{3} * mesh.indices[3 * triangle + k]];
    corners.source[k] = {p[0], p[1], p[2]};
    corners.decoded[k] = decoded.expected(corners.source[k]);
  }
  return corners;
}

Box4 triangleBox(const Mesh& mesh, size_t triangle) {
  Box4 box;
  for (size_t k = 0; k < 3; ++k) {
    const float* p = &mesh.positions[size_t{3} * mesh.indices[3 * triangle + k]];
    box.add(Float4{p[0], p[1], p[2], 0});
  }
  return box;
}

WideBox widened(const Box4& box) {
  return {{box.low[0], box.low[1], box.low[2]}, {box.high[0], box.high[1], box.high[2]}};
}

/// A source triangle where an instance puts it.
struct Facet {
  uint32_t instance;
  std::array<glm::dvec3, 3> corners;
  glm::dvec3 normal;  ///< Zero if it has no area.
  glm::dvec3 lifts;   ///< Per corner, how far decoding moves it along the normal.
  double least_gap;

  /// The least distance of the other's corners from this plane; negative if it cuts them apart.
  [[nodiscard]] double clearance(const Facet& other) const {
    glm::dvec3 heights;
    for (int k = 0; k < 3; ++k) heights[k] = glm::dot(other.corners[k] - corners[0], normal);
    return std::max(-largest(-heights), -largest(heights));
  }

  /// The barycentric coordinates of a point in its plane.
  [[nodiscard]] glm::dvec3 weightsOf(const glm::dvec3& p) const {
    glm::dvec3 areas;
    for (int k = 0; k < 3; ++k) {
      areas[k] = glm::dot(glm::cross(corners[(k + 1) % 3] - p, corners[(k + 2) % 3] - p), normal);
    }
    return areas / (areas.x + areas.y + areas.z);
  }

  [[nodiscard]] glm::dvec3 centre() const { return (corners[0] + corners[1] + corners[2]) / 3.0; }
};

struct Gap {
  double source, decoded;
};

/// From the centre of `a` along its normal to `b`, if that is a layer apart from it.
std::optional<Gap> gapBetween(const Facet& a, const Facet& b) {
  const double cosine = glm::dot(a.normal, b.normal);
  if (!(std::abs(cosine) >= kLayerCosine)) return {};
  if (!(std::max(a.clearance(b), b.clearance(a)) > a.least_gap + b.least_gap)) return {};
  const double gap = glm::dot(b.corners[0] - a.centre(), b.normal) / cosine;
  const glm::dvec3 weights = b.weightsOf(a.centre() + gap * a.normal);
  // Far outside `b`, the areas cancel and the weights are not numbers.
  if (!(weights.x >= 0 && weights.y >= 0 && weights.z >= 0)) return {};
  const double change = glm::dot(weights, b.lifts) / cosine - glm::dot(a.lifts, glm::dvec3(1)) / 3;
  return Gap{std::abs(gap), (gap < 0 ? -(gap + change) : gap + change) + 0.0};
}

Facet facetOf(const Scene& source, uint32_t instance, const LayerCorners& corners) {
  const glm::dmat4 matrix = toGlm(source.instances[instance].matrix);
  Facet facet = {instance, {}, {}, {}, 0};
  std::array<glm::dvec3, 3> moves;
  glm::dvec3 reach(0);
  for (size_t k = 0; k < 3; ++k) {
    const glm::dvec3 p = toDouble(corners.source[k]);
    facet.corners[k] = matrix * glm::dvec4(p, 1);
    moves[k] = toDouble(corners.decoded[k]) - p;
    reach = glm::max(reach, glm::abs(p));
  }
  const auto& [a, b, c] = facet.corners;
  facet.normal = unitOrZero(glm::cross(b - a, c - a));
  const glm::dvec3 slopes = facet.normal * glm::dmat3(matrix);
  for (int k = 0; k < 3; ++k) facet.lifts[k] = glm::dot(slopes, moves[k]);
  facet.least_gap = kLeastGap * (glm::dot(glm::abs(slopes), reach) + kLeastGap * glm::length(a));
  return facet;
}

}  // namespace

/// Consecutive triangles of a mesh, ready to be searched. Most meshes list neighbours together, so
/// a leaf is a run of them.
class LayerTree {
 public:
  LayerTree() = default;
  LayerTree(const Mesh& mesh, size_t first, size_t end) {
    Array<Box4> boxes;
    for (size_t t = first; t < end;) {
      starts_.push_back(static_cast<uint32_t>(t));
      Box4 leaf = triangleBox(mesh, t);
      const float widest = kLeafWidth * leaf.longestSide();
      const size_t last = std::min(end, t + kLeafTriangles);
      while (++t < last) {
        Box4 both = triangleBox(mesh, t);
        both.add(leaf);
        if (!(both.longestSide() <= widest)) break;
        leaf = both;
      }
      boxes.push_back(boxAround(widened(leaf)));
    }
    starts_.push_back(static_cast<uint32_t>(end));
    tree_ = BoxTree(boxes);
  }

  /// Calls `visit(triangle)` for those whose boxes overlap `box`, while `work` allows.
  template <class Visit>
  void search(const Mesh& mesh, const Box4& box, uint64_t& work, const Visit& visit) const {
    tree_.search(box, work, [&](uint32_t leaf) {
      for (size_t t = starts_[leaf]; t < starts_[leaf + 1]; ++t) {
        if (!overlap(boxAround(widened(triangleBox(mesh, t))), box)) continue;
        visit(t);
        ++work;
      }
      return work < kMostWork;
    });
  }

 private:
  Array<uint32_t> starts_;
  BoxTree tree_;
};

/// A mesh of the source, ready to be searched.
struct LayerMesh {
  LoadedMesh mesh;
  DecodedPositions decoded;
  std::vector<LayerTree> trees;
};

/// Measures from every instance to those of some consecutive meshes. A measurement meets the meshes
/// in their order and carries its work along, so it ends alike however they are cut into searches.
class LayerChecker::Search {
 public:
  Search(LayerChecker& layers, size_t first, size_t end)
      : layers_(layers), source_(layers.source_), first_(first), meshes_(end - first) {
    parallelFor(meshes_.size(), [&](size_t i) {
      if (layers.numbers_[first + i] != MB_NONE) prepare(first + i, meshes_[i]);
    });
    if (isOfAll()) return;
    Array<Box4> boxes;
    for (const uint32_t i : layers.instances_) {
      if (source_.instances[i].mesh - first_ < meshes_.size()) boxes.push_back(layers.placedBox(i));
    }
    own_placements_ = BoxTree(boxes);
    layers.work_.resize(source_.instances.size());
  }

  void run() {
    const std::span instances = layers_.instances_;
    parallelBlocks(instances.size(), layers_.is_thinned_ ? kInstancesPerTask : 1,
                   [&](size_t begin, size_t end) {
                     for (size_t i = begin; i < end; ++i) measureFrom(instances[i]);
                   });
  }

 private:
  /// An instance's mesh, and the instance.
  using Target = std::pair<uint32_t, uint32_t>;

  [[nodiscard]] bool isOfAll() const { return meshes_.size() == source_.meshes.size(); }

  void prepare(size_t index, LayerMesh& out) const {
    out.mesh = LoadedMesh(source_.meshes[index]);
    Array<uint64_t> scratch;
    out.decoded = DecodedPositions(layers_.checks_.pack, layers_.numbers_[index],
                                   layers_.meshes_[index].exact.view(scratch));
    const size_t count = out.mesh->triangleCount();
    out.trees.resize(sharesOf(count));
    parallelFor(out.trees.size(), [&](size_t i) {
      out.trees[i] =
          LayerTree(*out.mesh, count * i / out.trees.size(), count * (i + 1) / out.trees.size());
    });
  }

  void measureFrom(uint32_t instance) {
    uint64_t looks = 0;
    const auto stop = [](uint32_t /*found*/) { return false; };
    if (!isOfAll() && own_placements_.search(layers_.placedBox(instance), looks, stop)) return;
    const Chosen& chosen = layers_.meshes_[source_.instances[instance].mesh];
    const bool is_first = chosen.first_instance == instance;
    Array<Corners> scratch;
    const std::span triangles =
        (layers_.is_thinned_ && !is_first ? chosen.few : chosen.triangles).view(scratch);
    std::vector<uint16_t> work;
    if (!isOfAll()) work.swap(layers_.work_[instance]);
    work.resize(triangles.size());
    std::atomic<bool> goes_on = false;
    parallelBlocks(triangles.size(), kMeasurementsPerTask, [&](size_t begin, size_t end) {
      std::vector<Target> targets;
      for (size_t i = begin; i < end; ++i) {
        const Facet ours = facetOf(source_, instance, triangles[i]);
        findTargets(ours, is_first, targets);
        uint64_t spent = work[i];
        for (const auto& [mesh, other] : targets) {
          if (mesh < first_ || spent >= kMostWork) continue;
          if (mesh - first_ < meshes_.size()) {
            measure(ours, other, spent);
          } else {
            goes_on = true;
          }
        }
        work[i] = static_cast<uint16_t>(std::min(spent, kMostWork));
      }
    });
    if (goes_on) work.swap(layers_.work_[instance]);
  }

  void findTargets(const Facet& ours, bool is_first, std::vector<Target>& targets) const {
    const glm::dvec3 place = ours.centre() - layers_.origin();
    const double reach = layers_.reachOf(ours.instance);
    uint64_t work = 0;
    targets.clear();
    layers_.placements_.search(boxAround({place - reach, place + reach}), work,
                               [&](uint32_t index) {
                                 const uint32_t other = layers_.instances_[index];
                                 if (other != ours.instance || is_first)
                                   targets.emplace_back(source_.instances[other].mesh, other);
                                 return ++work < kMostWork;
                               });
    std::ranges::sort(targets);
  }

  void measure(const Facet& ours, uint32_t other, uint64_t& work) const {
    const uint32_t index = source_.instances[other].mesh;
    const glm::dmat4 inverse = inverseOrNan(toGlm(source_.instances[other].matrix));
    const double reach = layers_.reachOf(ours.instance) + layers_.reachOf(other);
    WideBox line;
    for (const double along : {-reach, reach}) {
      line.add(inverse * glm::dvec4(ours.centre() + along * ours.normal, 1));
    }
    // A matrix that flattens its mesh has no inverse.
    const Box4 box =
        boxAround(std::isfinite(line.longestSide()) ? line : layers_.meshes_[index].box);
    const LayerMesh& theirs = meshes_[index - first_];
    for (const LayerTree& tree : theirs.trees) {
      tree.search(*theirs.mesh, box, work, [&](size_t t) {
        compare(ours, facetOf(source_, other, cornersIn(*theirs.mesh, t, theirs.decoded)));
      });
    }
  }

  void compare(const Facet& a, const Facet& b) const {
    const std::optional<Gap> gap = gapBetween(a, b);
    if (!gap || std::abs(gap->decoded - gap->source) <= kMostGapChange * gap->source) return;
    const glm::dvec3 p = a.centre();
    const auto mesh_of = [&](const Facet& f) { return source_.instances[f.instance].mesh; };
    layers_.checks_.report(
        Rule::kSourceLayers, layers_.numbers_[mesh_of(a)],
        foldHash(hashPoint(toFloat(p)), hashPoint(toFloat(b.centre()))),
        "at ({:.7g}, {:.7g}, {:.7g}) it lies {:.3g} from a surface of \"{}\" in the "
        "source, but {:.3g} in the pack",
        p.x, p.y, p.z, gap->source, source_.meshes[mesh_of(b)].name, gap->decoded);
  }

  LayerChecker& layers_;
  const Scene& source_;
  size_t first_;
  std::vector<LayerMesh> meshes_;
  BoxTree own_placements_;  ///< Of the instances of those meshes, unless they are all.
};

LayerChecker::LayerChecker(Checks& checks, const Scene& source, std::span<const uint32_t> numbers,
                           Stash& stash)
    : checks_(checks), source_(source), numbers_(numbers), stash_(stash), meshes_(numbers.size()) {
  uint64_t stored = 0;
  for (uint32_t i = 0; i < source.instances.size(); ++i) {
    const uint32_t mesh = source.instances[i].mesh;
    if (numbers[mesh] == MB_NONE) continue;
    instances_.push_back(i);
    const uint64_t triangles = sizeOf(source.meshes[mesh]).triangles;
    placed_ += triangles;
    if (meshes_[mesh].first_instance != MB_NONE) continue;
    meshes_[mesh].first_instance = i;
    stored += triangles;
  }
  is_thinned_ = placed_ > std::max(kMostPlaced, 4 * stored);
}

bool LayerChecker::appliesTo(const MbInfo& info) {
  return std::string_view(info.settings).find("position-step=auto") != std::string_view::npos &&
         (info.flags & MB_PACK_LOSSLESS) == 0;
}

uint64_t LayerChecker::bytesFor(const SourceSize& mesh) {
  // The numbering of points, or a tree over triangles that lie in no order.
  return std::max(32 * mesh.vertices, 48 * mesh.triangles);
}

void LayerChecker::choose(uint32_t index, const Mesh& mesh, const DecodedPositions& decoded) {
  Chosen& chosen = meshes_[index];
  const std::vector<uint32_t> sites =
      chooseLayerSites(mesh, checks_.pack.meshes()[numbers_[index]].position_step, placed_);
  Array<Corners> triangles(sites.size());
  std::ranges::transform(sites, triangles.begin(),
                         [&](uint32_t t) { return cornersIn(mesh, t, decoded); });
  chosen.triangles = stash_.keep(std::move(triangles));
  const size_t count = mesh.triangleCount();
  if (is_thinned_) {
    Array<Corners> few;
    for (size_t t = 0; t < count; t += divideUp(count, kRepeatMeasurements))
      few.push_back(cornersIn(mesh, t, decoded));
    chosen.few = stash_.keep(std::move(few));
  }
  chosen.exact = stash_.keep(decoded.exact());
  Box4 box;
  for (size_t t = 0; t < count; ++t) box.add(triangleBox(mesh, t));
  chosen.box = widened(box);
}

double LayerChecker::reachOf(uint32_t instance) const {
  const Instance& own = source_.instances[instance];
  return kReachSteps * checks_.pack.meshes()[numbers_[own.mesh]].position_step *
         largestScale(toGlm(own.matrix));
}

glm::dvec3 LayerChecker::origin() const {
  return toGlm(source_.instances[instances_[0]].matrix)[3];
}

Box4 LayerChecker::placedBox(uint32_t instance) const {
  const glm::dmat4 matrix = toGlm(source_.instances[instance].matrix);
  const WideBox& own = meshes_[source_.instances[instance].mesh].box;
  WideBox box;
  for (int k = 0; k < 8; ++k) box.add(glm::dvec3(matrix * glm::dvec4(own.corner(k), 1)) - origin());
  const double reach = reachOf(instance);
  return boxAround({box.low - reach, box.high + reach});
}

void LayerChecker::finish(uint64_t room) {
  Array<Box4> boxes;
  for (const uint32_t i : instances_) boxes.push_back(placedBox(i));
  placements_ = BoxTree(boxes);
  std::vector<uint64_t> needs;
  for (const Mesh& mesh : source_.meshes) {
    const SourceSize size = sizeOf(mesh);
    const bool is_baked = numbers_[needs.size()] != MB_NONE;
    needs.push_back(is_baked ? (mesh.stored ? size.bytes : 0) + bytesFor(size) : 0);
  }
  size_t first = 0;
  for (const size_t end : cutIntoRuns(needs, room)) {
    if (first > 0) platform::releaseFreedMemory();
    Search(*this, std::exchange(first, end), end).run();
  }
}

}  // namespace meshbake
