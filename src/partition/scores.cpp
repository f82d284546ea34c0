#include "partition/scores.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partition/scores.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshbake::HWY_NAMESPACE {

uint32_t bestVertexKernel(const Frontier& frontier, const glm::vec3& center, const glm::vec3& axis,
                          float cone_cost) {
  Cheapest cheapest(frontier.count);
  for (size_t i = 0; i < frontier.count; i += hn::Lanes(FloatTag())) {
    const Floats bend = splat(1 + cone_cost) - splat(cone_cost) * dot(frontier.normals, i, axis);
    cheapest.offer(distanceSquared(frontier.positions, i, center) * load(frontier.factors, i) *
                   bend);
  }
  return cheapest.item();
}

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

    const Floats turn = hn::Sqrt(distanceSquared(pool.axes, i, cluster.normals.center));
    const Floats spread = load(pool.spreads, i);
    const Floats triangles = load(pool.triangles, i);
    const Floats merged = hn::Min(mergedRadius(turn, own_spread, spread), splat(1));
    const Floats widening =
        (own_triangles * (merged - own_spread) + triangles * (merged - spread)) /
        (own_triangles + triangles);

    const auto misfit = hn::Or(load(pool.vertices, i) > splat(costs.vertex_room),
                               triangles > splat(costs.triangle_room));
    cheapest.offer(growth * splat(costs.per_length) + distance * splat(costs.per_distance) +
                   widening * splat(costs.per_spread) +
                   hn::IfThenElseZero(misfit, splat(costs.misfit)));
  }
  return cheapest.item();
}

}  // namespace meshbake::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshbake {

HWY_EXPORT(bestVertexKernel);
HWY_EXPORT(bestPieceKernel);

uint32_t bestVertex(const Frontier& frontier, const glm::vec3& center, const glm::vec3& axis,
                    float cone_cost) {
  return HWY_DYNAMIC_DISPATCH(bestVertexKernel)(frontier, center, axis, cone_cost);
}

uint32_t bestPiece(const Pool& pool, const Piece& cluster, const MergeCosts& costs) {
  return HWY_DYNAMIC_DISPATCH(bestPieceKernel)(pool, cluster, costs);
}

}  // namespace meshbake
#endif
