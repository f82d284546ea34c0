// Measures the gap from the centre of a triangle to each surface that lies close along it, in the
// source and as decoded. docs/precision.md says which triangles and surfaces those are. Each limit
// here is a little inside the baker's, so that the two need not round alike.

#include "verify/layers.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "base/box_tree.hpp"
#include "base/disjoint_sets.hpp"
#include "base/matrix.hpp"
#include "unpack/geometry.hpp"
#include "verify/decoded_positions.hpp"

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
constexpr size_t kLeastShare = 1 << 17;
constexpr size_t kMostShares = 16;

// Where rule 17 looks, as docs/precision.md lists it.
constexpr uint64_t kSearchedScene = 2048;
constexpr size_t kSearchedMesh = 8;
constexpr size_t kMeasureEvery = 251;
constexpr size_t kDenseTrianglesPerPoint = 10;
constexpr double kLargeSteps = 8200;
constexpr uint64_t kMostPlaced = uint64_t{1} << 20;
constexpr size_t kRepeatMeasurements = 4;

glm::dvec3 positionOf(const Mesh& mesh, size_t corner) {
  const float* p = &mesh.positions[size_t{3} * mesh.indices[corner]];
  return {p[0], p[1], p[2]};
}

/// The first and last triangle on each chain of edges that no other has, if few points are on
/// borders. `points` gives the vertices at one position one number.
std::vector<uint32_t> chooseAtRims(const Mesh& mesh, std::span<const uint32_t> points) {
  const auto ends_of = [&](size_t corner) {
    return std::pair(points[mesh.indices[corner]],
                     points[mesh.indices[corner % 3 == 2 ? corner - 2 : corner + 1]]);
  };
  std::vector<uint64_t> sums(points.size());  // Zero where each edge is also run the other way.
  for (size_t corner = 0; corner < mesh.indices.size(); ++corner) {
    const auto [from, to] = ends_of(corner);
    sums[from] += scatter(to);
    sums[to] -= scatter(from);
  }
  const size_t open = sums.size() - std::ranges::count(sums, 0);
  if (open * kDenseTrianglesPerPoint > mesh.triangleCount()) return {};
  std::map<std::pair<uint32_t, uint32_t>, size_t> owners;
  for (size_t corner = 0; corner < mesh.indices.size(); ++corner) {
    const auto [from, to] = ends_of(corner);
    if (from == to || sums[from] == 0 || sums[to] == 0) continue;
    const auto [owner, fresh] = owners.emplace(std::minmax(from, to), corner / 3);
    if (!fresh) owner->second = SIZE_MAX;
  }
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

/// Into how many tasks the work on so many vertices or triangles is cut.
size_t sharesOf(size_t count) {
  return std::min(divideUp(count, kLeastShare), kMostShares);
}

/// Per vertex, the first one at its position.
Array<uint32_t> numberPoints(const Mesh& mesh) {
  const auto hash_of = [&](size_t v) {
    const float* p = &mesh.positions[3 * v];
    return hashPoint({p[0], p[1], p[2]});
  };
  const size_t shares = sharesOf(mesh.vertexCount());
  Array<uint8_t> share_of(mesh.vertexCount());
  parallelBlocks(share_of.size(), kLeastShare, [&](size_t begin, size_t end) {
    for (size_t v = begin; v < end; ++v) share_of[v] = (hash_of(v) >> 32) * shares >> 32;
  });
  Array<uint32_t> numbers(share_of.size());
  parallelFor(shares, [&](size_t share) {
    std::vector<std::pair<uint64_t, uint32_t>> points;
    for (uint32_t v = 0; v < share_of.size(); ++v) {
      if (share_of[v] == share) points.emplace_back(hash_of(v), v);
    }
    std::ranges::sort(points);
    for (size_t i = 0, first = 0; i < points.size(); ++i) {
      if (points[i].first != points[first].first) first = i;
      numbers[points[i].second] = points[first].second;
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

/// The triangles of a mesh that are measured in a scene too large to measure everywhere.
std::vector<uint32_t> chooseMeasured(const Mesh& mesh, double step) {
  const Array<uint32_t> points = numberPoints(mesh);
  std::vector<std::vector<uint32_t>> lists(3);
  runTogether({[&] { lists[0] = chooseFirstOfPieces(mesh, points); },
               [&] { lists[1] = chooseAtRims(mesh, points); },
               [&] { lists[2] = chooseLargeAndRegular(mesh, step); }});
  std::vector<uint32_t> measured = flatten(std::move(lists));
  std::ranges::sort(measured);
  measured.erase(std::ranges::unique(measured).begin(), measured.end());
  return measured;
}

/// Consecutive triangles of a mesh, ready to be searched.
struct TriangleTree {
  size_t first = 0;
  WideBox box;
  BoxTree tree;
};

std::vector<TriangleTree> buildTriangleTrees(const Mesh& mesh) {
  const size_t count = mesh.triangleCount();
  std::vector<TriangleTree> trees(sharesOf(count));
  parallelFor(trees.size(), [&](size_t i) {
    TriangleTree& own = trees[i];
    own.first = count * i / trees.size();
    Array<Box4> boxes(count * (i + 1) / trees.size() - own.first);
    WideBox whole;
    for (size_t t = 0; t < boxes.size(); ++t) {
      WideBox box;
      for (size_t k = 0; k < 3; ++k) box.add(positionOf(mesh, 3 * (own.first + t) + k));
      boxes[t] = boxAround(box);
      whole.add(box);
    }
    own.box = whole;
    own.tree = BoxTree(boxes);
  });
  return trees;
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
  if (!(largest(-weights) <= 0)) return {};
  const double change = glm::dot(weights, b.lifts) / cosine - glm::dot(a.lifts, glm::dvec3(1)) / 3;
  return Gap{std::abs(gap), (gap < 0 ? -(gap + change) : gap + change) + 0.0};
}

class LayerChecker {
 public:
  LayerChecker(Checks& checks, const Scene& source, std::span<const uint32_t> numbers)
      : checks_(checks), source_(source), numbers_(numbers), meshes_(numbers.size()) {
    for (uint32_t i = 0; i < source.instances.size(); ++i) {
      const uint32_t mesh = source.instances[i].mesh;
      if (numbers[mesh] == MB_NONE) continue;
      instances_.push_back(i);
      placed_ += source.meshes[mesh].triangleCount();
      if (meshes_[mesh].first_instance != MB_NONE) continue;
      meshes_[mesh].first_instance = i;
      stored_ += source.meshes[mesh].triangleCount();
    }
    parallelFor(numbers.size(), [&](size_t m) {
      if (numbers[m] != MB_NONE) prepare(m);
    });
    Array<Box4> boxes;
    for (const uint32_t i : instances_) {
      const glm::dmat4 matrix = toGlm(source.instances[i].matrix);
      const glm::dvec3 origin(toGlm(source.instances[instances_[0]].matrix)[3]);
      WideBox box;
      for (int k = 0; k < 8; ++k) {
        box.add(
            glm::dvec3(matrix * glm::dvec4(meshes_[source.instances[i].mesh].box.corner(k), 1)) -
            origin);
      }
      boxes.push_back(boxAround({box.low - reachOf(i), box.high + reachOf(i)}));
    }
    placements_ = BoxTree(boxes);
  }

  void check() {
    const bool thinned = placed_ > std::max(kMostPlaced, 4 * stored_);
    parallelBlocks(instances_.size(), thinned ? kInstancesPerTask : 1,
                   [&](size_t begin, size_t end) {
                     for (const uint32_t i : std::span(instances_).subspan(begin, end - begin)) {
                       const uint32_t mesh = source_.instances[i].mesh;
                       if (thinned && meshes_[mesh].first_instance != i) {
                         const size_t count = source_.meshes[mesh].triangleCount();
                         for (size_t t = 0; t < count; t += divideUp(count, kRepeatMeasurements))
                           measure(i, t);
                       } else {
                         measureChosen(i);
                       }
                     }
                   });
  }

 private:
  /// What the check keeps of a mesh of the source.
  struct Prepared {
    uint32_t first_instance = MB_NONE;
    double step = 0;
    DecodedPositions decoded;
    std::vector<uint32_t> measured;
    WideBox box;
    std::vector<TriangleTree> trees;
  };

  void prepare(size_t index) {
    const Mesh& mesh = source_.meshes[index];
    Prepared& prepared = meshes_[index];
    prepared.step = checks_.pack.meshes()[numbers_[index]].position_step;
    prepared.decoded = DecodedPositions(checks_, numbers_[index]);
    const auto choose = [&] {
      if (placed_ <= kSearchedScene || mesh.triangleCount() <= kSearchedMesh) {
        prepared.measured.resize(mesh.triangleCount());
        std::iota(prepared.measured.begin(), prepared.measured.end(), 0);
      } else {
        prepared.measured = chooseMeasured(mesh, prepared.step);
      }
    };
    runTogether({choose, [&] { prepared.trees = buildTriangleTrees(mesh); }});
    for (const TriangleTree& tree : prepared.trees) prepared.box.add(tree.box);
  }

  void measureChosen(uint32_t instance) {
    const std::vector<uint32_t>& chosen = meshes_[source_.instances[instance].mesh].measured;
    parallelBlocks(chosen.size(), kMeasurementsPerTask, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) measure(instance, chosen[i]);
    });
  }

  [[nodiscard]] double reachOf(uint32_t instance) const {
    const Instance& own = source_.instances[instance];
    return kReachSteps * meshes_[own.mesh].step * largestScale(toGlm(own.matrix));
  }

  void measure(uint32_t instance, size_t triangle) {
    const Facet ours = facet(instance, triangle);
    const bool is_first = meshes_[source_.instances[instance].mesh].first_instance == instance;
    const glm::dvec3 centre = ours.centre();
    const double reach = reachOf(instance);
    const glm::dvec3 place = centre - glm::dvec3(toGlm(source_.instances[instances_[0]].matrix)[3]);
    uint64_t work = 0;
    placements_.search(boxAround({place - reach, place + reach}), work, [&](uint32_t index) {
      const uint32_t other = instances_[index];
      if (other == instance && !is_first) return true;
      const glm::dmat4 inverse = glm::inverse(toGlm(source_.instances[other].matrix));
      WideBox line;
      for (const double along : {-reach - reachOf(other), reach + reachOf(other)}) {
        line.add(inverse * glm::dvec4(centre + along * ours.normal, 1));
      }
      const Prepared& theirs = meshes_[source_.instances[other].mesh];
      // A matrix that flattens its mesh has no inverse.
      const Box4 box = boxAround(std::isfinite(line.longestSide()) ? line : theirs.box);
      for (const TriangleTree& some : theirs.trees) {
        some.tree.search(box, work, [&](uint32_t t) {
          compare(ours, facet(other, some.first + t));
          ++work;
          return work < kMostWork;
        });
      }
      return work < kMostWork;
    });
  }

  [[nodiscard]] Facet facet(uint32_t instance, size_t triangle) const {
    const uint32_t index = source_.instances[instance].mesh;
    const Mesh& mesh = source_.meshes[index];
    const glm::dmat4 matrix = toGlm(source_.instances[instance].matrix);
    Facet facet = {instance, {}, {}, {}, 0};
    std::array<glm::dvec3, 3> moves;
    glm::dvec3 reach(0);
    for (size_t k = 0; k < 3; ++k) {
      const MbFloat3 p = toFloat(positionOf(mesh, 3 * triangle + k));
      facet.corners[k] = matrix * glm::dvec4(toDouble(p), 1);
      moves[k] = toDouble(meshes_[index].decoded.expected(p)) - toDouble(p);
      reach = glm::max(reach, glm::abs(toDouble(p)));
    }
    const auto& [a, b, c] = facet.corners;
    facet.normal = unitOrZero(glm::cross(b - a, c - a));
    const glm::dvec3 slopes = facet.normal * glm::dmat3(matrix);
    for (int k = 0; k < 3; ++k) facet.lifts[k] = glm::dot(slopes, moves[k]);
    facet.least_gap = kLeastGap * (glm::dot(glm::abs(slopes), reach) + kLeastGap * glm::length(a));
    return facet;
  }

  void compare(const Facet& a, const Facet& b) {
    const std::optional<Gap> gap = gapBetween(a, b);
    if (!gap || std::abs(gap->decoded - gap->source) <= kMostGapChange * gap->source) return;
    const glm::dvec3 p = a.centre();
    const auto mesh_of = [&](const Facet& f) { return source_.instances[f.instance].mesh; };
    checks_.report(Rule::kSourceLayers, numbers_[mesh_of(a)],
                   foldHash(hashPoint(toFloat(p)), hashPoint(toFloat(b.centre()))),
                   "at ({:.7g}, {:.7g}, {:.7g}) it lies {:.3g} from a surface of \"{}\" in the "
                   "source, but {:.3g} in the pack",
                   p.x, p.y, p.z, gap->source, source_.meshes[mesh_of(b)].name, gap->decoded);
  }

  Checks& checks_;
  const Scene& source_;
  std::span<const uint32_t> numbers_;
  std::vector<Prepared> meshes_;      ///< Per mesh of the source.
  std::vector<uint32_t> instances_;   ///< Those that the pack has.
  uint64_t placed_ = 0, stored_ = 0;  ///< Triangles.
  BoxTree placements_;  ///< Of `instances_`, from the first one's origin so that floats suffice.
};

}  // namespace

void checkLayers(Checks& checks, const Scene& source, std::span<const uint32_t> numbers) {
  // A step that the user gave is the user's choice, and a lossless pack moves nothing.
  const std::string_view settings = checks.pack.info().settings;
  if (settings.find("position-step=auto") == std::string_view::npos ||
      (checks.pack.info().flags & MB_PACK_LOSSLESS) != 0) {
    return;
  }
  LayerChecker(checks, source, numbers).check();
}

}  // namespace meshbake
