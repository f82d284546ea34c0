// The rules of the LOD hierarchy.

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/parallel.hpp"
#include "format/format.hpp"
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

void checkOrder(Checks& checks, uint32_t m) {
  const UnpackedPack& unpacked = checks.unpacked;
  const MbMeshletLod lod = unpacked.lod[m];
  const MbGroup& group = checks.pack.groups()[lod.group];
  if (lod.source == MB_NONE) {
    const auto held = [&](uint32_t vertex) {
      return glm::distance(toDouble(unpacked.positions[vertex]), toDouble(group.center)) <=
             group.radius;
    };
    if (group.error >= 0 && std::ranges::all_of(unpacked.vertices(unpacked.meshlets[m]), held)) {
      return;
    }
    checks.report(Rule::kLodOrder, group.mesh, m, "group {} does not bound its meshlet {}",
                  lod.group, m);
    return;
  }
  const MbGroup& source = checks.pack.groups()[lod.source];
  if (!std::isfinite(source.error) || !bounds(group, source) || group.level <= source.level) {
    checks.report(Rule::kLodOrder, group.mesh, m,
                  "meshlet {} comes from group {} (level {}, error {}, radius {}), which its own "
                  "group {} (level {}, error {}, radius {}) does not bound",
                  m, lod.source, source.level, source.error, source.radius, lod.group, group.level,
                  group.error, group.radius);
  }
  const MbPage& page = checks.pack.pages()[source.page];
  const std::span needed(checks.pack.info().dependencies + page.first_dependency,
                         page.dependency_count);
  if (group.page != source.page && std::ranges::find(needed, group.page) == needed.end()) {
    checks.report(Rule::kLodPages, group.mesh, m,
                  "page {} refines meshlet {} but does not depend on its page, {}", source.page, m,
                  group.page);
  }
}

/// An edge counts a number that changes sign with its direction, so the sum over some triangles
/// depends on their outline alone, and is zero for a closed surface.
uint64_t outlineOf(const UnpackedPack& unpacked, const MbMeshletDesc& meshlet) {
  std::array<uint64_t, format::kMaxMeshletSize> keys;
  std::ranges::transform(unpacked.vertices(meshlet), keys.begin(),
                         [&](uint32_t vertex) { return hashPoint(unpacked.positions[vertex]); });
  const uint8_t* corners = &unpacked.primitive_indices[meshlet.primBegin];
  const auto edge = [&](uint32_t from, uint32_t to) {
    const uint64_t a = keys[corners[from]];
    const uint64_t b = keys[corners[to]];
    return a * std::rotl(b, 32) - b * std::rotl(a, 32);
  };
  uint64_t sum = 0;
  for (uint32_t i = 0; i < 3 * meshlet.primCount; i += 3) {
    sum += edge(i, i + 1) + edge(i + 1, i + 2) + edge(i + 2, i);
  }
  return sum;
}

/// Every cut of a closed mesh is closed if each group has the outline of its replacement. An open
/// mesh is not held to this, since its own borders are simplified too.
void checkBorders(Checks& checks) {
  const UnpackedPack& unpacked = checks.unpacked;
  const std::span groups = checks.pack.groups();
  std::vector<std::atomic<uint64_t>> changes(groups.size());
  std::vector<std::atomic<uint64_t>> openings(unpacked.meshes.size());
  parallelBlocks(unpacked.lod.size(), kCheckMeshlets, [&](size_t begin, size_t end) {
    for (size_t m = begin; m < end; ++m) {
      const MbMeshletLod lod = unpacked.lod[m];
      const uint64_t outline = outlineOf(unpacked, unpacked.meshlets[m]);
      changes[lod.group] += outline;
      (lod.source == MB_NONE ? openings[groups[lod.group].mesh] : changes[lod.source]) -= outline;
    }
  });
  for (size_t g = 0; g < groups.size(); ++g) {
    const MbGroup& group = groups[g];
    if (changes[g] == 0 || openings[group.mesh] != 0 || std::isinf(group.error)) continue;
    checks.report(Rule::kLodBorder, group.mesh, g,
                  "replacing group {} of level {} opens a crack in a closed surface", g,
                  group.level);
  }
}

void checkNodes(Checks& checks) {
  const MbInfo& info = checks.pack.info();
  std::vector<uint32_t> visits(info.group_count);
  std::vector<bool> walked(info.node_count);
  for (uint32_t mesh = 0; mesh < info.mesh_count; ++mesh) {
    std::vector<uint32_t> pending = {info.meshes[mesh].root_node};
    while (!pending.empty()) {
      const uint32_t index = pending.back();
      pending.pop_back();
      if (index == MB_NONE || walked[index]) continue;
      walked[index] = true;
      const MbNode& node = info.nodes[index];
      for (uint32_t child = node.first_child; child < node.first_child + node.child_count;
           ++child) {
        if (node.is_leaf == 0) {
          pending.push_back(child);
        } else if (info.groups[child].mesh == mesh) {
          ++visits[child];
        }
        if (node.is_leaf == 0
                ? bounds(node, info.nodes[child])
                : bounds(node, info.groups[child]) && info.groups[child].mesh == mesh) {
          continue;
        }
        checks.report(Rule::kLodNodes, mesh, index, "node {} does not bound its child {}", index,
                      child);
      }
    }
  }
  for (uint32_t g = 0; g < info.group_count; ++g) {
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

void checkLod(Checks& checks) {
  parallelBlocks(checks.unpacked.lod.size(), kCheckMeshlets, [&](size_t begin, size_t end) {
    for (size_t m = begin; m < end; ++m) checkOrder(checks, static_cast<uint32_t>(m));
  });
  checkBorders(checks);
  checkNodes(checks);
}

}  // namespace meshbake
