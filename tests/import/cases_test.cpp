// The files of cases/, as people and tools save them. The results in EXPECTED.tsv are
// model-labelled.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <map>
#include <sstream>

#include "import/colors.hpp"
#include "import/models.hpp"
#include "support/folders.hpp"
#include "support/missing.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::filesystem::path kCases = sourcePath("tests/import/cases");

Mesh meshOf(std::string_view name) {
  return loadCase(name, {.root = {}, .linear_colors = true}).scene.meshes.at(0);
}

/// `expected` is like "tris=2 area=6 bounds=0,0,0..2,3,0; a remark".
void checkGeometry(const std::string& name, std::string expected) {
  expected = replaced(expected, "..", " ");
  std::ranges::replace_if(expected, [](char c) { return c == '=' || c == ','; }, ' ');
  std::string word;
  std::string area;
  Measures wanted;
  std::istringstream in(expected);
  in >> word >> wanted.triangles >> word >> area >> word;
  for (glm::dvec3* corner : {&wanted.low, &wanted.high}) in >> corner->x >> corner->y >> corner->z;
  REQUIRE_FALSE(in.fail());

  const ImportedModel model = loadCase(name);
  const Measures measures = measure(model.scene);
  CHECK(measures.triangles == wanted.triangles);
  const bool quantized = name.find("gltfpack") != std::string::npos;
  const double margin = quantized ? 1e-3 : 1e-6;
  if (area != "any") CHECK(std::abs(measures.area - std::stod(area)) < margin);
  checkNear(measures.low, wanted.low, margin);
  checkNear(measures.high, wanted.high, margin);
  if (expected.find("warn") != std::string::npos) CHECK_FALSE(model.warnings.empty());
  if (expected.find(';') == std::string::npos) CHECK(model.warnings.empty());
}

TEST_CASE("Every case gives its expected geometry or error") {
  const std::map<std::string, std::string> wording = {
      {"truncation", "truncated"},
      {"the incomplete face", "line 6: incomplete face"},
      {"the incomplete vertex", "line 4: incomplete vertex"}};
  std::ifstream table(kCases / "EXPECTED.tsv");
  std::string name;
  std::string expected;
  std::getline(table, name);
  size_t count = 0;
  for (; std::getline(table, name, '\t') && std::getline(table, expected); ++count) {
    CAPTURE(name, expected);
    if (!expected.starts_with("error")) {
      checkGeometry(name, expected);
      continue;
    }
    const std::string cause = replaced(expected, "error naming ", "");
    CHECK_THAT(refusalOf(kCases / name),
               ContainsSubstring(wording.contains(cause) ? wording.at(cause) : cause));
  }
  CHECK(count >= 144);
}

TEST_CASE("The cases keep their colours, UVs, normals and tangents") {
  struct Expected {
    const char* name;
    MbSemantic semantic;
    std::vector<float> value;
  };
  for (const auto& [name, semantic, value] :
       std::vector<Expected>{{"obj/vertex_rgb.obj", MB_COLOR, {1, 0.5, 0, 1}},
                             {"obj/vertex_rgb255.obj", MB_COLOR, {1, 0.5, 0, 1}},
                             {"obj/vertex_rgba.obj", MB_COLOR, {1, 0.5, 0, 1}},
                             {"obj/msvc_ind_normal.obj", MB_NORMAL, {0, 0, 1}},
                             {"obj/nan_ind_normal.obj", MB_NORMAL, {0, 0, 1}},
                             {"gltf/uv_flip.gltf", MB_UV, {0.25, 0.125}},
                             {"gltf/uv_unorm16.gltf", MB_UV, {0.25, 0.125}},
                             {"gltf/uv_unorm8.gltf", MB_UV, {0.251F, 0.125}},
                             {"gltf/color_vec3_float.gltf", MB_COLOR, {1, 0.5, 0, 1}},
                             {"gltf/color_vec3_unorm8.gltf", MB_COLOR, {1, 0.5, 0, 1}},
                             {"gltf/color_vec4_unorm16.gltf", MB_COLOR, {1, 0.5, 0, 1}},
                             {"gltf/quantized_normals.gltf", MB_NORMAL, {0, 0, 1}},
                             {"gltf/texture_transform.gltf", MB_UV, {1, 0.5}},
                             {"gltf/tangent_w_negative.gltf", MB_TANGENT, {1, 0, 0, -1}},
                             {"gltf/joints_1.gltf", MB_WEIGHTS, {0.125, 0.125, 0.125, 0.125}},
                             {"gltf/weights_unorm8.gltf", MB_WEIGHTS, {0.502F, 0.498F, 0, 0}},
                             {"fbx/normals_by_polygon.fbx", MB_NORMAL, {0, 0, 1}}}) {
    CAPTURE(name);
    checkNear(valueAt(meshOf(name), 0, semantic), value, 0.002);
  }
  for (const char* name : {"obj/no_leading_zero_rgb.obj", "obj/no_leading_zero_one_channel.obj"}) {
    CHECK(std::ranges::count(valueAt(meshOf(name), 0, MB_COLOR), 0.5F) > 0);
  }
  checkNear(valueAt(meshOf("gltf/joints_1.gltf"), 0, MB_JOINTS, 1), {4, 5, 6, 7});
  checkNear(valueAt(meshOf("obj/mixed_face_forms.obj"), 5, MB_NORMAL), {0, 0, 1});
  const Mesh folded = meshOf("obj/smoothing_groups.obj");
  for (size_t corner = 0; corner < 6; ++corner) {
    checkNear(valueAt(folded, corner, MB_NORMAL), {0, 0, 1});
    checkNear(valueAt(folded, corner + 6, MB_NORMAL), {1, 0, 0});
  }
}

TEST_CASE("Vertex colours are sRGB in every format but glTF") {
  for (const char* name : {"obj/grey_srgb.obj", "ply/grey_srgb.ply"}) {
    checkNear(valueAt(loadCase(name).scene.meshes.at(0), 0, MB_COLOR), {0.216F, 0.216F, 0.216F, 1},
              2e-4);
    checkNear(valueAt(meshOf(name), 0, MB_COLOR), {0.502F, 0.502F, 0.502F, 1}, 2e-4);
  }
  checkNear(valueAt(loadCase("gltf/color_vec3_float.gltf").scene.meshes.at(0), 0, MB_COLOR),
            {1, 0.5, 0, 1});

  for (int level = 0; level <= 1020; ++level) {
    const float encoded = static_cast<float>(level) / 1020;
    std::array color = {encoded, 0.0F, 1.0F, encoded};
    import::srgbToLinear(color);
    const double linear =
        encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
    CHECK(std::abs(color[0] - linear) <= 2e-7 * linear);
    CHECK((color[1] == 0 && color[2] == 1 && color[3] == encoded));
  }
}

TEST_CASE("The cases keep their materials, objects and references") {
  CHECK(materialNames(loadCase("obj/missing_mtl.obj").scene) == "a b");
  CHECK_THAT(loadCase("obj/missing_mtl.obj").warnings.at(0), ContainsSubstring("gone.mtl"));
  CHECK(materialNames(loadCase("obj/no_mtllib.obj").scene) == "a b");
  CHECK(materialNames(loadCase("obj/faces_before_usemtl.obj").scene) == "default b");
  CHECK(materialNames(loadCase("obj/unused_last_material.obj").scene) == "default");
  CHECK(materialNames(loadCase("fbx/instances_with_own_materials.fbx").scene) == "red green");
  CHECK(loadCase("fbx/instances_with_own_materials.fbx").scene.meshes.size() == 1);
  for (const char* name : {"mtllib_two_files.obj", "mtllib_trailing_space.obj",
                           "sub/mtllib_parent.obj", "sub/mtllib_backslash.obj"}) {
    CHECK(loadCase(std::string("obj/") + name).scene.materials.at(0).base_color ==
          std::array<float, 4>{1, 0, 0, 1});
  }
  CHECK(loadCase("obj/mtllib_two_files.obj").files.back() == kCases / "obj/cd.mtl");

  const Scene walls = loadCase("obj/object_names_with_spaces.obj").scene;
  CHECK(walls.instances.at(0).name == "Wall left");
  CHECK(walls.instances.at(1).name == "Wall right");
  const Scene reopened = loadCase("obj/object_reopened.obj").scene;
  REQUIRE(reopened.meshes.size() == 2);
  CHECK((walls.nodes.at(1).name == "Wall right" && walls.instances[1].node == 1));
  CHECK(reopened.meshes[0].triangleCount() == 2);
  CHECK(loadCase("obj/faces_and_lines.obj").left_out ==
        std::vector<std::string>{"1 line", "1 point"});
  checkNear(measure(loadCase("gltf/mirrored_node.gltf").scene).facing, {0, 0, 6});
  CHECK(loadCase("gltf/eight_nodes.glb").scene.meshes.size() == 1);
  CHECK(meshOf("gltf/coincident_different_joints.gltf").vertexCount() == 6);
}

TEST_CASE("Referenced files must lie under the root, links resolved") {
  requireLinux("symbolic links");
  TempFolder folder;
  const auto library = folder.write("private/a.mtl", "newmtl a\nKd 1 0 0\n");
  const auto model_naming = [&](const std::string& reference) {
    return folder.write("models/m.obj",
                        "mtllib " + reference + "\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  };
  folder.write("models/m.obj", "");
  std::filesystem::create_symlink(library, folder / "models/link.mtl");
  std::filesystem::create_directory_symlink(library.parent_path(), folder / "models/linked");
  for (const std::string& reference : std::vector<std::string>{
           "../private/a.mtl", "..\\private\\a.mtl", library, "link.mtl", "linked/a.mtl"}) {
    CAPTURE(reference);
    CHECK_THAT(refusalOf(model_naming(reference)), ContainsSubstring("ImportOptions::root"));
    CHECK(load(model_naming(reference), {.root = folder.path()})
              .scene.materials.at(0)
              .base_color[1] == 0);
  }
}

TEST_CASE("Only the extensions of models are taken") {
  CHECK(isModelFile("a/B.Fbx"));
  CHECK_FALSE(isModelFile("a.mtl"));
  CHECK_THAT(refusalOfText("a.blend", "BLENDER"), ContainsSubstring("export it as glTF"));
  for (const char* name : {"a.obj", "a.gltf", "a.glb", "a.fbx", "a.ply", "a.stl", "a.dae", "a.3ds",
                           "a.3mf", "a.off"}) {
    CHECK_THAT(refusalOfText(name, "<html>\n<body>404</body>\n</html>\n"),
               ContainsSubstring("not a"));
    CHECK_THAT(refusalOfText(name, "version https://git-lfs.github.com/spec/v1\n"),
               ContainsSubstring("git lfs pull"));
  }
}

}  // namespace
}  // namespace meshbake::test
