#include "quantize/triangle_index.hpp"

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "mesh/patch.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {
namespace {

/// A triangle that is farther from a stretch than about this many times its size begins another.
constexpr float kStretchGap = 2;
constexpr size_t kCandidateBatch = 128;  ///< More than most searches meet.
/// Relative to their terms, more than the rounding of a few sums of products of floats.
constexpr float kSlack = 0x1p-20F;
/// A square below this may have lost its digits.
constexpr float kLeastSquare = 0x1p-100F;

Float4 absolute(Float4 v) {
  return max(v, -v);
}

/// Whether a triangle reaches a region, and whether it is then sure to be no layer of its facet.
struct Cover {
  bool reaches, beside;
};

/// A part's space, as a search sees it.
struct Frame {
  const Matrix& matrix;
  const glm::dmat3& inverse;
  const Box& box;
  double reach;    ///< In world units.
  double stretch;  ///< From mostStretch().

  [[nodiscard]] glm::dvec3 pointOf(const glm::dvec3& world) const {
    return inverse * (world - glm::dvec3(matrix[12], matrix[13], matrix[14]));
  }
};

/// The line through a facet's centre along its normal. NaN, as from a matrix that has no inverse,
/// rules nothing out.
class Line {
 public:
  Line(const Facet& facet, const Frame& frame)
      : point_(toFloat4(frame.pointOf(facet.centre()))),
        direction_(toFloat4(glm::normalize(frame.inverse * facet.normal))) {}

  static bool misses(const Box4& /*box*/) { return false; }

  [[nodiscard]] Cover cover(const SourceTriangle& t) const {
    const Float4 a = t.a - point_;
    const Float4 b = t.b - point_;
    const Float4 c = t.c - point_;
    const Float4 across_a = cross(direction_, a);
    const Float4 areas = {dot(across_a, b), dot(cross(direction_, b), c), -dot(across_a, c), 0};
    // The slack is for the rounding of the point, which may move it by two units in the last place.
    const float slack = kSlack * largest(absolute(point_) + absolute(a)) *
                        largest(max(absolute(a), max(absolute(b), absolute(c))));
    return {std::min(laneBits(areas > slack), laneBits(areas < -slack)) == 0, false};
  }

 private:
  Float4 point_, direction_;
};

/// The space over and under a facet. It is measured by four linear functions: the weights of the
/// facet's corners, and the height over it in units of the reach.
class Prism {
 public:
  Prism(const Facet& facet, const Frame& frame) {
    const glm::dmat4 matrix = toGlm(frame.matrix);
    const Barycentric weights(facet);
    const auto change = [&](const glm::dvec3& by) {
      const auto second = static_cast<float>(glm::dot(by, weights.to_second));
      const auto third = static_cast<float>(glm::dot(by, weights.to_third));
      return Float4{-second - third, second, third,
                    static_cast<float>(glm::dot(by, facet.normal) / frame.reach)};
    };
    at_origin_ = change(glm::dvec3(matrix[3]) - weights.origin) + Float4{1, 0, 0, 0};
    for (int axis = 0; axis < 3; ++axis) slopes_[axis] = change(matrix[axis]);
    Float4 terms =
        spread(toFloat4(glm::max(-frame.box.low, frame.box.high))) + absolute(at_origin_);
    terms[0] += terms[1] + terms[2];
    const Float4 slack = kSlack * terms;
    constexpr auto kInner = static_cast<float>(kRim);
    low_ = Float4{0, 0, 0, -1} - slack;
    inner_ = Float4{kInner, kInner, kInner, -1} - slack;
    high_ = 1 + slack;
    height_slack_ = 2 * slack[3];
    const double rate = frame.stretch / frame.reach;
    steepest_square_ = std::max(
        static_cast<float>((1 - kParallelCosine * kParallelCosine) * rate * rate) * (1 + kSlack),
        kLeastSquare);
  }

  [[nodiscard]] bool misses(const Box4& box) const {
    const Float4 centre = measure(box.center());
    const Float4 half = spread((box.high - box.low) * 0.5F);
    return laneBits((centre + half < low_) | (centre - half > high_)) != 0;
  }

  [[nodiscard]] Cover cover(const SourceTriangle& t) const {
    const Float4 a = measure(t.a);
    const Float4 b = measure(t.b);
    const Float4 c = measure(t.c);
    const Float4 most = max(a, max(b, c));
    // Per edge, how far it rises over the facet.
    const Float4 heights = {a[3], b[3], c[3], 0};
    const Float4 rises = max(absolute(heights - rotate(heights)) - height_slack_, Float4{});
    const Float4 squares = {lengthSquared(t.a - t.b), lengthSquared(t.b - t.c),
                            lengthSquared(t.c - t.a), 0};
    const Float4 steepest = steepest_square_ * max(squares, Float4{} + kLeastSquare);
    return {laneBits((most < low_) | (min(a, min(b, c)) > high_)) == 0,
            laneBits((most < inner_) | (rises * rises > steepest)) != 0};
  }

 private:
  [[nodiscard]] Float4 measure(Float4 p) const {
    return at_origin_ + slopes_[0] * p[0] + slopes_[1] * p[1] + slopes_[2] * p[2];
  }
  [[nodiscard]] Float4 spread(Float4 half) const {
    return absolute(slopes_[0]) * half[0] + absolute(slopes_[1]) * half[1] +
           absolute(slopes_[2]) * half[2];
  }

  Float4 at_origin_;
  std::array<Float4, 3> slopes_;
  Float4 low_, inner_, high_;
  float height_slack_;
  float steepest_square_;  ///< Of the rise per length of an edge of a parallel triangle.
};

}  // namespace

unsigned TriangleIndex::Finds::overlapping(const ScenePart& scene, const Stretch& stretch,
                                           const Box4& box) {
  const size_t slot = std::bit_cast<uintptr_t>(&stretch) / sizeof stretch % kSlots;
  Fours& fours = boxes_[slot];
  if (std::exchange(stretches_[slot], &stretch) != &stretch) {
    const Mesh& mesh = scene.mesh(stretch.mesh);
    for (uint32_t four = 0; four < fours.size(); ++four) {
      const auto own = [&](uint32_t k) {
        return SourceTriangle(mesh, stretch.first + std::min(4 * four + k, stretch.count - 1))
            .box();
      };
      fours[four] = FourBoxes({own(0), own(1), own(2), own(3)});
    }
  }
  const FourBoxes wanted({box, box, box, box});
  unsigned hits = 0;
  for (uint32_t four = 0; four < fours.size(); ++four)
    hits |= fours[four].overlap(wanted) << 4 * four;
  return hits & ((1U << stretch.count) - 1);
}

TriangleIndex::TriangleIndex(const ScenePart& scene, std::span<const uint32_t> grid_ids,
                             std::span<const float> steps)
    : scene_(scene), runs_(scene.runs.size()), origin_(toGlm(scene.instances[0].matrix)[3]) {
  placeParts(scene.perInstance(grid_ids), scene.perMesh(steps));
  parallelFor(parts_.size(), [&](size_t p) { buildPart(p); });
  Array<Box4> boxes(placements_.size());
  for (size_t i = 0; i < boxes.size(); ++i) {
    const Placement& placement = placements_[i];
    const WideBox box =
        placedBox(parts_[placement.part].box, scene.instances[placement.instance].matrix);
    boxes[i] =
        boxAround({box.low - origin_ - placement.reach, box.high - origin_ + placement.reach});
  }
  world_ = BoxTree(boxes);
}

void TriangleIndex::buildPart(size_t index) {
  Part& part = parts_[index];
  std::vector<Stretches> cut(part.runs.size());
  parallelFor(cut.size(), [&](size_t i) { cut[i] = cutStretches(scene_.runs[part.runs[i]]); });
  size_t count = 0;
  for (size_t i = 0; i < cut.size(); ++i) {
    runs_[part.runs[i]] = {index, count, count + cut[i].boxes.size()};
    count += cut[i].boxes.size();
  }
  part.stretches.resize(count);
  part.boxes.resize(count);
  parallelFor(cut.size(), [&](size_t i) {
    const Stretches own = std::move(cut[i]);  // Its memory then serves the tree.
    std::ranges::copy(own.stretches, &part.stretches[runs_[part.runs[i]].begin]);
    std::ranges::copy(own.boxes, &part.boxes[runs_[part.runs[i]].begin]);
  });
  part.tree = BoxTree(part.boxes);
}

TriangleIndex::Stretches TriangleIndex::cutStretches(const TriangleRun& run) const {
  const Mesh& mesh = scene_.mesh(run.mesh);
  const size_t count = run.end - run.begin;
  const float* const positions = mesh.positions.data();
  const uint32_t* const corners = &mesh.indices[3 * run.begin];
  Array<Box4> boxes;
  boxes.reserve(count);
  Array<uint32_t> firsts(count + 1);
  size_t last = 0;
  uint32_t first = firsts[0] = 0;
  Box4 whole = SourceTriangle(positions, corners).box();
  for (uint32_t t = 1; t < count; ++t) {
    const Box4 box = SourceTriangle(positions, corners + size_t{3} * t).box();
    const Float4 gap = max(box.low, whole.low) - min(box.high, whole.high);
    const Float4 size = box.high - box.low;
    if (t - first < kStretchTriangles && laneBits(gap > kStretchGap * (size + rotate(size))) == 0) {
      whole.add(box);
    } else {
      boxes.push_back(Box4(whole));
      firsts[++last] = first = t;
      whole = box;
    }
  }
  boxes.push_back(Box4(whole));
  firsts[++last] = static_cast<uint32_t>(count);
  Stretches out = {Array<Stretch>(last), {boxes.data(), boxes.data() + last}};
  for (size_t i = 0; i < last; ++i) {
    out.stretches[i] = {run.mesh, static_cast<uint32_t>(run.begin + firsts[i]),
                        firsts[i + 1] - firsts[i]};
  }
  return out;
}

void TriangleIndex::placeParts(std::span<const uint32_t> grid_ids, std::span<const float> steps) {
  std::vector<uint32_t> counts(scene_.meshCount());
  for (const ScenePart::Use& instance : scene_.instances) ++counts[instance.mesh];
  first_instances_.assign(counts.size(), MB_NONE);
  placement_of_.assign(grid_ids.size(), MB_NONE);
  std::vector<uint32_t> part_of(counts.size(), MB_NONE);
  std::vector<uint32_t> placement_of_grid(grid_ids.size(), MB_NONE);
  for (uint32_t i = 0; i < grid_ids.size(); ++i) {
    const uint32_t mesh = scene_.instances[i].mesh;
    first_instances_[mesh] = std::min(first_instances_[mesh], i);
    uint32_t& placement = counts[mesh] > 1 ? placement_of_[i] : placement_of_grid[grid_ids[i]];
    if (placement == MB_NONE) {
      if (part_of[mesh] == MB_NONE) {
        part_of[mesh] = static_cast<uint32_t>(parts_.size());
        parts_.emplace_back().repeated = counts[mesh] > 1;
      }
      const Matrix& matrix = scene_.instances[i].matrix;
      placement = static_cast<uint32_t>(placements_.size());
      placements_.push_back({part_of[mesh], i, layerReach(matrix, steps[mesh]), mostStretch(matrix),
                             glm::dmat3(inverseOrNan(toGlm(matrix)))});
    }
    placement_of_[i] = placement;
    part_of[mesh] = placements_[placement].part;
    parts_[part_of[mesh]].box.add(scene_.surveys[mesh].box);
  }
  for (size_t r = 0; r < scene_.runs.size(); ++r)
    parts_[part_of[scene_.runs[r].mesh]].runs.push_back(r);
}

WideBox probedBox(const Facet& facet, bool whole) {
  if (!whole) return {facet.centre(), facet.centre()};
  WideBox box;
  for (const glm::dvec3& corner : facet.corners) box.add(corner);
  return box;
}

uint64_t TriangleIndex::search(const Probe& probe, const Facet& facet, uint64_t most_work,
                               Finds& finds) const {
  const uint32_t instance = probe.at.instance;
  const uint32_t own = placement_of_[instance];
  const bool is_first = first_instances_[scene_.instances[instance].mesh] == instance;
  return searchAllBut(is_first ? MB_NONE : own, facet, probe.whole, placements_[own].reach,
                      most_work, finds);
}

uint64_t TriangleIndex::searchFrom(const Facet& facet, bool whole, double reach, uint64_t most_work,
                                   Finds& finds) const {
  return searchAllBut(MB_NONE, facet, whole, reach, most_work, finds);
}

uint64_t TriangleIndex::searchAllBut(uint32_t skipped, const Facet& facet, bool whole, double reach,
                                     uint64_t most_work, Finds& finds) const {
  finds.near.clear();
  const WideBox box = probedBox(facet, whole);
  uint64_t work = 0;
  const WideBox around = {box.low - origin_ - reach, box.high - origin_ + reach};
  world_.search(boxAround(around), work, [&](uint32_t index) {
    if (index == skipped) return true;
    const Placement& placement = placements_[index];
    work += whole ? searchPart<Prism>(facet, box, reach + placement.reach, placement, finds)
                  : searchPart<Line>(facet, box, reach + placement.reach, placement, finds);
    return work <= most_work;
  });
  return work;
}

template <class Region>
uint64_t TriangleIndex::searchPart(const Facet& facet, const WideBox& box, double reach,
                                   const Placement& placement, Finds& finds) const {
  const Part& part = parts_[placement.part];
  const Frame frame = {scene_.instances[placement.instance].matrix, placement.inverse, part.box,
                       reach, placement.stretch};
  const glm::dvec3 centre = frame.pointOf(box.center());
  const glm::dvec3 half =
      boxExtent(placement.inverse, (box.high - box.low) / 2.0 + magnitudes(facet.normal) * reach);
  // A matrix that flattens its mesh has no inverse.
  const Box4 local = std::isfinite(glm::dot(centre, half))
                         ? boxAround({centre - half, centre + half})
                         : Box4{toFloat4(part.box.low), toFloat4(part.box.high)};
  const Region region(facet, frame);
  uint64_t work = 1;
  // Loops without a branch on any test, since none of them can be predicted.
  std::array<uint64_t, kCandidateBatch + kStretchTriangles> candidates;  // A stretch, and a place.
  size_t count = 0;
  const auto sift = [&] {
    size_t size = finds.near.size();
    const size_t before = size;
    finds.near.resize(size + count);
    Near* const near = finds.near.data();
    for (size_t i = 0; i < count; ++i) {
      const Stretch stretch = part.stretches[candidates[i] / kStretchTriangles];
      const auto t = static_cast<uint32_t>(stretch.first + candidates[i] % kStretchTriangles);
      const Cover cover = region.cover(SourceTriangle(scene_.mesh(stretch.mesh), t));
      near[size] = {{part.repeated ? placement.instance : first_instances_[stretch.mesh], t},
                    cover.beside};
      size += cover.reaches ? 1 : 0;
    }
    finds.near.resize(size);
    work += kWorkPerFind * (size - before);
    count = 0;
  };
  part.tree.search(local, work, [&](uint32_t index) {
    if (region.misses(part.boxes[index])) return true;
    work += part.stretches[index].count;
    const unsigned hits = finds.overlapping(scene_, part.stretches[index], local);
    size_t end = count;
    for (uint32_t i = 0; i < kStretchTriangles; ++i) {
      candidates[end] = uint64_t{index} * kStretchTriangles + i;
      end += hits >> i & 1;
    }
    count = end;
    if (count >= kCandidateBatch) sift();
    return true;
  });
  sift();
  return work;
}

}  // namespace meshbake
