#include "quantize/scene_part.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/renumber.hpp"

namespace meshbake {

MeshUses::MeshUses(const Scene& scene, std::span<const uint32_t> instances)
    : places(instances.size()) {
  for (size_t i = 0; i < places.size(); ++i) places[i] = scene.instances[instances[i]].mesh;
  meshes = renumber(places, scene.meshes.size());
}

ScenePart::ScenePart(const Scene& scene, const Survey& survey, std::vector<uint32_t> chosen)
    : instance_sources(std::move(chosen)) {
  const MeshUses uses(scene, instance_sources);
  mesh_sources.assign(uses.meshes.begin(), uses.meshes.end());
  std::ranges::sort(mesh_sources);
  instances.reserve(instance_sources.size());
  for (const uint32_t i : instance_sources) {
    const Instance& instance = scene.instances[i];
    const auto mesh = std::ranges::lower_bound(mesh_sources, instance.mesh) - mesh_sources.begin();
    instances.push_back({static_cast<uint32_t>(mesh), instance.matrix});
  }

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
  own.reserve(mesh_sources.size());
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
