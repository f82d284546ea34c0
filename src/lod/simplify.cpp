#include "lod/simplify.hpp"

#include "lod/costs.hpp"
#include "lod/coverage.hpp"
#include "lod/deviation.hpp"

namespace meshbake::lod {
namespace {

/// A level that keeps more of the triangles than this is not worth its bytes.
constexpr float kUsefulShare = 0.75F;
/// Of the visibility, what a group claims at least. Less leaves more to the measured distance,
/// which then takes longer to bound and orders groups less by how they look.
constexpr float kClaimShare = 0.6F;

}  // namespace

std::optional<Simplified> simplifyGroup(GroupMesh mesh) {
  const float blur = estimateBlur(mesh);
  const std::vector<Motion> motions = findMotions(mesh);
  std::vector<Layer> layers = findLayers(mesh, motions, blur);
  Array<Quadric> quadrics = makeQuadrics(mesh, layers, blur);
  const Charts charts = findCharts(mesh, layers);
  Collapsed after = collapseEdges(mesh, charts, layers, std::move(quadrics));
  if (after.triangles == 0 || static_cast<float>(after.triangles) >
                                  kUsefulShare * static_cast<float>(mesh.shape.triangleCount())) {
    return std::nullopt;
  }
  std::vector<Refit> refits;
  for (Layer& layer : layers) {
    if (layer.kind() != Layer::Kind::kMotion) refits.emplace_back(mesh, after, layer);
  }
  keepCoverage(mesh, after);
  const float least = kClaimShare * after.visibility;
  const Deviation deviation = measureDeviation(mesh, after, charts, refits, motions, least);
  Simplified simpler = {rebuild(mesh, after, refits, deviation.triangles),
                        std::max(least, deviation.largest) / mesh.space.scale};
  if (simpler.mesh.indices.empty() || !std::isfinite(simpler.error)) return std::nullopt;
  return simpler;
}

}  // namespace meshbake::lod
