#include <fmt/format.h>
#include <meshoptimizer.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "import/models.hpp"
#include "meshbake/threads.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Builds a GLB. Its JSON is written with single quotes.
class Glb {
 public:
  /// Accessor 0 is a triangle's positions.
  Glb() { add<float>("VEC3", 3, {0, 0, 0, 1, 0, 0, 0, 1, 0}); }

  /// Adds a view and an accessor, both numbered in order.
  template <class T>
  Glb& add(std::string_view type, size_t count, const std::vector<T>& values,
           std::string_view more = "") {
    const int code = std::is_same_v<T, float> ? 5126
                     : sizeof(T) == 4         ? 5125
                                              : 5118 + 2 * sizeof(T) + std::is_unsigned_v<T>;
    const char* comma = count_ == 0 ? "" : ",";
    views_ += fmt::format("{}{{'buffer':0,'byteOffset':{},'byteLength':{}}}", comma, binary_.size(),
                          values.size() * sizeof(T));
    accessors_ += fmt::format("{}{{'bufferView':{},'componentType':{},'type':'{}','count':{}{}}}",
                              comma, count_++, code, type, count, more);
    binary_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    binary_.resize((binary_.size() + 3) / 4 * 4);
    return *this;
  }

  /// `from`, if given, is replaced in the whole JSON.
  [[nodiscard]] std::string with(std::string_view members, std::string_view from = "",
                                 std::string_view to = "") const {
    std::string json =
        replaced(fmt::format("{{'asset':{{'version':'2.0'}},'buffers':[{{'byteLength':{}}}],'"
                             "bufferViews':[{}],'accessors':[{}],{}}}",
                             binary_.size(), views_, accessors_, members),
                 from, to);
    std::ranges::replace(json, '\'', '"');
    json.resize((json.size() + 3) / 4 * 4, ' ');
    const auto word = [](size_t value) {
      return std::string(reinterpret_cast<const char*>(&value), 4);
    };
    return "glTF" + word(2) + word(28 + json.size() + binary_.size()) + word(json.size()) + "JSON" +
           json + word(binary_.size()) + std::string("BIN\0", 4) + binary_;
  }

 private:
  std::string views_;
  std::string accessors_;
  std::string binary_;
  size_t count_ = 0;
};

/// One mesh of one primitive.
std::string meshWith(std::string_view attributes = "", std::string_view more = "") {
  return fmt::format("'meshes':[{{'primitives':[{{'attributes':{{'POSITION':0{}}}{}}}]}}]",
                     attributes, more);
}

Scene gltfScene(const std::string& file) {
  return loadText("a.glb", file).scene;
}

void checkRefused(const std::string& file, const std::string& cause) {
  CHECK_THAT(refusalOfText("a.glb", file), ContainsSubstring(cause));
}

TEST_CASE("glTF integers are normalized as the specification says, also when sparse") {
  Glb glb;
  glb.add<int8_t>("VEC2", 3, {-128, 127, 0, 0, 0, 0}, ",'normalized':true")
      .add<int16_t>("VEC2", 3, {-300, 7, 0, 0, 0, 0})
      .add<uint16_t>("VEC3", 3, std::vector<uint16_t>(9),
                     ",'normalized':true,'sparse':{'count':1,'indices':{'bufferView':4,'"
                     "componentType':5121},'values':{'bufferView':5}}")
      .add<uint8_t>("SCALAR", 1, {2})
      .add<uint16_t>("VEC3", 1, {65535, 13107, 0});
  const Mesh mesh =
      gltfScene(glb.with(meshWith(",'TEXCOORD_0':1,'TEXCOORD_1':2,'COLOR_0':3"))).meshes.at(0);
  checkNear(valueAt(mesh, 0, MB_UV), {-1, 1});
  checkNear(valueAt(mesh, 0, MB_UV, 1), {-300, 7});
  checkNear(valueAt(mesh, 0, MB_COLOR), {0, 0, 0, 1});
  checkNear(valueAt(mesh, 2, MB_COLOR), {1, 0.2F, 0, 1});
}

TEST_CASE("Large glTF primitives read the same on any number of threads", "[threads]") {
  constexpr size_t kCount = 150000;
  std::vector<float> positions;
  for (size_t i = 0; i < kCount; ++i)
    positions.insert(positions.end(),
                     {static_cast<float>(i >> 1), static_cast<float>(1 - i % 2), 0});
  const std::string file = Glb()
                               .add("VEC3", kCount, positions)
                               .with(meshWith("", ",'mode':5"), "'POSITION':0", "'POSITION':1");
  const auto read = [&](unsigned threads) {
    const ThreadLimit limit(threads);
    return loadText("a.glb", file, {.root = {}, .normals = NormalMode::kSmooth}).scene;
  };
  const Scene scene = read(1);
  checkNear(measure(scene).facing, {0, 0, (kCount - 2) / 2.0});
  CHECK(isSame(scene, read(8)));
}

TEST_CASE("glTF primitives are stored once, with only their part of shared vertices") {
  Glb glb;
  glb.add<float>("VEC3", 6, {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 5, 1, 0, 5, 0, 1, 5})
      .add<uint8_t>("SCALAR", 3, {0, 1, 2})
      .add<uint16_t>("SCALAR", 3, {4, 5, 3});
  const Scene scene = gltfScene(
      glb.with("'materials':[{'name':'a'},{'name':'b','doubleSided':true,'alphaMode':'MASK'"
               ",'alphaCutoff':0.25}],'meshes':["
               "{'primitives':[{'attributes':{'POSITION':1},'indices':2,'material':0},{'"
               "attributes':{'POSITION':1},'indices':3}]},"
               "{'primitives':[{'attributes':{'POSITION':1},'indices':2,'material':1}]}]"));
  REQUIRE(scene.meshes.size() == 2);
  CHECK(scene.meshes[1].positions == Array<float>{1, 0, 5, 0, 1, 5, 0, 0, 5});
  CHECK(materialNames(scene) == "a default b");
  const Material& masked = scene.materials.at(2);
  CHECK((masked.double_sided && masked.alpha_mode == MB_ALPHA_MASK && masked.alpha_cutoff == 0.25));
}

TEST_CASE("A texture transform goes into the UVs only if all their textures agree") {
  const std::string turned =
      "{'index':0,'extensions':{'KHR_texture_transform':{'offset':[0,1],'rotation':1.57079632679,'"
      "scale':[0.5,2]}}}";
  const auto read = [&](const std::string& normal_texture) {
    return gltfScene(
        Glb()
            .add<float>("VEC2", 3, {1, 0, 0, 1, 0, 0})
            .with(meshWith(",'TEXCOORD_0':1", ",'material':0") +
                  ",'images':[{'uri':'a%20b.png'}],'textures':[{'source':0}],'materials'"
                  ":[{'emissiveTexture':" +
                  turned + ",'normalTexture':" + normal_texture + "}]"));
  };
  const Scene agreed = read(turned);
  checkNear(valueAt(agreed.meshes.at(0), 0, MB_UV), {0, 0.5});
  checkNear(valueAt(agreed.meshes[0], 1, MB_UV), {2, 1});
  CHECK(agreed.materials.at(0).textures.at(0).rotation == 0);
  CHECK(agreed.materials[0].textures[0].uri == "a b.png");
  const Scene mixed = read("{'index':0}");
  checkNear(valueAt(mixed.meshes.at(0), 0, MB_UV), {1, 0});
  CHECK(mixed.materials.at(0).textures.at(0).scale[1] == 2);
}

TEST_CASE("glTF skins keep their eight heaviest joints, and morph targets their names") {
  Glb glb;
  glb.add<uint8_t>("VEC4", 3, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0})
      .add<uint8_t>("VEC4", 3, {1, 9, 9, 9, 1, 9, 9, 9, 1, 9, 9, 9})
      .add<float>("VEC4", 3, std::vector<float>(12, 0.0625))
      .add<float>("VEC4", 3, {0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.5, 0, 0, 0})
      .add<float>("MAT4", 2, {2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, -1, 1,
                              2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, -4, 1});
  const std::string members =
      "'meshes':[{'weights':[0.5],'extras':{'targetNames':['smile']},'primitives':[{'targets':[{'"
      "POSITION':0}],'attributes':"
      "{'POSITION':0,'JOINTS_0':1,'WEIGHTS_0':3,'JOINTS_1':1,'WEIGHTS_1':3,'JOINTS_2':2,'WEIGHTS_2'"
      ":4}}]}],"
      "'skins':[{'joints':[1,3],'inverseBindMatrices':5}],'nodes':[{'mesh':0,'skin':0,'translation'"
      ":[9,9,9]},"
      "{'name':'hip','translation':[0,0,1],'children':[2]},{'children':[3]},{'name':'knee','"
      "translation':[0,0,3]}]";
  const Scene scene = gltfScene(glb.with(members));
  const Mesh& mesh = scene.meshes.at(0);
  checkNear(valueAt(mesh, 0, MB_JOINTS), {1, 0, 0, 0});
  checkNear(valueAt(mesh, 0, MB_WEIGHTS), {8 / 15.F, 1 / 15.F, 1 / 15.F, 1 / 15.F});
  CHECK(import::findAttribute(mesh, MB_WEIGHTS, 2) == nullptr);
  checkNear(valueAt(mesh, 1, MB_MORPH_POSITION), {1, 0, 0});
  CHECK((mesh.morph_targets.at(0).name == "smile" && mesh.morph_targets[0].weight == 0.5));
  const Joint& knee = scene.skins.at(0).joints.at(1);
  CHECK((knee.name == "knee" && knee.parent == 0 && knee.rest[14] == 4 &&
         knee.inverse_bind[14] == -4));
  // As with gltfpack's output, the bind matrices hold the mesh's scale.
  checkNear(measure(scene).high, {2, 2, 0});
  checkRefused(glb.with(members, "[1,3]", "[1]"), "joint index out of range");
}

TEST_CASE("glTF instances combine their own transform with the node's") {
  const Scene scene = gltfScene(
      Glb()
          .add<int16_t>("VEC4", 1, {0, 0, 23170, 23170}, ",'normalized':true")
          .add<float>("VEC3", 1, {2, 3, 1})
          .with(meshWith() + ",'nodes':[{'mesh':0,'translation':[10,0,0],'extensions':{'EXT_mesh_"
                             "gpu_instancing':{'attributes':{'ROTATION':1,'SCALE':2}}}}]"));
  checkNear(measure(scene).low, {7, 0, 0});
  checkNear(measure(scene).high, {10, 2, 0});
}

TEST_CASE("KHR_meshopt_compression is decoded, and its claims are checked") {
  const std::array<float, 9> positions = {0, 0, 0, 4, 0, 0, 0, 2, 0};
  std::array<float, 9> filtered = {};
  meshopt_encodeFilterExp(filtered.data(), 3, 12, 16, positions.data(), meshopt_EncodeExpSeparate);
  std::vector<uint8_t> data(meshopt_encodeVertexBufferBound(3, 12));
  data.resize(meshopt_encodeVertexBuffer(data.data(), data.size(), filtered.data(), 3, 12));
  const auto file = [&](std::string_view from, std::string_view to) {
    const std::string view = fmt::format(
        "'byteLength':36,'extensions':{{'KHR_meshopt_compression':{{'buffer':0,'byteOffset':36,'"
        "byteLength':{},"
        "'byteStride':12,'count':3,'mode':'ATTRIBUTES','filter':'EXPONENTIAL'}}}}",
        data.size());
    return Glb()
        .add("SCALAR", 1, data)
        .with(meshWith(), "'byteLength':36", replaced(view, from, to));
  };
  checkNear(measure(gltfScene(file("", ""))).facing, {0, 0, 4});
  checkRefused(file("'count':3", "'count':900000000"), "would decode to more than");
  checkRefused(file("'byteOffset':36", "'byteOffset':32"), "meshopt-compressed data is damaged");
  checkRefused(file("EXPONENTIAL", "OCTAHEDRAL"), "filter 'OCTAHEDRAL'");
}

TEST_CASE("meshoptimizer's filters of bytes give the nearest values") {
  constexpr size_t kCount = 3000;
  std::vector<float> source(4 * kCount, 1);
  for (size_t i = 0; i < kCount; ++i) {
    import::storeVector(
        glm::normalize(glm::dvec3(std::sin(i), std::cos(3.0 * i), std::sin(7.0 * i))),
        &source[4 * i]);
  }
  const auto read = [&](const std::vector<uint8_t>& filtered, const char* filter, const char* name,
                        int type) {
    std::vector<uint8_t> data(meshopt_encodeVertexBufferBound(kCount, 4));
    data.resize(meshopt_encodeVertexBuffer(data.data(), data.size(), filtered.data(), kCount, 4));
    const std::string view = fmt::format(
        "'byteOffset':36,'extensions':{{'KHR_meshopt_compression':{{'buffer':0,'byteOffset':36,'"
        "byteLength':{},'byteStride':4,'count':{},'mode':'ATTRIBUTES','filter':'{}'}}}}",
        data.size(), kCount, filter);
    Glb glb;
    (type == 5120 ? glb.add("VEC4", kCount, std::vector<int8_t>(data.begin(), data.end()),
                            ",'normalized':true")
                  : glb.add("VEC4", kCount, data))
        .add("VEC3", kCount, std::vector<float>(3 * kCount));
    const std::string mesh =
        replaced(meshWith(fmt::format(",'NORMAL':2,'{}':1", name)), "'POSITION':0", "'POSITION':2");
    return gltfScene(glb.with(mesh, "'byteOffset':36", view)).meshes.at(0).attributes.at(1).values;
  };
  const auto worst = [&](const Array<float>& values) {
    float most = 0;
    for (size_t i = 0; i < source.size(); ++i)
      most = std::max(most, std::abs(values.at(i) - source[i]));
    return most;
  };
  std::vector<uint8_t> filtered(4 * kCount);
  meshopt_encodeFilterOct(filtered.data(), kCount, 4, 8, source.data());
  CHECK(worst(read(filtered, "OCTAHEDRAL", "TANGENT", 5120)) < 2.5 / 127);
#if MESHOPTIMIZER_VERSION >= 1000
  for (float& value : source) value = std::abs(value);
  meshopt_encodeFilterColor(filtered.data(), kCount, 4, 8, source.data());
  CHECK(worst(read(filtered, "COLOR", "COLOR_0", 5121)) < 2.5 / 255);
#endif
}

TEST_CASE("glTF meshes with the same accessors stay apart where their morph weights differ") {
  const std::string primitives =
      "'primitives':[{'attributes':{'POSITION':0},'targets':[{'POSITION':0}]}]";
  const Scene scene = gltfScene(Glb().with(
      "'meshes':[{'weights':[0]," + primitives + "},{'weights':[1]," + primitives +
      "}],'nodes':[{'mesh':0,'weights':[0.5]},{'mesh':0},{'mesh':1},{'mesh':0,'weights':[1]}]"));
  std::vector<float> weights;
  weights.reserve(scene.instances.size());
  for (const Instance& instance : scene.instances)
    weights.push_back(scene.meshes.at(instance.mesh).morph_targets.at(0).weight);
  CHECK(weights == std::vector<float>{0.5, 0, 1, 1});
  CHECK(scene.meshes.size() == 3);
}

TEST_CASE("A glossy glTF material is read by its fallback, and else turned into a metal or not") {
  const auto read = [](const std::string& fallback, const std::string& glossy) {
    const Material material =
        gltfScene(Glb().with(meshWith("", ",'material':0") + ",'materials':[{" + fallback +
                             "'extensions':{'KHR_materials_pbrSpecularGlossiness':{" + glossy +
                             "}}}]"))
            .materials.at(0);
    return std::array{material.base_color[1], material.metallic};
  };
  const std::string gold = "'diffuseFactor':[0,0,0,1],'specularFactor':[1,0.75,0.25]";
  CHECK(read("", gold) == std::array{0.75F, 1.0F});
  CHECK(read("", "'diffuseFactor':[1,0.5,0,1]") == std::array{0.5F, 0.0F});
  CHECK(read("'pbrMetallicRoughness':{'metallicFactor':0.5},", gold) == std::array{1.0F, 0.5F});
}

TEST_CASE("Generated tangents follow each normal map's UV set, and replace those without normals") {
  Glb glb;
  glb.add<float>("VEC2", 3, {0, 1, 1, 1, 0, 0})
      .add<float>("VEC2", 3, {0, 0, 0, 1, 1, 0})
      .add<float>("VEC4", 3, {0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1});
  const std::string primitive =
      "{'attributes':{'POSITION':0,'TEXCOORD_0':1,'TEXCOORD_1':2,'TANGENT':3},'material':";
  const Scene scene =
      loadText("a.glb",
               glb.with("'meshes':[{'primitives':[" + primitive + "0}," + primitive +
                        "1}]}],'textures':[{}],'materials':[{'normalTexture':{'index':0}},{'"
                        "normalTexture':{'index':0,'texCoord':1}}]"),
               {.root = {}, .tangents = true})
          .scene;
  checkNear(valueAt(scene.meshes.at(0), 0, MB_TANGENT), {1, 0, 0, 1});
  checkNear(valueAt(scene.meshes.at(1), 0, MB_TANGENT), {0, 1, 0, 1});
}

TEST_CASE("Rare but valid glTF is read") {
  CHECK(measure(gltfScene(Glb().with(meshWith() + ",'extras':100000000000000000000"))).triangles ==
        1);
  CHECK(measure(gltfScene(Glb().with(meshWith() + ",'nodes':[{'name':'no mesh'}]"))).triangles ==
        1);
  CHECK(gltfScene(Glb().with(meshWith() + ",'nodes':[{'name':'a','mesh':0,'name':'b'}]"))
            .instances.at(0)
            .name == "b");
}

TEST_CASE("Bad values in glTF are repaired with a warning, or refused") {
  Glb glb;
  glb.add<float>("VEC3", 3, {0, 0, 0, NAN, 0, 1, 0, 1, 0})
      .add<float>("VEC4", 3, std::vector<float>(12))
      .add<float>("VEC2", 3, {INFINITY, 1, 0, 0, 0, 0});
  const ImportedModel model =
      loadText("a.glb", glb.with(meshWith(",'NORMAL':1,'TANGENT':2,'TEXCOORD_0':3")));
  CHECK(model.warnings.size() == 3);
  checkNear(valueAt(model.scene.meshes.at(0), 1, MB_NORMAL), {0, 0, 1});
  checkNear(valueAt(model.scene.meshes[0], 2, MB_NORMAL), {0, 1, 0});
  checkRefused(glb.with(meshWith(), "'POSITION':0", "'POSITION':1"),
               "vertex 1 has a non-finite position");
}

TEST_CASE("A glTF file that breaks the rules or the limits is refused by name") {
  const Glb glb;
  const std::string mesh = meshWith();
  const std::string stored = "'bufferView':0,'componentType':5126,'type':'VEC3','count':3";
  checkRefused(glb.with(mesh, "'2.0'", "'1.0'"), "export it as glTF 2.0");
  checkRefused(glb.with(mesh, "'count':3", "'count':4"), "accessor 0: it needs 48 bytes");
  checkRefused(glb.with(mesh, "'count':3", "'count':-3"), "'count' should be a whole number");
  checkRefused(glb.with(mesh, "VEC3", "VEC2"), "type 'VEC2'");
  checkRefused(glb.with(mesh, "'POSITION':0", "'POSITION':5"), "'POSITION' refers to number 5");
  checkRefused(glb.with(mesh, stored, "'componentType':5126,'type':'VEC3','count':900000000"),
               "would decode to more than");
  checkRefused(glb.with(mesh, stored, "'componentType':5126,'type':'VEC3','count':9e12"),
               "past the limit");
  checkRefused(glb.with(mesh, "'buffers':[{", "'buffers':[{'uri':'data:;base64,AA!A',"),
               "not valid base64");
  checkRefused(glb.with(mesh, "'buffers':[{", "'buffers':[{'uri':'%2E%2E/a.bin',"),
               "ImportOptions::root");
  checkRefused(
      glb.with(mesh + ",'nodes':[{'mesh':0,'name':'loop','children':[1]},{'children':[0]}]"),
      "node 'loop' has two parents or lies on a cycle");
  checkRefused(glb.with(mesh + ",'nodes':[{'children':[1,1]},{'mesh':0}]"),
               "node 1 has two parents");
  checkRefused(glb.with(mesh + ",'nodes':[{'mesh':0,'matrix':[1,0,0,5,0,1,0,0,0,0,1,0,0,0,0,1]}]"),
               "not affine");
  checkRefused(glb.with(mesh + ",'nodes':[{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'"
                               "attributes':{'SCALE':1}}}}]",
                        stored, stored + "},{'componentType':5126,'type':'VEC3','count':10000001"),
               "limit of 10000000 instances");

  const auto nested = [&](size_t depth) {
    std::string nodes;
    for (size_t i = 1; i < depth; ++i)
      nodes += fmt::format("{{'children':[{}],'translation':[1,0,0]}},", i);
    return glb.with(mesh + ",'nodes':[" + nodes + "{'mesh':0}]");
  };
  CHECK(measure(gltfScene(nested(1000))).high.x == 1000);
  checkRefused(nested(1001), "nested deeper");
}

TEST_CASE("Draco's claims are checked before it allocates for them") {
  // Version 2.2, a mesh, Edgebreaker, and about 268 million each of vertices and faces.
  const std::vector<uint8_t> stream = {'D', 'R', 'A', 'C', 'O', 2,   2,   1,   1,   0,
                                       0,   0,   255, 255, 255, 127, 255, 255, 255, 127};
  checkRefused(Glb()
                   .add("SCALAR", 1, stream)
                   .with(meshWith("",
                                  ",'extensions':{'KHR_draco_mesh_compression':{'bufferView':1,'"
                                  "attributes':{'POSITION':0}}}")),
               "would decode to more than");
}

TEST_CASE("A GLB that is cut off anywhere is refused") {
  const std::string file = Glb().with(meshWith());
  TempFolder folder;
  for (size_t size = 4; size < file.size(); size += 3) {
    CHECK_THAT(refusalOf(folder.write("a.glb", file.substr(0, size))),
               ContainsSubstring("truncated"));
  }
}

TEST_CASE("glTF: every node of the scene is kept, and leads back to the file") {
  const ImportedModel model = loadText(
      "a.glb",
      Glb().with(
          "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'mode':1},"
          "{'attributes':{'POSITION':0},'material':1}]},{'primitives':[],'extras':{'a':1}}],"
          "'materials':[{},{}],'scenes':[{'nodes':[2]}],'nodes':["
          "{'mesh':0,'extensions':{'KHR_node_visibility':{'visible':false},'MSFT_lod':{'ids':[3]}}}"
          ","
          "{'name':'socket','translation':[1,2,3],'extras':{'big':123456789012345678901234567890}},"
          "{'children':[1,0],'matrix':[2,0,0,0,0,2,0,0,0,0,2,0,0,0,0,1]},{'mesh':1},{}],"
          "'animations':[{'channels':[{'target':{'node':1}},{'target':{'node':99}},{'target':"
          "{'extensions':{'KHR_animation_pointer':{'pointer':'/nodes/0/scale'}}}}]}],"
          "'extensionsRequired':['EXT_structural_metadata','KHR_node_visibility']"));
  const Scene& scene = model.scene;
  REQUIRE(scene.nodes.size() == 3);
  const auto summary = [&](size_t i) {
    const Node& n = scene.nodes[i];
    return std::tuple(n.source, n.parent, n.hidden, n.animated, n.trs.has_value());
  };
  CHECK(summary(0) == std::tuple(2, MB_NONE, false, false, false));
  CHECK(summary(1) == std::tuple(1, 0, false, true, true));
  CHECK(summary(2) == std::tuple(0, 0, true, true, true));
  CHECK(scene.nodes[1].matrix[14] == 3);
  CHECK(scene.nodes[1].extras == R"({"big":123456789012345678901234567890})");
  REQUIRE(scene.instances.size() == 1);
  CHECK(scene.instances[0].node == 2);
  CHECK(scene.instances[0].primitive == 1);
  CHECK(scene.materials[0].source == 1);
  CHECK(model.left_out ==
        std::vector<std::string>{"1 coarser MSFT_lod level", "1 out-of-scene node", "1 line set",
                                 "1 unused mesh definition", "1 animation", "1 unused material",
                                 "1 extras object", "extension 'EXT_structural_metadata'"});
}

TEST_CASE("glTF: a material keeps its samplers, strengths, extensions and images") {
  const Scene scene = gltfScene(Glb().with(
      meshWith("", ",'material':0") +
      ",'materials':[{'normalTexture':{'index':0,'scale':-2},'occlusionTexture':{'index':1,"
      "'strength':0.5},'extensions':{'KHR_materials_unlit':{},'X_fur':{'furTexture':{'index':2}}}}]"
      ","
      "'textures':[{'source':0,'sampler':0},{'source':1},{'source':2}],"
      "'samplers':[{'wrapS':33071,'wrapT':5,'minFilter':9987}],"
      "'images':[{'uri':'sub/a%20b.png'},{'uri':'data:image/"
      "png;base64,AQID'},{'uri':'data:,%07'}]"));
  const Material& material = scene.materials.at(0);
  CHECK(material.unlit);
  CHECK(material.extensions == R"({"KHR_materials_unlit":{},"X_fur":{"furTexture":{"index":2}}})");
  REQUIRE(material.textures.size() == 3);
  CHECK(material.textures[0].uri == "sub/a b.png");
  CHECK(material.textures[0].sampler ==
        Sampler{MB_WRAP_CLAMP, MB_WRAP_REPEAT, MB_FILTER_ANY, MB_FILTER_LINEAR_MIPMAP_LINEAR});
  CHECK(material.textures[0].strength == -2);
  CHECK(material.textures[1].strength == 0.5);
  CHECK(material.textures[2].source == 2);
  CHECK(readImage(scene.images.at(material.textures[1].image)) == Array<uint8_t>{1, 2, 3});
}

TEST_CASE("glTF: custom attributes of vertices and of GPU instances are kept") {
  const Scene scene = gltfScene(
      Glb()
          .add<uint8_t>("VEC2", 3, {1, 2, 3, 4, 5, 6})
          .add<float>("VEC3", 2, {0, 0, 0, 1, 0.5, 0})
          .with(meshWith(",'_WIND':1") +
                ",'nodes':[{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':"
                "{'TRANSLATION':2,'_COLOR_0':2}}}}]"));
  CHECK(scene.custom_attributes == std::vector<CustomAttribute>{{"_WIND", 2}, {"_COLOR_0", 3}});
  checkNear(valueAt(scene.meshes[0], 2, MB_CUSTOM), {5, 6, 0, 0});
  REQUIRE(scene.instances.size() == 2);
  CHECK(scene.instances[1].custom == std::vector<CustomValue>{{1, {1, 0.5F, 0, 0}}});
}

TEST_CASE("glTF: tangents without normals are left out") {
  const ImportedModel model =
      loadText("a.glb", Glb()
                            .add<float>("VEC4", 3, {1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1})
                            .with(meshWith(",'TANGENT':1")));
  CHECK(model.scene.meshes[0].attributes.empty());
  CHECK(model.left_out == std::vector<std::string>{"tangents that have no normals"});
}

TEST_CASE("glTF: generated tangents do not depend on the transforms of textures") {
  for (const std::string_view transform : {"'rotation':1.5", "'scale':[-1,1]", "'scale':[9,2]"}) {
    const std::string turned =
        fmt::format("{{'index':0,'extensions':{{'KHR_texture_transform':{{{}}}}}}}", transform);
    for (const std::string& other : {turned, std::string("{'index':0}")}) {
      const std::string file = Glb()
                                   .add<float>("VEC2", 3, {0, 1, 1, 1, 0, 0})
                                   .with(meshWith(",'TEXCOORD_0':1", ",'material':0") +
                                         fmt::format(",'materials':[{{'normalTexture':{},'"
                                                     "occlusionTexture':{}}}],'textures':[{{}}]",
                                                     turned, other));
      const Scene scene = loadText("a.glb", file, {.root = {}, .tangents = true}).scene;
      checkNear(valueAt(scene.meshes[0], 0, MB_TANGENT), {1, 0, 0, 1});
    }
  }
}

}  // namespace
}  // namespace meshbake::test
