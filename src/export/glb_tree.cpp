#include "export/glb_tree.hpp"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <set>

#include "base/geometry.hpp"
#include "base/matrix.hpp"
#include "format/format.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

/// A node may not shear. So this turns the matrix's columns in pairs until they are orthogonal
/// (one-sided Jacobi) and returns the rotation, for a child node, that undoes the turns.
glm::dmat4 removeShear(glm::dmat4& matrix) {
  glm::dmat4 turns(1);
  for (int round = 0; round < 30; ++round) {
    const int a = round % 3;
    const int b = (round + 1) % 3;
    const double overlap = glm::dot(matrix[a], matrix[b]);
    const double length_a = glm::length(matrix[a]);
    const double length_b = glm::length(matrix[b]);
    if (std::abs(overlap) <= (turns == glm::dmat4(1) ? 1e-6 : 1e-14) * length_a * length_b)
      continue;
    // At most 45 degrees: more would swap the columns, and leave some pair untouched.
    const double angle = std::atan(2 * overlap / (length_a * length_a - length_b * length_b)) / 2;
    glm::dmat4 turn(1);
    turn[a][a] = turn[b][b] = std::cos(angle);
    turn[a][b] = std::sin(angle);
    turn[b][a] = -std::sin(angle);
    matrix = matrix * turn;
    turns = turns * turn;
  }
  return glm::transpose(turns);
}

/// For a matrix without shear. Only these parts, and not a `matrix`, may flatten a node.
Trs decompose(const glm::dmat4& matrix) {
  const glm::dmat3 columns(matrix);
  std::array order = {2, 1, 0};
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return lengthSquared(columns[i]); });
  const auto [longest, middle, shortest] = order;
  glm::dmat3 axes(1);
  if (const glm::dvec3 axis = unitOrZero(columns[longest]); axis != glm::dvec3(0)) {
    const glm::dvec3 across =
        unitOrZero(glm::cross(glm::cross(axis, unitOrZero(columns[middle])), axis));
    axes[longest] = axis;
    axes[middle] = across != glm::dvec3(0) ? across : perpendicular(axis);
    axes[shortest] = glm::cross(axes[(shortest + 1) % 3], axes[(shortest + 2) % 3]);
  }
  const glm::dquat turn = glm::normalize(glm::quat_cast(axes));
  const auto scale = [&](int i) { return glm::dot(axes[i], columns[i]); };
  return {{matrix[3].x, matrix[3].y, matrix[3].z},
          {turn.x, turn.y, turn.z, turn.w},
          {scale(0), scale(1), scale(2)}};
}

/// Whether glTF takes the parts as they are.
bool hasUnitRotation(const Trs& trs) {
  constexpr double kFloatRounding = 1e-6;
  const auto& [x, y, z, w] = trs.rotation;
  return std::abs(x * x + y * y + z * z + w * w - 1) < kFloatRounding &&
         std::ranges::all_of(trs.rotation, [](double part) { return std::abs(part) <= 1; });
}

bool nearlyEqual(const Matrix& a, const Matrix& b) {
  constexpr double kChainRounding = 1e-12;  // Of a product of many matrices of doubles.
  for (int column = 0; column < 4; ++column) {
    const glm::dvec4 ours = toGlm(a)[column];
    if (!(glm::distance(ours, toGlm(b)[column]) <= kChainRounding * glm::length(ours)))
      return false;
  }
  return true;
}

class TreePlanner {
 public:
  explicit TreePlanner(const Scene& scene)
      : scene_(scene),
        worlds_(worldMatrices(scene.nodes)),
        hidden_(hiddenNodes(scene.nodes)),
        pinned_(scene.nodes.size()) {}

  GlbTree plan() {
    tree_.nodes.resize(scene_.nodes.size());
    for (uint32_t i = 0; i < scene_.nodes.size(); ++i) {
      const Node& node = scene_.nodes[i];
      tree_.nodes[i] = {node.name, node.parent, node.trs.value_or(Trs()), node.hidden, node.extras};
      if (!node.trs || !hasUnitRotation(*node.trs)) setMatrix(i, toGlm(node.matrix));
      if (node.parent != MB_NONE) pinned_[node.parent] = true;
    }
    for (const Skin& skin : scene_.skins) addJoints(skin);
    for (const std::vector<uint32_t>& joints : tree_.joints) joinRoots(joints);
    const std::vector<std::vector<uint32_t>> objects = findObjects();
    for (const std::vector<uint32_t>& object : objects) {
      const uint32_t node = scene_.instances[object[0]].node;
      if (skinOf(object[0]) == MB_NONE && node != MB_NONE) pinned_[node] = true;
    }
    for (const std::vector<uint32_t>& object : objects) {
      skinOf(object[0]) == MB_NONE ? placeRigid(object) : placeSkinned(object);
    }
    return std::move(tree_);
  }

 private:
  uint32_t add(GlbNode node) {
    tree_.nodes.push_back(std::move(node));
    return static_cast<uint32_t>(tree_.nodes.size() - 1);
  }

  /// A matrix that shears takes one more node above.
  void setMatrix(uint32_t node, glm::dmat4 matrix) {
    const glm::dmat4 inner = removeShear(matrix);
    if (inner != glm::dmat4(1)) {
      const uint32_t outer = add({"", tree_.nodes[node].parent, decompose(matrix)});
      tree_.nodes[node].parent = outer;
      matrix = inner;
    }
    tree_.nodes[node].trs = decompose(matrix);
  }

  /// A new node whose world matrix is `world`: below `parent`, unless that flattens it.
  uint32_t addAt(const std::string& name, uint32_t parent, const Matrix& parent_world,
                 const Matrix& world) {
    const bool hangs = parent != MB_NONE && isInvertible(toGlm(parent_world));
    const uint32_t node = add({name, hangs ? parent : MB_NONE});
    setMatrix(node, hangs ? glm::inverse(toGlm(parent_world)) * toGlm(world) : toGlm(world));
    return node;
  }

  /// A joint gets a node of its own where the scene has none in its place, or a skin has one twice.
  void addJoints(const Skin& skin) {
    if (skin.joints.empty() || !format::jointsFormTrees(skin.joints)) {
      throw Error(ErrorKind::kInputOutput, "the joints of skin " + skin.name + " are not a tree");
    }
    std::vector<uint32_t>& nodes = tree_.joints.emplace_back(skin.joints.size(), MB_NONE);
    std::set<uint32_t> taken;
    const auto node_of = [&](uint32_t j, const auto& self) -> uint32_t {
      const Joint& joint = skin.joints[j];
      if (nodes[j] != MB_NONE) return nodes[j];
      if (joint.node != MB_NONE) {
        pinned_[joint.node] = true;
        const bool fits =
            nearlyEqual(joint.rest, worlds_[joint.node]) && taken.insert(joint.node).second;
        return nodes[j] = fits ? joint.node
                               : addAt(joint.name, joint.node, worlds_[joint.node], joint.rest);
      }
      if (joint.parent == MB_NONE)
        return nodes[j] = addAt(joint.name, MB_NONE, kIdentity, joint.rest);
      return nodes[j] = addAt(joint.name, self(joint.parent, self), skin.joints[joint.parent].rest,
                              joint.rest);
    };
    for (uint32_t j = 0; j < nodes.size(); ++j) node_of(j, node_of);
  }

  /// glTF wants a skin's joints under a common root.
  void joinRoots(std::span<const uint32_t> joints) {
    std::set<uint32_t> seen;
    std::vector<uint32_t> roots;
    for (uint32_t node : joints) {
      for (; node != MB_NONE && seen.insert(node).second; node = tree_.nodes[node].parent) {
        if (tree_.nodes[node].parent == MB_NONE) roots.push_back(node);
      }
    }
    if (roots.size() == 1) return;
    const uint32_t common = add({});
    for (const uint32_t root : roots) tree_.nodes[root].parent = common;
  }

  [[nodiscard]] uint32_t skinOf(uint32_t index) const {
    const Instance& instance = scene_.instances[index];
    return hasInfluences(scene_.meshes[instance.mesh], 0) ? instance.skin : MB_NONE;
  }

  /// Runs of instances that can be the primitives of one glTF mesh.
  [[nodiscard]] std::vector<std::vector<uint32_t>> findObjects() const {
    const auto continues = [&](uint32_t before, uint32_t next) {
      const Instance& a = scene_.instances[before];
      const Instance& b = scene_.instances[next];
      return a.node != MB_NONE && a.node == b.node && a.primitive < b.primitive &&
             a.matrix == b.matrix && a.custom == b.custom && skinOf(before) == skinOf(next) &&
             scene_.meshes[a.mesh].morph_targets == scene_.meshes[b.mesh].morph_targets;
    };
    std::vector<std::vector<uint32_t>> objects;
    for (uint32_t i = 0; i < scene_.instances.size(); ++i) {
      if (scene_.meshes[scene_.instances[i].mesh].indices.empty()) continue;
      if (objects.empty() || !continues(objects.back().back(), i)) objects.emplace_back();
      objects.back().push_back(i);
    }
    return objects;
  }

  /// Whether an object can be one more copy of what a node has.
  [[nodiscard]] bool isCopyOf(const GlbNode& node, std::span<const uint32_t> object) const {
    return !node.copies.empty() &&
           std::ranges::equal(node.instances, object, [&](uint32_t i, uint32_t j) {
             const Instance& a = scene_.instances[i];
             const Instance& b = scene_.instances[j];
             return a.mesh == b.mesh && a.material == b.material &&
                    std::ranges::equal(a.custom, b.custom, {}, &CustomValue::attribute,
                                       &CustomValue::attribute);
           });
  }

  /// Only GPU instances can have custom values. Others become nodes, which every viewer shows.
  bool placeAsCopy(const std::vector<uint32_t>& object) {
    const Instance& instance = scene_.instances[object[0]];
    if (instance.custom.empty() || instance.node == MB_NONE ||
        !isInvertible(toGlm(worlds_[instance.node]))) {
      return false;
    }
    GlbNode& node = tree_.nodes[instance.node];
    glm::dmat4 offset = glm::inverse(toGlm(worlds_[instance.node])) * toGlm(instance.matrix);
    if (removeShear(offset) != glm::dmat4(1) ||
        !(node.instances.empty() || isCopyOf(node, object))) {
      return false;
    }
    if (node.instances.empty()) node.instances = object;
    node.copies.push_back({decompose(offset), object[0]});
    return true;
  }

  void placeRigid(const std::vector<uint32_t>& object) {
    const Instance& instance = scene_.instances[object[0]];
    const uint32_t own = instance.node;
    if (placeAsCopy(object)) return;
    const bool in_place = own != MB_NONE && tree_.nodes[own].instances.empty() &&
                          nearlyEqual(instance.matrix, worlds_[own]);
    const uint32_t index =
        in_place
            ? own
            : addAt(instance.name, own, own == MB_NONE ? kIdentity : worlds_[own], instance.matrix);
    GlbNode& node = tree_.nodes[index];
    node.instances = object;
    if (!instance.custom.empty()) node.copies = {{Trs(), object[0]}};
    if (!in_place && own != MB_NONE && !isInvertible(toGlm(worlds_[own])))
      node.hidden = hidden_[own];
  }

  /// glTF ignores the transforms of a skinned mesh's node and warns of any, so it goes to the root.
  void placeSkinned(const std::vector<uint32_t>& object) {
    const Instance& instance = scene_.instances[object[0]];
    const uint32_t own = instance.node;
    const bool fits =
        own != MB_NONE && tree_.nodes[own].instances.empty() &&
        (!pinned_[own] || (tree_.nodes[own].parent == MB_NONE && tree_.nodes[own].trs == Trs()));
    GlbNode& node = tree_.nodes[fits ? own : add({instance.name})];
    node.parent = MB_NONE;
    node.trs = {};
    node.hidden = own != MB_NONE && hidden_[own];
    node.instances = object;
    node.skin = instance.skin;
  }

  const Scene& scene_;
  const std::vector<Matrix> worlds_;
  const std::vector<bool> hidden_;
  std::vector<bool> pinned_;  ///< Per node of the scene, whether anything depends on its place.
  GlbTree tree_;
};

}  // namespace

bool hasAttribute(const Mesh& mesh, MbSemantic semantic, uint32_t index) {
  return std::ranges::any_of(mesh.attributes, [&](const Attribute& attribute) {
    return attribute.semantic == semantic && attribute.index == index;
  });
}

bool hasInfluences(const Mesh& mesh, uint32_t set) {
  return hasAttribute(mesh, MB_JOINTS, set) && hasAttribute(mesh, MB_WEIGHTS, set);
}

GlbTree planGlbTree(const Scene& scene) {
  return TreePlanner(scene).plan();
}

}  // namespace meshbake
