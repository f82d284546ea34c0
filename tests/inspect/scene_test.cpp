// What ties a pack to its source: nodes, materials, custom attributes, joints' bounds and ids.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/matrix.hpp"
#include "format/numbers.hpp"
#include "fuzz/pack_parts.hpp"
#include "fuzz/read_pack.hpp"
#include "meshbake/bake.hpp"
#include "staged_scene.hpp"
#include "support/triangles.hpp"
#include "unpack/geometry.hpp"

namespace meshbake::test {
namespace {

using SceneChange = std::function<void(Scene&)>;

bool breaksRule(const Baked& baked, Rule rule, const Scene* source = nullptr) {
  const std::vector<Finding> findings = verify(baked.file.pack(), baked.data, source);
  return std::ranges::find(findings, rule, &Finding::rule) != findings.end();
}

uint32_t needsOf(const Scene& scene, const BakeOptions& options = {}) {
  const PackParts parts = takeApart(bake(scene, options).pack);
  const auto table = findTable<format::NeedRow>(parts[0]);
  return table.size == 0 ? 0 : table[0].needs;
}

}  // namespace

TEST_CASE("The reader gives the tree, and leads instances, joints and materials back to it") {
  Scene scene = stagedScene();
  scene.nodes[kArm].animated = true;
  scene.nodes[kSocket].trs.reset();
  scene.instances[0].primitive = 3;
  scene.skins[0].dual_quaternion = true;
  scene.materials[1].unlit = true;
  const Baked baked(scene);
  const Pack& pack = baked.file.pack();
  CHECK(verify(pack, baked.data, &scene).empty());

  const std::span nodes = pack.sceneNodes();
  REQUIRE(nodes.size() == scene.nodes.size());
  CHECK(std::string(nodes[kSocket].name) == "socket");
  CHECK(std::string(nodes[kWheels].name) == "wheel");
  CHECK(nodes[kSocket].extras == scene.nodes[kSocket].extras);
  CHECK(nodes[kSocket].parent == kCar);
  CHECK(nodes[kSocket].flags == MB_SCENE_NODE_MATRIX);
  CHECK(nodes[kSocket].world[12] == 1e6 + 0.1);
  CHECK(nodes[kSocket].world[13] == 4);
  CHECK(nodes[kCar].rotation[1] == 0.6);
  CHECK(nodes[kArm].flags == MB_SCENE_NODE_ANIMATED);
  CHECK(nodes[kCellar].flags == (MB_SCENE_NODE_HIDDEN | MB_SCENE_NODE_UNSEEN));
  CHECK(nodes[kCrate].flags == MB_SCENE_NODE_UNSEEN);

  const std::span instances = pack.instances();
  CHECK(instances[0].flags == 0);
  CHECK(instances[kWheelCount + 1].flags == MB_INSTANCE_HIDDEN);
  CHECK(instances.back().flags == MB_INSTANCE_OFFSET);
  CHECK(pack.customValues(instances.back())[0].value[0] == 0.7F);
  CHECK(pack.joints(pack.skins()[0])[0].node == kHand);
  CHECK(pack.textures(pack.materials()[0])[0].wrap_v == MB_WRAP_MIRROR);

  const auto json = nlohmann::json::parse(describeJson(pack));
  CHECK(json["nodes"][kCar]["parent"].is_null());
  CHECK(json["nodes"][kSocket]["extras"]["load"][1] == 2.5);
  CHECK(json["nodes"][kSocket]["matrix"][13] == 1);
  CHECK(json["nodes"][kCellar]["hidden"] == true);
  CHECK(json["nodes"][kHand]["source"] == 6);
  CHECK(json["instances"][0]["node"] == 9);
  CHECK(json["instances"][0]["primitive"] == 3);
  CHECK(json["instances"].back()["custom"]["_COLOR_0"].size() == 3);
  CHECK(json["materials"][1]["source"] == 1);
  CHECK(json["materials"][1]["unlit"] == true);
  CHECK(json["materials"][0]["extensions"]["KHR_materials_transmission"]["transmissionFactor"] ==
        0.5);
  CHECK(json["materials"][0]["textures"][1]["strength"] == 0.5);
  CHECK(json["skins"][0]["dualQuaternion"] == true);
}

TEST_CASE("Extras that are no JSON stay text in the description") {
  Scene scene = stagedScene();
  scene.nodes[0].extras = GENERATE(R"(1}],"x":[{"y":2)", "1,2", "\xEF\xBB\xBF{}");
  const auto json = nlohmann::json::parse(describeJson(Baked(scene).file.pack()));
  CHECK(json["nodes"][0]["extras"] == scene.nodes[0].extras);
}

TEST_CASE("verify finds each part of the scene that is not the source's") {
  const Baked baked(stagedScene());
  const std::vector<SceneChange> changes = {
      [](Scene& s) { s.nodes.emplace_back(); },
      [](Scene& s) { s.nodes[kSocket].name = "plug"; },
      [](Scene& s) { s.nodes[kSocket].parent = MB_NONE; },
      [](Scene& s) { s.nodes[kSocket].matrix[12] = 1e-9; },
      [](Scene& s) { s.nodes[kSocket].trs->rotation[3] = -1; },
      [](Scene& s) { s.nodes[kSocket].hidden = true; },
      [](Scene& s) { s.nodes[kSocket].animated = true; },
      [](Scene& s) { s.nodes[kSocket].source = 0; },
      [](Scene& s) { s.nodes[kSocket].extras = "{}"; },
      [](Scene& s) { s.instances[0].node = kCar; },
      [](Scene& s) { s.instances[0].primitive = 1; },
      [](Scene& s) { s.instances.back().custom[0].value[1] = 0; },
      [](Scene& s) { s.custom_attributes[0].name = "_RAIN"; },
      [](Scene& s) { s.skins[0].dual_quaternion = true; },
      [](Scene& s) { s.skins[0].joints[0].node = kHip; },
      [](Scene& s) { s.materials[0].source = 5; },
      [](Scene& s) { s.materials[0].unlit = true; },
      [](Scene& s) { s.materials[0].extensions.clear(); },
      [](Scene& s) { s.materials[0].extras.clear(); },
      [](Scene& s) { s.materials[0].textures[0].uri = "other.png"; },
      [](Scene& s) { s.materials[0].textures[0].sampler = {}; },
      [](Scene& s) { s.materials[0].textures[1].strength = 1; }};
  for (size_t i = 0; i < changes.size(); ++i) {
    CAPTURE(i);
    Scene source = stagedScene();
    changes[i](source);
    CHECK(breaksRule(baked, Rule::kSourceScene, &source));
  }
}

TEST_CASE("bake refuses a scene whose ties do not hold") {
  const std::vector<SceneChange> changes = {
      [](Scene& s) { s.nodes[kCar].parent = kSocket; },
      [](Scene& s) { s.nodes[kSocket].matrix[12] = 1; },
      [](Scene& s) { s.instances[0].node = 99; },
      [](Scene& s) { s.skins[0].joints[0].node = 99; },
      [](Scene& s) { s.instances[0].custom = {{2, {}}}; },
      [](Scene& s) { s.custom_attributes.clear(); },
      [](Scene& s) { s.custom_attributes[0].components = 5; },
      [](Scene& s) { s.meshes[0].triangle_ids = {1}; },
      [](Scene& s) { s.meshes[1].morph_targets[0].weight = 1e30F; },
      [](Scene& s) {
        s.materials[0].textures[0].sampler.mag_filter = MB_FILTER_LINEAR_MIPMAP_LINEAR;
      }};
  for (size_t i = 0; i < changes.size(); ++i) {
    CAPTURE(i);
    Scene scene = stagedScene();
    changes[i](scene);
    CHECK_THROWS_AS(bake(scene), Error);
  }
}

TEST_CASE("A bad table of the scene is refused") {
  using namespace format;
  const PackParts sound = takeApart(bake(stagedScene()).pack);
  REQUIRE(readPack(seal(sound)) == MB_OK);
  const auto verdict = [&]<class Row>(uint32_t Row::* field, uint32_t value) {
    PackParts parts = sound;
    editRow<Row>(parts[0], 0, [&](Row& row) { row.*field = value; });
    return readPack(seal(parts));
  };
  CHECK(verdict(&NeedRow::needs, 1U << 31) == MB_ERROR_NEWER_VERSION);
  const std::array verdicts = {verdict(&TreeRow::parent_distance, 1),
                               verdict(&TreeRow::flags, kHasMatrix | kHasName),
                               verdict(&TreeRow::flags, kHasPose | kHasName | kHasExtras),
                               verdict(&CustomRow::components, 5),
                               verdict(&MbCustomValue::attribute, 2),
                               verdict(&JointBoundsRow::joint_delta, 3),
                               verdict(&JointRunRow::joint_count, 99),
                               verdict(&MeshletJointRow::joint_delta, 3),
                               verdict(&More<MeshRow>::joint_bounds_count, 1),
                               verdict(&More<InstanceRow>::node_delta, 99),
                               verdict(&More<InstanceRow>::node_delta, 0),
                               verdict(&More<InstanceRow>::custom_value_count, 4),
                               verdict(&More<TextureRow>::wrap_u, 0),
                               verdict(&More<JointRow>::node, 99)};
  PackParts parts = sound;
  editRow<NumberRow>(parts[0], 0, [](NumberRow& row) { row.code = kNumberCodes; });
  CHECK(readPack(seal(parts)) == MB_ERROR_MALFORMED);
  for (size_t i = 0; i < verdicts.size(); ++i) {
    CAPTURE(i);
    CHECK(verdicts[i] == MB_ERROR_MALFORMED);
  }
}

TEST_CASE("A bad table of the assembly is refused") {
  using namespace format;
  const PackParts sound =
      takeApart(bake(sceneOf({torus(8, 6), terrain(4), box({0, 0, 0}, {1, 1, 1})}),
                     {.attributes = {}, .lod = true})
                    .pack);
  const auto verdict = [&]<class Row>(uint32_t Row::* field, uint32_t value) {
    PackParts parts = sound;
    editRow<Row>(parts[0], 0, [&](Row& row) { row.*field = value; });
    return readPack(seal(parts));
  };
  CHECK(verdict(&AssemblyMeshRow::material, 0) == MB_OK);
  CHECK(verdict(&AssemblyMeshRow::material, 1) == MB_ERROR_MALFORMED);
  CHECK(verdict(&CellRow::lead, 999) == MB_ERROR_MALFORMED);
  CHECK(verdict(&InstanceCellRow::cell_delta, 2) == MB_ERROR_MALFORMED);
}

TEST_CASE("Any changed byte of the scene's tables gives an error or indices in range") {
  PackParts parts = takeApart(bake(stagedScene()).pack);
  const auto first =
      static_cast<size_t>(findTable<format::NeedRow>(parts[0]).columns - parts[0].data());
  size_t refused = 0;
  for (uint8_t& byte : std::span(parts[0]).subspan(first)) {
    ++byte;
    refused += readPack(seal(parts)) != MB_OK ? 1 : 0;
    --byte;
  }
  CHECK(refused > 100);
}

TEST_CASE("A pack shuts out older readers only if it uses what they lack") {
  Scene scene = riggedScene();
  scene.nodes = {{.name = "root"}};
  scene.instances[0].node = 0;
  CHECK(needsOf(scene) == 0);
  CHECK(needsOf(scene, {.attributes = {}, .triangle_ids = true}) == format::kNeedTriangleIds);
  CHECK(needsOf(stagedScene()) == (format::kNeedNodeMatrices | format::kNeedCustomVertices));
}

TEST_CASE("An instance with a simple transform takes a few bytes") {
  constexpr uint32_t kCount = 2000;
  Scene scene = sceneOf({terrain(1)});
  const size_t alone = bake(scene).pack.size();
  scene.nodes = {{.matrix = compose({{0.1, 0.2, 0.3}, {0.1, 0.2, 0.3, 0.9}})}};
  for (uint32_t i = 1; i <= kCount; ++i) {
    const Trs trs = {{i % 50 * 3.0, 0, (i - i % 50) * 0.5}};
    scene.nodes.push_back({.parent = 0, .matrix = compose(trs), .source = i, .trs = trs});
  }
  const std::vector<Matrix> worlds = worldMatrices(scene.nodes);
  for (uint32_t i = 1; i <= kCount; ++i)
    scene.instances.push_back({"", 0, 0, MB_NONE, worlds[i], i});
  const Baked baked(scene);
  CHECK(baked.file.info().file_bytes - alone < 3 * kCount);
  CHECK(std::to_array(baked.file.pack().instances().back().matrix) == worlds.back());
}

TEST_CASE("The numbers of transforms come back bit for bit") {
  const std::array<double, 12> sizes = {
      0,      1,     0.1,   0.1F,       std::nextafter(0.1F, 1.0F), 0.5F - 0x1p-21F, 0.5, 0x1p-149,
      1e-320, 1e300, 3e38F, 1 + 0x1p-52};
  std::mt19937 random(1);
  Scene scene = sceneOf({terrain(1)});
  scene.nodes.resize(500);
  for (Node& node : scene.nodes) {
    for (size_t k = 0; k < 15; ++k) {
      const double size = random() % 4 == 0 ? random() % 200 / 7.0 : sizes[random() % sizes.size()];
      if (k % 4 != 3) node.matrix[k] = random() % 2 == 0 ? size : -size;
    }
  }
  const auto bits = [](const Node& node) {
    return std::bit_cast<std::array<uint64_t, 16>>(node.matrix);
  };
  CHECK(std::ranges::equal(describeScene(Baked(scene).file.pack()).nodes, scene.nodes, {}, bits,
                           bits));
}

TEST_CASE("Custom attributes keep their values, on a grid only if they came from one") {
  const auto [divisor, encoding] =
      GENERATE(std::pair(1.0F, MB_ENCODING_GRID), std::pair(255.0F, MB_ENCODING_GRID),
               std::pair(254.9F, MB_ENCODING_FLOAT));
  Scene scene = sceneOf({terrain(12)});
  scene.custom_attributes = {{"_UNUSED", 4}, {"_ID", 1}};
  Attribute& ids = scene.meshes[0].attributes.emplace_back(MB_CUSTOM, 1);
  for (size_t v = 0; v < scene.meshes[0].vertexCount(); ++v) {
    ids.values.insert(ids.values.end(), {static_cast<float>(v) / divisor, 0, 0, 0});
  }
  const Baked baked(
      scene, {.attributes = {}, .compression = GENERATE(Compression::kZstd, Compression::kNone)});
  CHECK(baked.file.pack().attributes(baked.file.pack().meshes()[0]).back().encoding == encoding);
  CHECK(verify(baked.file, &scene).empty());
  ids.values[4] *= 1.0001F;
  CHECK(breaksRule(baked, Rule::kSourceError, &scene));
}

TEST_CASE("Colours from 8-bit sRGB keep every level, at the size of 8-bit colours") {
  const auto to_linear = [](double v) {
    return v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
  };
  const auto painted = [](const auto& convert) {
    Scene scene = sceneOf({terrain(60)});
    std::mt19937 random(1);
    Attribute& colors = scene.meshes[0].attributes.emplace_back(MB_COLOR, 0);
    for (size_t i = 0; i < 4 * scene.meshes[0].vertexCount(); ++i) {
      const double value = static_cast<double>((i / 56 + random() % 4) % 256) / 255;
      colors.values.push_back(static_cast<float>(i % 4 == 3 ? value : convert(value)));
    }
    return scene;
  };
  const Scene scene = painted(to_linear);
  const Baked baked(scene);
  CHECK(verify(baked.file, &scene).empty());
  CHECK(baked.file.info().file_bytes < bake(painted(std::identity())).pack.size() * 101 / 100);
  const auto decoded = attributeValues(baked.file.pack(), baked.data, 0, MB_COLOR);
  for (int level = 0; level < 256; ++level) {
    CAPTURE(level);
    CHECK(std::ranges::any_of(decoded, [&](float value) {
      return value > to_linear((level - 0.5) / 255) && value < to_linear((level + 0.5) / 255);
    }));
  }
}

TEST_CASE("Spheres hold a morph target whose weight at rest is beyond 1, and verify checks that") {
  const float weight = GENERATE(3.0F, -3.0F);
  Scene scene = sceneOf({terrain(1)});
  Mesh& mesh = scene.meshes[0];
  mesh.morph_targets = {{"far", weight}};
  mesh.attributes.push_back({MB_MORPH_POSITION, 0, Array<float>(mesh.positions.size(), 5)});
  const Baked baked(scene);
  const MbBounds& sphere = baked.data.bounds[0];
  for (const MbFloat3 p : baked.data.positions) {
    CHECK(glm::distance(toDouble(p) + 5.0 * weight, toDouble(sphere.center)) <= sphere.radius);
  }
  CHECK_FALSE(breaksRule(baked, Rule::kSphere));
  const_cast<float&>(baked.file.info().morph_targets[0].weight) *= 1.5F;
  CHECK(breaksRule(baked, Rule::kSphere));
}

TEST_CASE("A posed meshlet lies in its posed box, which a joint elsewhere does not widen") {
  Scene scene = sceneOf({terrain(40)});
  Mesh& mesh = scene.meshes[0];
  const float side = std::ranges::max(mesh.positions);
  mesh.attributes = {{MB_JOINTS, 0, {}}, {MB_WEIGHTS, 0, {}}};
  for (size_t v = 0; v < mesh.vertexCount(); ++v) {
    const float bend = std::clamp(8 * mesh.positions[3 * v] / side - 4, 0.0F, 1.0F);
    mesh.attributes[0].values.insert(mesh.attributes[0].values.end(), {0, 2, 1, 1});
    mesh.attributes[1].values.insert(mesh.attributes[1].values.end(), {1 - bend, bend, 0, 0});
  }
  scene.skins = {{"", std::vector<Joint>(3)}};
  scene.instances[0].skin = 0;
  const Baked baked(scene);
  const Pack& pack = baked.file.pack();
  const std::span boxes = pack.jointBounds(pack.meshes()[0]);
  REQUIRE(boxes.size() == 2);
  CHECK(boxes[1].joint == 2);
  CHECK(boxes[1].box_min.x > 0.49 * side);

  const std::array pose = {kIdentity, kIdentity, compose({{9, 0, 0}, {0, 0, 0.7, 0.7}, {1, 3, 1}})};
  const auto weights = attributeValues(pack, baked.data, 0, MB_WEIGHTS);
  size_t rigid = 0;
  for (uint32_t m = 0; m < baked.data.meshlets.size(); ++m) {
    const std::span joints = pack.meshletJoints(pack.info().segments[0], m);
    rigid += joints.size() == 1 ? 1 : 0;
    glm::dvec3 low, high;
    mbPosedBox(baked.data.bounds[m].center, baked.data.bounds[m].radius, joints.data(),
               static_cast<uint32_t>(joints.size()), pose[0].data(), &low[0], &high[0]);
    CHECK(std::ranges::all_of(baked.data.vertices(baked.data.meshlets[m]), [&](uint32_t v) {
      const glm::dvec4 rest(toDouble(baked.data.positions[v]), 1);
      const glm::dvec3 posed = glm::mix(rest, toGlm(pose[2]) * rest, double{weights[4 * v + 1]});
      return posed == glm::clamp(posed, low, high);
    }));
  }
  CHECK(rigid > baked.data.meshlets.size() / 3);

  CHECK_FALSE(breaksRule(baked, Rule::kJointBounds));
  SECTION("verify finds a short box") {
    const_cast<float&>(boxes[1].box_max.x) *= 0.9F;
  }
  SECTION("verify finds a missing joint") {
    --const_cast<uint32_t&>(pack.info().joint_runs[0].count);
  }
  CHECK(breaksRule(baked, Rule::kJointBounds));
}

TEST_CASE("A rigid instance follows its posed node, and keeps its place in it") {
  Scene scene = stagedScene();
  scene.instances[1].matrix = toMatrix(toGlm(scene.instances[1].matrix) * translation({0, 0, 5}));
  const Baked baked(scene);
  const Matrix posed = compose({{1, 2, 3}, {0, 1, 0, 0}});
  Matrix matrix;
  mbPosedMatrix(baked.file.pack().get(), 0, posed.data(), matrix.data());
  CHECK(matrix == posed);
  mbPosedMatrix(baked.file.pack().get(), 1, posed.data(), matrix.data());
  const Matrix expected = compose({{1, 2, -2}, {0, 1, 0, 0}});
  CHECK(std::ranges::equal(matrix, expected,
                           [](double a, double b) { return std::abs(a - b) < 1e-9; }));
}

TEST_CASE("An instance of a node that is flat but for rounding is posed as the node is") {
  Scene scene = sceneOf({torus(8, 6)});
  scene.nodes.resize(1);
  scene.nodes[0].matrix = toMatrix(toGlm(compose({{1, 2, 3}, {0.1, 0.7, 0.5, 0.5}, {1, 0, 1}})) *
                                   toGlm(compose({{}, {0.3, 0.2, 0.9, 0.4}})));
  REQUIRE(glm::determinant(toGlm(scene.nodes[0].matrix)) != 0);
  scene.instances[0].node = 0;
  scene.instances[0].matrix = toMatrix(toGlm(scene.nodes[0].matrix) * translation({0, 0, 5}));
  const Baked baked(scene);
  Matrix matrix;
  mbPosedMatrix(baked.file.pack().get(), 0, kIdentity.data(), matrix.data());
  CHECK(matrix == kIdentity);
}

TEST_CASE("Each triangle of level 0 leads back to its place in the source") {
  Scene scene = sceneOf({terrain(140), terrain(2)});
  Mesh& large = scene.meshes[0];
  large.indices[1] = large.indices[0];  // This one is dropped, and the next is there twice.
  std::copy_n(&large.indices[3], 3, &large.indices[300]);
  scene.meshes[1].triangle_ids = {70, 60, 50, 40, 30, 20, 10, 0};
  const auto [lod, compression] =
      GENERATE(std::pair(false, Compression::kNone), std::pair(true, Compression::kZstd));
  Baked baked(scene, {.attributes = {},
                      .lossless = true,
                      .lod = lod,
                      .compression = compression,
                      .triangle_ids = true});
  CHECK(verify(baked.file, &scene).empty());

  const Scene back = unpackScene(baked.file);
  const std::vector<Triangle> theirs = trianglesOf(large);
  const std::vector<Triangle> ours = trianglesOf(back.meshes[0]);
  CHECK(std::ranges::equal(ours, back.meshes[0].triangle_ids, {}, {},
                           [&](uint32_t id) { return theirs.at(id); }));
  CHECK(std::set(back.meshes[0].triangle_ids.begin(), back.meshes[0].triangle_ids.end()).size() ==
        theirs.size() - 1);
  CHECK(std::ranges::is_permutation(back.meshes[1].triangle_ids, scene.meshes[1].triangle_ids));

  Array<uint32_t>& ids = baked.data.triangle_ids;
  std::iter_swap(std::ranges::find(ids, 500U), std::ranges::find(ids, 501U));
  CHECK(breaksRule(baked, Rule::kSourceIds, &scene));
}

}  // namespace meshbake::test
