#pragma once

// Small, unruly scenes and options from a seed, for property tests and as the fuzzer's seeds.

#include <cmath>
#include <random>
#include <string>

#include "meshbake/bake.hpp"

namespace meshbake::test {

class RandomScenes {
 public:
  explicit RandomScenes(uint32_t seed) : engine_(seed) {}

  uint32_t below(size_t count) { return static_cast<uint32_t>(engine_() % count); }
  bool oneIn(uint32_t count) { return below(count) == 0; }
  /// From -1 to 1.
  float number() { return static_cast<float>(engine_() >> 8) * 0x1p-23F - 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// Its first mesh has an instance and a triangle. A mesh has up to about `most_triangles`.
  Scene scene(uint32_t most_triangles) {
    Scene scene;
    size_ = pick({1.0F, 1.0F, 1.0F, 300.0F, 1e-4F, 1e-12F, 1e7F, 1e12F});
    reach_ = 0;
    scene.custom_attributes = {{"_WIND", 4}};
    scene.materials.resize(3);
    scene.materials[0].extensions = R"({"KHR_materials_ior":{"ior":1.4}})";
    scene.materials[0].name = "odd \"name\"\n\xFF";
    scene.materials[1].double_sided = true;
    scene.materials[2].textures.push_back({"baseColor", "leaf one.png"});
    scene.skins.push_back({"rig", std::vector<Joint>(kJoints)});
    for (uint32_t j = 0; j < kJoints; ++j) {
      scene.skins[0].joints[j] = {"bone" + std::to_string(j), j == 0 ? MB_NONE : below(j)};
    }
    for (uint32_t m = 0, count = 1 + below(4); m < count; ++m) {
      const bool skinned = oneIn(5);
      scene.meshes.push_back(mesh(1 + below(1 + below(most_triangles)), m == 0, skinned));
      scene.meshes[m].name = "mesh" + std::to_string(m);
      for (uint32_t i = below(3) + (m == 0 ? 1 : 0); i > 0; --i) {
        scene.instances.push_back({"node" + std::to_string(i), m, oneIn(2) ? 0 : below(3),
                                   skinned ? 0 : MB_NONE, matrix()});
      }
    }
    if (!oneIn(4)) addTree(scene);
    return scene;
  }

  /// They suit the last scene.
  BakeOptions options() {
    BakeOptions options;
    if (oneIn(2)) {
      options.max_vertices = pick({3U, 4U, 255U, 256U, 3 + below(254)});
      options.max_triangles = pick({1U, 2U, 255U, 256U, 1 + below(256)});
    }
    options.strategy =
        pick({Strategy::kGrow, Strategy::kGrow, Strategy::kScan, Strategy::kSpatial});
    options.cone_weight = pick({0.0F, 0.25F, 1.0F});
    options.keep_order = oneIn(4);
    if (oneIn(5)) options.attributes = {"position", pick({"normal", "uv1", "morph", "joints"})};
    if (oneIn(3)) options.position_step = reach_ * pick({3e-6F, 1e-4F, 0.03F, 5.0F});
    options.normal_bits = pick({10U, 4U, 16U, 4 + below(13)});
    options.uv_step = pick({1.0F / 8192, 1e-9F, 0.01F, 1.0F});
    options.lossless = oneIn(6);
    options.lod = oneIn(3);
    if (oneIn(8)) options.effort = Effort::kMax;
    options.compression = pick({Compression::kNone, Compression::kZstd, Compression::kPacked});
    options.triangle_ids = oneIn(4);
    if (oneIn(3)) options.page_size = options.max_vertices * pick({1400U, 3000U});
    return options;
  }

 private:
  static constexpr uint32_t kJoints = 9;
  static constexpr uint32_t kNodes = 10;

  Matrix matrix() {
    Matrix matrix = kIdentity;
    if (oneIn(2)) return matrix;
    for (size_t i = 0; i < 15; ++i) {
      if (i % 4 != 3) matrix[i] += 2 * number() * (i < 12 ? 1 : size_);
    }
    return matrix;
  }

  /// Gives nodes to the joints and the instances, and more instances so that some stand in theirs.
  void addTree(Scene& scene) {
    for (uint32_t i = 0; i < kNodes; ++i) {
      Node node = {oneIn(2) ? "node1" : "",
                   i == 0 || oneIn(4) ? MB_NONE : below(i),
                   matrix(),
                   oneIn(9),
                   oneIn(3),
                   below(99),
                   oneIn(3) ? R"({"mass":2})" : ""};
      if (oneIn(2)) {
        node.trs = {{number() * size_, 0, size_}, {number(), number(), 0, 1}};
        node.matrix = compose(*node.trs);
      }
      scene.nodes.push_back(std::move(node));
    }
    const std::vector<Matrix> worlds = worldMatrices(scene.nodes);
    for (Joint& joint : scene.skins[0].joints) joint.rest = worlds[joint.node = below(kNodes)];
    if (oneIn(4)) scene.instances.resize(2 * size_t{kNodes}, Instance(scene.instances[0]));
    for (Instance& instance : scene.instances) {
      instance.node = below(kNodes);
      instance.primitive = below(3);
      if (!oneIn(3)) instance.matrix = worlds[instance.node];
      if (oneIn(5)) instance.custom = {{0, {number(), 0, 1, 0}}};
    }
  }

  /// A crumpled or smooth sheet, with some of its corners sent to any vertex: that makes
  /// non-manifold edges, degenerate triangles and, if it is all of them, soup.
  void addTriangles(Mesh& mesh, uint32_t count) {
    const auto side = static_cast<uint32_t>(std::sqrt(count / 2.0)) + 2;
    const float offset = size_ * pick({0.0F, 0.0F, 3.0F, 1e3F, 1e5F});
    const float crumple = pick({0.0F, 0.2F / side, 1.0F});
    const float lattice = pick({0.0F, 0.0F, 2.0F, 16.0F});  // Makes vertices coincide.
    const float shrink = pick({1.0F, 1.0F, 1.0F, 1e-5F});
    for (uint32_t v = 0; v < side * side; ++v) {
      const uint32_t row = v / side;
      const float x = static_cast<float>(v % side) / side;
      const float y = static_cast<float>(row) / side;
      for (float part : {x, y, x * y}) {
        part += crumple * number();
        if (lattice > 0) part = std::round(part * lattice) / lattice;
        mesh.positions.push_back(offset + size_ * part * (2 * row < side ? shrink : 1));
      }
    }
    reach_ = std::max(reach_, offset + 3 * size_);
    const uint32_t stray = pick({1U, 10U, 1000000U, 1000000U});
    for (uint32_t t = 0; t < count; ++t) {
      const uint32_t cell = t / 2 % ((side - 1) * (side - 1));
      const uint32_t v = cell + cell / (side - 1);
      for (const uint32_t corner : {v, t % 2 == 0 ? v + 1 : v + side + 1, v + side + 1 - t % 2}) {
        mesh.indices.push_back(oneIn(stray) ? below(size_t{side} * side) : corner);
      }
      if (!oneIn(4 * stray)) continue;
      const size_t last = mesh.indices.size() - 3;  // Once more, rotated or turned over.
      for (const size_t k : {size_t{1}, size_t{2 * (t % 2)}, size_t{2 - 2 * (t % 2)}}) {
        mesh.indices.push_back(uint32_t{mesh.indices[last + k]});
      }
    }
  }

  void addAttribute(Mesh& mesh, MbSemantic semantic, uint32_t index, float scale) {
    const size_t width = mbComponentCount(semantic);
    Array<float> values(width * mesh.vertexCount());
    const float levels = pick({1.0F, 8.0F, 1e6F});  // Few levels give repeats, zeros and ties.
    for (float& value : values) {
      value = scale * std::round(levels * number()) / levels;
      if (semantic == MB_JOINTS) value = static_cast<float>(below(kJoints));
      if (semantic == MB_WEIGHTS || semantic == MB_COLOR) value = std::abs(value);
    }
    mesh.attributes.push_back({semantic, index, std::move(values)});
  }

  Mesh mesh(uint32_t triangles, bool needs_one, bool skinned) {
    Mesh mesh;
    addTriangles(mesh, triangles);
    if (needs_one) {
      const auto first = static_cast<uint32_t>(mesh.vertexCount());
      mesh.positions.insert(mesh.positions.end(), {0, 0, 0, size_, 0, 0, 0, size_, 0});
      mesh.indices.insert(mesh.indices.end(), {first, first + 1, first + 2});
    }
    if (oneIn(2)) addAttribute(mesh, MB_NORMAL, 0, 1);
    if (oneIn(5)) addAttribute(mesh, MB_TANGENT, 0, 1);
    if (oneIn(5)) addAttribute(mesh, MB_COLOR, 0, 1);
    if (oneIn(5)) addAttribute(mesh, MB_CUSTOM, 0, pick({1.0F, 1e20F}));
    for (uint32_t set = below(3); set-- > 0;)
      addAttribute(mesh, MB_UV, set, pick({1.F, 9e3F, 1e30F}));
    for (uint32_t set = skinned ? 1 + below(2) : 0; set-- > 0;) {
      addAttribute(mesh, MB_JOINTS, set, 1);
      addAttribute(mesh, MB_WEIGHTS, set, 1);
    }
    for (uint32_t target = 0; target < 3 && oneIn(target == 0 ? 5 : 2); ++target) {
      mesh.morph_targets.push_back({"shape" + std::to_string(target), 2 * number()});
      if (!oneIn(5)) addAttribute(mesh, MB_MORPH_POSITION, target, size_ * pick({0.01F, 3.0F}));
      if (oneIn(2)) addAttribute(mesh, MB_MORPH_NORMAL, target, 1);
    }
    return mesh;
  }

  std::mt19937 engine_;
  float size_ = 1;   ///< Of the last scene's meshes.
  float reach_ = 0;  ///< Its largest coordinate, or a little more.
};

}  // namespace meshbake::test
