// Puts the meshes, nodes, materials and skins of an FBX file together.

#include <algorithm>

#include "import/fbx/materials.hpp"
#include "import/fbx/meshes.hpp"
#include "import/fbx/tree.hpp"
#include "import/formats.hpp"
#include "import/materials.hpp"
#include "import/skinning.hpp"

namespace meshbake::import {
namespace fbx {
namespace {

class SceneReader {
 public:
  SceneReader(Context& context, const Document& document)
      : context_(context),
        scene_(context.model.scene),
        document_(document),
        nodes_(placeNodes(document)),
        tree_(addTree(scene_, document, nodes_)),
        images_(context, document),
        numbers_(document.objects().size() + 1, MB_NONE) {}

  void read() {
    std::vector<Geometry> geometries;
    std::vector<std::pair<uint32_t, uint32_t>> uses;  // Node and geometry.
    size_t free_forms = 0;
    size_t points = 0;
    for (const uint32_t node : nodes_.order) {
      if (tree_.mesh_nodes[node] == MB_NONE) continue;
      const Object& model = document_.objects()[node];
      for (const Object* object : model.sourcesOf("Geometry")) {
        if (object->subtype() != "Mesh") ++free_forms;
        if (object->subtype() != "Mesh") continue;
        if ((*object->record)["PolygonVertexIndex"].length() == 0) {
          points += (*object->record)["Vertices"].length() / 3;
          continue;
        }
        uint32_t& number = numbers_[document_.indexOf(*object)];
        if (number == MB_NONE) {
          number = static_cast<uint32_t>(geometries.size());
          geometries.push_back({object, object->name().empty() ? model.name() : object->name()});
        }
        uses.emplace_back(node, number);
      }
    }

    std::vector<Shape> shapes = readShapes(context_, geometries);
    const std::vector<uint32_t> first_meshes = addMeshes(shapes);
    for (const auto& [node, geometry] : uses)
      addInstances(node, shapes[geometry], first_meshes[geometry]);
    context_.leaveOut(free_forms, "free-form shape");
    context_.leaveOut(points, "point");
    reportDropped(shapes);
  }

 private:
  std::vector<uint32_t> addMeshes(std::vector<Shape>& shapes) {
    std::vector<uint32_t> first_meshes;
    uint64_t triangles = 0;
    context_.smoothing_groups_are_masks = true;
    for (Shape& shape : shapes) {
      first_meshes.push_back(static_cast<uint32_t>(scene_.meshes.size()));
      for (Part& part : shape.parts) {
        checkSceneTriangles(triangles += sizeOf(part.mesh).triangles);
        addPart(context_, part);
      }
    }
    return first_meshes;
  }

  /// Null stands for the default.
  uint32_t useMaterial(const Object* object, const Shape& shape) {
    uint32_t& number = object != nullptr ? numbers_[document_.indexOf(*object)] : numbers_.back();
    if (number == MB_NONE) {
      number = static_cast<uint32_t>(scene_.materials.size());
      scene_.materials.push_back(
          object != nullptr ? readMaterial(context_, document_, images_, *object, shape.uv_names)
                            : defaultMaterial());
    }
    return number;
  }

  uint32_t addSkin(uint32_t node, const Shape& shape, const glm::dmat4& mesh_to_node) {
    const std::vector<Cluster>& clusters = shape.binding.clusters;
    if (clusters.empty()) return MB_NONE;
    std::vector<uint32_t> joints;
    joints.reserve(clusters.size());
    for (const Cluster& cluster : clusters)
      joints.push_back(
          cluster.node != nullptr ? static_cast<uint32_t>(document_.indexOf(*cluster.node)) : node);
    const std::vector<uint32_t> parents = jointParents(joints, nodes_.parents);
    Skin& skin = scene_.skins.emplace_back(document_.objects()[node].name());
    skin.dual_quaternion = shape.binding.dual_quaternion;
    for (size_t i = 0; i < joints.size(); ++i) {
      skin.joints.push_back({document_.objects()[joints[i]].name(), parents[i],
                             toMatrix(clusters[i].from_mesh_node * mesh_to_node),
                             toMatrix(nodes_.worlds[joints[i]]), tree_.nodes[joints[i]]});
      context_.charge(sizeof(Joint) + skin.joints.back().name.size());
    }
    return static_cast<uint32_t>(scene_.skins.size() - 1);
  }

  void addInstances(uint32_t node, const Shape& shape, uint32_t first_mesh) {
    if (shape.parts.empty()) return;
    const Object& model = document_.objects()[node];
    const std::string name = model.name();
    checkInstanceCount(scene_.instances.size() + shape.parts.size());
    context_.charge(shape.parts.size() * (sizeof(Instance) + name.size()));
    // One material may fill several slots.
    std::vector<const Object*> materials;
    for (const Object::Link& link : model.sources) {
      if (link.object->type() == "Material" && link.property.empty())
        materials.push_back(link.object);
    }
    const glm::dmat4 mesh_to_node =
        geometricMatrix(model) * translation({shape.origin[0], shape.origin[1], shape.origin[2]});
    const uint32_t skin = addSkin(node, shape, mesh_to_node);
    const glm::dmat4& world = nodes_.worlds[node];
    const Matrix matrix = toMatrix(mesh_to_node == glm::dmat4(1) ? world : world * mesh_to_node);
    const uint32_t owner = tree_.mesh_nodes[node];
    // A node may have several geometries.
    const bool follows = !scene_.instances.empty() && scene_.instances.back().node == owner;
    const uint32_t first_primitive = follows ? scene_.instances.back().primitive + 1 : 0;
    for (uint32_t i = 0; i < shape.parts.size(); ++i) {
      const auto slot = static_cast<size_t>(shape.parts[i].slot);
      const uint32_t material =
          useMaterial(slot < materials.size() ? materials[slot] : nullptr, shape);
      scene_.instances.push_back(
          {name, first_mesh + i, material, skin, matrix, owner, first_primitive + i});
    }
  }

  void reportDropped(std::span<const Shape> shapes) {
    const auto leave_out = [&](const auto& count_of, std::string_view noun) {
      size_t count = 0;
      for (const Shape& shape : shapes) count += std::invoke(count_of, shape);
      context_.leaveOut(count, noun);
    };
    leave_out(&Shape::dropped_lines, "line");
    leave_out(&Shape::dropped_layers, "further vertex layer");
    leave_out(&Shape::dropped_in_betweens, "in-between blend shape");
    leave_out([](const Shape& shape) { return shape.binding.crowded_points; },
              "ninth joint weight");
    if (std::ranges::any_of(shapes, [](const Shape& shape) { return shape.binding.mixes_methods; }))
      context_.model.left_out.emplace_back("the mix of linear and dual-quaternion skinning");
    // Maya and 3ds Max write a take even when nothing moves.
    if (document_.root()["Objects"]["AnimationCurve"])
      context_.leaveOut(document_.count("AnimationStack"), "animation");
    context_.leaveOut(images_.count(), "image");
    context_.leaveOut(document_.count("Model", "Camera"), "camera");
    context_.leaveOut(document_.count("Model", "Light"), "light");
    const size_t used = scene_.materials.size() - (numbers_.back() != MB_NONE ? 1 : 0);
    context_.leaveOut(document_.count("Material") - used, "unused material");
    context_.leaveOut(document_.count("Constraint"), "constraint");
    context_.leaveOut(document_.count("Deformer", "VertexCacheDeformer"), "vertex cache");
    context_.leaveOut(tree_.coarser_levels, "coarser LOD level");
  }

  Context& context_;
  Scene& scene_;
  const Document& document_;
  Nodes nodes_;
  Tree tree_;
  EmbeddedImages images_;
  /// By object, the number that a Geometry or Material got; last, the default material's.
  std::vector<uint32_t> numbers_;
};

}  // namespace
}  // namespace fbx

void readFbx(Context& context) {
  const fbx::Document document(context.file);
  fbx::SceneReader(context, document).read();
}

}  // namespace meshbake::import
