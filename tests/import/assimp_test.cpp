// FBX, PLY and STL: above all, the places where Assimp alone would be wrong.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/text.hpp"
#include "import/fbx/record_writer.hpp"
#include "import/models.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Two unit squares side by side, in the XY plane.
const std::string kSquares =
    "Vertices: *18 { a: 0,0,0,1,0,0,2,0,0,0,1,0,1,1,0,2,1,0 }\nPolygonVertexIndex: *8 { a: "
    "0,1,4,-4,1,2,5,-5 }\n";

std::string property(std::string_view name, std::string_view value) {
  return fmt::format("P: '{}', '', '', '', {}\n", name, value);
}

std::string object(std::string_view type, int id, std::string_view subtype,
                   std::string_view properties = "", std::string_view more = "") {
  return fmt::format("{0}: {1}, '{0}::n{1}', '{2}' {{\nProperties70: {{\n{3}}}\n{4}}}\n", type, id,
                     subtype, properties, more);
}

/// A text file in metres, in which geometry 1 belongs to node 2. Single quotes stand for double.
std::string fbx(std::string_view geometry, std::string_view node_properties = "",
                std::string_view objects = "", const std::vector<std::string>& links = {},
                std::string_view settings = "") {
  std::string text = fmt::format(
      "FBXHeaderExtension: {{ FBXVersion: 7400 }}\nGlobalSettings: {{ Properties70: {{\n{}{}}} "
      "}}\nObjects: {{\n{}{}{}}}\nConnections: {{\nC: 'OO',1,2\n",
      settings, property("UnitScaleFactor", "100"), object("Geometry", 1, "Mesh", "", geometry),
      object("Model", 2, "Mesh", node_properties), objects);
  for (const std::string& link : links) text += fmt::format("C: 'OO',{}\n", link);
  std::ranges::replace(text, '\'', '"');
  return text + "}\n";
}

std::string layer(std::string_view kind, std::string_view mapping, std::string_view reference,
                  std::string_view arrays) {
  return fmt::format(
      "LayerElement{}: 0 {{\nMappingInformationType: '{}'\nReferenceInformationType: "
      "'{}'\n{}\n}}\n",
      kind, mapping, reference, arrays);
}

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
          "", objects, {"4,2", "5,2", "1,3", "5,3", "6,4,'DiffuseColor'"}));
  REQUIRE(scene.meshes.size() == 2);
  CHECK(scene.meshes[0].positions[0] == 1);
  CHECK(materialNames(scene) == "n4 n5 n5 default");
  const Material& material = scene.materials.at(0);
  CHECK(material.base_color == std::array<float, 4>{0.5, 0.25, 0, 0.25});
  CHECK((material.textures.at(0).slot == "baseColor" &&
         material.textures[0].uri == "maps\\wood.png"));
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

  import::fbx::RecordWriter out;
  out.open("Objects").open("Geometry").id(1).text("").text("Mesh");
  out.open("Vertices").array(Array<float>{0, 0, 0, 1, 0, 0, 0, 1, 0}).close();
  out.open("PolygonVertexIndex").array(Array<int32_t>{0, 1, -3}).close().close();
  out.open("Model")
      .id(2)
      .close()
      .close()
      .open("Connections")
      .open("C")
      .text("OO")
      .id(1)
      .id(2)
      .close()
      .close();
  const std::string binary(asText(out.finish()));
  CHECK(measure(fbxScene(binary)).triangles == 1);
  for (size_t size = 21; size < binary.size(); size += 5)
    check(binary.substr(0, size), "truncated");
  // The array of 9 floats, as a deflated one of 2 billion.
  check(replaced(binary, std::string("f\x09\0\0\0\0", 6), std::string("f\0\0\0\x7F\1", 6)),
        "would decode to more than");
  check(replaced(binary, std::string("f\x09\0\0\0\0", 6), std::string("f\x09\0\0\0\1", 6)),
        "does not decompress");
}

template <class T>
std::string bytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TEST_CASE("PLY is read as text and as binary, and refused when it is cut off") {
  const std::string header =
      "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float "
      "z\n"
      "element face 1\nproperty list uchar int vertex_indices\nend_header\n";
  const std::string text = header + "0 0 0\n2 0 0\n2 3 0\n0 3 0\n4 0 1 2 3";
  const std::string binary = replaced(header, "ascii", "binary_little_endian") +
                             bytesOf<float>({0, 0, 0, 2, 0, 0, 2, 3, 0, 0, 3, 0}) + "\4" +
                             bytesOf<int32_t>({0, 1, 2, 3});
  for (const std::string& file : {text, "\xEF\xBB\xBF" + text, binary}) {
    checkNear(measure(loadText("a.ply", file).scene).facing, {0, 0, 6});
    CHECK_THAT(refusalOfText("a.ply", file.substr(0, file.size() - 2)),
               ContainsSubstring("truncated"));
    CHECK_THAT(refusalOfText("a.ply", replaced(file, "vertex 4", "vertex 900000000")),
               ContainsSubstring("truncated"));
  }
  const std::string with_camera = replaced(
      replaced(text, "element vertex", "element camera 1\nproperty float fov\nelement vertex"),
      "0 0 0\n", "7\n\n0 0 0 ");
  checkNear(measure(loadText("a.ply", with_camera).scene).facing, {0, 0, 6});
  const std::string far =
      replaced(header, "float x", "double x") + "5e6 0 0\n5e6 1 0\n5e6 1 1\n5e6 0 1\n4 0 1 2 3";
  CHECK_THAT(refusalOfText("a.ply", far), ContainsSubstring("too far from the origin"));
  CHECK_THAT(refusalOfText("a.ply", replaced(text, "1 2 3", "1 2 4")),
             ContainsSubstring("index out of range"));
  CHECK_THAT(refusalOfText("a.ply", replaced(replaced(text, "face 1", "face 0"), "4 0 1 2 3", "")),
             ContainsSubstring("no triangles"));
}

TEST_CASE("PLY colours come out from 0 to 1 however they are spelled") {
  const auto file = [](std::string_view type, std::string_view prefix, std::string_view values) {
    return fmt::format(
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty "
        "float z\nproperty float quality\n"
        "property {0} {1}red\nproperty {0} {1}green\nproperty {0} {1}blue\n"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
        "0 0 0 -1.#IND {2}\n1 0 0 0 {2}\n0 1 0 0 {2}\n3 0 1.0 2\n",
        type, prefix, values);
  };
  for (const std::string& text :
       {file("uchar", "", "255.0 51 0"), file("int", "", "255 51 0"),
        file("uint", "diffuse_", "255 51 0"), file("ushort", "", "65535 13107 0"),
        file("float", "", "255 51 0"), file("float", "", "1 .2 0")}) {
    CAPTURE(text);
    const ImportedModel model = loadText("a.ply", text);
    checkNear(valueAt(model.scene.meshes.at(0), 0, MB_COLOR), {1, 0.2F, 0, 1});
    CHECK(model.left_out == std::vector<std::string>{"attribute 'quality'"});
  }
  CHECK_THAT(refusalOfText("a.ply", file("uchar", "", "0.5 0 0")),
             ContainsSubstring("not a whole number"));
}

TEST_CASE("Text STL loses no triangle in silence") {
  const std::string facet =
      "facet normal -nan(ind) 0 0\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 "
      "0\nendloop\nendfacet\n";
  const std::string solid = "solid my vertex\n" + facet + "endsolid my vertex\n";
  const Scene scene =
      loadText("a.stl", solid + "stray text\nSOLID B\n" +
                            replaced(facet, "facet normal", "FACET NORMAL") + "ENDSOLID")
          .scene;
  checkNear(measure(scene).facing, {0, 0, 6});
  CHECK(scene.meshes.at(1).name == "B");
  CHECK_THAT(refusalOfText("a.stl", replaced(solid, "endloop", "vertex 0 1 1\nendloop")),
             ContainsSubstring("4 corners"));
  CHECK_THAT(refusalOfText("a.stl", replaced(solid, "0 0 0\nvertex 2 0 0\nvertex 0 3 0",
                                             "0 0 5e6\nvertex 2 0 5e6\nvertex 0 3 5e6")),
             ContainsSubstring("too far from the origin"));
}

TEST_CASE("A facet needs no normal, and a bad number is found by its line") {
  const std::string text =
      "solid\nfacet\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 0\nendfacet\nendsolid\n";
  checkNear(measure(loadText("a.stl", text).scene).facing, {0, 0, 3});
  CHECK_THAT(refusalOfText("a.stl", replaced(text, "2", "two")),
             ContainsSubstring("line 4: 'two'"));
  CHECK_THAT(refusalOfText("a.stl", replaced(text, "vertex 2", "endsolid\nsolid\nvertex 2")),
             ContainsSubstring("no endfacet"));
}

const std::string kPlyHead =
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float "
    "z\n"
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n";
const std::string kPlyTriangle = kPlyHead + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";

TEST_CASE("PLY is refused if it holds more faces than it counts") {
  const std::string face = '\3' + bytesOf<int32_t>({0, 1, 2});
  const std::string binary = replaced(kPlyHead, "ascii", "binary_little_endian") +
                             bytesOf<float>({0, 0, 0, 1, 0, 0, 0, 1, 0}) + face;
  for (const std::string& file : {kPlyTriangle, binary})
    CHECK(measure(loadText("a.ply", file + "\r\n").scene).triangles == 1);
  CHECK_THAT(refusalOfText("a.ply", kPlyTriangle + "3 2 1 0\n"),
             ContainsSubstring("line 14: it holds more"));
  CHECK_THAT(refusalOfText("a.ply", binary + face), ContainsSubstring("it holds more"));
}

TEST_CASE("An absolute texture path is cut to the file's name") {
  const auto uriOf = [](const std::string& path) {
    const std::string text =
        replaced(kPlyTriangle, "element", "comment TextureFile " + path + "\nelement");
    return loadText("a.ply", text).scene.materials.at(0).textures.at(0).uri;
  };
  for (const char* path :
       {R"(C:\art\a.png)", R"(\\host\art\a.png)", "/art/a.png", "file:///art/a.png"})
    CHECK(uriOf(path) == "a.png");
  CHECK(uriOf("../art/a.png") == "../art/a.png");
}

TEST_CASE("Binary STL has its colours in either convention") {
  for (const auto& [header, red] :
       {std::pair<std::string, uint16_t>("COLOR=", 0x001F), {"\xEF\xBB\xBF", 0xFC00}}) {
    const std::string file = fmt::format("{:80}", header).substr(0, 80) + bytesOf<int32_t>({1}) +
                             bytesOf<float>({0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3, 0}) +
                             bytesOf<uint16_t>({red});
    checkNear(valueAt(loadText("a.stl", file).scene.meshes.at(0), 0, MB_COLOR), {1, 0, 0, 1});
  }
}

TEST_CASE("STL is read as text and as binary, and refused when it is cut off") {
  const std::string text =
      "solid part\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 "
      "0\nendloop\nendfacet\nendsolid part\n";
  const std::string binary = fmt::format("{:80}", "solid but binary") + bytesOf<int32_t>({1}) +
                             bytesOf<float>({0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3, 0}) +
                             std::string(2, '\0');
  for (const std::string& file : {text, "\xEF\xBB\xBF" + text, binary, binary + "\n"}) {
    const ImportedModel model = loadText("a.stl", file);
    checkNear(measure(model.scene).facing, {0, 0, 3});
    CHECK(model.warnings.empty());
    CHECK_THAT(refusalOfText("a.stl", file.substr(0, file.size() - 20)),
               ContainsSubstring("truncated"));
  }
}

}  // namespace
}  // namespace meshbake::test
