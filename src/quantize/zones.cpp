#include "quantize/zones.hpp"

#include <algorithm>

#include "base/box_tree.hpp"
#include "base/parallel.hpp"
#include "base/samples.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {
namespace {

/// Larger scenes get larger zones, since each has a root page, and may have to meet every other.
constexpr uint64_t kFewZones = 256;
/// A mesh with more bytes per triangle, as morph targets give it, weighs more than its triangles.
constexpr uint64_t kBytesPerWeight = 64;

/// A mesh's records weigh as much as so many triangles.
constexpr uint64_t kMeshWeight = 32;

/// The units, in an order that keeps neighbours together. `weights` is 0 for other numbers.
std::vector<uint32_t> orderByPlace(const Scene& scene, const Survey& survey,
                                   std::span<const uint32_t> units,
                                   std::span<const uint64_t> weights, uint64_t most) {
  const glm::dvec3 origin = toGlm(scene.instances[0].matrix)[3];
  std::vector<bool> placed(units.size());
  std::vector<Sample> samples;
  for (const Instance& instance : scene.instances) {
    const uint32_t unit = units[instance.mesh];
    if (survey.meshes[instance.mesh].triangles == 0 || placed[unit]) continue;
    placed[unit] = true;
    const WideBox box = placedBox(survey.meshes[instance.mesh].box, instance.matrix);
    samples.push_back({toVec(boxAround({box.low - origin, box.high - origin}).center()), unit});
  }
  std::vector<uint32_t> order;
  const auto is_light = [&](std::span<const Sample> run) {
    uint64_t weight = 0;
    for (const Sample& sample : run) weight += weights[sample.id];
    return weight <= most / 16;
  };
  forEachCompactRun(samples, is_light, [&](std::span<const Sample> run) {
    for (const Sample& sample : run) order.push_back(sample.id);
  });
  return order;
}

/// Per unit, its zone.
std::vector<uint32_t> cutIntoZones(const Scene& scene, const Survey& survey,
                                   std::span<const uint32_t> units, uint64_t least) {
  std::vector<uint64_t> weights(units.size());
  uint64_t total = 0;
  for (size_t m = 0; m < units.size(); ++m) {
    const MeshSurvey& mesh = survey.meshes[m];
    if (mesh.triangles == 0) continue;
    const uint64_t weight =
        kMeshWeight + std::max(mesh.size.triangles, mesh.size.bytes / kBytesPerWeight);
    weights[units[m]] += weight;
    total += weight;
  }
  std::vector<uint32_t> zones(units.size(), 0);
  if (total <= least) return zones;

  const uint64_t most = std::max(least, total / kFewZones);
  uint32_t count = 0;
  uint32_t open = 0;
  uint64_t left = 0;
  for (const uint32_t unit : orderByPlace(scene, survey, units, weights, most)) {
    if (weights[unit] > left && weights[unit] > most / 2) {
      zones[unit] = count++;  // Alone, so that the small ones around it stay together.
      continue;
    }
    if (weights[unit] > left) {
      open = count++;
      left = most;
    }
    zones[unit] = open;
    left -= weights[unit];
  }
  return zones;
}

}  // namespace

uint64_t searchBytesOf(const SourceSize& size) {
  // Fitted to scans, soups and foliage. Past one for two triangles, a vertex is on a seam or
  // border.
  const uint64_t open = size.vertices - std::min(size.vertices, size.triangles / 2);
  return 12 * size.triangles + 30 * size.vertices + 60 * open;
}

Zones::Zones(const Scene& whole, const Survey& measured, std::span<const uint32_t> units,
             uint64_t weight)
    : scene(whole), survey(measured), zone_of_(units.size(), MB_NONE) {
  const std::vector<uint32_t> of_units = cutIntoZones(scene, survey, units, weight);
  zones_.resize(std::ranges::max(of_units) + size_t{1});
  for (uint32_t m = 0; m < units.size(); ++m) {
    if (survey.meshes[m].triangles == 0) continue;
    zone_of_[m] = of_units[units[m]];
    zones_[zone_of_[m]].meshes.push_back(m);
  }
  for (uint32_t i = 0; i < scene.instances.size(); ++i) {
    if (ofInstance(i) != MB_NONE) zones_[ofInstance(i)].instances.push_back(i);
  }
  if (zones_.size() == 1) only_.emplace(scene, survey, zones_[0].instances);
}

uint64_t Zones::searchBytes(std::span<const uint32_t> instances) const {
  uint64_t bytes = 0;
  for (const uint32_t m : MeshUses(scene, instances).meshes) {
    const SourceSize& size = survey.meshes[m].size;
    bytes += (scene.meshes[m].stored ? size.bytes : 0) + searchBytesOf(size);
  }
  return bytes;
}

void Zones::forEach(const Need& need, uint64_t room, const Visit& visit) const {
  std::vector<size_t> wanted;
  std::vector<uint64_t> needs;
  for (size_t zone = 0; zone < zones_.size(); ++zone) {
    if (const uint64_t bytes = need(zone); bytes > 0) {
      wanted.push_back(zone);
      needs.push_back(bytes);
    }
  }
  parallelWithin(needs, room, [&](size_t i) {
    if (only_) return visit(0, *only_);
    visit(wanted[i], ScenePart(scene, survey, zones_[wanted[i]].instances));
  });
}

void Zones::search(const std::function<bool(size_t)>& wanted, uint64_t room,
                   const Visit& visit) const {
  forEach([&](size_t zone) { return wanted(zone) ? searchBytes(zones_[zone].instances) : 0; }, room,
          visit);
}

}  // namespace meshbake
