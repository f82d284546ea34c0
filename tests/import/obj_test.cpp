#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numbers>
#include <random>

#include "import/limits.hpp"
#include "import/models.hpp"
#include "import/numbers.hpp"
#include "import/obj/mtl.hpp"
#include "import/polygon.hpp"
#include "meshbake/threads.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

const std::string kSquare = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

/// Unit squares in a row, the i-th with UVs (i, 0). Their text spans many of the parser's blocks.
std::string squares(size_t count, std::string_view line_end, std::string_view gap, bool relative) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    text += fmt::format("usemtl m{}{}vt{}{} 1{}", i / 100 % 3, line_end, gap, i, line_end);
    for (size_t k = 0; k < 4; ++k)
      text += fmt::format("v {} {}{}0{}", i + (k + 1) / 2 % 2, k / 2, gap, line_end);
    text += "f";
    for (int64_t k = 0; k < 4; ++k) {
      const auto index = static_cast<int64_t>(i);
      text += fmt::format("{}{}/{}", gap, relative ? k - 4 : 4 * index + k + 1,
                          relative ? -1 : index + 1);
    }
    text += line_end;
  }
  return text;
}

TEST_CASE("A large OBJ reads the same however its lines and indices are written", "[threads]") {
  constexpr size_t kCount = 12000;
  const Scene plain = [] {
    const ThreadLimit one(1);
    return loadText("a.obj", squares(kCount, "\n", " ", false)).scene;
  }();
  CHECK(materialNames(plain) == "m0 m1 m2");
  checkNear(measure(plain).facing, {0, 0, kCount});
  CHECK(std::ranges::all_of(cornersOf(plain), [](const Corner& corner) {
    return corner.uv.y == 0 &&
           (corner.position.x == corner.uv.x || corner.position.x == corner.uv.x + 1);
  }));
  const ThreadLimit many(8);
  CHECK(isSame(plain, loadText("a.obj", squares(kCount, " \r\n", "\t", true)).scene));
  CHECK(isSame(plain, loadText("a.obj", squares(kCount, "\r", " \\\r", false)).scene));
  CHECK(isSame(plain, loadText("a.obj", squares(kCount, " # c:\\\r\n", "\\ \r\n", true)).scene));
}

TEST_CASE("Errors deep in an OBJ give the line") {
  const std::string start = squares(4000, "\r\n", " ", false);
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"f 1 2 99999", "vertex index out of range: 99999"},
           {"f 1 2 -16001", "vertex index out of range"},
           {"f 1 2 4294967297", "index out of range"},
           {"f 1/1 2/1 3/4001", "UV index"},
           {"f 1 2 3.5", "'.5' is not an index"},
           {"v 1 2 x", "'x' is not a number"},
           {"v 1,2,3", "'1,2,3' is not a number"},
           {"v 1e999 0 0", "non-finite"},
           {"vn 1 0", "incomplete normal"},
           {std::string(40, '\0'), "a run of zero bytes"}}) {
    CHECK_THAT(refusalOfText("a.obj", start + line + "\r\nf 1 2 3\r\n"),
               StartsWith("line 28001: " + cause));
  }
  for (const char* cut : {"f 1/1 2/1 3", "f 1/1 2/1 3/", "f 1 2 -", "f"}) {
    CHECK_THAT(refusalOfText("a.obj", start + cut),
               StartsWith("line 28001: incomplete face; the file is truncated"));
  }
}

TEST_CASE("Plain decimals are rounded as strtod rounds them") {
  std::mt19937 random(1);
  size_t read = 0;
  for (int i = 0; i < 20000; ++i) {
    std::string text = random() % 2 == 0 ? "-" : "";
    for (size_t n = random() % 10; n > 0; --n) text += static_cast<char>('0' + random() % 10);
    text += '.';
    for (size_t n = random() % 18; n > 0; --n) text += static_cast<char>('0' + random() % 10);
    const size_t size = text.size();
    text.resize(size + import::kTextPadding, '\n');
    double value = 0;
    const char* end = import::readPlainDecimal(text.data(), value);
    if (end == nullptr || import::isDigit(*end)) continue;
    ++read;
    if (end != text.data() + size || value != std::strtod(text.c_str(), nullptr)) FAIL(text);
  }
  CHECK(read > 10000);
}

TEST_CASE("Far-off OBJ objects share one offset, whatever a stray vertex does") {
  const Scene scene = loadText("a.obj",
                               "v 0 0 0\nv 500000.001 5400000.001 1\nv 500000.002 5400000.001 1\nv "
                               "500000.001 5400000.002 1\n"
                               "v 500000.002 5400000.002 1\no a\nf 2 3 4\no b\nf 3 5 4\n")
                          .scene;
  CHECK(scene.instances.at(0).matrix == scene.instances.at(1).matrix);
  checkNear(measure(scene).high, {500000.002, 5400000.002, 1}, 1e-8);
  CHECK(loadText("a.obj", "v 900.5 0 0\nv 901.5 0 0\nv 901.5 1 0\nf 1 2 3\n")
            .scene.instances.at(0)
            .matrix == kIdentity);
}

TEST_CASE("OBJ keeps names, ZBrush's paint, and lists that only some objects use") {
  const ImportedModel model = loadText(
      "a.obj",
      kSquare +
          "#MRGB 00ff000000ff0000\n#MRGB 000000ff000000ff\nvt 0.25 0.25\nfoo\n"
          "o Car\ng Door #2 # remark\nusemtl Material #25\nf 1/1 2/1 3/1\no Tree\nf 4 3 2\n");
  const Scene& scene = model.scene;
  CHECK(scene.instances.at(0).name == "Car");
  CHECK(scene.meshes.at(0).name == "Door #2");
  CHECK(scene.materials.at(0).name == "Material #25");
  checkNear(valueAt(scene.meshes[0], 0, MB_UV), {0.25, 0.75});
  checkNear(valueAt(scene.meshes[0], 0, MB_COLOR), {1, 0, 0, 1});
  checkNear(valueAt(scene.meshes.at(1), 0, MB_COLOR), {0, 0, 1, 1});
  CHECK(import::findAttribute(scene.meshes[1], MB_UV) == nullptr);
  CHECK_THAT(model.warnings.at(0), StartsWith("line 8: skipped the unknown statement 'foo'"));
}

TEST_CASE("MTL gives factors and textures") {
  const auto materials = import::obj::parseMtl(
      "\xEF\xBB\xBFnewmtl Old oak \r\n\tKd .5\r\nKe 1 2 3\r\nd 0.25\r\nTr 0\r\nPr 0.5\r\nNs "
      "900\r\nPm 1\r\n"
      "map_Kd -s 2 4 -o .5 .25 0 -clamp on maps\\old oak.png\r\nnewmtl b\r\nTr 0.25\r\nNs "
      "30\r\nmap_Bump -bm 2 1.png");
  REQUIRE(materials.size() == 2);
  const Material& oak = materials[0];
  CHECK(oak.name == "Old oak");
  CHECK(oak.base_color == std::array<float, 4>{0.5, 0.5, 0.5, 0.25});
  CHECK(oak.emissive == std::array<float, 3>{1, 2, 3});
  CHECK((oak.alpha_mode == MB_ALPHA_BLEND && oak.roughness == 0.5 && oak.metallic == 1));
  CHECK(oak.textures.at(0).uri == "maps\\old oak.png");
  CHECK(oak.textures[0].scale == std::array<float, 2>{2, 4});
  CHECK(oak.textures[0].offset == std::array<float, 2>{0.5, -3.25});
  CHECK((materials[1].base_color[3] == 0.75 && materials[1].roughness == 0.5));
  CHECK(materials[1].textures.at(0).uri == "1.png");

  TempFolder folder;
  folder.write("my lib.mtl", "newmtl a\nKd 0 1 0\n");
  for (const std::string name : {"my lib.mtl", "\"my lib.mtl\"", "./my lib.mtl"}) {
    const ImportedModel model = load(folder.write(
        "a.obj",
        fmt::format("mtllib {}\n{}usemtl a\nf 1 2 3\nusemtl z\nf 1 3 4\n", name, kSquare)));
    CHECK(model.scene.materials.at(0).base_color[0] == 0);
    CHECK_THAT(model.warnings.at(0), ContainsSubstring("material 'z'"));
  }
}

/// Triangles that all face the polygon's way, and whose areas add up to its own, tile it.
void checkTiles(const std::vector<glm::vec2>& outline) {
  double area = 0;
  for (size_t i = 0; i < outline.size(); ++i) {
    const glm::dvec2 a = outline[i];
    const glm::dvec2 b = outline[(i + 1) % outline.size()];
    area += (a.x * b.y - a.y * b.x) / 2;
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    Mesh mesh;
    mesh.positions.resize(outline.size() * 3, 7);
    for (size_t i = 0; i < outline.size(); ++i) {
      mesh.positions[3 * i + axis] = outline[i].x;
      mesh.positions[3 * i + (axis + 1) % 3] = outline[i].y;
    }
    Array<uint32_t> corners = import::countingIndices(outline.size());
    if (axis == 1) std::ranges::reverse(corners);
    import::Triangulator triangulator;
    for (const uint32_t corner : triangulator.triangulate(mesh.positions.data(), corners))
      mesh.indices.push_back(corners[corner]);
    const Measures measures = measure({{mesh}, {}, {}, {Instance()}});
    CHECK(measures.triangles == outline.size() - 2);
    CHECK(std::abs(measures.area - area) < 1e-9 * area);
    CHECK(std::abs(measures.facing[static_cast<int>(axis + 2) % 3] - (axis == 1 ? -area : area)) <
          1e-9 * area);
  }
}

TEST_CASE("Concave polygons are tiled exactly") {
  std::mt19937 random(2);
  const auto polar = [](double turns, double radius) {
    return glm::vec2(radius * std::cos(2 * std::numbers::pi * turns),
                     radius * std::sin(2 * std::numbers::pi * turns));
  };
  for (const int count : {4, 5, 6, 9, 30, 200, 5000}) {
    std::vector<glm::vec2> star;
    star.reserve(static_cast<size_t>(count));
    for (int i = 0; i < count; ++i)
      star.push_back(polar(i * 1.0 / count, static_cast<double>(1 + random() % 100)));
    checkTiles(star);
  }
  std::vector<glm::vec2> spiral;
  for (int i = -2000; i < 2000; ++i) {
    const double turns = (2000 - std::abs(i + 0.5)) / 100;
    spiral.push_back(polar(turns, turns + (i < 0 ? 1.5 : 1)));
  }
  checkTiles(spiral);
  std::vector<glm::vec2> comb = {{1000, -1}};
  for (int x = 1000; x > 0; x -= 2)
    comb.insert(comb.end(), {{x, 5}, {x, 9}, {x - 1, 9}, {x - 1, 0}, {x - 2, 0}});
  comb.emplace_back(0, -1);
  checkTiles(comb);
  // Two holes on bridges; then repeated corners and a spike.
  checkTiles({{0, 0},
              {1, 1},
              {1, 3},
              {3, 3},
              {3, 1},
              {1, 1},
              {0, 0},
              {9, 0},
              {9, 4},
              {7, 3},
              {7, 1},
              {5, 1},
              {5, 3},
              {7, 3},
              {9, 4},
              {0, 4}});
  checkTiles({{0, 0}, {0, 0}, {4, 0}, {6, 0}, {4, 0}, {4, 4}, {2, 1}, {2, 1}, {0, 4}});
}

TEST_CASE("Any outline gives two triangles fewer than its corners, up to the limit") {
  std::mt19937 random(3);
  import::Triangulator triangulator;
  for (size_t count = 3; count < 300; ++count) {
    std::vector<float> positions(count * 3);
    for (float& value : positions) value = static_cast<float>(random() % (1 + count % 7));
    CHECK(triangulator.triangulate(positions.data(), import::countingIndices(count)).size() ==
          3 * (count - 2));
  }
  std::string text = kSquare + "f";
  for (size_t i = 0; i <= import::kMaxPolygonCorners; ++i) text += " 1";
  CHECK_THAT(refusalOfText("a.obj", text + "\n"),
             StartsWith("line 5: a polygon has 1000001 corners"));
}

TEST_CASE("Normals are generated flat, or smooth up to the crease angle and within groups") {
  // A roof whose two sides meet at 90 degrees, with a UV seam along its ridge.
  const std::string roof = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\nvt 0 0\nvt 1 1\nvn 0 0 1\n";
  const auto ridge_normal = [&](std::string_view first, std::string_view second, NormalMode mode,
                                float crease) {
    const std::string text =
        fmt::format("{}{}\nf 1/1/1 2/1/1 3/1/1\n{}\nf 2/2/1 1/2/1 4/2/1\n", roof, first, second);
    return valueAt(loadText("a.obj", text, {.root = {}, .normals = mode, .crease_degrees = crease})
                       .scene.meshes.at(0),
                   0, MB_NORMAL);
  };
  const std::vector<float> hard = {std::sqrt(0.5F), std::sqrt(0.5F), 0};
  const std::vector<float> soft = {0, 1, 0};
  checkNear(ridge_normal("", "", NormalMode::kKeep, 100), {0, 0, 1});
  checkNear(ridge_normal("", "", NormalMode::kFlat, 100), hard);
  checkNear(ridge_normal("", "", NormalMode::kSmooth, 80), hard);
  checkNear(ridge_normal("s 1", "s 2", NormalMode::kSmooth, 100), hard);
  checkNear(ridge_normal("s 1", "s off", NormalMode::kSmooth, 100), hard);
  // The two corners at this end of the ridge have angles of 90 degrees each.
  checkNear(ridge_normal("", "", NormalMode::kSmooth, 100), soft);
  checkNear(ridge_normal("s 3", "", NormalMode::kSmooth, 100), soft);
  checkNear(ridge_normal("s off", "", NormalMode::kSmooth, 100), soft);
}

TEST_CASE("Tangents follow U, and split where the UVs are mirrored") {
  const ImportOptions options = {.root = {}, .tangents = true};
  const Mesh mesh = loadText("a.obj",
                             "v 0 0 0\nv 0 1 0\nv 1 0 0\nv -1 0 0\nvt 0 0\nvt 0 1\nvt 1 0\nf 1/1 "
                             "3/3 2/2\nf 1/1 2/2 4/3\n",
                             options)
                        .scene.meshes.at(0);
  checkNear(valueAt(mesh, 0, MB_TANGENT), {1, 0, 0, 1});
  checkNear(valueAt(mesh, 3, MB_TANGENT), {-1, 0, 0, -1});
  CHECK_THAT(loadText("a.obj", kSquare + "f 1 2 3\n", options).warnings.at(0),
             ContainsSubstring("lack of UVs"));
}

TEST_CASE("Tangents do not depend on the sign of zero") {
  const Mesh mesh =
      loadCase("gltf/seam_minus_zero.gltf", {.root = {}, .tangents = true}).scene.meshes.at(0);
  for (const size_t corner : {0, 1, 3, 5})
    checkNear(valueAt(mesh, corner, MB_TANGENT), {0.924F, -0.383F, 0, 1}, 1e-3);
}

TEST_CASE("A quad that is folded in UV space has the sign of its larger half") {
  const Mesh mesh =
      loadText("a.obj", kSquare + "vt 0 0\nvt 1 0\nvt -2 2\nvt 0 1\nf 1/1 2/2 3/3 4/4\n",
               {.root = {}, .tangents = true})
          .scene.meshes.at(0);
  const Mesh mirrored =
      loadText("a.obj", kSquare + "vt 0 0\nvt 1 0\nvt -3 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n",
               {.root = {}, .tangents = true})
          .scene.meshes.at(0);
  for (size_t corner = 0; corner < 6; ++corner) {
    CHECK(valueAt(mesh, corner, MB_TANGENT).at(3) == 1);
    CHECK(valueAt(mirrored, corner, MB_TANGENT).at(3) == -1);
  }
}

TEST_CASE("A quad's tangents come from its shorter diagonal in UV space, however it is drawn") {
  // U runs along X in the half at the first corner, and along (2, -1) in the other.
  const std::string lists = kSquare + "vt 0 0\nvt 1 0\nvt 2 2\nvt 0 1\n";
  const std::string ply =
      "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float "
      "s\nproperty float t\n"
      "element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0 0\n1 0 1 0\n1 1 2 "
      "2\n0 1 0 1\n4 0 1 2 3\n";
  const ImportOptions options = {.root = {}, .tangents = true};
  for (const ImportedModel& model : {loadText("a.obj", lists + "f 1/1 2/2 3/3 4/4\n", options),
                                     loadText("a.obj", lists + "f 2/2 3/3 4/4 1/1\n", options),
                                     loadText("a.ply", ply, options)}) {
    const Mesh& mesh = model.scene.meshes.at(0);
    for (size_t corner = 0; corner < 6; ++corner) {
      const glm::dvec3 at = import::vectorAt(mesh.positions.data(), mesh.indices.at(corner));
      const auto angle = static_cast<float>(-std::atan(0.5) * (at.x + at.y) / 2);
      checkNear(valueAt(mesh, corner, MB_TANGENT), {std::cos(angle), std::sin(angle), 0, 1});
    }
  }
}

}  // namespace
}  // namespace meshbake::test
