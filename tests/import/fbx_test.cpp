#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/text.hpp"
#include "import/fbx_files.hpp"
#include "meshbake/threads.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace fbx_files;

Scene fbxScene(const std::string& text, const ImportOptions& options = {}) {
  return loadText("a.fbx", text, options).scene;
}

TEST_CASE("FBX comes out in metres with Y up, at full precision") {
  const std::string z_up = property("UpAxis", "2") + property("FrontAxis", "1") +
                           property("FrontAxisSign", "-1") + property("UnitScaleFactor", "2.54");
  checkNear(measure(fbxScene(fbx(kSquares, "", "", {}, z_up))).facing, {0, 2 * 0.0254 * 0.0254, 0},
            1e-12);
  const Scene far =
      fbxScene(fbx("Vertices: *9 { a: 5400000.001,0,0,5400000.002,0,0,5400000.001,1,0 "
                   "}\nPolygonVertexIndex: *3 { a: 0,1,-3 }\n",
                   property("Lcl Translation", "0,500000.001,0")));
  checkNear(measure(far).high, {5400000.002, 500001.001, 0}, 1e-8);
}

TEST_CASE("FBX nodes inherit scale in three ways, and geometric transforms not at all") {
  const std::string parent =
      object("Model", 3, "Null",
             property("Lcl Scaling", "2,3,1") + property("GeometricTranslation", "0,0,50"));
  const auto far_corner = [&](std::string_view inherit_type) {
    const std::string node = property("InheritType", inherit_type) +
                             property("Lcl Rotation", "0,0,90") +
                             property("Lcl Translation", "1,1,0");
    const Measures measures = measure(fbxScene(fbx(kSquares, node, parent, {"2,3"})));
    return glm::dvec3(measures.low.x, measures.high.y, measures.high.z);
  };
  // The node's origin is at (2, 3) each time, and its corner (2, 1) turns to (-1, 2).
  checkNear(far_corner("0"), {-1, 7, 0});
  checkNear(far_corner("1"), {0, 9, 0});
  checkNear(far_corner("2"), {1, 5, 0});

  const std::string turn = property("Lcl Rotation", "90,90,0");
  checkNear(measure(fbxScene(fbx(kSquares, turn))).facing, {0, -2, 0});
  checkNear(measure(fbxScene(fbx(kSquares, turn + property("RotationOrder", "5")))).facing,
            {2, 0, 0});
  checkNear(measure(fbxScene(fbx(kSquares, property("PostRotation", "90,0,0")))).facing, {0, 2, 0});
}

TEST_CASE("FBX scale inheritance follows the SDK under mirrors and through several levels") {
  // Node 2 is below 3, which is below 4. The axes are those of the SDK's EvaluateGlobalTransform.
  const auto x_axis = [](const std::string& top, const std::string& middle,
                         const std::string& own) {
    const std::string nodes = object("Model", 3, "Null", middle) + object("Model", 4, "Null", top);
    return glm::dvec3(
        toGlm(fbxScene(fbx(kSquares, own, nodes, {"2,3", "3,4"})).instances.at(0).matrix)[0]);
  };
  const auto turned = [](std::string_view type, std::string_view degrees) {
    return property("InheritType", type) + property("Lcl Rotation", fmt::format("0,0,{}", degrees));
  };
  const std::string wide = property("Lcl Scaling", "2,1,1");
  checkNear(x_axis("", property("Lcl Scaling", "-1,1,1"), turned("0", "30")),
            {-std::sqrt(0.75), 0.5, 0});
  checkNear(x_axis(wide, turned("1", "0"), turned("0", "90")), {0, 2, 0});
  checkNear(x_axis(wide, turned("0", "0"), turned("2", "90")), {0, 1, 0});
}

TEST_CASE("FBX 7.1's blend shapes, and rarer spellings, are read") {
  const std::string shape =
      "Shape: 'smile' {\nIndexes: *1 { a: 1 }\nVertices: *3 { a: 0,0,2 ; up\n}\n}\n";
  const std::string objects = object("Material", 4, "") + object("Material", 5, "") +
                              object("Deformer", 6, "Skin") + object("Deformer", 7, "Cluster");
  const Scene scene = fbxScene(
      replaced(fbx(kSquares + shape, "", objects, {"4,2,'Custom'", "5,2", "6,1", "7,6", "2,7"}),
               "::n2", "::a&lf;b"));
  CHECK(scene.meshes.at(0).morph_targets.at(0).name == "smile");
  checkNear(valueAt(scene.meshes[0], 1, MB_MORPH_POSITION), {0, 0, 2});
  CHECK(materialNames(scene) == "n5");
  CHECK(scene.instances.at(0).name == "a\nb");
}

TEST_CASE("FBX layers are kept in every mapping") {
  const auto uv_at = [](std::string_view mapping, std::string_view reference,
                        const std::string& indices) {
    const std::string arrays = "UV: *16 { a: 0,1,1,1,2,1,3,1,4,1,5,1,6,1,7,1 }\n" + indices;
    // This corner begins the second polygon: the fifth of the file, at control point 1.
    return valueAt(fbxScene(fbx(kSquares + layer("UV", mapping, reference, arrays))).meshes.at(0),
                   6, MB_UV);
  };
  checkNear(uv_at("ByPolygonVertex", "Direct", ""), {4, 0});
  checkNear(uv_at("ByPolygonVertex", "IndexToDirect", "UVIndex: *8 { a: 0,0,0,0,6,0,0,-1 }"),
            {6, 0});
  checkNear(uv_at("ByVertice", "Direct", ""), {1, 0});
  checkNear(uv_at("ByVertice", "IndexToDirect", "UVIndex: *6 { a: 0,5,0,0,0,0 }"), {5, 0});
  checkNear(uv_at("ByPolygon", "Index", "UVIndex: *2 { a: 2,3 }"), {3, 0});
  checkNear(uv_at("AllSame", "IndexToDirect", "UVIndex: *1 { a: 7 }"), {7, 0});

  const auto constant = [](std::string_view kind, std::string_view value) {
    return layer(kind, "AllSame", "Direct", fmt::format("{}s: *3 {{ a: {} }}", kind, value));
  };
  const Scene mirrored =
      fbxScene(fbx(kSquares + constant("Normal", "0,0,1") + constant("Tangent", "1,0,0") +
                   constant("Binormal", "0,-1,0")));
  checkNear(valueAt(mirrored.meshes.at(0), 0, MB_TANGENT), {1, 0, 0, -1});
}

TEST_CASE("FBX smoothing groups are sets of bits") {
  const auto shared_normal = [](std::string_view groups) {
    const std::string bent = replaced(replaced(kSquares, "2,0,0", "1,0,-1"), "2,1,0", "1,1,-1");
    const std::string text = fbx(bent + layer("Smoothing", "ByPolygon", "Direct",
                                              fmt::format("Smoothing: *2 {{ a: {} }}", groups)));
    return valueAt(
        fbxScene(text, {.root = {}, .normals = NormalMode::kSmooth, .crease_degrees = 180})
            .meshes.at(0),
        1, MB_NORMAL);
  };
  checkNear(shared_normal("1,2"), {0, 0, 1});
  checkNear(shared_normal("3,2"), {std::sqrt(0.5F), 0, std::sqrt(0.5F)});
}

TEST_CASE("Each FBX node fills a shared mesh's material slots in its own way") {
  const std::string objects =
      object("Model", 3, "Mesh") +
      object("Material", 4, "",
             property("DiffuseColor", "1,0.5,0") + property("DiffuseFactor", "0.5") +
                 property("Opacity", "0.25")) +
      object("Material", 5, "") +
      object("Texture", 6, "", "", "RelativeFilename: 'maps\\wood.png'\n");
  const Scene scene = fbxScene(
      fbx(kSquares + layer("Material", "ByPolygon", "IndexToDirect", "Materials: *2 { a: 1,0 }"),
          "", objects, {"4,2", "5,2", "1,3", "5,3", "6,4,'SpecularColor'"}));
  REQUIRE(scene.meshes.size() == 2);
  CHECK(scene.meshes[0].positions[0] == 1);
  CHECK(materialNames(scene) == "n4 n5 n5 default");
  const Material& material = scene.materials.at(0);
  CHECK(material.base_color == std::array<float, 4>{0.5, 0.25, 0, 0.25});
  CHECK(
      (material.textures.at(0).slot == "specular" && material.textures[0].uri == "maps/wood.png"));
}

TEST_CASE("FBX skins and blend shapes are kept, and unweighted vertices stay with their node") {
  const std::string objects =
      object("Model", 3, "LimbNode", property("Lcl Translation", "0,7,0")) +
      object("Deformer", 4, "Skin") +
      object("Deformer", 5, "Cluster", "",
             "Indexes: *1 { a: 0 }\nWeights: *1 { a: 1 }\nTransform: *16 { a: "
             "1,0,0,0,0,1,0,0,0,0,1,0,0,-7,0,1 }\n") +
      object("Deformer", 6, "BlendShape") +
      object("Deformer", 7, "BlendShapeChannel", property("DeformPercent", "25")) +
      object("Geometry", 8, "Shape", "", "Indexes: *1 { a: 1 }\nVertices: *3 { a: 0,0,0.001 }\n");
  const Scene scene =
      fbxScene(fbx(kSquares, "", objects, {"4,1", "5,4", "3,5", "6,1", "7,6", "8,7"}));
  const Mesh& mesh = scene.meshes.at(0);
  const Skin& skin = scene.skins.at(scene.instances.at(0).skin);
  REQUIRE(skin.joints.size() == 2);
  CHECK((skin.joints[0].name == "n3" && skin.joints[0].rest[13] == 7 &&
         skin.joints[0].inverse_bind[13] == -7));
  CHECK(skin.joints[1].name == "n2");
  checkNear(valueAt(mesh, 0, MB_JOINTS), {0, 0, 0, 0});
  checkNear(valueAt(mesh, 1, MB_JOINTS), {1, 0, 0, 0});
  checkNear(valueAt(mesh, 1, MB_MORPH_POSITION), {0, 0, 0.001F}, 0);
  CHECK((mesh.morph_targets.at(0).name == "n7" && mesh.morph_targets[0].weight == 0.25));
}

TEST_CASE("Many FBX meshes read the same on any number of threads", "[threads]") {
  std::string objects;
  std::vector<std::string> links;
  for (int id = 10; id < 6000; id += 2) {
    objects +=
        object("Geometry", id, "Mesh", "", replaced(kSquares, "2,1,0", fmt::format("2,1,{}", id))) +
        object("Model", id + 1, "Mesh");
    links.push_back(fmt::format("{},{}", id, id + 1));
  }
  const auto read = [&](unsigned threads) {
    const ThreadLimit limit(threads);
    return fbxScene(fbx(kSquares, "", objects, links));
  };
  const Scene scene = read(8);
  CHECK(std::ranges::max(scene.meshes.at(scene.instances.back().mesh).positions) == 5998);
  CHECK(isSame(scene, read(1)));
}

TEST_CASE("FBX that cannot be read rightly is refused by name") {
  const auto check = [](const std::string& file, const std::string& cause) {
    CHECK_THAT(refusalOfText("a.fbx", file), ContainsSubstring(cause));
  };
  check(replaced(fbx(kSquares), "7400", "6100"), "re-export it as FBX 7");
  check(fbx(replaced(kSquares, "-5", "-7")), "mesh 'n1': index out of range");
  check(fbx(replaced(kSquares, "2,1,0", "2,1,nan")), "non-finite position");
  check(fbx(replaced(kSquares, "*18", "*2000000000")), "shorter than it claims");
  check(fbx(kSquares + layer("Normal", "ByEdge", "Direct", "Normals: *3 { a: 0,0,1 }")),
        "mapped 'ByEdge'");
  check(fbx(kSquares + layer("Normal", "ByPolygon", "Direct", "Normals: *3 { a: 0,0,1 }")),
        "Normals index out of range");
  check(fbx(kSquares, "", object("Model", 3, "Null"), {"2,3", "3,2"}), "cycle");

  const std::string binary =
      BinaryFbx([](BinaryFbx& out) {
        out.add("Vertices", {BinaryFbx::array<float>({0, 0, 0, 1, 0, 0, 0, 1, 0})});
        out.add("PolygonVertexIndex", {BinaryFbx::array<int32_t>({0, 1, -3})});
      }).bytes;
  CHECK(measure(fbxScene(binary)).triangles == 1);
  for (size_t size = 21; size < binary.size(); size += 5)
    check(binary.substr(0, size), "truncated");
  check(replaced(binary, std::string("S\2\0\0\0OO", 7), std::string("S\x16\0\0\0OO", 7)),
        "bad value");
  // The array of 9 floats, as a deflated one of 2 billion.
  check(replaced(binary, std::string("f\x09\0\0\0\0", 6), std::string("f\0\0\0\x7F\1", 6)),
        "would decode to more than");
  check(replaced(binary, std::string("f\x09\0\0\0\0", 6), std::string("f\x09\0\0\0\1", 6)),
        "does not decompress");
}

TEST_CASE("Comments may stand anywhere in a text FBX's arrays") {
  const Measures cube = measure(loadCase("fbx/array_comment.fbx").scene);
  CHECK(cube.triangles == 12);
  checkNear(cube.high - cube.low, {1, 1, 1});
  const std::string commented = replaced(
      kSquares, "*18 { a: 0,0,0,1,", "*18 ; {\n{ ; a: 5,\n a: ; 6 }\r\n0,0;,7\n,0, ; }\n; }\n1,");
  CHECK(isSame(fbxScene(fbx(commented)), fbxScene(fbx(kSquares))));
}

TEST_CASE("An FBX texture takes its colour's place, and keeps its wrap modes") {
  const Scene scene = loadCase("fbx/textured_tint.fbx").scene;
  REQUIRE(scene.materials.size() == 3);
  CHECK(scene.materials[2].base_color[0] == 0.8F);
  for (const Material& material : std::span(scene.materials).first(2))
    CHECK(material.base_color == std::array<float, 4>{1, 1, 1, 1});
  CHECK(scene.materials[0].textures.at(0).uri == "wood/albedo.png");
  CHECK(scene.materials[1].textures.at(0).uri == "metal/albedo.png");

  const std::string objects =
      object("Material", 3, "") +
      object("Material", 4, "", property("EmissiveFactor", "2") + property("BumpFactor", "0.5")) +
      object("Texture", 5, "", property("WrapModeV", "1"), "FileName: 'a.png'\n");
  const Material material =
      fbxScene(fbx(kSquares, "", objects, {"4,2", "5,4,'EmissiveColor'", "5,4,'NormalMap'"}))
          .materials.at(0);
  CHECK((material.source == 1 && material.emissive == std::array<float, 3>{2, 2, 2}));
  CHECK(material.textures.at(0).sampler == Sampler{MB_WRAP_REPEAT, MB_WRAP_CLAMP});
  CHECK((material.textures[0].strength == 1 && material.textures.at(1).strength == 0.5));
}

TEST_CASE("An FBX texture whose relative path is stale is found by its full one") {
  TempFolder folder;
  const std::string image = folder.write("art/wood.png", "");
  const std::string objects =
      object("Material", 4, "") +
      object("Texture", 5, "", "",
             "RelativeFilename: 'old\\wood.png'\nFileName: '" + image + "'\n");
  const auto model =
      folder.write("props/a.fbx", fbx(kSquares, "", objects, {"4,2", "5,4,'DiffuseColor'"}));
  CHECK(load(model, {.root = folder.path()}).scene.materials.at(0).textures.at(0).uri ==
        "../art/wood.png");
}

TEST_CASE("Images inside an FBX file are found, also by a second Video of the same path") {
  const std::string path = "Filename: 'C:\\Users\\me\\a.png'\n";
  const std::string objects = object("Material", 4, "") + object("Texture", 5, "") +
                              object("Video", 6, "", "", path + "Content: ,\n'YQ==',\n'YmM='\n") +
                              object("Video", 7, "", "", path);
  const Scene scene = fbxScene(fbx(kSquares, "", objects, {"4,2", "5,4,'DiffuseColor'", "7,5"}));
  const Texture& texture = scene.materials.at(0).textures.at(0);
  CHECK(texture.uri == "#0");
  CHECK(scene.images.at(texture.image).name == "a.png");
  CHECK(asText(readImage(scene.images[0])) == "abc");
}

TEST_CASE("FBX factors that a pack has no place for are listed") {
  const auto left_out = [](const std::string& properties) {
    return loadText("a.fbx", fbx(kSquares, "", object("Material", 4, "", properties), {"4,2"}))
        .left_out;
  };
  const std::string gold = property("SpecularColor", "1,0.8,0");
  CHECK(left_out(gold + property("SpecularFactor", "0")).empty());
  CHECK(left_out(gold + property("AmbientColor", "0.1,0,0")) ==
        std::vector<std::string>{"ambient colours", "specular colours"});
  CHECK(left_out(property("Maya|metalness", "1")).empty());
  CHECK(left_out(property("Maya|coat", "1") + property("Maya|sheen", "1")).size() == 1);
}

TEST_CASE("Dual-quaternion skins are marked") {
  const Scene scene = loadCase("fbx/dual_quaternion.fbx").scene;
  CHECK(scene.skins.at(0).dual_quaternion);
  CHECK(scene.nodes.at(scene.skins[0].joints.at(1).node).name == "twisted");
  const auto typed = [](const std::string& type) {
    const std::string objects =
        object("Deformer", 6, "Skin", "", type) + object("Deformer", 7, "Cluster");
    return loadText("a.fbx", fbx(kSquares, "", objects, {"6,1", "7,6", "2,7"}));
  };
  CHECK_FALSE(typed("SkinningType: 'Linear'\n").scene.skins.at(0).dual_quaternion);
  const ImportedModel mixed = typed("SkinningType: 'Blend'\nBlendWeights: *5 { a: 1,1,1,1,0.5 }\n");
  CHECK(mixed.scene.skins.at(0).dual_quaternion);
  CHECK_THAT(mixed.left_out.at(0), ContainsSubstring("mix of linear"));
}

TEST_CASE("Every FBX node is kept, and the tree gives the instances' matrices") {
  for (const char* inherit_type : {"0", "1", "2"}) {
    const std::string user =
        "P: 'hp', 'int', 'Integer', 'A+U',7,0,100\nP: 'solid', 'Bool', '', 'U',1\n"
        "P: 'tag', 'KString', '', 'U', 'a &quot;b&quot;\\'\nP: 'wind', 'Vector', '', "
        "'AU',0.5,0,1\n";
    const std::string objects =
        object("Model", 3, "Null", property("Lcl Scaling", "2,3,1") + user) +
        object("Model", 4, "Null") + object("AnimationCurveNode", 5, "") +
        object("AnimationCurve", 6, "") + object("AnimationCurveNode", 7, "");
    const Scene scene = fbxScene(
        fbx(kSquares, property("InheritType", inherit_type) + property("Lcl Rotation", "0,0,30"),
            objects, {"2,3", "4,3", "6,5,'d|X'", "5,4,'Lcl Rotation'", "7,3,'Lcl Rotation'"},
            property("UnitScaleFactor", "1")));
    REQUIRE(scene.nodes.size() == 3);
    CHECK((scene.nodes[0].name == "n3" && scene.nodes[0].source == 1 && !scene.nodes[0].animated));
    CHECK((scene.nodes[2].name == "n4" && scene.nodes[2].parent == 0 && scene.nodes[2].animated));
    CHECK(scene.nodes[0].extras == R"({"hp":7,"solid":true,"tag":"a \"b\"\\","wind":[0.5,0,1]})");
    CHECK(scene.nodes[1].extras.empty());
    CHECK(scene.instances.at(0).node == 1);
    CHECK(scene.instances[0].matrix == worldMatrices(scene.nodes)[1]);
  }
}

TEST_CASE("FBX nodes are hidden by themselves, their ancestors or their display layers") {
  // Node 2 is below node 3, which has the mesh too.
  const auto hidden = [](const std::string& parent, const std::string& child,
                         const std::string& layer_properties = "") {
    const std::string objects = object("Model", 3, "Mesh", parent) +
                                object("CollectionExclusive", 4, "DisplayLayer", layer_properties);
    const Scene scene = fbxScene(fbx(kSquares, child, objects, {"2,3", "1,3", "2,4"}));
    std::string names;
    for (const Instance& instance : scene.instances)
      names += hiddenNodes(scene.nodes).at(instance.node) ? instance.name : "";
    return names;
  };
  CHECK(hidden("", "").empty());
  CHECK(hidden("", property("Visibility", "0")) == "n2");
  CHECK(hidden("", "", property("Show", "0")) == "n2");
  CHECK(hidden(property("Show", "0"), "") == "n3n2");
  CHECK(hidden(property("Visibility", "0"), property("Visibility Inheritance", "0")) == "n3");
}

TEST_CASE("Of an FBX LOD group, the finest level is baked") {
  const std::string objects =
      object("Model", 3, "LodGroup") + object("Model", 4, "Null") + object("Model", 5, "Mesh");
  const ImportedModel model =
      loadText("a.fbx", fbx(kSquares, "", objects, {"2,3", "4,3", "5,4", "1,5"}));
  REQUIRE(model.scene.instances.size() == 1);
  CHECK(model.scene.instances[0].name == "n2");
  CHECK(model.left_out == std::vector<std::string>{"1 coarser LOD level"});
}

TEST_CASE("FBX colours are sRGB, and a corner with none is white") {
  const Mesh mesh =
      fbxScene(fbx(kSquares + layer("Color", "ByPolygon", "IndexToDirect",
                                    "Colors: *4 { a: 0.5,0,1,0.5 }\nColorIndex: *2 { a: 0,-1 }")))
          .meshes.at(0);
  checkNear(valueAt(mesh, 0, MB_COLOR), {0.214041F, 0, 1, 0.5});
  checkNear(valueAt(mesh, 6, MB_COLOR), {1, 1, 1, 1});
}

}  // namespace
}  // namespace meshbake::test
