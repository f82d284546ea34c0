// Nothing is sampled. Each triangle of one surface is cut into convex pieces, and each piece is
// given to one triangle of the other. Send a piece's corners to any points of that triangle, and
// the rest linearly: then position, UV and motion all differ by linear functions, whose lengths are
// largest at a corner. So any cutting gives a true bound, and a good one gives a tight bound.

#include "lod/deviation.hpp"

#include <algorithm>
#include <optional>

#include "lod/facet.hpp"
#include "lod/run_tree.hpp"

namespace meshbake::lod {
namespace {

/// A piece within this share of the claim is not cut further.
constexpr float kCloseShare = 0.5F;
/// The bound may exceed the largest error that is found by this factor.
constexpr float kSlack = 1.1F;
/// For the rounding of floats, in a group's space.
constexpr float kRounding = 4e-6F;
constexpr int kMostSteps = 48;
constexpr int kMostHalvings = 12;

struct Corner {
  Float4 place;
  Float4 weights;  ///< Of the corners of the triangle that it was cut from.
};

struct Piece {
  static constexpr uint32_t kCapacity = 12;
  std::array<Corner, kCapacity> corners;
  uint32_t size = 0;

  [[nodiscard]] std::span<const Corner> all() const { return {corners.data(), size}; }

  /// Moves the part in which a linear function, given at the corners, is negative to `outside`.
  template <class Value>
  void split(const Value& value, Piece& inside, Piece& outside) const {
    uint32_t in = 0;
    uint32_t out = 0;
    for (uint32_t i = 0, last = size - 1; i < size; last = i++) {
      const float from = value(last);
      const float to = value(i);
      if ((from < 0) != (to < 0)) {
        const float share = from / (from - to);
        const Corner& a = corners[last];
        inside.corners[in++] =
            outside.corners[out++] = {a.place + (corners[i].place - a.place) * share,
                                      a.weights + (corners[i].weights - a.weights) * share};
      }
      inside.corners[in] = outside.corners[out] = corners[i];
      in += to < 0 ? 0 : 1;
      out += to < 0 ? 1 : 0;
    }
    inside.size = in, outside.size = out;
  }
  /// Rounding can make a piece not quite convex, and a cut then adds more than one corner.
  [[nodiscard]] bool canSplit() const { return size + size / 2 < kCapacity; }
};

/// The UVs of a triangle of the original, as two more dimensions of space.
struct UvTriangle {
  Float4 first, to_second, to_third;
  float length;  ///< That one unit counts as.

  UvTriangle(const GroupMesh& mesh, const Refit& uvs, uint32_t t, float unit)
      : first(uvs.before(mesh, 4 * t)),
        to_second(uvs.before(mesh, 4 * t + 1) - first),
        to_third(uvs.before(mesh, 4 * t + 2) - first),
        length(unit) {}

  /// From its first corner's UVs to those that `weights` mix of `uvs`. Equal UVs give exactly zero.
  [[nodiscard]] Float4 offset(const Float4* uvs, Float4 weights) const {
    return (uvs[0] - first) * weights[0] + (uvs[1] - first) * weights[1] +
           (uvs[2] - first) * weights[2];
  }
  /// To an offset, from the point whose corners have these weights.
  [[nodiscard]] float slideSquared(Float4 offset, Float4 weights) const {
    const Float4 slide = (offset - to_second * weights[1] - to_third * weights[2]) * length;
    return slide[0] * slide[0] + slide[1] * slide[1];
  }
};

/// Of two vectors in more dimensions, each given in two parts.
float wideDot(Float4 a, Float4 b, Float4 more_a, Float4 more_b) {
  return dot(a * b + more_a * more_b, Float4{} + 1);
}

/// The weights of the point of a triangle that is nearest to a point, in any number of dimensions.
/// `gram` has the products ab.ab, ab.ac and ac.ac; `u` and `v` those of ap with ab and ac.
Float4 nearestByProducts(Float4 gram, float u, float v) {
  const float determinant = gram[0] * gram[2] - gram[1] * gram[1];
  const float s = gram[2] * u - gram[1] * v;
  const float t = gram[0] * v - gram[1] * u;
  if (s > 0 && t > 0 && s + t < determinant)
    return Float4{determinant - s - t, s, t, 0} / determinant;
  // On the edges ab, ac and bc.
  const Float4 squares = {gram[0], gram[2], gram[0] - 2 * gram[1] + gram[2], 1};
  const Float4 along = {u, v, v - u + gram[0] - gram[1], 0};
  const Float4 share = min(max(along / max(squares, Float4{} + 1e-30F), Float4{}), Float4{} + 1);
  const Float4 gain = share * (share * squares - 2 * along) + Float4{0, 0, gram[0] - 2 * u, 0};
  if (gain[2] < std::min(gain[0], gain[1])) return Float4{0, 1 - share[2], share[2], 0};
  return gain[0] < gain[1] ? Float4{1 - share[0], share[0], 0, 0}
                           : Float4{1 - share[1], 0, share[1], 0};
}

struct Inputs {
  const GroupMesh& before;
  const Shape& after;
  std::vector<const Refit*> uvs;
  std::span<const Motion> motions;
  const Charts& charts;
};

/// Covers the triangles of one surface with those of the other. Going back, from the simplified
/// surface to the original, a point must also find its own material and its own UVs.
template <bool kBack>
class Coverer {
 public:
  Coverer(const Inputs& in, Deviation& out, float& bound)
      : in_(in),
        from_(kBack ? in.after : in.before.shape),
        onto_(kBack ? in.before.shape : in.after),
        out_(out),
        bound_(bound),
        slots_(onto_.triangleCount(), MB_NONE) {
    targets_.reserve(onto_.triangleCount());
    own_uvs_.resize(kBack ? 3 * in.uvs.size() : 0);
    uvs_.reserve(onto_.triangleCount() * own_uvs_.size() / 3);
  }

  void cover(uint32_t triangle, uint32_t hint) {
    own_ = triangle;
    for (size_t i = 0; i < own_uvs_.size(); ++i)
      own_uvs_[i] = in_.uvs[i / 3]->after(in_.before, 4 * triangle + i % 3);
    Piece piece;
    piece.size = 3;
    piece.corners[0] = {from_.at(4 * triangle), Float4{1, 0, 0, 0}};
    piece.corners[1] = {from_.at(4 * triangle + 1), Float4{0, 1, 0, 0}};
    piece.corners[2] = {from_.at(4 * triangle + 2), Float4{0, 0, 1, 0}};
    walk(piece, hint, 0, 0, 0);
  }

 private:
  struct Target {
    Facet facet;
    /// Tilts each edge's wall to halve the angle to the neighbour, so that walls share out space.
    Float4 tilts;
    uint32_t open;  ///< A bit for each edge beyond which the chart does not go on.
  };

  const Target& target(uint32_t t) {
    if (slots_[t] != MB_NONE) return targets_[slots_[t]];
    slots_[t] = static_cast<uint32_t>(targets_.size());
    Target& made = targets_.emplace_back(
        Target{Facet(onto_.at(4 * t), onto_.at(4 * t + 1), onto_.at(4 * t + 2)), Float4{}, 0});
    for (uint32_t k = 0; k < 3; ++k) {
      const uint32_t twin = onto_.twins[4 * t + k];
      if (twin == MB_NONE || in_.charts.of[twin / 4] != in_.charts.of[t]) {
        made.open |= 1U << k;
        continue;
      }
      const Float4 apex = made.facet.sides(onto_.at(previousCorner(twin)));
      const float span = std::sqrt(apex[k] * apex[k] + apex[3] * apex[3]);
      // The tangent of half the turn; a fold back gets no more than this.
      constexpr float kSteepest = 4;
      made.tilts[k] = std::clamp(-apex[3] / (span - apex[k] + 1e-30F), -kSteepest, kSteepest);
    }
    if constexpr (kBack) {
      for (const Refit* uvs : in_.uvs)
        uvs_.emplace_back(
            in_.before, *uvs, t,
            uvs == in_.uvs[0] ? in_.before.stretchOf(t) : uvs->unitLength(in_.before.members[t]));
    }
    return made;
  }

  template <class Value>
  static Float4 blend(uint32_t t, Float4 weights, const Value& value) {
    return value(4 * t) * weights[0] + value(4 * t + 1) * weights[1] +
           value(4 * t + 2) * weights[2];
  }

  /// The squared distance, with UVs and under the worst motion, from a corner to the point of
  /// triangle `t` that has these weights.
  [[nodiscard]] float pairSquare(const Corner& corner, uint32_t t, Float4 weights) const {
    const Float4 gap = corner.place - blend(t, weights, [&](uint32_t c) { return onto_.at(c); });
    float square = lengthSquared(gap);
    for (const Motion& motion : in_.motions) {
      const float distance = motion.distance(gap, blend(own_, corner.weights, [&](uint32_t c) {
                                                    return motion.vectors[from_.corners[c]];
                                                  }) - blend(t, weights, [&](uint32_t c) {
                                                    return motion.vectors[onto_.corners[c]];
                                                  }));
      square = std::max(square, distance * distance);
    }
    float slide = 0;
    for (size_t set = 0; kBack && set < in_.uvs.size(); ++set) {
      const UvTriangle& uvs = uvs_[slots_[t] * in_.uvs.size() + set];
      slide = std::max(slide,
                       uvs.slideSquared(uvs.offset(&own_uvs_[3 * set], corner.weights), weights));
    }
    return square + slide;
  }

  /// Adds motions and UVs to a corner's squared distance from triangle `t`.
  [[nodiscard]] float wholeSquare(const Corner& corner, float square, Float4 sides,
                                  uint32_t t) const {
    if (own_uvs_.empty()) {
      return in_.motions.empty()
                 ? square
                 : pairSquare(corner, t, targets_[slots_[t]].facet.nearest(corner.place, sides));
    }
    const UvTriangle& uvs = uvs_[slots_[t] * in_.uvs.size()];
    const Float4 ab = onto_.at(4 * t + 1) - onto_.at(4 * t);
    const Float4 ac = onto_.at(4 * t + 2) - onto_.at(4 * t);
    const Float4 ap = corner.place - onto_.at(4 * t);
    const Float4 second = uvs.to_second * uvs.length;
    const Float4 third = uvs.to_third * uvs.length;
    const Float4 offset = uvs.offset(own_uvs_.data(), corner.weights) * uvs.length;
    const Float4 gram = {wideDot(ab, ab, second, second), wideDot(ab, ac, second, third),
                         wideDot(ac, ac, third, third), 0};
    return pairSquare(
        corner, t,
        nearestByProducts(gram, wideDot(ap, ab, offset, second), wideDot(ap, ac, offset, third)));
  }

  /// The whole error of giving a point or a piece to `t`, from its squared distance.
  [[nodiscard]] float errorAt(float square, uint32_t t) const {
    const float distance = std::sqrt(square);
    if constexpr (kBack) return in_.before.errorOf(t) + distance;
    const bool foreign = in_.charts.of[t] != in_.charts.of[own_];
    return in_.before.errorOf(own_) + std::max(distance, foreign ? in_.charts.reach[own_] : 0);
  }

  float errorOf(const Corner& corner, uint32_t t) {
    const Facet& facet = target(t).facet;
    const Float4 sides = facet.sides(corner.place);
    return errorAt(wholeSquare(corner, facet.distanceSquared(corner.place, sides), sides, t), t);
  }

  void accept(uint32_t t, float error) {
    TriangleBounds& known = out_.triangles[kBack ? own_ : t];
    known.error = std::max(known.error, error);
    if constexpr (kBack) known.stretch = std::max(known.stretch, in_.before.stretchOf(t));
  }

  /// Gives `t` what lies within its walls, and its neighbours the rest. `passed` has a bit for each
  /// wall that the piece is known to be within.
  void walk(const Piece& piece, uint32_t t, uint32_t passed, int steps, int halvings) {
    const Target& here = target(t);
    std::array<Float4, Piece::kCapacity> sides;
    std::array<float, Piece::kCapacity> squares;
    Float4 lowest = {};
    float square = 0;
    for (uint32_t i = 0; i < piece.size; ++i) {
      sides[i] = here.facet.sides(piece.corners[i].place);
      lowest = min(lowest, sides[i] + here.tilts * sides[i][3]);
      squares[i] = here.facet.distanceSquared(piece.corners[i].place, sides[i]);
      square = std::max(square, squares[i]);
    }
    const float close = kCloseShare * bound_;
    const auto worst_wall = [&](uint32_t ignored) {
      int wall = -1;
      float depth = -close / 2;
      for (int k = 0; k < 3; ++k) {
        if ((ignored >> k & 1) == 0 && lowest[k] < depth) wall = k, depth = lowest[k];
      }
      return steps < kMostSteps && piece.canSplit() ? wall : -1;
    };
    int wall = square > close * close ? worst_wall(passed | here.open) : -1;
    if (wall < 0) {
      for (uint32_t i = 0; i < piece.size && (!own_uvs_.empty() || !in_.motions.empty()); ++i) {
        square = std::max(square, wholeSquare(piece.corners[i], squares[i], sides[i], t));
      }
      const float error = errorAt(square, t);
      if (error <= bound_) return accept(t, error);
      wall = worst_wall(passed);
      if (wall < 0) return settle(piece, t, halvings);
    }
    Piece inside;
    Piece outside;
    piece.split([&](uint32_t i) { return sides[i][wall] + here.tilts[wall] * sides[i][3]; }, inside,
                outside);
    if (inside.size > 0) walk(inside, t, passed | 1U << wall, steps + 1, halvings);
    if (outside.size == 0) return;
    if ((here.open >> wall & 1) != 0) return settle(outside, t, halvings);
    const uint32_t twin = onto_.twins[4 * t + wall];
    walk(outside, twin / 4, 1U << twin % 4, steps + 1, halvings);
  }

  /// Finds a triangle that is near enough to a point, or else the nearest. Since no bound can be
  /// below that one's error, it raises the bound.
  uint32_t search(const Corner& corner, uint32_t t) {
    float best = errorOf(corner, t);
    const float enough = bound_ / kSlack;
    if (best <= enough) return t;
    if (!tree_) tree_.emplace(onto_);
    float reach = best;
    tree_->searchNear(corner.place, reach, [&](uint32_t other) {
      if (kBack && in_.before.members[other] != in_.before.members[own_]) return;
      const float error = errorOf(corner, other);
      if (error >= best) return;
      best = error, t = other;
      reach = best <= enough * 0.7F ? 0 : best;
    });
    // The more searches there have been, the more slack, so that a tangle takes linear time.
    if (++searches_ % (4 * onto_.triangleCount()) == 0) bound_ *= kSlack;
    bound_ = std::max(bound_, best * kSlack);
    return t;
  }

  /// For a piece that the walk could not place within the bound.
  void settle(const Piece& piece, uint32_t t, int halvings) {
    const Corner* worst = nullptr;
    const auto error_at = [&](uint32_t triangle) {
      float most = -1;
      for (const Corner& corner : piece.all()) {
        const float error = errorOf(corner, triangle);
        if (!(error <= most)) most = error, worst = &corner;
      }
      return most;
    };
    const float error = error_at(t);
    if (error <= bound_) return accept(t, error);
    const uint32_t other = search(*worst, t);
    if (error <= bound_) return accept(t, error);
    const float other_error = error_at(other);
    if (other_error <= bound_ || halvings == kMostHalvings) {
      bound_ = std::max(bound_, std::min(error, other_error));
      return accept(other_error < error ? other : t, std::min(error, other_error));
    }
    std::array<Piece, 2> halves;
    halve(piece, halves);
    for (const Piece& half : halves) {
      if (half.size == 0) continue;
      Corner middle = {};
      for (const Corner& c : half.all())
        middle = {middle.place + c.place, middle.weights + c.weights};
      middle = {middle.place / static_cast<float>(half.size),
                middle.weights / static_cast<float>(half.size)};
      walk(half, search(middle, errorOf(middle, other) < errorOf(middle, t) ? other : t), 0,
           kMostSteps - 12, halvings + 1);
    }
  }

  static void halve(const Piece& piece, std::array<Piece, 2>& halves) {
    if (!piece.canSplit()) {
      const uint32_t middle = piece.size / 2;
      halves[0].size = middle + 1;
      halves[1].size = piece.size - middle + 1;
      for (uint32_t i = 0; i < halves[0].size; ++i) halves[0].corners[i] = piece.corners[i];
      for (uint32_t i = 0; i < halves[1].size; ++i)
        halves[1].corners[i] = piece.corners[(middle + i) % piece.size];
      return;
    }
    Box4 box;
    for (const Corner& corner : piece.all()) box.add(corner.place);
    const int axis = box.toBox().longestAxis();
    const float middle = box.center()[axis];
    piece.split([&](uint32_t i) { return piece.corners[i].place[axis] - middle; }, halves[0],
                halves[1]);
  }

  const Inputs& in_;
  const Shape& from_;
  const Shape& onto_;
  Deviation& out_;
  float& bound_;           ///< Any error up to this is accepted.
  Array<uint32_t> slots_;  ///< Per triangle, in targets_.
  Array<Target> targets_;
  std::vector<UvTriangle> uvs_;  ///< Per target and UV set.
  std::vector<Float4> own_uvs_;  ///< Three per UV set.
  std::optional<RunTree> tree_;
  uint32_t searches_ = 0;
  uint32_t own_ = 0;  ///< The triangle that is being covered.
};

}  // namespace

Deviation measureDeviation(const GroupMesh& before, const Collapsed& after, const Charts& charts,
                           std::span<const Refit> refits, std::span<const Motion> motions,
                           float claim) {
  Inputs in = {before, after.shape, {}, motions, charts};
  for (const Refit& refit : refits) {
    if (refit.kind() == Layer::Kind::kUv) in.uvs.push_back(&refit);
  }
  const uint32_t count = before.shape.triangleCount();
  Deviation out = {std::vector<TriangleBounds>(count), 0};
  float bound = std::max(claim, kRounding);
  Coverer<false> forth(in, out, bound);
  Coverer<true> back(in, out, bound);
  for (uint32_t t = 0; t < count; ++t) {
    if (before.repeats[t] != 0) continue;
    bool same = after.shape.alive[t] != 0;
    bool same_uvs = true;
    for (uint32_t c = 4 * t; c < 4 * t + 3 && same; ++c) {
      same = after.shape.corners[c] == before.shape.corners[c] &&
             after.moved[after.shape.corners[c]] == 0;
      for (const Refit* uvs : in.uvs)
        same_uvs &= toVec(uvs->before(before, c)) == toVec(uvs->after(before, c));
    }
    if (same) {
      out.triangles[t] = {std::max(out.triangles[t].error, before.errorOf(t)), before.stretchOf(t)};
    } else {
      forth.cover(t, after.heirs[t]);
    }
    if (after.shape.alive[t] != 0 && !(same && same_uvs)) back.cover(t, t);
  }
  for (TriangleBounds& bounds : out.triangles)
    out.largest = std::max(out.largest, bounds.error += kRounding);
  return out;
}

}  // namespace meshbake::lod
