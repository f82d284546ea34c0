// Edges wait in buckets by cost. A collapse nearly always makes its neighbours dearer, so nothing
// is updated then: an edge is priced again when its turn comes, and goes back if the price has
// risen.

#include "lod/collapse.hpp"

#include <algorithm>
#include <optional>

#include "lod/edge_queue.hpp"
#include "lod/facet.hpp"
#include "lod/run_tree.hpp"

namespace meshbake::lod {
namespace {

// The weights here and in costs.cpp and layer.cpp were chosen for the fewest triangles in the
// benchmark's pictures.

// A group is reduced to the first share of its triangles, and then on to the next power of two of
// error, but not below the second. Larger shares make larger packs.
constexpr float kEnoughShare = 0.48F;
constexpr float kLeastShare = 0.3F;
/// A cost shows as much as a length of this times its fourth root.
constexpr float kVisibility = 0.7F;
// Of the square of an area that is lost or gained, and of one that turns over.
constexpr float kAreaWeight = 1.5F;
constexpr float kFlipWeight = 0.3F;
/// A collapse that changes the area around it by less than this share leaves the surface in place.
constexpr float kSmoothShare = 0.1F;
// How much of a distance shows: from a lost point to the surface, of a chart from its place, and
// from a new point to the old surface. Lower weights save triangles, but loosen the claims.
constexpr float kDistanceWeight = 0.6F;
constexpr float kDriftWeight = 0.5F;
constexpr float kReachWeight = 0.67F;
/// A point stays where it is unless moving saves this factor.
constexpr float kStayFactor = 1.5F;
/// Of an edge's length to the fourth: where nothing else costs, short edges go first.
constexpr float kLengthWeight = 1e-7F;
/// An edge's first price is this share of that at its better end, which is about what the best
/// place costs.
constexpr float kFirstShare = 0.4F;
/// A point with more triangles stays in place, so that a fan takes linear time.
constexpr uint32_t kHubTriangles = 48;
/// An edge whose price has risen by no more buckets than this goes ahead, which saves a pricing.
constexpr uint32_t kLateBuckets = 6;
/// An edge that its surroundings forbid is tried again at eight times the cost.
constexpr uint32_t kRetryBuckets = 24;

float visibilityOf(float cost) {
  return kVisibility * std::sqrt(std::sqrt(cost));
}
float costOf(float visibility) {
  const float root = visibility / kVisibility;
  return root * root * root * root;
}

class Collapser {
 public:
  Collapser(const GroupMesh& mesh, const Charts& charts, std::span<Layer> layers,
            Array<Quadric> quadrics)
      : mesh_(mesh),
        charts_(charts),
        layers_(layers),
        rigid_(!mesh.object->moves()),
        out_{mesh.shape,
             Array<uint32_t>(mesh.shape.triangleCount()),
             Array<uint8_t>(mesh.flags.size(), 0),
             std::vector<glm::vec3>(mesh.flags.size()),
             {},
             0,
             0,
             0},
        shape_(out_.shape),
        quadrics_(std::move(quadrics)),
        points_(mesh.flags.size()),
        witnesses_(shape_.points),
        around_(shape_.corners.size()),
        queue_(shape_.corners.size()) {
    if (const auto uvs = std::ranges::find(layers, Layer::Kind::kUv, &Layer::kind);
        uvs != layers.end())
      uvs_ = &*uvs;
    for (size_t p = 0; p < points_.size(); ++p) {
      points_[p] = {MB_NONE, 0, mesh.history[p].error, 0, mesh.flags[p]};
      out_.rooms.push_back(mesh.history[p].room);
    }
    for (uint32_t t = 0; t < shape_.triangleCount(); ++t) {
      out_.heirs[t] = t;
      if (shape_.alive[t] == 0) continue;
      ++out_.triangles;
      for (uint32_t c = 4 * t; c < 4 * t + 3; ++c) {
        Point& point = points_[shape_.corners[c]];
        around_[c] = std::exchange(point.first, c);
        ++point.triangles;
      }
    }
  }

  Collapsed run() {
    for (uint32_t t = shape_.triangleCount(); t-- > 0;) {
      for (uint32_t c = 4 * t; c < 4 * t + 3 && shape_.alive[t] != 0; ++c) {
        if (c < shape_.twins[c]) queue_.push(c, EdgeQueue::bucketOf(price<false>(c).cost));
      }
    }
    // Each locked point keeps about one triangle alive.
    const auto locked = static_cast<float>(
        std::ranges::count_if(mesh_.flags, [](uint8_t f) { return (f & kLocked) != 0; }));
    const float spare = std::max(static_cast<float>(shape_.triangleCount()) - locked, 0.0F);
    const auto enough = static_cast<uint32_t>(locked + spare * kEnoughShare);
    const auto least = static_cast<uint32_t>(locked + spare * kLeastShare);
    // Groups stop at the same few errors in the world, so that a cut is as if made in one go.
    const float to_world = mesh_.object->scale / mesh_.space.scale;
    float rung = kInfinity;
    for (; bucket_ < EdgeQueue::kEnd && out_.triangles > least; ++bucket_) {
      if (queue_.isEmpty(bucket_)) continue;
      limit_ = visibilityOf(EdgeQueue::leastCostOf(bucket_ + 1));
      if (limit_ > rung) break;
      while (!queue_.isEmpty(bucket_) && out_.triangles > least) attempt(queue_.pop(bucket_));
      if (out_.triangles <= enough && rung == kInfinity) {
        rung = std::ldexp(2.0F, std::ilogb(limit_ * to_world)) / to_world;
      }
    }
    findHeirs();
    return std::move(out_);
  }

 private:
  struct Point {
    uint32_t first;  ///< A corner at it; around_ leads to the others, dead ones among them.
    uint32_t triangles;
    float error;
    float drift;  ///< How far it has dragged a chart over others.
    uint8_t flags;
  };

  struct Move {
    uint32_t from, to;  ///< Points; `to` is left.
    Float4 offset;      ///< Of its new place.
    bool stays;         ///< That is zero.
    float cost;
  };

  /// Where a move puts its point.
  struct Landing {
    Float4 place;
    glm::vec3 position;  ///< The same in the object's space, unless the point stays.
    float room;
    float drift = 0;
    bool smooth = false;
  };

  [[nodiscard]] bool isFixed(uint32_t point) const {
    return (points_[point].flags & kLocked) != 0 || points_[point].triangles > kHubTriangles;
  }

  /// The cheapest way to collapse an edge, by the quadrics alone; or unless `kExact`, a guess at
  /// its cost.
  template <bool kExact>
  Move price(uint32_t edge) {
    const uint32_t end = nextCorner(edge);
    const uint32_t a = shape_.corners[edge];
    const uint32_t b = shape_.corners[end];
    const bool a_fixed = isFixed(a);
    const bool b_fixed = isFixed(b);
    if (a_fixed && b_fixed) return {a, b, Float4{}, true, kInfinity};
    const Float4 origin = shape_.points[a];
    const Float4 span = shape_.points[b] - origin;
    Quadric sum = quadrics_[b].movedBy(-span);
    sum.add(quadrics_[a]);
    const uint32_t twin = shape_.twins[edge];
    const uint32_t* v = mesh_.vertex_of.data();
    for (Layer& layer : layers_) {
      const uint32_t first = layer.wedge(v[edge]);
      const uint32_t second = layer.wedge(v[end]);
      if (layer.blends(first, second)) layer.addJoinCost(first, second, origin, sum);
      if (twin == MB_NONE) continue;
      const uint32_t third = layer.wedge(v[nextCorner(twin)]);
      const uint32_t fourth = layer.wedge(v[twin]);
      if ((third != first || fourth != second) && layer.blends(third, fourth)) {
        layer.addJoinCost(third, fourth, origin, sum);
      }
    }
    const float square = lengthSquared(span);
    const float floor = kLengthWeight * square * square;
    const float at_a = b_fixed ? kInfinity : sum.b[3];
    const float at_b = a_fixed ? kInfinity : sum.at(span);
    const bool keep_a = at_a <= at_b;
    Move move = {keep_a ? b : a, keep_a ? a : b, Float4{}, true,
                 std::abs(keep_a ? at_a : at_b) + floor};
    if (a_fixed || b_fixed || !rigid_) return move;
    if constexpr (!kExact) return {move.from, move.to, Float4{}, true, kFirstShare * move.cost};
    const Float4 best = sum.lowest(span * 0.5F);
    const float cost = std::abs(sum.at(best)) + floor;
    if (kStayFactor * cost + floor >= move.cost || lengthSquared(best - span * 0.5F) > 4 * square)
      return move;
    return {move.from, move.to, keep_a ? best : best - span, false, cost};
  }

  /// Sorts the live corners at a point into those of triangles that also have `other`, and the
  /// rest.
  void gather(uint32_t point, uint32_t other, bool list_lost) {
    for (uint32_t* link = &points_[point].first; *link != MB_NONE;) {
      const uint32_t c = *link;
      if (shape_.alive[c / 4] == 0) {
        *link = around_[c];
        continue;
      }
      link = &around_[c];
      if (shape_.corners[nextCorner(c)] != other && shape_.corners[previousCorner(c)] != other) {
        kept_.push_back(c);
      } else if (list_lost) {
        lost_.push_back(c);
      }
    }
  }

  /// The corner of a lost triangle that is at neither end of the edge.
  [[nodiscard]] uint32_t apexOf(uint32_t lost, const Move& move) const {
    return shape_.corners[nextCorner(lost)] == move.to ? previousCorner(lost) : nextCorner(lost);
  }

  /// The one at the point that is left.
  [[nodiscard]] uint32_t endOf(uint32_t lost, const Move& move) const {
    return shape_.corners[nextCorner(lost)] == move.to ? nextCorner(lost) : previousCorner(lost);
  }

  /// Whether an edge between locked points, which another group may have too, would be left bare.
  [[nodiscard]] bool baresLockedEdge(const Move& move) const {
    if ((points_[move.to].flags & kLocked) == 0) return false;
    return std::ranges::any_of(lost_, [&](uint32_t lost) {
      const uint32_t apex = apexOf(lost, move);
      if ((points_[shape_.corners[apex]].flags & kLocked) == 0) return false;
      const uint32_t heir = shape_.twins[apex == nextCorner(lost) ? lost : apex];
      return heir == MB_NONE || shape_.corners[previousCorner(heir)] == move.to;
    });
  }

  /// Whether a triangle would get two corners at one place, and be dropped unmeasured.
  [[nodiscard]] bool meetsNeighbour(Float4 place) const {
    return std::ranges::any_of(kept_, [&](uint32_t c) {
      return allEqual(place, shape_.at(nextCorner(c))) ||
             allEqual(place, shape_.at(previousCorner(c)));
    });
  }

  /// The cost of the area that the triangles gain, lose or turn over.
  float areaCost(Float4 place, bool& smooth) const {
    float before = 0;
    float after = 0;
    float turned = 0;
    for (const uint32_t c : lost_) before += length(shape_.normal(c / 4));
    for (const uint32_t c : kept_) {
      const Float4 next = shape_.at(nextCorner(c));
      const Float4 base = shape_.at(previousCorner(c)) - next;
      const Float4 old_normal = cross(base, shape_.at(c) - next);
      const Float4 new_normal = cross(base, place - next);
      const float size = length(new_normal);
      before += length(old_normal);
      after += size;
      // Against its first normal, so that it cannot turn over in several steps.
      turned += dot(new_normal, mesh_.normals[c / 4]) < 0 ? size : 0;
    }
    const float change = std::abs(after - before) / 2;
    turned /= 2;
    smooth = change < kSmoothShare * before / 2 && turned == 0;
    return kAreaWeight * change * change + kFlipWeight * turned * turned;
  }

  /// How far `p` is from the triangles after the move, or any distance below `enough` if it is
  /// nearer. Sets host_ to a point of the triangle that was found.
  float distanceAfter(Float4 p, const Move& move, Float4 place, float enough) {
    host_ = move.to;
    float nearest = remains_ ? length(p - place) : kInfinity;
    for (size_t i = 0; i < kept_.size() && nearest > enough; ++i) {
      const Facet facet(place, shape_.at(nextCorner(kept_[i])),
                        shape_.at(previousCorner(kept_[i])));
      nearest = std::min(nearest, std::sqrt(facet.distanceSquared(p)));
    }
    if (nearest <= enough || remains_) return nearest;
    if (!tree_) tree_.emplace(mesh_.shape);
    float reach = std::min(nearest, 2 * enough);
    tree_->searchNear(p, reach, [&](uint32_t t) {
      if (shape_.alive[t] == 0) return;
      for (uint32_t c = 4 * t; c < 4 * t + 3; ++c) {
        if (shape_.corners[c] == move.from || (shape_.corners[c] == move.to && !move.stays)) return;
      }
      const Facet facet(shape_.at(4 * t), shape_.at(4 * t + 1), shape_.at(4 * t + 2));
      const float distance = std::sqrt(facet.distanceSquared(p));
      if (distance >= nearest) return;
      nearest = distance, host_ = shape_.corners[4 * t];
      reach = distance <= enough ? 0 : std::min(reach, distance);
    });
    return std::min(nearest, 2 * enough);
  }

  /// Quadrics miss a tip that is drawn in and a part that vanishes. So each point has a witness,
  /// the farthest of the places that it stands for, which must stay near the surface.
  float distanceCost(const Move& move, Float4 place) {
    leaving_.clear();
    leaving_.push_back({move.from, 0});
    if (!move.stays || !remains_) leaving_.push_back({move.to, 0});
    for (const uint32_t lost : lost_) {
      const uint32_t apex = shape_.corners[apexOf(lost, move)];
      if (points_[apex].triangles <= lost_.size()) leaving_.push_back({apex, 0});
    }
    float farthest = 0;
    for (auto& [point, host] : leaving_) {
      const float error = points_[point].error;
      const float enough = std::max(limit_ / kDistanceWeight - error, limit_ / 8);
      const float distance = distanceAfter(witnesses_[point], move, place, enough);
      if (distance > enough) farthest = std::max(farthest, error + distance);
      host = host_;
    }
    return costOf(kDistanceWeight * farthest);
  }

  /// How far a texture slides at a vertex whose UVs change by this.
  [[nodiscard]] float slide(uint32_t corner, Float4 change) const {
    return length(change) * mesh_.stretches[mesh_.vertex_of[corner]];
  }

  /// Quadrics weigh by area, and so miss a small triangle whose texture slides far. That happens
  /// where two wedges that disagree are joined, and to a chart that has no triangle along the edge.
  [[nodiscard]] float driftAfter(const Move& move, Float4 place) const {
    const auto uv_at = [&](uint32_t corner, Float4 point) {
      return uvs_->fit(uvs_->wedge(mesh_.vertex_of[corner]), point);
    };
    float drift = 0;
    for (size_t i = 0; i < lost_.size() && uvs_ != nullptr; ++i) {
      drift = std::max(
          drift, slide(lost_[i], uv_at(lost_[i], place) - uv_at(endOf(lost_[i], move), place)));
    }
    if (((points_[move.from].flags | points_[move.to].flags) & (kOnSeam | kOnRim)) == 0)
      return drift;
    for (const uint32_t c : kept_) {
      if (std::ranges::any_of(
              lost_, [&](uint32_t lost) { return charts_.of[lost / 4] == charts_.of[c / 4]; }))
        continue;
      const float slid = uvs_ == nullptr ? 0 : slide(c, uv_at(c, place) - uv_at(c, shape_.at(c)));
      drift = std::max(
          drift, points_[shape_.corners[c]].drift + std::max(length(place - shape_.at(c)), slid));
    }
    return drift;
  }

  /// Whether a new point is near the triangles that it replaces. Along a sliver, moving costs
  /// little.
  [[nodiscard]] bool staysNear(Float4 place) const {
    const float reach = limit_ / kReachWeight;
    const auto near = [&](uint32_t c) {
      const Facet facet(shape_.at(c), shape_.at(nextCorner(c)), shape_.at(previousCorner(c)));
      return facet.distanceSquared(place) <= reach * reach;
    };
    // Most are near the edge itself.
    const Float4 from = shape_.at(lost_[0]);
    return std::ranges::any_of(lost_,
                               [&](uint32_t c) {
                                 return lengthSquared(place - from) <= reach * reach || near(c);
                               }) ||
           std::ranges::any_of(kept_, near);
  }

  /// Keeps a shell on its side of another: the new point must not pass the plane of any triangle
  /// that it replaces by more than the room that is left (Sander et al., "Silhouette Clipping",
  /// 2000). Returns false if it would, and cannot move.
  bool keepRoom(Move& move, Landing& landing) {
    Float4& place = landing.place;
    glm::vec3& position = landing.position;
    float& room = landing.room;
    const float side = std::copysign(1.0F, room);
    const auto for_each_plane = [&](const auto& visit) {
      for (const auto* corners : {&kept_, &lost_}) {
        for (const uint32_t c : *corners)
          visit(unitOrZero(shape_.normal(c / 4)) * side, shape_.at(c));
      }
    };
    float passed = 0;
    for_each_plane(
        [&](Float4 normal, Float4 at) { passed = std::max(passed, dot(normal, place - at)); });
    const float grain = mesh_.object->step * mesh_.space.scale;
    const float left = std::abs(room);
    room = std::copysign(std::max(left - passed, 0.0F), side);
    if (passed <= left + grain) return true;
    if (isFixed(move.to)) return false;
    if (move.stays) gather(move.to, move.from, false);

    Float4 away = {};
    for_each_plane([&](Float4 normal, Float4) { away -= normal; });
    away = unitOrZero(away);
    float distance = 0;
    bool steep = false;
    for_each_plane([&](Float4 normal, Float4 at) {
      constexpr float kLeastCosine = 0.2F;  // A steeper plane would send the point far away.
      const float cosine = -dot(normal, away);
      const float excess = dot(normal, place - at) - left;
      if (cosine > kLeastCosine) distance = std::max(distance, excess / cosine);
      steep |= cosine <= kLeastCosine && excess > grain;
    });
    // A closed outer shell stops there, with a few triangles. Any other shape has sharp edges.
    if (steep && side < 0 &&
        std::ranges::all_of(
            kept_, [&](uint32_t c) { return out_.rooms[shape_.corners[nextCorner(c)]] <= 0; }))
      return false;
    const auto cost_at = [&](Float4 p) {
      return quadrics_[move.to].at(p - shape_.points[move.to]) +
             quadrics_[move.from].at(p - shape_.points[move.from]);
    };
    // An outer shell grows beyond the object's box.
    position = snapToGrid(mesh_.space.toObject(place + away * distance), mesh_.object->step);
    move.cost += std::max(cost_at(mesh_.space.toGroup(position)) - cost_at(place), 0.0F);
    move.stays = false;
    place = mesh_.space.toGroup(position);
    return true;
  }

  void attempt(uint32_t edge) {
    if (shape_.alive[edge / 4] == 0 || queue_.holds(shape_.twins[edge])) return;
    // Each of these returns whether it put the edge back.
    const auto too_dear = [&](float cost, uint32_t latest = EdgeQueue::kEnd) {
      const uint32_t bucket = EdgeQueue::bucketOf(cost);
      if (bucket <= bucket_ + kLateBuckets && bucket < EdgeQueue::kEnd) return false;
      queue_.push(edge, std::min(bucket, latest));
      return true;
    };
    const auto unless = [&](bool allowed) {
      return !allowed && too_dear(kInfinity, bucket_ + kRetryBuckets);
    };

    Move move = price<true>(edge);
    if (too_dear(move.cost)) return;
    kept_.clear();
    lost_.clear();
    gather(move.from, move.to, true);
    if (lost_.size() == out_.triangles || unless(!baresLockedEdge(move))) return;
    remains_ = !kept_.empty() || points_[move.to].triangles > lost_.size();
    const size_t from_count = kept_.size();

    Landing landing = {shape_.points[move.to],
                       {},
                       PointHistory::tighter(out_.rooms[move.from], out_.rooms[move.to])};
    if (!move.stays) {
      gather(move.to, move.from, false);
      landing.position = mesh_.snap(landing.place + move.offset);
      landing.place = mesh_.space.toGroup(landing.position);
    }
    if (landing.room != kInfinity && (unless(keepRoom(move, landing)) || too_dear(move.cost)))
      return;
    if (unless(!meetsNeighbour(landing.place))) return;
    const bool inner = (points_[move.from].flags | points_[move.to].flags) == 0;
    if (!move.stays && !inner && unless(staysNear(landing.place))) return;
    landing.drift = driftAfter(move, landing.place);
    if (too_dear(costOf(kDriftWeight * landing.drift))) return;
    if (too_dear(move.cost + areaCost(landing.place, landing.smooth), bucket_ + kRetryBuckets))
      return;
    leaving_.clear();
    if (!landing.smooth && too_dear(distanceCost(move, landing.place))) return;
    collapse(move, landing, std::span(kept_).first(from_count));
  }

  /// `moving` are the corners that the lost point leaves behind.
  void collapse(const Move& move, const Landing& landing, std::span<const uint32_t> moving) {
    joinQuadrics(move, landing.place);
    for (const uint32_t lost : lost_) remove(lost, move);
    Point& to = points_[move.to];
    for (const uint32_t c : moving) {
      shape_.corners[c] = move.to;
      around_[c] = std::exchange(to.first, c);
    }
    to.triangles += static_cast<uint32_t>(moving.size());
    to.flags |= points_[move.from].flags;
    to.drift = std::max(to.drift, landing.drift);
    to.error = std::max(to.error, points_[move.from].error);
    points_[move.from].first = MB_NONE;
    shape_.points[move.to] = landing.place;
    if (landing.smooth) witnesses_[move.to] = landing.place;
    for (const auto& [point, host] : leaving_) {
      const Float4 at = shape_.points[host];
      if (lengthSquared(witnesses_[point] - at) > lengthSquared(witnesses_[host] - at))
        witnesses_[host] = witnesses_[point];
    }
    if (!move.stays) out_.moved[move.to] = 1, out_.positions[move.to] = landing.position;
    out_.rooms[move.to] = landing.room;
    out_.vanished += remains_ ? 0 : 1;
    out_.visibility = limit_;
  }

  /// Joins the wedges that the lost triangles lie between. None is joined twice, which would blend
  /// two charts.
  void joinQuadrics(const Move& move, Float4 place) {
    Quadric sum = quadrics_[move.to].movedBy(place - shape_.points[move.to]);
    sum.add(quadrics_[move.from].movedBy(place - shape_.points[move.from]));
    for (Layer& layer : layers_) {
      joins_.clear();
      for (const uint32_t lost : lost_) {
        const uint32_t from = layer.wedge(mesh_.vertex_of[lost]);
        const uint32_t to = layer.wedge(mesh_.vertex_of[endOf(lost, move)]);
        const auto taken = [&](uint32_t wedge) { return wedge == from || wedge == to; };
        if (from == to || std::ranges::any_of(joins_, taken) || !layer.blends(from, to)) continue;
        layer.addJoinCost(from, to, place, sum);
        layer.join(from, to);
        joins_.push_back(to);
      }
    }
    quadrics_[move.to] = sum;
  }

  /// The triangles beside a lost one become each other's neighbours.
  void remove(uint32_t lost, const Move& move) {
    const uint32_t apex = apexOf(lost, move);
    const uint32_t first = shape_.twins[apex];
    const uint32_t second = shape_.twins[previousCorner(apex)];
    if (first != MB_NONE) shape_.twins[first] = second;
    if (second != MB_NONE) shape_.twins[second] = first;
    const uint32_t beside = std::min(first, second);
    if (beside != MB_NONE && !queue_.holds(first) && !queue_.holds(second))
      queue_.push(beside, bucket_);
    shape_.alive[lost / 4] = 0;
    --out_.triangles;
    --points_[move.to].triangles;
    --points_[shape_.corners[apex]].triangles;
    out_.heirs[lost / 4] = beside != MB_NONE ? beside / 4 : kept_.empty() ? MB_NONE : kept_[0] / 4;
    removed_.push_back(lost / 4);
  }

  /// An heir dies after those that name it, so going backwards finds it settled.
  void findHeirs() {
    const auto any =
        static_cast<uint32_t>(std::ranges::find(shape_.alive, 1) - shape_.alive.begin());
    for (size_t i = removed_.size(); i-- > 0;) {
      uint32_t& heir = out_.heirs[removed_[i]];
      heir = heir == MB_NONE ? any : out_.heirs[heir];
      if (heir == MB_NONE || shape_.alive[heir] == 0) heir = any;
    }
    for (uint32_t t = 0; t < shape_.triangleCount(); ++t) {
      if (mesh_.shape.alive[t] == 0) out_.heirs[t] = any;
    }
  }

  const GroupMesh& mesh_;
  const Charts& charts_;
  std::span<Layer> layers_;
  Layer* uvs_ = nullptr;  ///< The first set.
  bool rigid_;            ///< If not, points stay where their joints and morph targets are known.
  Collapsed out_;
  Shape& shape_;
  Array<Quadric> quadrics_;
  std::vector<Point> points_;
  Array<Float4> witnesses_;
  Array<uint32_t> around_;
  EdgeQueue queue_;
  uint32_t bucket_ = 0;
  float limit_ = 0;  ///< The visibility of this bucket.
  std::optional<RunTree> tree_;
  std::vector<uint32_t> removed_;

  // Of the collapse at hand.
  std::vector<uint32_t> kept_, lost_, joins_;
  std::vector<std::pair<uint32_t, uint32_t>> leaving_;  ///< Points, and the host of each.
  bool remains_ = false;                                ///< Any triangle is left at the point.
  uint32_t host_ = 0;
};

}  // namespace

Collapsed collapseEdges(const GroupMesh& mesh, const Charts& charts, std::span<Layer> layers,
                        Array<Quadric> quadrics) {
  return Collapser(mesh, charts, layers, std::move(quadrics)).run();
}

}  // namespace meshbake::lod
