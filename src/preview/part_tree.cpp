#include "preview/part_tree.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/geometry.hpp"
#include "base/printable.hpp"

namespace meshbake::preview {
namespace {

/// A node or an instance. Parents come before their children.
struct Branch {
  const char* name;
  uint32_t parent;
  uint32_t size = 0;  ///< Its parts, itself included; 0 if it has nothing to draw.
};

/// Sets `instance_branches` too.
std::vector<Branch> branchesOf(const Pack& pack, std::vector<uint32_t>& instance_branches) {
  std::vector<Branch> branches;
  for (const MbSceneNode& node : pack.sceneNodes()) branches.push_back({node.name, node.parent});
  std::vector<uint32_t> counts(branches.size());
  for (const MbInstance& instance : pack.instances()) {
    if (instance.node != MB_NONE) ++counts[instance.node];
  }
  for (const MbInstance& instance : pack.instances()) {
    uint32_t& branch = instance_branches.emplace_back(MB_NONE);
    if ((instance.flags & MB_INSTANCE_HIDDEN) != 0) continue;
    branch = instance.node;
    if (branch == MB_NONE || counts[branch] > 1) {
      const char* material = pack.materials()[instance.material].name;
      branches.push_back({branch == MB_NONE ? instance.name : material, branch});
      branch = static_cast<uint32_t>(branches.size() - 1);
    }
    branches[branch].size = 1;
    if (*branches[branch].name == 0) branches[branch].name = pack.meshes()[instance.mesh].name;
  }
  for (size_t i = branches.size(); i-- > 0;) {
    if (branches[i].size == 0 || branches[i].parent == MB_NONE) continue;
    uint32_t& size = branches[branches[i].parent].size;
    size = std::max(size, 1U) + branches[i].size;
  }
  return branches;
}

/// Per part, a hash of the names up to its root and of its rank among those that share them.
std::vector<uint64_t> pathKeys(const PartTree& tree) {
  std::vector<uint64_t> keys;
  std::unordered_map<uint64_t, uint32_t> ranks;
  for (const Part& part : tree.parts) {
    const uint64_t above = part.parent == MB_NONE ? 0 : keys[part.parent];
    const uint64_t path = mixHash(above, std::hash<std::string>()(part.name));
    keys.push_back(mixHash(path, ranks[path]++));
  }
  return keys;
}

void keepChoices(const PartTree& before, PartTree& tree) {
  if (before.parts.empty()) return;
  std::unordered_map<uint64_t, const Part*> known;
  const Part* old = before.parts.data();
  for (const uint64_t key : pathKeys(before)) known[key] = old++;
  Part* part = tree.parts.data();
  for (const uint64_t key : pathKeys(tree)) {
    if (const auto found = known.find(key); found != known.end()) {
      part->is_shown = found->second->is_shown;
      part->is_open = found->second->is_open;
    }
    ++part;
  }
}

}  // namespace

PartTree partTreeOf(const Pack& pack, const PartTree& before) {
  PartTree tree;
  const std::vector<Branch> branches = branchesOf(pack, tree.instance_parts);
  std::vector<uint32_t> places(branches.size());
  std::vector<uint32_t> next_places(branches.size());  // For each one's next child.
  for (size_t i = 0; i < branches.size(); ++i) {
    const auto& [name, parent, size] = branches[i];
    if (size == 0) continue;
    Part part = {*name == 0 ? "(no name)" : printable(name), MB_NONE, 0, 0};
    if (parent == MB_NONE) {
      places[i] = static_cast<uint32_t>(tree.parts.size());
      tree.parts.resize(places[i] + size);
    } else {
      places[i] = next_places[parent];
      next_places[parent] += size;
      part.parent = places[parent];
      part.depth = tree.parts[part.parent].depth + 1;
    }
    next_places[i] = places[i] + 1;
    part.end = places[i] + size;
    // Exporters wrap a model in nodes that have one child each.
    part.is_open =
        parent == MB_NONE || (tree.parts[part.parent].is_open && branches[parent].size == size + 1);
    tree.parts[places[i]] = std::move(part);
  }
  for (uint32_t& part : tree.instance_parts) part = part == MB_NONE ? MB_NONE : places[part];
  keepChoices(before, tree);
  return tree;
}

}  // namespace meshbake::preview
