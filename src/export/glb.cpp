// Writes a Scene as binary glTF 2.0.

#include <algorithm>
#include <cstring>
#include <deque>
#include <glm/gtc/quaternion.hpp>
#include <limits>
#include <map>
#include <utility>

#include "base/geometry.hpp"
#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "export/json_text.hpp"
#include "meshbake/error.hpp"
#include "meshbake/export.hpp"

namespace meshbake {
namespace {

constexpr int kUnsignedShort = 5123;
constexpr int kUnsignedInt = 5125;
constexpr int kFloat = 5126;
constexpr std::string_view kVertexTarget = R"(,"target":34962)";
constexpr std::string_view kIndexTarget = R"(,"target":34963)";

/// By MbSemantic. A name that ends in an underscore takes the set's number.
constexpr std::array<std::string_view, MB_MORPH_TANGENT + 1> kSemanticNames = {
    "POSITION", "NORMAL",   "TANGENT",  "TEXCOORD_", "COLOR_",
    "JOINTS_",  "WEIGHTS_", "POSITION", "NORMAL",    "TANGENT"};

/// The members that glTF requires of a position accessor.
std::string boxMembers(std::span<const float> positions) {
  std::array<float, 3> low = {positions[0], positions[1], positions[2]};
  std::array<float, 3> high = low;
  for (size_t i = 0; i < positions.size(); i += 3) {
    for (size_t k = 0; k < 3; ++k) {
      low[k] = std::min(low[k], positions[i + k]);
      high[k] = std::max(high[k], positions[i + k]);
    }
  }
  return fmt::format(R"(,"min":{},"max":{})", jsonArray(low), jsonArray(high));
}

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

/// A matrix without shear as a node's members. Only they, and not `matrix`, may flatten a node.
std::string transformMembers(const glm::dmat4& matrix) {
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
  std::string members;
  const auto add = [&](std::string_view name, const auto& values, const auto& usual) {
    if (values != usual) members += fmt::format(R"(,"{}":{})", name, jsonArray(values));
  };
  add("translation", std::array{matrix[3].x, matrix[3].y, matrix[3].z}, std::array{0.0, 0.0, 0.0});
  add("rotation", std::array{turn.x, turn.y, turn.z, turn.w}, std::array{0.0, 0.0, 0.0, 1.0});
  add("scale", std::array{scale(0), scale(1), scale(2)}, std::array{1.0, 1.0, 1.0});
  return members;
}

bool hasSet(const Mesh& mesh, MbSemantic semantic, uint32_t index) {
  return std::ranges::any_of(mesh.attributes, [&](const Attribute& attribute) {
    return attribute.semantic == semantic && attribute.index == index;
  });
}

bool hasInfluences(const Mesh& mesh, uint32_t set) {
  return hasSet(mesh, MB_JOINTS, set) && hasSet(mesh, MB_WEIGHTS, set);
}

class GlbWriter {
 public:
  explicit GlbWriter(const Scene& scene) : scene_(scene), primitives_(scene.meshes.size()) {
    for (const Material& material : scene.materials) addMaterial(material);
    for (const Skin& skin : scene.skins) addSkin(skin);
    for (const Instance& instance : scene.instances) addInstance(instance);
  }

  [[nodiscard]] Array<uint8_t> finish() const {
    std::string json = document();
    json.resize(divideUp(json.size(), 4) * 4, ' ');
    const size_t binary_begin = 28 + json.size();
    const size_t size = binary_begin + binary_bytes_;
    if (size > std::numeric_limits<uint32_t>::max()) {
      throw Error(ErrorKind::kInputOutput, "the scene needs more than the 4 GiB of a GLB file");
    }
    Array<uint8_t> file(size);
    const auto put = [&](size_t at, std::initializer_list<size_t> words) {
      for (const size_t word : words) std::memcpy(&file[std::exchange(at, at + 4)], &word, 4);
    };
    put(0, {0x46546C67 /* glTF */, 2, size, json.size(), 0x4E4F534A /* JSON */});
    std::ranges::copy(json, &file[20]);
    put(binary_begin - 8, {binary_bytes_, 0x004E4942 /* BIN */});
    parallelFor(pieces_.size(), [&](size_t i) {
      const Piece& piece = pieces_[i];
      parallelBlocks(piece.bytes.size(), size_t{4} << 20, [&](size_t begin, size_t end) {
        std::memcpy(&file[binary_begin + piece.offset + begin], &piece.bytes[begin], end - begin);
      });
    });
    return file;
  }

 private:
  struct Piece {
    size_t offset;
    std::span<const std::byte> bytes;
  };

  [[nodiscard]] std::string document() const {
    std::string json =
        R"({"asset":{"version":"2.0","generator":"meshbake export"},"scene":0,"scenes":[{)";
    if (!roots_.empty()) json += R"("nodes":)" + jsonArray(roots_);
    json += "}]";
    if (binary_bytes_ > 0)
      json += fmt::format(R"(,"buffers":[{{"byteLength":{}}}])", binary_bytes_);
    if (has_strength_) json += R"(,"extensionsUsed":["KHR_materials_emissive_strength"])";
    for (const auto& [name, list] : {std::pair("nodes", &nodes_),
                                     {"meshes", &meshes_},
                                     {"materials", &materials_},
                                     {"skins", &skins_},
                                     {"accessors", &accessors_},
                                     {"bufferViews", &views_}}) {
      if (list->size() > 0) json += fmt::format(R"(,"{}":[{}])", name, list->text());
    }
    return json + "}";
  }

  /// `values` must last until finish(), and be whole words.
  template <class T>
  size_t addAccessor(const Array<T>& values, int component, size_t width, std::string_view target,
                     std::string_view more = "") {
    const std::span bytes = std::as_bytes(std::span(values));
    const size_t view = views_.add(R"({{"buffer":0,"byteOffset":{},"byteLength":{}{}}})",
                                   binary_bytes_, bytes.size(), target);
    pieces_.push_back({binary_bytes_, bytes});
    binary_bytes_ += bytes.size();
    const std::string type = width == 1    ? "SCALAR"
                             : width == 16 ? "MAT4"
                                           : fmt::format("VEC{}", width);
    return accessors_.add(R"({{"bufferView":{},"componentType":{},"count":{},"type":"{}"{}}})",
                          view, component, values.size() / width, type, more);
  }

  /// Returns the member of a primitive's attributes or of a morph target.
  std::string addAttribute(MbSemantic semantic, uint32_t set, const Array<float>& values) {
    const std::string_view name = kSemanticNames[semantic];
    const size_t accessor =
        semantic == MB_JOINTS
            ? addAccessor(joints_.emplace_back(values.begin(), values.end()), kUnsignedShort, 4,
                          kVertexTarget)
            : addAccessor(values, kFloat, mbComponentCount(semantic), kVertexTarget,
                          name == "POSITION" ? boxMembers(values) : "");
    return name.ends_with('_') ? fmt::format(R"("{}{}":{})", name, set, accessor)
                               : fmt::format(R"("{}":{})", name, accessor);
  }

  /// Returns a primitive's members but for the material.
  std::string addGeometry(const Mesh& mesh) {
    std::string members = R"("attributes":{)" + addAttribute(MB_POSITION, 0, mesh.positions);
    std::vector<std::vector<std::string>> targets(mesh.morph_targets.size());
    for (const Attribute& a : mesh.attributes) {
      if (a.semantic >= MB_MORPH_POSITION) {
        const auto base = static_cast<MbSemantic>(a.semantic - MB_MORPH_POSITION);
        if (base != MB_POSITION && !hasSet(mesh, base, 0)) continue;
        targets[a.index].push_back(addAttribute(a.semantic, 0, a.values));
      } else if (a.semantic < MB_JOINTS || hasInfluences(mesh, a.index)) {
        // glTF allows no gap in the numbers of the sets.
        const auto set = std::ranges::count_if(mesh.attributes, [&](const Attribute& other) {
          return other.semantic == a.semantic && other.index < a.index;
        });
        members += "," + addAttribute(a.semantic, static_cast<uint32_t>(set), a.values);
      }
    }
    members +=
        fmt::format(R"(}},"indices":{})", addAccessor(mesh.indices, kUnsignedInt, 1, kIndexTarget));
    if (targets.empty()) return members;
    JsonList list;
    for (std::vector<std::string>& target : targets) {
      if (target.empty()) {
        const Array<float>& zeros = floats_.emplace_back(mesh.positions.size(), 0);
        target.push_back(addAttribute(MB_MORPH_POSITION, 0, zeros));
      }
      list.add("{{{}}}", fmt::join(target, ","));
    }
    return members + fmt::format(R"(,"targets":[{}])", list.text());
  }

  /// glTF binds the material in the mesh, so each pair is a mesh; they share the accessors.
  size_t meshFor(const Instance& instance) {
    const auto [entry, is_new] = pairs_.try_emplace({instance.mesh, instance.material});
    if (!is_new) return entry->second;
    const Mesh& mesh = scene_.meshes[instance.mesh];
    std::string& primitive = primitives_[instance.mesh];
    if (primitive.empty()) primitive = addGeometry(mesh);
    std::string morphs;
    if (!mesh.morph_targets.empty()) {
      std::vector<float> weights;
      std::vector<std::string> names;
      for (const MorphTarget& target : mesh.morph_targets) {
        weights.push_back(target.weight);
        names.push_back(jsonString(target.name));
      }
      morphs = fmt::format(R"(,"weights":{},"extras":{{"targetNames":{}}})", jsonArray(weights),
                           jsonArray(names));
    }
    return entry->second = meshes_.add(R"({{"name":{},"primitives":[{{{},"material":{}}}]{}}})",
                                       jsonString(mesh.name), primitive, instance.material, morphs);
  }

  struct Node {
    size_t named, outer;  ///< They differ if the matrix shears.
  };

  Node addNode(const std::string& name, glm::dmat4 matrix, std::string_view members) {
    const glm::dmat4 inner = removeShear(matrix);
    const bool sheared = inner != glm::dmat4(1);
    const size_t named = nodes_.add(R"({{"name":{}{}{}}})", jsonString(name), members,
                                    transformMembers(sheared ? inner : matrix));
    if (!sheared) return {named, named};
    return {named, nodes_.add(R"({{"children":[{}]{}}})", named, transformMembers(matrix))};
  }

  void addInstance(const Instance& instance) {
    const Mesh& mesh = scene_.meshes[instance.mesh];
    if (mesh.indices.empty()) return;
    std::string members = fmt::format(R"(,"mesh":{})", meshFor(instance));
    if (instance.skin != MB_NONE && hasInfluences(mesh, 0)) {
      members += fmt::format(R"(,"skin":{})", instance.skin);
    }
    roots_.push_back(addNode(instance.name, toGlm(instance.matrix), members).outer);
  }

  /// Children come before their parents, whose records name them. The joints hang under one more
  /// node, since glTF wants a common root.
  void addSkin(const Skin& skin) {
    const auto root = static_cast<uint32_t>(skin.joints.size());
    std::vector<uint32_t> parents;
    std::vector<std::vector<uint32_t>> children(root + 1);
    Array<float>& binds = floats_.emplace_back();
    for (const Joint& joint : skin.joints) {
      const bool can_hang =
          joint.parent != MB_NONE && glm::determinant(toGlm(skin.joints[joint.parent].rest)) != 0;
      children[can_hang ? joint.parent : root].push_back(static_cast<uint32_t>(parents.size()));
      parents.push_back(can_hang ? joint.parent : root);
      binds.insert(binds.end(), joint.inverse_bind.begin(), joint.inverse_bind.end());
    }
    std::vector<uint32_t> order = {root};
    for (size_t i = 0; i < order.size(); ++i) {
      const std::vector<uint32_t>& next = children[order[i]];
      order.insert(order.end(), next.begin(), next.end());
    }
    if (root == 0 || order.size() <= root) {
      throw Error(ErrorKind::kInputOutput, "the joints of skin " + skin.name + " are not a tree");
    }
    const auto rest = [&](uint32_t j) {
      return j == root ? glm::dmat4(1) : toGlm(skin.joints[j].rest);
    };
    std::vector<size_t> named(root);
    std::vector<std::vector<size_t>> child_nodes(root + 1);
    for (size_t i = root; i > 0; --i) {
      const uint32_t j = order[i];
      const Node node =
          addNode(skin.joints[j].name, glm::inverse(rest(parents[j])) * rest(j),
                  children[j].empty() ? "" : R"(,"children":)" + jsonArray(child_nodes[j]));
      named[j] = node.named;
      child_nodes[parents[j]].push_back(node.outer);
    }
    roots_.push_back(nodes_.add(R"({{"children":{}}})", jsonArray(child_nodes[root])));
    skins_.add(R"({{"name":{},"joints":{},"inverseBindMatrices":{}}})", jsonString(skin.name),
               jsonArray(named), addAccessor(binds, kFloat, 16, ""));
  }

  void addMaterial(Material material) {
    const auto unit = [](float value) { return std::clamp(value, 0.0F, 1.0F); };
    const float strength = std::max(1.0F, std::ranges::max(material.emissive));
    for (float& value : material.emissive) value = unit(value / strength);
    for (float& value : material.base_color) value = unit(value);
    std::string more;
    if (material.alpha_mode == MB_ALPHA_MASK) {
      more += fmt::format(R"(,"alphaCutoff":{})", std::max(0.0F, material.alpha_cutoff));
    }
    if (strength > 1) {
      has_strength_ = true;
      more += fmt::format(
          R"(,"extensions":{{"KHR_materials_emissive_strength":{{"emissiveStrength":{}}}}})",
          strength);
    }
    if (!material.textures.empty()) {
      more += fmt::format(R"(,"extras":{{"textures":{}}})", jsonTextures(material));
    }
    materials_.add(
        R"({{"name":{},"pbrMetallicRoughness":{{"baseColorFactor":{},"metallicFactor":{},)"
        R"("roughnessFactor":{}}},"emissiveFactor":{},"alphaMode":{},"doubleSided":{}{}}})",
        jsonString(material.name), jsonArray(material.base_color), unit(material.metallic),
        unit(material.roughness), jsonArray(material.emissive), jsonAlphaMode(material),
        material.double_sided, more);
  }

  const Scene& scene_;
  JsonList nodes_, meshes_, materials_, skins_, accessors_, views_;
  std::vector<size_t> roots_;
  std::vector<std::string> primitives_;                    ///< Per mesh of the scene.
  std::map<std::pair<uint32_t, uint32_t>, size_t> pairs_;  ///< From mesh and material.
  bool has_strength_ = false;

  std::vector<Piece> pieces_;
  size_t binary_bytes_ = 0;
  std::deque<Array<uint16_t>> joints_;  ///< These two hold the pieces that the scene does not.
  std::deque<Array<float>> floats_;
};

}  // namespace

Array<uint8_t> encodeGlb(const Scene& scene) {
  return GlbWriter(scene).finish();
}

}  // namespace meshbake
