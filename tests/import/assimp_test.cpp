// The formats that Assimp reads, and Assimp as a second opinion on PLY and STL.

#include <assimp/postprocess.h>
#include <fmt/format.h>

#include <assimp/Exporter.hpp>
#include <assimp/Importer.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "import/assimp/package.hpp"
#include "import/models.hpp"
#include "meshbake/threads.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string caseText(const std::string& name) {
  return std::string(asText(readFile(sourcePath("tests/import/cases/" + name))));
}

TEST_CASE("COLLADA comes out in metres with Y up, with its tree, material and skin") {
  const ImportedModel model = loadCase("dae/panel.dae");
  const Scene& scene = model.scene;
  REQUIRE(scene.nodes.size() == 4);
  CHECK((scene.nodes[1].name == "Front panel" && scene.nodes[1].parent == 0));
  checkNear(measure(scene).high, {0.02, 0.13, 0}, 1e-7);
  checkNear(measure(scene).facing, {0, 0, 12e-4}, 1e-9);
  checkNear(valueAt(scene.meshes.at(0), 0, MB_UV), {0, 1});
  checkNear(valueAt(scene.meshes[0], 0, MB_COLOR), {0.214041F, 0, 1, 1});
  const Material& material = scene.materials.at(0);
  CHECK((material.name == "Wood" && material.base_color == std::array<float, 4>{1, 1, 1, 1}));
  CHECK(material.textures.at(0).uri == "old oak.png");
  CHECK(material.textures[0].slot == "baseColor");
  CHECK(std::ranges::count(model.files, sourcePath("tests/import/cases/dae/old oak.png")) == 1);
  const Joint& joint = scene.skins.at(scene.instances.at(1).skin).joints.at(0);
  CHECK((joint.name == "Hinge" && joint.node == 2 && joint.inverse_bind[14] == -5));
  const std::string shifted = replaced(
      caseText("dae/panel.dae"), R"(<source id="joints">)",
      R"(<bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 2 0 0 0 1</bind_shape_matrix><source id="joints">)");
  CHECK(loadText("a.dae", shifted).scene.skins.at(0).joints.at(0).inverse_bind[14] == -3);
}

TEST_CASE("COLLADA's factors that a pack has no place for are listed") {
  const std::string text = caseText("dae/panel.dae");
  CHECK(loadText("a.dae", text).left_out.empty());
  const std::string shiny = replaced(replaced(text, "<lambert>", "<phong>"), "</lambert>",
                                     "<specular><color>1 0.8 0 1</color></specular>"
                                     "<index_of_refraction><float>1.45</float>"
                                     "</index_of_refraction></phong>");
  CHECK(loadText("a.dae", shiny).left_out ==
        std::vector<std::string>{"specular colours", "indices of refraction"});
}

TEST_CASE(
    "COLLADA with morph targets gives its meshes, skinned or not, and says what it left out") {
  const std::string morph = R"(<controller id="shapes"><morph source="#panel" method="NORMALIZED">
    <source id="targets"><IDREF_array id="targets-a" count="3">panel panel panel</IDREF_array>
      <technique_common><accessor source="#targets-a" count="3"/></technique_common></source>
    <source id="rests"><float_array id="rests-a" count="3">0 1.0 0.25</float_array>
      <technique_common><accessor source="#rests-a" count="3"/></technique_common></source>
    <targets><input semantic="MORPH_TARGET" source="#targets"/>
      <input semantic="MORPH_WEIGHT" source="#rests"/></targets>
    </morph></controller></library_controllers>)";
  std::string text = replaced(caseText("dae/panel.dae"), "</library_controllers>", morph);
  text = replaced(text, R"(<skin source="#panel">)", R"(<skin source="#shapes">)");
  text = replaced(text, R"(<instance_geometry url="#panel">)",
                  R"(<instance_controller url='#shapes'>)");
  text = replaced(text, "</instance_geometry>", "</instance_controller>");
  const ImportedModel model = loadText("a.dae", text);
  CHECK(model.left_out == std::vector<std::string>{"morph targets"});
  REQUIRE(model.scene.instances.size() == 2);
  CHECK(model.scene.materials.at(model.scene.instances[0].material).name == "Wood");
  CHECK(model.scene.instances[1].skin == 0);
  checkNear(measure(model.scene).facing, {0, 0, 12e-4}, 1e-9);
}

TEST_CASE("COLLADA that is cut off, or too far out for floats, is refused") {
  const std::string text = caseText("dae/panel.dae");
  CHECK_THAT(refusalOfText("a.dae", text.substr(0, text.size() / 2)), ContainsSubstring("damaged"));
  CHECK_THAT(refusalOfText("a.dae", replaced(text, "0 0 0 2 0 0 2 0 3 0 0 3",
                                             "0 5e6 0 2 5e6 0 2 5e6 3 0 5e6 3")),
             ContainsSubstring("too far from the origin"));
}

TEST_CASE("a COLLADA skin that refers past its arrays is refused") {
  const auto refusal = [](std::string_view from, std::string_view to) {
    return refusalOfText("a.dae", replaced(caseText("dae/panel.dae"), from, to));
  };
  CHECK_THAT(refusal(R"("binds-a" count="16")", R"("binds-a" count="15")"),
             ContainsSubstring("lacks"));
  CHECK_THAT(refusal(R"(weights count="4")", R"(weights count="3")"), ContainsSubstring("lacks"));
  CHECK_THAT(refusal("<v>0 0", "<v>1 0"), ContainsSubstring("lacks"));
  CHECK_THAT(refusal("<v>0 0", "<v>0 1"), ContainsSubstring("lacks"));
  CHECK_THAT(refusal("<v>0 0", "<v>-1 0"), ContainsSubstring("bind shape"));
}

TEST_CASE("COLLADA's lists of corners must hold whole numbers, and name each position") {
  const auto with = [](std::string_view from, std::string_view to) {
    return replaced(caseText("dae/panel.dae"), from, to);
  };
  for (const char* list : {"3.0 0</p>", "3,0</p>", "nan 0</p>", "3\x12 0</p>", "-1 0</p>"}) {
    CAPTURE(list);
    CHECK_THAT(refusalOfText("a.dae", with("3 0</p>", list)), ContainsSubstring("is no index"));
  }
  CHECK_THAT(refusalOfText("a.dae", with("<vcount>4</vcount>", "")), ContainsSubstring("<vcount>"));
  CHECK_THAT(refusalOfText("a.dae", with("VERTEX", "NORMAL")), ContainsSubstring("no positions"));
  // Some exporters write -1 for a colour or UV that a corner lacks.
  const Scene clean = loadText("a.dae", caseText("dae/panel.dae")).scene;
  for (const char* list : {"3 -1</p>", "+3 0</p>", "3&#xD;\n0</p>", "3 0<!-- x --></p>"}) {
    CAPTURE(list);
    CHECK(isSame(loadText("a.dae", with("3 0</p>", list)).scene, clean));
  }
}

TEST_CASE("a 3MF transform must have twelve numbers") {
  import::Context context(sourcePath("tests/import/cases/3mf/inches.3mf"), {});
  const auto survey = [&](std::string_view numbers) {
    return import::assimp::surveyModel(
        context, fmt::format(R"(<model><item objectid="1" transform="{}"/>)", numbers));
  };
  CHECK(survey("1 0 0 0 1 0 0 0 1\n5 0 0").metres > 0);
  for (const char* numbers : {"1 0 0 0 1 0 0 0 1 5 0", ""})
    CHECK_THROWS_WITH(survey(numbers), ContainsSubstring("of 12 numbers"));
}

TEST_CASE("a 3MF triangle must have its colours in one group") {
  import::Context context(sourcePath("tests/import/cases/3mf/inches.3mf"), {});
  const auto survey = [&](int second_id, int index) {
    return import::assimp::surveyModel(
        context, fmt::format(R"(<model><colorgroup id="1"><color color="#FF0000"/></colorgroup>
          <colorgroup id="{}"/><object id="3"><vertex x="0"/>
          <triangle v1="0" v2="0" v3="0" pid="1" p1="{}"/></object>)",
                             second_id, index));
  };
  CHECK(survey(2, 0).objects.at("3").colors.size() == 12);
  CHECK_THROWS_WITH(survey(2, 1), ContainsSubstring("out of range"));
  CHECK_THROWS_WITH(survey(1, 0), ContainsSubstring("one id"));
}

TEST_CASE("a 3MF object must have its own colour in its group") {
  import::Context context(sourcePath("tests/import/cases/3mf/inches.3mf"), {});
  const auto survey = [&](std::string_view color, int index) {
    return import::assimp::surveyModel(
        context, fmt::format(R"(<model><colorgroup id="1"><color {}/></colorgroup>
          <object id="2" pid="1" pindex="{}"/>)",
                             color, index));
  };
  CHECK(survey(R"(color="#FF0000")", 0).objects.contains("2"));
  CHECK_THROWS_WITH(survey(R"(color="#FF0000")", 1), ContainsSubstring("out of range"));
  CHECK_THROWS_WITH(survey("", 0), ContainsSubstring("no value"));
}

TEST_CASE("two 3MF archives in one file are refused") {
  const std::string archive = caseText("3mf/inches.3mf");
  CHECK_THAT(refusalOfText("a.3mf", archive + archive), ContainsSubstring("misplaced"));
}

TEST_CASE("3DS keeps its numbers and names, with Y up") {
  const auto chunk = [](uint16_t id, const std::string& body) {
    return bytesOf<uint16_t>({id}) + bytesOf<uint32_t>({static_cast<uint32_t>(body.size() + 6)}) +
           body;
  };
  const std::string mesh =
      chunk(0x4110, bytesOf<uint16_t>({3}) + bytesOf<float>({0, 0, 0, 2, 0, 0, 0, 0, 3})) +
      chunk(0x4120, bytesOf<uint16_t>({1, 0, 1, 2, 0}));
  const std::string master_scale = chunk(0x0100, bytesOf<float>({0.5}));
  const auto object = [&](const std::string& name, const std::string& content) {
    return chunk(0x4000, name + '\0' + content);
  };
  const std::string sail = object("sail", chunk(0x4100, mesh));
  const std::string file = chunk(0x4D4D, chunk(0x3D3D, master_scale + sail));
  const Scene scene = loadText("a.3ds", file).scene;
  checkNear(measure(scene).high, {2, 3, 0});
  checkNear(measure(scene).facing, {0, 0, 3});
  CHECK(materialNames(scene) == "default");
  const std::string others =
      object("lamp", chunk(0x4600, bytesOf<float>({0, 0, 0}))) + object("jib", chunk(0x4100, mesh));
  const Scene two = loadText("a.3ds", chunk(0x4D4D, chunk(0x3D3D, sail + others))).scene;
  CHECK((two.meshes.at(0).name == "sail" && two.meshes.at(1).name == "jib"));
  CHECK(two.nodes.at(two.instances.at(1).node).name == "jib");
  CHECK_THAT(refusalOfText("a.3ds", file.substr(0, file.size() - 8)),
             ContainsSubstring("truncated"));
}

TEST_CASE("3MF comes out in metres with Y up, with its names and linear colours") {
  for (const auto& [name, metres] :
       {std::pair("3mf/inches.3mf", 0.0254), {"3mf/no_unit_zip64.3mf", 0.001}}) {
    const ImportedModel model = loadCase(name);
    checkNear(measure(model.scene).high, glm::dvec3(12, 3, 0) * metres, 1e-9);
    CHECK(model.scene.instances.at(0).name == "Nut & bolt");
    CHECK(std::abs(model.scene.materials.at(0).base_color[0] - 0.21586) < 1e-5);
    CHECK(model.scene.materials.at(model.scene.instances.at(1).material).name == "default");
    CHECK(model.left_out.empty());
  }
  CHECK_THAT(refusalOfText("a.3mf", caseText("3mf/inches.3mf").substr(0, 400)),
             ContainsSubstring("truncated"));
}

TEST_CASE("3MF triangles keep their own colours and UVs") {
  const ImportedModel model = loadCase("3mf/painted.3mf");
  const Scene& scene = model.scene;
  REQUIRE(scene.meshes.size() == 3);
  for (size_t i = 0; i < 2; ++i) {  // By base materials, and by a colour group.
    checkNear(valueAt(scene.meshes[i], 0, MB_COLOR), {1, 0, 0, 1});
    checkNear(valueAt(scene.meshes[i], 3, MB_COLOR), {0, 0, 1, 1});
    CHECK(scene.materials.at(scene.instances.at(i).material).name == "default");
  }
  checkNear(valueAt(scene.meshes[2], 0, MB_UV), {0, 1});
  checkNear(valueAt(scene.meshes[2], 3, MB_UV), {1, 0.75});
  const Texture& texture = scene.materials.at(scene.instances.at(2).material).textures.at(0);
  CHECK(asText(readImage(scene.images.at(texture.image))) == "the image");
}

TEST_CASE("3MF names may hold whatever XML allows") {
  import::Context context(sourcePath("tests/import/cases/3mf/inches.3mf"), {});
  const import::assimp::Package package = import::assimp::surveyModel(context, R"(<model>
    <metadata><![CDATA[it's > <object id="3">]]></metadata>
    <object name="a > b" id="1"/><object id="2" name='&#233;t&#xE9; &amp;#9; "&#'/></model>)");
  REQUIRE(package.objects.size() == 2);
  CHECK(package.objects.at("1").name == "a > b");
  CHECK(package.objects.at("2").name == "été &#9; \"&#");
}

TEST_CASE("a 3MF triangle must have its object's vertices") {
  import::Context context(sourcePath("tests/import/cases/3mf/inches.3mf"), {});
  const auto survey = [&](std::string_view third) {
    return import::assimp::surveyModel(
        context,
        fmt::format(R"(<model><object id="1"><vertex x="0"/></object><object id="2"><vertex x="0"/>
          <vertex x="1"/><vertex x="2"/><triangle v1="0" v2="1" v3="{}"/></object>)",
                    third));
  };
  CHECK(survey("2").objects.size() == 2);
  for (const char* third : {"3", "-1", ""})
    CHECK_THROWS_WITH(survey(third), ContainsSubstring("out of range"));
}

TEST_CASE("an OFF face may have many corners") {
  // A cross of five squares, in red, and a triangle.
  const std::string text =
      "OFF\n12 2 0\n1 0 0\n2 0 0\n2 1 0\n3 1 0\n3 2 0\n2 2 0\n2 3 0\n1 3 0\n1 2 0\n0 2 0\n0 1 0\n"
      "1 1 0\n12 0 1 2 3 4 5 6 7 8 9 10 11 255 0 0\n3 1 3 2\n";
  const Scene scene = loadText("a.off", text).scene;
  CHECK(measure(scene).triangles == 11);
  CHECK(measure(scene).area == 5.5);
  checkNear(valueAt(scene.meshes.at(0), 29, MB_COLOR), {1, 0, 0, 1});
  checkNear(valueAt(scene.meshes[0], 30, MB_COLOR), {1, 1, 1, 1});
  CHECK_THAT(refusalOfText("a.off", replaced(text, "10 11", "10 12")), ContainsSubstring("range"));
  CHECK_THAT(refusalOfText("a.off", replaced(text, "12 0 1", "20 0 1")),
             ContainsSubstring("lacks"));
}

TEST_CASE("OFF keeps its numbers, and loses no face in silence") {
  const std::string text = "OFF\n# a square\n4 1 0\n0 0 0\n2 0 0\n2 3 0\n0 3 0\n4 0 1 2 3\n";
  const ImportedModel model = loadText("a.off", text);
  checkNear(measure(model.scene).facing, {0, 0, 6});
  CHECK(model.left_out.empty());
  CHECK(isSame(loadText("a.off", "nOFF\n3\n4\n1\n0" + text.substr(text.find("\n0 0 0"))).scene,
               model.scene));
  CHECK(isSame(loadText("a.off", text.substr(4)).scene, model.scene));
  const Mesh painted = loadText("a.off", replaced(replaced(text, "4 1 0", "4 2 0"), "2 3\n",
                                                  "2 3 255 0 0\n3 2 1 0\n"))
                           .scene.meshes.at(0);
  checkNear(valueAt(painted, 5, MB_COLOR), {1, 0, 0, 1});
  checkNear(valueAt(painted, 6, MB_COLOR), {1, 1, 1, 1});
  CHECK_THAT(refusalOfText("a.off", replaced(text, "2 3 0", "2 bad_alloc 0")),
             ContainsSubstring("damaged"));
  CHECK_THAT(refusalOfText("a.off", replaced(text, "1 2 3", "1 2 4")),
             ContainsSubstring("out of range"));
  CHECK_THAT(refusalOfText("a.off", replaced(text, "4 1 0", "353535235358 1 0")),
             ContainsSubstring("truncated"));
  for (const char* color : {"128 0 255 255", "128 0 255", "0.50196 0 1 1"}) {
    CAPTURE(color);
    const std::string colored =
        fmt::format("COFF\n3 1 0\n0 0 0 {0}\n1 0 0 {0}\n0 1 0 {0}\n3 0 1 2\n", color);
    checkNear(valueAt(loadText("a.off", colored).scene.meshes.at(0), 0, MB_COLOR),
              {0.21586F, 0, 1, 1});
  }
}

TEST_CASE("Assimp's formats can be read on several threads at once", "[threads]") {
  const ThreadLimit limit(4);
  std::vector<size_t> counts(8);
  parallelFor(counts.size(), [&](size_t i) {
    counts[i] = importModel(sourcePath("tests/import/cases/dae/panel.dae")).scene.instances.size();
  });
  CHECK(counts == std::vector<size_t>(8, 2));
}

#ifndef _WIN32  // Its Assimp has no other formats than ours.
TEST_CASE("PLY and STL that Assimp writes are the model that it read") {
  const auto source = sourcePath("tests/import/cases/fbx/array_comment.fbx");
  Assimp::Importer importer;
  const aiScene* scene = importer.ReadFile(
      source, aiProcess_Triangulate | aiProcess_GlobalScale | aiProcess_PreTransformVertices);
  REQUIRE(scene != nullptr);
  const Measures expected = measure(load(source).scene);
  const TempFolder folder;
  for (const std::string format : {"ply", "plyb", "stl", "stlb"}) {
    CAPTURE(format);
    const auto path = folder / ("a." + format.substr(0, 3));
    REQUIRE(Assimp::Exporter().Export(scene, format, path) == aiReturn_SUCCESS);
    const Measures measures = measure(load(path).scene);
    CHECK(measures.triangles == expected.triangles);
    CHECK(std::abs(measures.area - expected.area) < 1e-4);
    checkNear(measures.high, expected.high);
  }
}
#endif

}  // namespace
}  // namespace meshbake::test
