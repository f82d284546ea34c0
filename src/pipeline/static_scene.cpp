#include "pipeline/static_scene.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/matrix.hpp"

namespace meshbake {
namespace {

/// Collects the placements, and a member of the assembly for each material and vertex layout.
class Collector {
 public:
  Collector(const Scene& scene, const SceneObjects& found)
      : scene_(scene), found_(found), placement_of_(scene.instances.size(), MB_NONE) {
    for (uint32_t i = 0; i < scene.instances.size(); ++i) {
      if (found.still[found.placements[i]]) add(i);
    }
  }

  lod::StaticScene out;
  std::vector<uint32_t> materials;  ///< Per member.

  [[nodiscard]] uint32_t placementOf(uint32_t instance) const { return placement_of_[instance]; }

 private:
  void add(uint32_t i) {
    const Instance& instance = scene_.instances[i];
    const auto [object, member] = found_.places[found_.plan_of[instance.mesh]];
    const std::vector<lod::Member>& members = found_.objects[object].members;
    if (found_.placements[i] == i) {
      placement_of_[i] = static_cast<uint32_t>(out.placements.size());
      out.placements.push_back(
          {object, toGlm(instance.matrix), static_cast<uint32_t>(out.looks.size())});
      out.looks.resize(out.looks.size() + members.size(), MB_NONE);
    }
    const uint32_t index = placement_of_[found_.placements[i]];
    const lod::Placement& placement = out.placements[index];
    uint32_t& look = out.looks[placement.first_look + member];
    // A node that draws one mesh twice keeps the second to itself.
    if (look != MB_NONE) return;
    placement_of_[i] = index;
    look = lookOf(members[member], instance.material);
    const auto scale = static_cast<float>(largestScale(placement.matrix));
    for (size_t set = 0; set < members[member].uv_lengths.size(); ++set) {
      float& length = out.members[look].uv_lengths[set];
      length = std::max(length, members[member].uv_lengths[set] * scale);
    }
  }

  uint32_t lookOf(const lod::Member& member, uint32_t material) {
    uint64_t key = scatter(material);
    for (const Field& field : member.layout.fields) key = scatter(key + hashField(field));
    const auto [entry, fresh] = known_.try_emplace(key, out.members.size());
    if (fresh) {
      const Material& m = scene_.materials[material];
      out.members.push_back({MB_NONE, m.double_sided ? uint32_t{MB_MESH_DOUBLE_SIDED} : 0,
                             member.layout, std::vector<float>(member.uv_lengths.size()),
                             isOpaque(m), m.double_sided});
      materials.push_back(material);
    }
    return entry->second;
  }

  const Scene& scene_;
  const SceneObjects& found_;
  std::vector<uint32_t> placement_of_;  ///< Per instance.
  std::unordered_map<uint64_t, uint32_t> known_;
};

}  // namespace

std::optional<AssemblyContent> addAssembly(const Scene& scene, uint64_t triangles,
                                           double contact_reach, const BakeOptions& options,
                                           SceneObjects& found, std::vector<MeshPlan>& plans,
                                           lod::Hierarchy& hierarchy) {
  Collector collector(scene, found);
  collector.out.stored_triangles = triangles;
  collector.out.contact_reach = contact_reach;
  const size_t first_patch = hierarchy.patches.size();
  const auto first_cell = static_cast<uint32_t>(hierarchy.groups.size());
  std::optional<lod::Assembly> assembly =
      lod::buildAssembly(collector.out, found.objects, options, hierarchy);
  if (!assembly) return std::nullopt;

  AssemblyContent content = {
      {assembly->origin.x, assembly->origin.y, assembly->origin.z}, {}, first_cell, {}, {}};
  for (const lod::Group& cell :
       std::span(hierarchy.groups).subspan(first_cell, assembly->cell_count)) {
    content.cells.push_back(
        {toFloat3(cell.sphere.center), cell.sphere.radius, cell.error, cell.level, 0});
  }
  for (uint32_t i = 0; i < scene.instances.size(); ++i) {
    if (found.plan_of[scene.instances[i].mesh] == MB_NONE) continue;
    const uint32_t placement = collector.placementOf(i);
    content.instance_cells.push_back(placement == MB_NONE ? MB_NONE : assembly->cells[placement]);
  }
  for (const lod::LevelPatch& level : std::span(hierarchy.patches).subspan(first_patch)) {
    for (uint32_t m = 0; m < level.clusters.size(); ++m) {
      lod::Member& member = assembly->object.members[level.clusters[m].member];
      if (member.mesh != MB_NONE) continue;
      member.mesh = static_cast<uint32_t>(plans.size());
      MeshPlan& plan = plans.emplace_back(MeshPlan{MB_NONE, {}, member.layout});
      plan.record.flags = member.flags;
      plan.record.box_min = plan.record.box_max =
          toFloat3(level.patch.positions[level.meshlets.vertices(m)[0]]);
      plan.record.position_step = assembly->object.step;
      content.materials.push_back(collector.materials[level.clusters[m].member]);
    }
  }
  found.objects.push_back(std::move(assembly->object));
  return content;
}

}  // namespace meshbake
