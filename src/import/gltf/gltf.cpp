// A glTF file's container, extensions, nodes and skins.

#include <algorithm>
#include <cstring>
#include <glm/gtc/quaternion.hpp>

#include "import/formats.hpp"
#include "import/gltf/meshes.hpp"
#include "import/limits.hpp"
#include "import/skinning.hpp"
#include "import/text.hpp"
#include "import/vectors.hpp"

namespace meshbake::import {
namespace gltf {
namespace {

struct Container {
  Bytes json;
  std::optional<Bytes> binary;
};

Container openContainer(const InputFile& file) {
  const Bytes whole = {&file, nullptr, 0, file.size()};
  const std::string head = readHead(file);
  if (!head.starts_with("glTF")) {
    refuseWideText(head);
    const std::string_view text = trim(withoutUtf8Mark(head));
    if (!text.empty() && !text.starts_with('{'))
      refuse("not a glTF file: it is neither JSON nor GLB; export or download it again");
    return {whole, std::nullopt};
  }
  const auto part = [&](uint64_t offset, uint64_t size) {
    if (offset + size > whole.size) {
      refuse("the file is truncated: it has {} of at least {} bytes; export or copy it again",
             whole.size, offset + size);
    }
    return whole.part(offset, size);
  };
  const auto word = [&](uint64_t offset) {
    uint32_t value = 0;
    part(offset, 4).read(0, {reinterpret_cast<uint8_t*>(&value), 4});
    return value;
  };
  constexpr uint32_t kJsonChunk = 0x4E4F534A;
  constexpr uint32_t kBinaryChunk = 0x004E4942;
  if (word(4) != 2) refuse("this is GLB version {}; export it as glTF 2.0", word(4));
  const uint64_t length = part(0, word(8)).size;
  if (word(16) != kJsonChunk) refuse("the GLB does not begin with JSON; export it again");
  Container container = {part(20, word(12)), std::nullopt};
  const uint64_t next = 20 + container.json.size;
  if (next + 8 <= length && word(next + 4) == kBinaryChunk)
    container.binary = part(next + 8, word(next));
  return container;
}

/// Whether geometry comes out right: we read the extension, or it is about something else.
bool isSafeToRequire(std::string_view name) {
  static constexpr auto kKnown = std::to_array<std::string_view>(
      {"KHR_mesh_quantization", "KHR_meshopt_compression", "EXT_meshopt_compression",
       "KHR_draco_mesh_compression", "EXT_mesh_gpu_instancing", "KHR_interactivity",
       "KHR_node_visibility", "KHR_node_selectability", "KHR_node_hoverability",
       "KHR_techniques_webgl", "KHR_xmp", "KHR_xmp_json_ld"});
  static constexpr auto kOtherTopics = std::to_array<std::string_view>(
      {"_materials_", "_texture_", "_lights_", "_audio", "_packing_", "_animation_"});
  return std::ranges::find(kKnown, name) != kKnown.end() ||
         std::ranges::any_of(kOtherTopics, [&](std::string_view topic) {
           return name.find(topic) != std::string_view::npos;
         });
}

void checkSupport(Json root) {
  const std::string_view version = root["asset"]["version"].name();
  if (!root["asset"]) refuse("not a glTF file: the JSON has no 'asset'; export the model again");
  if (version != "2" && !version.starts_with("2."))
    refuse("this is glTF version {}; export it as glTF 2.0", quote(version));
  if (const std::string_view least = root["asset"]["minVersion"].name(); least > "2.0") {
    refuse("it needs glTF version {}; export it as glTF 2.0", quote(least));
  }
  for (const Json extension : root["extensionsRequired"].items()) {
    if (!isSafeToRequire(extension.text())) {
      refuse("it requires the extension {}, which is not supported; export without it",
             quote(extension.text()));
    }
  }
}

/// The quaternion is x, y, z, w, and is normalized here.
template <class T>
glm::dmat4 compose(const T* move, const T* rotate, const T* scale) {
  const glm::dquat rotation =
      glm::normalize(glm::dquat::wxyz(rotate[3], rotate[0], rotate[1], rotate[2]));
  glm::dmat4 matrix = glm::mat4_cast(rotation);
  for (int axis = 0; axis < 3; ++axis) {
    matrix[axis] *= double{scale[axis]};
    matrix[3][axis] = move[axis];
  }
  return matrix;
}

/// Sets the bottom row, which exporters leave with rounding errors, or refuses a projection.
glm::dmat4 affine(glm::dmat4 matrix) {
  for (int column = 0; column < 4; ++column) {
    const double expected = column == 3 ? 1 : 0;
    if (std::abs(matrix[column][3] - expected) > 1e-3)
      refuse("its matrix is not affine, or not in column-major order; export the model again");
    matrix[column][3] = expected;
  }
  return matrix;
}

glm::dmat4 localMatrix(Json node) {
  if (const Json given = node["matrix"]) {
    Matrix matrix = kIdentity;
    given.readNumbers(matrix);
    return affine(toGlm(matrix));
  }
  std::array<double, 3> move = {0, 0, 0};
  std::array<double, 4> rotate = {0, 0, 0, 1};
  std::array<double, 3> scale = {1, 1, 1};
  node["translation"].readNumbers(move);
  node["rotation"].readNumbers(rotate);
  node["scale"].readNumbers(scale);
  return compose(move.data(), rotate.data(), scale.data());
}

class SceneReader {
 public:
  SceneReader(Context& context, Json root, std::optional<Bytes> binary)
      : context_(context),
        scene_(context.model.scene),
        root_(root),
        buffers_(context, root, binary),
        accessors_(context, root, buffers_),
        meshes_(context, root, buffers_, accessors_),
        nodes_(root["nodes"].items()),
        skins_(root["skins"].items()),
        scene_skins_(skins_.size(), MB_NONE) {}

  void read() {
    linkNodes();
    const std::vector<Json> scenes = root_["scenes"].items();
    std::vector<bool> shown(nodes_.size(), scenes.empty());
    if (!scenes.empty()) {
      const Json chosen = scenes[root_["scene"] ? root_["scene"].index(scenes.size()) : 0];
      for (const Json node : chosen["nodes"].items()) shown[node.index(nodes_.size())] = true;
      context_.leaveOut(scenes.size() - 1, "other scene");
    }
    scene_.instances.reserve(nodes_.size());
    for (const uint32_t node : order_) {
      if (parents_[node] != MB_NONE && shown[parents_[node]]) shown[node] = true;
      if (shown[node] && nodes_[node]["mesh"]) addNode(node);
    }
    if (nodes_.empty() || (scenes.empty() && scene_.instances.empty())) {  // A library of meshes.
      for (uint32_t mesh = 0; mesh < meshes_.count(); ++mesh) {
        for (const auto& primitive : meshes_.use(mesh, {}))
          scene_.instances.push_back({"", primitive.mesh, primitive.material});
      }
    }
    meshes_.read();
  }

 private:
  [[nodiscard]] std::string nodeLabel(uint32_t node) const {
    return label("node", nodes_[node]["name"].name(), node);
  }

  /// Finds each node's parent and world matrix, and their depth-first order.
  void linkNodes() {
    parents_.assign(nodes_.size(), MB_NONE);
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      for (const Json item : nodes_[node]["children"].items()) {
        const uint32_t child = item.index(nodes_.size());
        if (parents_[child] != MB_NONE) refuseNonTree(nodeLabel(child));
        parents_[child] = node;
      }
    }
    worlds_.resize(nodes_.size());
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (parents_[node] == MB_NONE) visit(node, glm::dmat4(1), 1);
    }
    if (order_.size() == nodes_.size()) return;
    std::vector<bool> reached(nodes_.size());
    for (const uint32_t node : order_) reached[node] = true;
    refuseNonTree(nodeLabel(
        static_cast<uint32_t>(std::find(reached.begin(), reached.end(), false) - reached.begin())));
  }

  void visit(uint32_t node, const glm::dmat4& parent, uint32_t depth) {
    checkNodeDepth(depth);
    worlds_[node] =
        parent * within([&] { return nodeLabel(node); }, [&] { return localMatrix(nodes_[node]); });
    order_.push_back(node);
    for (const Json child : nodes_[node]["children"].items())
      visit(child.index(nodes_.size()), worlds_[node], depth + 1);
  }

  uint32_t useSkin(uint32_t index) {
    if (scene_skins_[index] != MB_NONE) return scene_skins_[index];
    const Json json = skins_[index];
    std::vector<uint32_t> joints;
    for (const Json joint : json["joints"].items()) joints.push_back(joint.index(nodes_.size()));
    const Json bind_accessor = json["inverseBindMatrices"];
    const Array<float> binds = bind_accessor ? accessors_.read(bind_accessor, 16) : Array<float>();
    if (joints.empty() || (bind_accessor && binds.size() < 16 * joints.size())) {
      refuse("its skin lacks joints or bind matrices; export the model again");
    }
    Skin skin = {std::string(shortName(json["name"].name())), {}};
    const std::vector<uint32_t> parents = jointParents(joints, parents_);
    for (size_t i = 0; i < joints.size(); ++i) {
      Joint joint = {std::string(shortName(nodes_[joints[i]]["name"].name())), parents[i],
                     kIdentity, toMatrix(worlds_[joints[i]])};
      if (bind_accessor) std::copy_n(&binds[16 * i], 16, joint.inverse_bind.begin());
      joint.inverse_bind = toMatrix(affine(toGlm(joint.inverse_bind)));
      context_.charge(sizeof(Joint) + joint.name.size());
      skin.joints.push_back(std::move(joint));
    }
    scene_.skins.push_back(std::move(skin));
    return scene_skins_[index] = static_cast<uint32_t>(scene_.skins.size() - 1);
  }

  /// The node's world matrix, or one per copy under EXT_mesh_gpu_instancing. `reserve` hears the
  /// count before anything of that size is made.
  template <class Reserve>
  std::vector<glm::dmat4> placements(uint32_t node, const Reserve& reserve) {
    const Json attributes = nodes_[node]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    const auto members = attributes.members();
    const size_t count =
        members.empty() ? 1 : accessors_.open(accessors_.indexOf(members[0].second), 1, 16).count;
    reserve(count);
    if (members.empty()) return {worlds_[node]};

    const auto read = [&](std::string_view name, std::initializer_list<float> fallback) {
      const auto width = static_cast<uint32_t>(fallback.size());
      Array<float> values =
          attributes[name] ? accessors_.read(attributes[name], width) : Array<float>();
      for (size_t i = 0; !attributes[name] && i < count; ++i) values.insert(values.end(), fallback);
      if (values.size() != count * width)
        refuse("its instance attributes differ in length; export the model again");
      return values;
    };
    const Array<float> moves = read("TRANSLATION", {0, 0, 0});
    const Array<float> rotations = read("ROTATION", {0, 0, 0, 1});
    const Array<float> scales = read("SCALE", {1, 1, 1});
    std::vector<glm::dmat4> matrices(count);
    for (size_t i = 0; i < count; ++i)
      matrices[i] = worlds_[node] * compose(&moves[3 * i], &rotations[4 * i], &scales[3 * i]);
    return matrices;
  }

  void addNode(uint32_t node) {
    const Json json = nodes_[node];
    const auto place = [&] { return nodeLabel(node); };
    const uint32_t mesh = within(place, [&] { return json["mesh"].index(meshes_.count()); });
    const std::vector<Meshes::Primitive>& primitives = meshes_.use(mesh, json["weights"]);
    if (primitives.empty()) return;
    within(place, [&] {
      const std::string name(shortName(json["name"].name()));
      const bool skinned =
          json["skin"] && std::ranges::any_of(primitives, &Meshes::Primitive::skinned);
      if (skinned && json["extensions"]["EXT_mesh_gpu_instancing"]) {
        refuse(
            "it has both a skin and GPU instances, which glTF leaves undefined; export it without "
            "one of them");
      }
      const uint32_t skin = skinned ? useSkin(json["skin"].index(skins_.size())) : MB_NONE;
      // The specification has a skinned mesh follow its joints alone, and not its node.
      const Matrix bound = skinned ? bindPlacement(scene_.skins[skin]) : kIdentity;
      const auto reserve = [&](uint64_t copies) {
        checkInstanceCount(scene_.instances.size() + copies * primitives.size());
        context_.charge(copies * primitives.size() * (sizeof(Instance) + name.size()));
      };
      for (const glm::dmat4& matrix : placements(node, reserve)) {
        for (const Meshes::Primitive& primitive : primitives) {
          const bool follows = skinned && primitive.skinned;
          scene_.instances.push_back({name, primitive.mesh, primitive.material,
                                      follows ? skin : MB_NONE,
                                      follows ? bound : toMatrix(matrix)});
        }
      }
    });
  }

  Context& context_;
  Scene& scene_;
  Json root_;
  Buffers buffers_;
  Accessors accessors_;
  Meshes meshes_;
  std::vector<Json> nodes_;
  std::vector<Json> skins_;
  std::vector<uint32_t> scene_skins_;
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> order_;
  Array<glm::dmat4> worlds_;
};

}  // namespace
}  // namespace gltf

void readGltf(Context& context) {
  using namespace gltf;
  const Container container = openContainer(context.file);
  Array<uint8_t> text;
  text.reserve(container.json.size + JsonDocument::kPadding);
  text.resize(container.json.size);
  container.json.read(0, text);
  const JsonDocument document(std::move(text));
  const Json root = document.root();
  checkSupport(root);

  SceneReader(context, root, container.binary).read();
  context.leaveOut(root["animations"].items().size(), "animation");
  context.leaveOut(root["images"].items().size(), "image");
  context.leaveOut(root["cameras"].items().size(), "camera");
  context.leaveOut(root["extensions"]["KHR_lights_punctual"]["lights"].items().size(), "light");
  context.leaveOut(root["extensions"]["KHR_materials_variants"]["variants"].items().size(),
                   "material variant");
}

}  // namespace meshbake::import
