#include "pack/hierarchy.hpp"

#include <algorithm>

#include "base/spheres.hpp"

namespace meshbake {
namespace {

constexpr size_t kFanOut = 8;

struct Tree {
  MbNode node;
  std::vector<Tree> children;
};

/// `bounded(i)` is child i's MbNode or GroupRow.
template <class Bounded>
MbNode around(size_t count, const Bounded& bounded) {
  SphereBuilder spheres;
  float error = 0;
  for (size_t i = 0; i < count; ++i) {
    spheres.add({toVec(bounded(i).center), bounded(i).radius});
    error = std::max(error, bounded(i).error);
  }
  const Sphere sphere = spheres.finish();
  return {toFloat3(sphere.center), sphere.radius, error, 0, static_cast<uint32_t>(count), 0};
}

/// Neighbours in `trees` are neighbours in space, so runs of them become subtrees.
Tree join(std::span<Tree> trees) {
  if (trees.size() == 1) return std::move(trees[0]);
  Tree parent;
  const size_t parts = std::min(trees.size(), kFanOut);
  for (size_t i = 0; i < parts; ++i) {
    const size_t begin = i * trees.size() / parts;
    parent.children.push_back(join(trees.subspan(begin, (i + 1) * trees.size() / parts - begin)));
  }
  parent.node = around(parts, [&](size_t i) { return parent.children[i].node; });
  return parent;
}

void flatten(const Tree& tree, size_t place, std::vector<MbNode>& nodes) {
  nodes[place] = tree.node;
  if (tree.children.empty()) return;
  const size_t first = nodes.size();
  nodes[place].first_child = static_cast<uint32_t>(first);
  nodes.resize(first + tree.children.size());
  for (size_t i = 0; i < tree.children.size(); ++i) flatten(tree.children[i], first + i, nodes);
}

}  // namespace

uint32_t appendHierarchy(std::span<const format::GroupRow> groups, std::span<const GroupRun> runs,
                         std::vector<MbNode>& nodes) {
  std::vector<Tree> depths;
  std::vector<Tree> segments;
  for (size_t r = 0; r < runs.size(); ++r) {
    std::vector<Tree> leaves;
    for (uint32_t begin = 0; begin < runs[r].count; begin += kFanOut) {
      const uint32_t first = runs[r].first + begin;
      MbNode leaf = around(std::min<size_t>(kFanOut, runs[r].count - begin),
                           [&](size_t i) { return groups[first + i]; });
      leaf.first_child = first;
      leaf.is_leaf = 1;
      leaves.push_back({leaf, {}});
    }
    segments.push_back(join(leaves));
    if (r + 1 < runs.size() && runs[r + 1].depth == runs[r].depth) continue;
    depths.push_back(join(segments));
    segments.clear();
  }
  const size_t root = nodes.size();
  nodes.emplace_back();
  flatten(join(depths), root, nodes);
  return static_cast<uint32_t>(root);
}

}  // namespace meshbake
