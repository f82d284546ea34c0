#include "quantize/scene_part.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/renumber.hpp"

namespace meshbake {

ScenePart::ScenePart(const Scene& scene, const Survey& survey, std::vector<uint32_t> chosen)
    : instance_sources(std::move(chosen)) {
  std::vector<uint32_t> meshes;
  for (const uint32_t i : instance_sources) meshes.push_back(scene.instances[i].mesh);
  const Array<uint32_t> by_first_use = renumber(meshes, scene.meshes.size());
  mesh_sources.assign(by_first_use.begin(), by_first_use.end());
  std::ranges::sort(mesh_sources);
  std::vector<uint32_t> ranks;
  for (const uint32_t source : by_first_use) {
    ranks.push_back(static_cast<uint32_t>(std::ranges::lower_bound(mesh_sources, source) -
                                          mesh_sources.begin()));
  }
  instances.reserve(meshes.size());
  for (size_t i = 0; i < meshes.size(); ++i)
    instances.push_back({ranks[meshes[i]], scene.instances[instance_sources[i]].matrix});

  for (uint32_t m = 0; m < mesh_sources.size(); ++m) {
    surveys.push_back(survey.meshes[mesh_sources[m]]);
    for (const TriangleRun& run : survey.runsOf(mesh_sources[m])) runs.emplace_back(run).mesh = m;
  }
  loaded.resize(mesh_sources.size());
  const bool reads = std::ranges::any_of(
      mesh_sources, [&](uint32_t source) { return scene.meshes[source].stored != nullptr; });
  parallelFor(
      loaded.size(), [&](size_t m) { loaded[m] = LoadedMesh(scene.meshes[mesh_sources[m]]); },
      reads ? SIZE_MAX : 1);
}

uint32_t ScenePart::find(uint32_t source) const {
  const auto found = std::ranges::lower_bound(instance_sources, source);
  if (found == instance_sources.end() || *found != source) return MB_NONE;
  return static_cast<uint32_t>(found - instance_sources.begin());
}

std::vector<float> ScenePart::perMesh(std::span<const float> values) const {
  std::vector<float> own;
  for (const uint32_t source : mesh_sources) own.push_back(values[source]);
  return own;
}

std::vector<uint32_t> ScenePart::perInstance(std::span<const uint32_t> ids) const {
  std::vector<uint32_t> own;
  own.reserve(instance_sources.size());
  for (const uint32_t source : instance_sources) own.push_back(ids[source]);
  renumber(own, ids.size());
  return own;
}

}  // namespace meshbake
