#include "partition/scores.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partition/scores.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshbake::HWY_NAMESPACE {

uint32_t bestVertexKernel(const Frontier& frontier, const Growth& growth) {
  Cheapest cheapest(frontier.count);
  for (size_t i = 0; i < frontier.count; i += hn::Lanes(FloatTag())) {
    const Floats beyond =
        hn::Max(splat(0), splat(growth.rim) - dot(frontier.normals, i, growth.axis));
    cheapest.offer(distanceSquared(frontier.positions, i, growth.center) *
                   load(frontier.factors, i) * (splat(1) + splat(growth.cone_cost) * beyond));
  }
  return cheapest.item();
}

// What a merge costs beside the growth of the sphere and the cone, fitted like grow.cpp's factors.
constexpr float kPerDistance = 1.2F;
constexpr float kPerRoomLeft = 0.096F;  ///< Large pieces first, since small ones fill gaps.
constexpr float kPerRoomWasted = 0.4F;  ///< For room that is too small for a quad.
constexpr float kPerSplit = 3;          ///< For a piece that does not fit whole.
constexpr float kQuadVertices = 4;

/// Of the smallest ball around two.
HWY_INLINE Floats mergedRadius(Floats distance, Floats a, Floats b) {
  return hn::Max(hn::Max(a, b), (distance + a + b) * splat(0.5F));
}

uint32_t bestPieceKernel(const Pool& pool, const Piece& cluster, const MergeCosts& costs) {
  const Floats own_radius = splat(cluster.space.radius);
  const Floats own_spread = splat(cluster.normals.radius);
  const Floats own_triangles = splat(cluster.triangles);
  Cheapest cheapest(pool.count);
  for (size_t i = 0; i < pool.count; i += hn::Lanes(FloatTag())) {
    const Floats distance = hn::Sqrt(distanceSquared(pool.centers, i, cluster.space.center));
    const Floats growth = mergedRadius(distance, own_radius, load(pool.radii, i)) - own_radius;

    const Floats triangles = load(pool.triangles, i);
    Floats widening = splat(0);
    if (costs.per_spread > 0) {
      const Floats turn = hn::Sqrt(distanceSquared(pool.axes, i, cluster.normals.center));
      const Floats spread = load(pool.spreads, i);
      const Floats merged = hn::Min(mergedRadius(turn, own_spread, spread), splat(1));
      widening = (own_triangles * (merged - own_spread) + triangles * (merged - spread)) /
                 (own_triangles + triangles);
    }

    const auto misfit = hn::Or(load(pool.vertices, i) > splat(costs.vertex_room),
                               triangles > splat(costs.triangle_room));
    const Floats left = hn::Max(splat(costs.vertex_room) - load(pool.vertices, i), splat(0));
    cheapest.offer((growth + distance * splat(kPerDistance)) * splat(costs.per_length) +
                   widening * splat(costs.per_spread) + left * splat(kPerRoomLeft) +
                   hn::IfThenElseZero(left < splat(kQuadVertices), left * splat(kPerRoomWasted)) +
                   hn::IfThenElseZero(misfit, splat(kPerSplit)));
  }
  return cheapest.item();
}

}  // namespace meshbake::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshbake {

HWY_EXPORT(bestVertexKernel);
HWY_EXPORT(bestPieceKernel);

uint32_t bestVertex(const Frontier& frontier, const Growth& growth) {
  return HWY_DYNAMIC_DISPATCH(bestVertexKernel)(frontier, growth);
}

uint32_t bestPiece(const Pool& pool, const Piece& cluster, const MergeCosts& costs) {
  return HWY_DYNAMIC_DISPATCH(bestPieceKernel)(pool, cluster, costs);
}

}  // namespace meshbake
#endif
