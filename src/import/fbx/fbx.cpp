// Puts the meshes, nodes, materials and skins of an FBX file together.

#include <algorithm>

#include "import/fbx/materials.hpp"
#include "import/fbx/meshes.hpp"
#include "import/fbx/nodes.hpp"
#include "import/formats.hpp"
#include "import/materials.hpp"
#include "import/skinning.hpp"
#include "import/text.hpp"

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
        numbers_(document.objects().size() + 1, MB_NONE) {}

  void read() {
    std::vector<Geometry> geometries;
    std::vector<std::pair<uint32_t, uint32_t>> uses;  // Node and geometry.
    size_t free_forms = 0;
    for (const uint32_t node : nodes_.order) {
      const Object& model = document_.objects()[node];
      for (const Object* object : model.sourcesOf("Geometry")) {
        if (object->subtype() != "Mesh") ++free_forms;
        if (object->subtype() != "Mesh" || (*object->record)["PolygonVertexIndex"].length() == 0)
          continue;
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
        checkTriangleCount(triangles += part.mesh.triangleCount());
        scene_.meshes.push_back(std::move(part.mesh));
        context_.smoothing_groups.push_back(std::move(part.smoothing_groups));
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
          object != nullptr ? readMaterial(document_, *object, shape.uv_names) : defaultMaterial());
    }
    return number;
  }

  uint32_t addSkin(uint32_t node, const Shape& shape, const glm::dmat4& mesh_to_node) {
    if (shape.clusters.empty()) return MB_NONE;
    std::vector<uint32_t> joints;
    joints.reserve(shape.clusters.size());
    for (const Cluster& cluster : shape.clusters)
      joints.push_back(
          cluster.node != nullptr ? static_cast<uint32_t>(document_.indexOf(*cluster.node)) : node);
    const std::vector<uint32_t> parents = jointParents(joints, nodes_.parents);
    Skin& skin = scene_.skins.emplace_back(document_.objects()[node].name());
    for (size_t i = 0; i < joints.size(); ++i) {
      skin.joints.push_back({document_.objects()[joints[i]].name(), parents[i],
                             toMatrix(shape.clusters[i].from_mesh_node * mesh_to_node),
                             toMatrix(nodes_.worlds[joints[i]])});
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
    for (uint32_t i = 0; i < shape.parts.size(); ++i) {
      const auto slot = static_cast<size_t>(shape.parts[i].slot);
      const uint32_t material =
          useMaterial(slot < materials.size() ? materials[slot] : nullptr, shape);
      scene_.instances.push_back(
          {name, first_mesh + i, material, skin, toMatrix(nodes_.worlds[node] * mesh_to_node)});
    }
  }

  void reportDropped(std::span<const Shape> shapes) {
    const auto leave_out = [&](size_t Shape::* field, std::string_view noun) {
      size_t count = 0;
      for (const Shape& shape : shapes) count += shape.*field;
      context_.leaveOut(count, noun);
    };
    leave_out(&Shape::dropped_lines, "line");
    leave_out(&Shape::dropped_layers, "further vertex layer");
    leave_out(&Shape::dropped_in_betweens, "in-between blend shape");
    // Maya and 3ds Max write a take even when nothing moves.
    if (document_.root()["Objects"]["AnimationCurve"])
      context_.leaveOut(document_.count("AnimationStack"), "animation");
    context_.leaveOut(countEmbeddedImages(document_), "image");
    context_.leaveOut(document_.count("Model", "Camera"), "camera");
    context_.leaveOut(document_.count("Model", "Light"), "light");
    if (document_.count("Model", "LodGroup") > 0) {
      context_.warn(
          "every level of its LOD groups is baked, one inside another; export only the finest "
          "level");
    }
  }

  Context& context_;
  Scene& scene_;
  const Document& document_;
  Nodes nodes_;
  /// By object, the number that a Geometry or Material got; last, the default material's.
  std::vector<uint32_t> numbers_;
};

}  // namespace
}  // namespace fbx

void readFbx(Context& context) {
  const Array<uint8_t> bytes = readFile(context.file.path());
  const fbx::Document document(asText(bytes));
  fbx::SceneReader(context, document).read();
}

}  // namespace meshbake::import
