#include "import/obj/plan.hpp"

#include <unordered_map>

#include "import/context.hpp"
#include "import/limits.hpp"
#include "import/materials.hpp"
#include "import/placing.hpp"

namespace meshbake::import::obj {
namespace {

class Planner {
 public:
  Planner(Scene& scene, std::array<double, 3> origin) : scene_(scene), origin_(origin) {}

  std::vector<MeshPlan> plan(std::span<const Block> blocks, std::vector<std::string>& libraries) {
    size_t statement_count = 0;
    for (const Block& block : blocks) statement_count += block.statements.size();
    meshes_.reserve(statement_count);
    for (uint32_t i = 0; i < blocks.size(); ++i) {
      FaceCount done;
      for (const Statement& statement : blocks[i].statements) {
        addRun(i, done, statement.before);
        done = statement.before;
        if (statement.kind == Statement::kLibrary) {
          libraries.push_back(statement.text);
        } else {
          apply(statement);
        }
      }
      addRun(i, done, blocks[i].size);
    }
    addToScene();
    return std::move(plans_);
  }

 private:
  /// Names by Statement::Kind: the object, the group and the material.
  using Key = std::array<std::string_view, 3>;
  struct KeyHash {
    size_t operator()(const Key& key) const {
      const std::hash<std::string_view> hash;
      return hash(key[0]) + 3 * hash(key[1]) + 5 * hash(key[2]);
    }
  };

  void apply(const Statement& statement) {
    const std::string_view name = shortName(statement.text);
    key_[statement.kind] = name;
    if (statement.kind == Statement::kObject ||
        (statement.kind == Statement::kGroup && name == "default"))
      key_[Statement::kGroup] = {};
    if (statement.kind == Statement::kMaterial && (name.empty() || name == "(null)"))
      key_[Statement::kMaterial] = kDefaultMaterial;
    mesh_ = MB_NONE;
  }

  void findMesh() {
    const auto [entry, added] = meshes_.try_emplace(key_, static_cast<uint32_t>(keys_.size()));
    mesh_ = entry->second;
    if (!added) return;
    keys_.push_back(&entry->first);
    plans_.emplace_back();
    checkInstanceCount(keys_.size());
  }

  void addRun(uint32_t block, FaceCount begin, FaceCount end) {
    if (end.faces == begin.faces) return;
    if (mesh_ == MB_NONE) findMesh();
    MeshPlan& plan = plans_[mesh_];
    const FaceCount size = {end.faces - begin.faces, end.corners - begin.corners};
    checkTriangleCount(uint64_t{plan.size.triangles()} + size.triangles());
    checkSceneTriangles(triangles_ += size.triangles());
    plan.runs.push_back({block, begin, size, plan.size});
    plan.size = {plan.size.faces + size.faces, plan.size.corners + size.corners};
  }

  void addToScene() {
    std::unordered_map<std::string_view, uint32_t> materials;
    // By name: the node, and how many meshes it has.
    std::unordered_map<std::string_view, std::pair<uint32_t, uint32_t>> objects;
    scene_.meshes.resize(keys_.size());
    scene_.instances.reserve(keys_.size());
    for (uint32_t i = 0; i < keys_.size(); ++i) {
      const auto& [object, group, material] = *keys_[i];
      const auto [entry, added] =
          materials.try_emplace(material, static_cast<uint32_t>(materials.size()));
      if (added) scene_.materials.emplace_back().name = material;
      scene_.meshes[i].name = group.empty() ? object : group;
      const std::string_view name = object.empty() ? group : object;
      auto& [node, primitives] = objects[name];
      if (primitives == 0) node = addObject(scene_, name, origin_);
      placeInObject(scene_, node, primitives++, i, entry->second);
    }
  }

  Scene& scene_;
  std::array<double, 3> origin_;
  Key key_ = {"", "", kDefaultMaterial};
  uint32_t mesh_ = MB_NONE;
  std::unordered_map<Key, uint32_t, KeyHash> meshes_;
  std::vector<const Key*> keys_;
  std::vector<MeshPlan> plans_;
  uint64_t triangles_ = 0;
};

}  // namespace

std::vector<MeshPlan> planMeshes(std::span<const Block> blocks, std::array<double, 3> origin,
                                 Scene& scene, std::vector<std::string>& libraries) {
  return Planner(scene, origin).plan(blocks, libraries);
}

}  // namespace meshbake::import::obj
