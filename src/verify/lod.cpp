// The rules of the LOD hierarchy.

#include <algorithm>
#include <cmath>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "unpack/geometry.hpp"
#include "verify/checks.hpp"

namespace meshbake {
namespace {

/// Whether `outer` holds the sphere of `inner` and has no less error. Each is a group or a node.
template <class Outer, class Inner>
bool bounds(const Outer& outer, const Inner& inner) {
  return inner.error >= 0 && outer.error >= inner.error &&
         glm::distance(toDouble(outer.center), toDouble(inner.center)) + inner.radius <=
             outer.radius;
}

bool dependsOn(const Pack& pack, uint32_t page, uint32_t other) {
  const MbPage& entry = pack.pages()[page];
  const std::span needed(pack.info().dependencies + entry.first_dependency, entry.dependency_count);
  return page == other || std::ranges::find(needed, other) != needed.end();
}

void checkOrder(Checks& checks, uint32_t m) {
  const UnpackedPack& unpacked = checks.unpacked;
  const MbMeshletLod lod = unpacked.lod[m];
  const MbGroup& group = checks.pack.groups()[lod.group];
  const uint64_t number = checks.meshletNumber(group.mesh, m);
  if (lod.source == MB_NONE) {
    const auto held = [&](uint32_t vertex) {
      return glm::distance(toDouble(unpacked.positions[vertex]), toDouble(group.center)) <=
             group.radius;
    };
    if (group.error >= 0 && std::ranges::all_of(unpacked.vertices(unpacked.meshlets[m]), held)) {
      return;
    }
    checks.report(Rule::kLodOrder, group.mesh, number, "group {} does not bound its meshlet {}",
                  lod.group, number);
    return;
  }
  const MbGroup& source = checks.pack.groups()[lod.source];
  if (!std::isfinite(source.error) || !bounds(group, source) || group.level <= source.level) {
    checks.report(Rule::kLodOrder, group.mesh, number,
                  "meshlet {} comes from group {} (level {}, error {}, radius {}), which its own "
                  "group {} (level {}, error {}, radius {}) does not bound",
                  number, lod.source, source.level, source.error, source.radius, lod.group,
                  group.level, group.error, group.radius);
  }
  const uint32_t page = checks.pack.groups()[checks.pack.info().group_leads[lod.group]].page;
  if (!dependsOn(checks.pack, source.page, page)) {
    checks.report(Rule::kLodPages, group.mesh, number,
                  "page {} refines meshlet {} but does not depend on its page, {}", source.page,
                  number, page);
  }
}

/// The records of one group agree, and all are loaded with its lead. A cell holds its instances.
void checkLeadsAndCells(Checks& checks) {
  const Pack& pack = checks.pack;
  for (uint32_t g = 0; g < pack.groups().size(); ++g) {
    const MbGroup& group = pack.groups()[g];
    const MbGroup& lead = pack.groups()[pack.info().group_leads[g]];
    if (!bounds(group, lead) || !bounds(lead, group) || group.level != lead.level) {
      checks.report(Rule::kLodOrder, group.mesh, g, "group {} differs from its lead", g);
    }
    if (!dependsOn(pack, lead.page, group.page)) {
      checks.report(Rule::kLodPages, group.mesh, g,
                    "the lead of group {} does not depend on its page", g);
    }
  }
  for (size_t i = 0; i < pack.instances().size(); ++i) {
    const MbInstance& instance = pack.instances()[i];
    if (instance.cell == MB_NONE) continue;
    const MbGroup& cell = pack.groups()[pack.cells()[instance.cell].group];
    const MbMesh& mesh = pack.meshes()[instance.mesh];
    const glm::dvec4 middle =
        toGlm(instance.matrix) *
        glm::dvec4((toDouble(mesh.box_min) + toDouble(mesh.box_max)) / 2.0, 1);
    if (glm::distance(middle, toGlm(pack.assemblyInstances()[0].matrix) *
                                  glm::dvec4(toDouble(cell.center), 1)) > cell.radius ||
        (mesh.flags & (MB_MESH_SKINNED | MB_MESH_MORPHED)) != 0 ||
        (instance.flags & MB_INSTANCE_HIDDEN) != 0) {
      checks.report(Rule::kLodOrder, instance.mesh, i,
                    "instance {} is outside its cell, deforms or is hidden", i);
    }
  }
}

void checkNodes(Checks& checks) {
  const MbInfo& info = checks.pack.info();
  std::vector<uint32_t> visits(info.group_count);
  for (uint32_t mesh = 0; mesh < info.mesh_count; ++mesh) {
    std::vector<uint32_t> pending = {info.meshes[mesh].root_node};
    while (!pending.empty()) {
      const uint32_t index = pending.back();
      pending.pop_back();
      if (index == MB_NONE) continue;
      const MbNode& node = info.nodes[index];
      for (uint32_t child = node.first_child; child < node.first_child + node.child_count;
           ++child) {
        if (node.is_leaf == 0) {
          pending.push_back(child);
        } else {
          ++visits[child];
        }
        if (node.is_leaf == 0 ? bounds(node, info.nodes[child])
                              : bounds(node, info.groups[child])) {
          continue;
        }
        checks.report(Rule::kLodNodes, mesh, index, "node {} does not bound its child {}", index,
                      child);
      }
    }
  }
  for (uint32_t g = 0; g < info.group_count - info.cell_count; ++g) {
    const MbGroup& group = info.groups[g];
    if (visits[g] != 1) {
      checks.report(Rule::kLodNodes, group.mesh, g, "its nodes lead to group {} {} times", g,
                    visits[g]);
    }
    if (std::isinf(group.error) && group.page >= info.root_page_count) {
      checks.report(Rule::kLodPages, group.mesh, g,
                    "the root group {} is in page {}, past the {} root pages", g, group.page,
                    info.root_page_count);
    }
  }
}

}  // namespace

void checkLodOrder(Checks& checks) {
  parallelBlocks(checks.unpacked.lod.size(), kCheckMeshlets, [&](size_t begin, size_t end) {
    for (size_t m = begin; m < end; ++m) checkOrder(checks, static_cast<uint32_t>(m));
  });
}

void checkHierarchy(Checks& checks) {
  checkLeadsAndCells(checks);
  checkNodes(checks);
}

}  // namespace meshbake
