#include "preview/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

template <class Visit>
void visitGroups(const shared::World& world, const shared::Sight& sight, const MbNode& node,
                 const Visit& visit) {
  if (!matters(sight, node)) return;
  for (uint32_t i = node.first_child; i < node.first_child + node.child_count; ++i) {
    if (node.is_leaf == 0) {
      visitGroups(world, sight, world.nodes.at[i], visit);
    } else if (matters(sight, shared::nodeOf(world.groups.at[i]))) {
      visit(i);
    }
  }
}

/// Returns how many meshlets it added.
uint64_t addStretches(const shared::World& world, uint32_t placement, std::vector<Stretch>& out) {
  const shared::Instance& instance = world.instances.at[placement % world.instance_count];
  const uint32_t root = world.meshes.at[instance.mesh].root_node;
  if ((instance.flags & shared::kHidden) != 0 || root == MB_NONE) return 0;
  if (instance.cell != MB_NONE &&
      !matters(cellSightOf(world, placement), shared::nodeOf(world.groups.at[instance.cell]))) {
    return 0;
  }
  uint64_t meshlets = 0;
  visitGroups(world, sightOf(world, placement), world.nodes.at[root], [&](uint32_t group) {
    const uint32_t count = meshletCountOf(world.groups.at[group]);
    if (count > 0) out.push_back({placement, group});
    meshlets += count;
  });
  return meshlets;
}

}  // namespace

std::vector<Stretch> findStretches(const Model& model, const shared::World& world) {
  constexpr size_t kBlock = 128;
  std::vector<std::vector<Stretch>> found(divideUp(model.placementCount(), kBlock));
  std::atomic<uint64_t> meshlets = 0;
  parallelBlocks(model.placementCount(), kBlock, [&](size_t begin, size_t end) {
    std::vector<Stretch>& block = found[begin / kBlock];
    uint64_t added = 0;
    for (size_t i = begin; i < end && meshlets + added <= kMaxFrameMeshlets; ++i) {
      added += addStretches(world, i, block);
    }
    meshlets += added;
    std::ranges::sort(block);
  });
  if (meshlets > kMaxFrameMeshlets) failCrowded(model);
  return flatten(std::move(found));
}

void failCrowded(const Model& model) {
  throw Error(ErrorKind::kUsage, fmt::format("{}: more than {} meshlets in one picture; {}",
                                             model.file().name(), kMaxFrameMeshlets,
                                             model.hasLod() ? "raise preview::Settings::pixel_error"
                                                            : "bake it with BakeOptions::lod"));
}

}  // namespace meshbake::preview
