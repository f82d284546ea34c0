#include "quantize/neighbours.hpp"

#include "quantize/facet.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {

Neighbours::Neighbours(const Zones& zones, std::span<const float> steps)
    : scene_(zones.scene), steps_(steps), origin_(toGlm(scene_.instances[0].matrix)[3]) {
  if (zones.size() == 1) return;
  for (uint32_t i = 0; i < scene_.instances.size(); ++i) {
    const Instance& instance = scene_.instances[i];
    const MeshSurvey& mesh = zones.survey.meshes[instance.mesh];
    if (mesh.triangles == 0) continue;
    const double reach = reachOf(i);
    const auto add = [&](const Box& own) {
      const WideBox box = placedBox(own, instance.matrix);
      boxes_.push_back(boxAround({box.low - origin_ - reach, box.high - origin_ + reach}));
      instances_.push_back(i);
    };
    if (mesh.instances > 1) {
      add(mesh.box);
      continue;
    }
    for (const TriangleRun& run : zones.survey.runsOf(instance.mesh)) {
      if (run.collapsed < run.end - run.begin) add(run.box);
    }
  }
  tree_ = BoxTree(boxes_);
}

double Neighbours::reachOf(uint32_t instance) const {
  const Instance& placed = scene_.instances[instance];
  return layerReach(placed.matrix, steps_[placed.mesh]);
}

}  // namespace meshbake
