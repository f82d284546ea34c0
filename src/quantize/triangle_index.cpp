#include "quantize/triangle_index.hpp"

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "mesh/patch.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {
namespace {

/// Balances the time to build a tree against the time to search it, on the benchmark's models.
constexpr uint32_t kStretchTriangles = 8;
/// A triangle that is farther from a stretch than about this many times its size begins another.
constexpr float kStretchGap = 2;
/// Relative to their terms, more than the rounding of a few sums of products of floats.
constexpr float kSlack = 0x1p-20F;

Float4 absolute(Float4 v) {
  return max(v, -v);
}

enum class Cover : uint8_t { kNone, kBeside, kMaybe };

/// A part's space, as a search sees it.
struct Frame {
  const Matrix& matrix;
  const glm::dmat3& inverse;
  const Box& box;
  double reach;  ///< In world units.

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
    const bool outside = laneBits(areas > slack) != 0 && laneBits(areas < -slack) != 0;
    return outside ? Cover::kNone : Cover::kMaybe;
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
    if (laneBits((most < low_) | (min(a, min(b, c)) > high_)) != 0) return Cover::kNone;
    return laneBits(most < inner_) != 0 ? Cover::kBeside : Cover::kMaybe;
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
};

}  // namespace

TriangleIndex::TriangleIndex(const Scene& scene, const Survey& survey,
                             std::span<const uint32_t> grid_ids, std::span<const float> steps)
    : scene_(scene), runs_(survey.runs.size()), origin_(toGlm(scene.instances[0].matrix)[3]) {
  placeParts(survey, grid_ids, steps);
  parallelFor(runs_.size(), [&](size_t r) { cutStretches(survey.runs[r], runs_[r]); });
  parallelFor(parts_.size(), [&](size_t p) {
    Part& part = parts_[p];
    size_t count = 0;
    for (const size_t r : part.runs) count += runs_[r].boxes.size();
    part.stretches.resize(count);
    part.boxes.resize(count);
    count = 0;
    for (const size_t r : part.runs) {
      std::ranges::copy(runs_[r].stretches, part.stretches.data() + count);
      std::ranges::copy(runs_[r].boxes, part.boxes.data() + count);
      count += runs_[r].boxes.size();
    }
    part.tree = BoxTree(part.boxes);
  });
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

void TriangleIndex::cutStretches(const TriangleRun& run, Stretches& out) const {
  const Mesh& mesh = scene_.meshes[run.mesh];
  const float* const positions = mesh.positions.data();
  const uint32_t* corners = &mesh.indices[3 * run.begin];
  out.stretches.reserve((run.end - run.begin) / 4);
  out.boxes.reserve((run.end - run.begin) / 4);
  const auto end = static_cast<uint32_t>(run.end);
  auto first = static_cast<uint32_t>(run.begin);
  Box4 whole = SourceTriangle(positions, corners).box();
  const auto finish = [&](uint32_t t) {
    out.stretches.push_back({run.mesh, first, t - first});
    out.boxes.push_back(Box4(whole));
    first = t;
  };
  for (uint32_t t = first + 1; t < end; ++t) {
    const Box4 box = SourceTriangle(positions, corners += 3).box();
    const Float4 gap = max(box.low, whole.low) - min(box.high, whole.high);
    const Float4 size = box.high - box.low;
    if (t - first < kStretchTriangles && laneBits(gap > kStretchGap * (size + rotate(size))) == 0) {
      whole.add(box);
    } else {
      finish(t);
      whole = box;
    }
  }
  finish(end);
}

void TriangleIndex::placeParts(const Survey& survey, std::span<const uint32_t> grid_ids,
                               std::span<const float> steps) {
  std::vector<uint32_t> counts(scene_.meshes.size());
  for (const Instance& instance : scene_.instances) ++counts[instance.mesh];
  first_instances_.assign(counts.size(), MB_NONE);
  placement_of_.assign(grid_ids.size(), MB_NONE);
  std::vector<uint32_t> part_of(counts.size(), MB_NONE);
  std::vector<uint32_t> placement_of_grid(grid_ids.size(), MB_NONE);
  for (uint32_t i = 0; i < grid_ids.size(); ++i) {
    const uint32_t mesh = scene_.instances[i].mesh;
    if (survey.meshes[mesh].triangles == 0) continue;
    first_instances_[mesh] = std::min(first_instances_[mesh], i);
    uint32_t& placement = counts[mesh] > 1 ? placement_of_[i] : placement_of_grid[grid_ids[i]];
    if (placement == MB_NONE) {
      if (part_of[mesh] == MB_NONE) {
        part_of[mesh] = static_cast<uint32_t>(parts_.size());
        parts_.emplace_back().repeated = counts[mesh] > 1;
      }
      const Matrix& matrix = scene_.instances[i].matrix;
      placement = static_cast<uint32_t>(placements_.size());
      placements_.push_back({part_of[mesh], i,
                             kSafeGapRoundings * worstRounding(matrix, steps[mesh]),
                             glm::inverse(glm::dmat3(toGlm(matrix)))});
    }
    placement_of_[i] = placement;
    part_of[mesh] = placements_[placement].part;
    parts_[part_of[mesh]].box.add(survey.meshes[mesh].box);
  }
  for (size_t r = 0; r < survey.runs.size(); ++r) {
    const uint32_t part = part_of[survey.runs[r].mesh];
    if (part != MB_NONE) parts_[part].runs.push_back(r);
  }
}

uint64_t TriangleIndex::search(const Probe& probe, const Facet& facet, uint64_t most_work,
                               std::vector<Near>& found) const {
  found.clear();
  WideBox box;
  if (probe.whole) {
    for (const glm::dvec3& corner : facet.corners) box.add(corner);
  } else {
    box.add(facet.centre());
  }
  const uint32_t instance = probe.at.instance;
  const uint32_t own = placement_of_[instance];
  const double reach = placements_[own].reach;
  const bool is_first = first_instances_[scene_.instances[instance].mesh] == instance;
  uint64_t work = 0;
  const WideBox around = {box.low - origin_ - reach, box.high - origin_ + reach};
  world_.search(boxAround(around), work, [&](uint32_t index) {
    if (index == own && !is_first) return true;
    const Placement& placement = placements_[index];
    work += probe.whole ? searchPart<Prism>(facet, box, reach + placement.reach, placement, found)
                        : searchPart<Line>(facet, box, reach + placement.reach, placement, found);
    return work <= most_work;
  });
  return work;
}

template <class Region>
uint64_t TriangleIndex::searchPart(const Facet& facet, const WideBox& box, double reach,
                                   const Placement& placement, std::vector<Near>& found) const {
  const Part& part = parts_[placement.part];
  const Frame frame = {scene_.instances[placement.instance].matrix, placement.inverse, part.box,
                       reach};
  const glm::dvec3 centre = frame.pointOf(box.center());
  const glm::dvec3 half =
      boxExtent(placement.inverse, (box.high - box.low) / 2.0 + glm::abs(facet.normal) * reach);
  // A matrix that flattens its mesh has no inverse.
  const Box4 local = std::isfinite(glm::dot(centre, half))
                         ? boxAround({centre - half, centre + half})
                         : Box4{toFloat4(part.box.low), toFloat4(part.box.high)};
  const Region region(facet, frame);
  uint64_t work = 1;
  part.tree.search(local, work, [&](uint32_t index) {
    if (region.misses(part.boxes[index])) return true;
    const Stretch stretch = part.stretches[index];
    const Mesh& mesh = scene_.meshes[stretch.mesh];
    const float* const positions = mesh.positions.data();
    const uint32_t* corners = &mesh.indices[size_t{3} * stretch.first];
    work += stretch.count;
    // A loop of its own, without a branch that is hard to predict.
    unsigned hits = 0;
    for (size_t i = 0; i < stretch.count; ++i) {
      hits |= (overlap(SourceTriangle(positions, corners + 3 * i).box(), local) ? 1U : 0U) << i;
    }
    for (; hits != 0; hits &= hits - 1) {
      const auto i = static_cast<uint32_t>(std::countr_zero(hits));
      const uint32_t t = stretch.first + i;
      const Cover cover = region.cover(SourceTriangle(positions, corners + size_t{3} * i));
      if (cover == Cover::kNone) continue;
      const uint32_t instance = part.repeated ? placement.instance : first_instances_[stretch.mesh];
      found.push_back({{instance, t}, cover == Cover::kBeside});
      work += kWorkPerFind;
    }
    return true;
  });
  return work;
}

}  // namespace meshbake
