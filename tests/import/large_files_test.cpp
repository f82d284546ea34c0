// Files that are read in pieces, or under a budget.

#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>
#include <random>

#include "import/fbx_files.hpp"
#include "meshbake/error.hpp"
#include "support/folders.hpp"
#include "support/missing.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace fbx_files;

/// So little that every list is read in pieces, and nearly every mesh is stored.
ImportOptions withLittleMemory(ImportOptions options = {}) {
  options.memory = {.bytes = 64 << 10, .most_bytes = UINT64_MAX};
  return options;
}

/// Checks that a budget changes nothing but where the meshes are, and returns the scene.
Scene loadBothWays(std::string_view name, const std::string& file,
                   const ImportOptions& options = {}) {
  const ImportedModel free = loadText(name, file, options);
  ImportedModel bound = importModel(TempFolder().write(name, file), withLittleMemory(options));
  std::vector<Mesh>& meshes = bound.scene.meshes;
  CHECK(std::ranges::any_of(meshes, [](const Mesh& mesh) { return mesh.stored != nullptr; }) ==
        (meshes.size() > 1));
  for (Mesh& mesh : meshes) mesh = Mesh(*LoadedMesh(mesh));
  CHECK(isSame(free.scene, bound.scene));
  CHECK(free.warnings == bound.warnings);
  return free.scene;
}

/// A square of quads whose normals change every eighth row, and whose UVs are their positions.
struct QuadSheet {
  static constexpr int kFacetRows = 8;

  explicit QuadSheet(int side) {
    for (int y = 0; y <= side; ++y) {
      for (int x = 0; x <= side; ++x) {
        points.insert(points.end(), {x * 0.125, y * 0.125, 0});
        uvs.insert(uvs.end(), {x * 0.125, 1 - y * 0.125});
      }
    }
    for (int quad = 0; quad < side * side; ++quad) {
      const int first = quad / side * (side + 1) + quad % side;
      const int facet = quad / side / kFacetRows;
      for (const int point : {first, first + 1, first + side + 2, first + side + 1}) {
        uv_indices.push_back(point);
        corners.push_back(corners.size() % 4 == 3 ? ~point : point);
        normals.insert(normals.end(), {0, 1e-5 * facet, 1});
      }
    }
  }

  [[nodiscard]] std::string text(std::string_view comma = ",") const {
    const auto array = [&](std::string_view name, const auto& values) {
      return fmt::format("{}: *{} {{ a: {} }}\n", name, values.size(), fmt::join(values, comma));
    };
    return array("Vertices", points) + array("PolygonVertexIndex", corners) +
           layer("Normal", "ByPolygonVertex", "Direct", array("Normals", normals)) +
           layer("UV", "ByPolygonVertex", "IndexToDirect",
                 array("UV", uvs) + array("UVIndex", uv_indices));
  }

  /// `normal_array` stands for the normals.
  [[nodiscard]] std::string binary(bool deflated, const std::string& normal_array) const {
    const auto add_geometry = [&](BinaryFbx& out) {
      out.add("Vertices", {BinaryFbx::array(points, deflated)});
      out.add("PolygonVertexIndex", {BinaryFbx::array(corners, deflated)});
      out.add("LayerElementNormal", {}, [&] {
        out.add("MappingInformationType", {BinaryFbx::text("ByPolygonVertex")});
        out.add("Normals", {normal_array});
      });
      out.add("LayerElementUV", {}, [&] {
        out.add("MappingInformationType", {BinaryFbx::text("ByPolygonVertex")});
        out.add("UV", {BinaryFbx::array(uvs, deflated)});
        out.add("UVIndex", {BinaryFbx::array(uv_indices, deflated)});
      });
    };
    return BinaryFbx(add_geometry).bytes;
  }

  std::vector<double> points, normals, uvs;
  std::vector<int32_t> corners, uv_indices;
};

TEST_CASE("Long FBX arrays read the same in every encoding, whole or in pieces") {
  constexpr int kSide = 192;
  const QuadSheet sheet(kSide);
  Scene scene = loadBothWays("a.fbx", fbx(sheet.text()));
  const Mesh& mesh = scene.meshes.at(0);
  CHECK(mesh.vertexCount() == size_t{kSide + 1} * (kSide + kSide / QuadSheet::kFacetRows));
  REQUIRE(mesh.triangleCount() == size_t{2} * kSide * kSide);
  size_t wrong = 0;
  for (size_t corner = 0; corner < mesh.indices.size(); ++corner) {
    const size_t vertex = mesh.indices[corner];
    const double normal_y = sheet.normals[corner / 6 * 12 + 1];
    wrong += mesh.attributes[0].values[3 * vertex + 1] != static_cast<float>(normal_y) ||
             !std::equal(&mesh.positions[3 * vertex], &mesh.positions[3 * vertex + 2],
                         &mesh.attributes[1].values[2 * vertex]);
  }
  CHECK(wrong == 0);

  scene.instances.clear();
  const std::vector<float> floats(sheet.normals.begin(), sheet.normals.end());
  for (const std::string& file :
       {fbx(sheet.text(" ; 7, }\n ,")), sheet.binary(false, BinaryFbx::array(sheet.normals)),
        sheet.binary(true, BinaryFbx::array(sheet.normals, true)),
        sheet.binary(true, BinaryFbx::array(floats, true))}) {
    Scene other = loadBothWays("a.fbx", file);
    other.instances.clear();  // A binary file here is in centimetres.
    CHECK(isSame(scene, other));
  }
}

TEST_CASE("A damaged FBX array is refused, whole or in pieces") {
  const QuadSheet sheet(32);
  const auto check = [](const std::string& file, const std::string& cause) {
    TempFolder folder;
    const std::filesystem::path path = folder.write("a.fbx", file);
    CHECK_THAT(refusalOf(path), ContainsSubstring(cause));
    CHECK_THAT(refusalOf(path, withLittleMemory()), ContainsSubstring(cause));
  };
  std::string bad_checksum = BinaryFbx::array(sheet.normals, true);
  bad_checksum.back() ^= 1;
  check(sheet.binary(true, bad_checksum), "does not decompress");
  const size_t length = sheet.normals.size();
  for (const size_t real_length : {length - 1, length + 1}) {
    QuadSheet other = sheet;
    other.normals.resize(real_length);
    std::string array = BinaryFbx::array(other.normals, true);
    array.replace(1, 4, bytesOf<uint32_t>({static_cast<uint32_t>(length)}));
    check(sheet.binary(true, array), "does not decompress");
    check(fbx(replaced(other.text(), fmt::format("*{}", real_length), fmt::format("*{}", length))),
          real_length < length ? "lacks numbers" : "longer than it claims");
  }
  check(fbx(replaced(sheet.text(), "0.125,", "0.125 ")), "lacks a comma");
}

TEST_CASE("A text FBX may be cut into reads at any byte") {
  constexpr size_t kReadBytes = 32 << 10;
  const std::string file =
      fbx(replaced(kSquares, "2,0,0,", "2,0,0, ; }\n"), property("Lcl Translation", "1.5,20,300"));
  const Scene whole = loadText("a.fbx", file).scene;
  TempFolder folder;
  for (size_t cut = 0; cut < file.size(); ++cut) {
    const std::string comment = std::string(kReadBytes - cut - 1, ';') + '\n';
    const Scene scene = importModel(folder.write("a.fbx", comment + file)).scene;
    if (!isSame(whole, scene) || scene.nodes.at(0).name != "n2") FAIL(cut);
  }
}

TEST_CASE("FBX geometries wait outside memory, with what generating normals needs", "[threads]") {
  std::string objects;
  std::vector<std::string> links;
  for (int side = 10; side < 30; side += 2) {
    std::vector<int> slots(static_cast<size_t>(side * side));
    for (size_t i = 0; i < slots.size(); ++i) slots[i] = static_cast<int>(i / 7 % 3);
    const std::string numbers = fmt::format("*{} {{ a: {} }}", slots.size(), fmt::join(slots, ","));
    QuadSheet sheet(side);
    for (size_t i = 2; i < sheet.points.size(); i += 15) sheet.points[i] = 0.03125;
    objects += object("Geometry", side, "Mesh", "",
                      sheet.text() + layer("Material", "ByPolygon", "", "Materials: " + numbers) +
                          layer("Smoothing", "ByPolygon", "", "Smoothing: " + numbers));
    links.push_back(fmt::format("{},2", side));
  }
  const std::string file = fbx(kSquares, "", objects, links);
  CHECK(loadBothWays("a.fbx", file).meshes.size() == 31);
  loadBothWays("a.fbx", file, {.root = {}, .normals = NormalMode::kSmooth, .tangents = true});
}

/// Far-off quads and triangles of three objects that take turns. Their vertices come first, in any
/// order, each with UVs that tell its place.
std::string scatteredObj(bool has_normals) {
  constexpr size_t kQuads = 6000;
  std::vector<size_t> numbers(4 * kQuads);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, std::mt19937(4));
  std::vector<std::string> lines(numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    const size_t x = i / 4 + (i % 4 + 1) / 2 % 2;
    lines[numbers[i]] =
        fmt::format("v {} {} 5400000.001{}\nvt {} 1\n{}", x, i % 4 / 2,
                    i % 3 == 0 ? " 255 0 0" : "", x, i % 50 == 1 ? "#MRGB 000000ff\n" : "");
  }
  std::string text = fmt::format("{}{}", fmt::join(lines, ""), has_normals ? "vn 0 0 1\n" : "");
  for (size_t quad = 0; quad < kQuads; ++quad) {
    if (quad % 40 == 0) text += fmt::format("o n{}\n", quad / 40 % 3);
    if (quad % 110 == 0) text += fmt::format("s {}\n", quad / 110 % 3);
    text += 'f';
    for (size_t k = 0; k < (quad % 5 == 0 ? 3 : 4); ++k)
      text += fmt::format(" {0}/{0}{1}", numbers[4 * quad + k] + 1,
                          has_normals && quad % 9 != 0 ? "/-1" : "");
    text += '\n';
  }
  return text;
}

TEST_CASE("An OBJ that waits outside memory may name its vertices in any order", "[threads]") {
  const Scene scene = loadBothWays("a.obj", scatteredObj(true));
  REQUIRE(scene.meshes.size() == 3);
  checkNear(measure(scene).facing, {0, 0, 5400});
  checkNear(measure(scene).high, {6000, 1, 5400000.001}, 1e-8);
  CHECK(std::ranges::all_of(cornersOf(scene),
                            [](const Corner& corner) { return corner.position.x == corner.uv.x; }));
  checkNear(valueAt(scene.meshes[0], 0, MB_COLOR), {1, 0, 0, 1});
  checkNear(valueAt(scene.meshes[0], 1, MB_COLOR), {0, 0, 1, 1});
  checkNear(valueAt(scene.meshes[0], 2, MB_COLOR), {1, 1, 1, 1});

  std::string plain = scatteredObj(false);
  loadBothWays("a.obj", plain, {.root = {}, .tangents = true});
  std::ranges::replace(plain, 'o', '#');
  CHECK(loadBothWays("a.obj", plain).meshes.size() == 1);
  CHECK_THAT(refusalOf(TempFolder().write("a.obj", plain + "f 1 2 24001\n"), withLittleMemory()),
             ContainsSubstring(fmt::format("line {}: vertex index out of range",
                                           std::ranges::count(plain, '\n') + 1)));
}

TEST_CASE("Public glTF files of every encoding read the same with no room for any mesh") {
  const std::filesystem::path folder = corpusPath("formats/gltf");
  if (!exists(folder)) reportMissing("the public glTF models");
  size_t stored = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!isModelFile(entry.path())) continue;
    CAPTURE(entry.path());
    ImportOptions options;
    options.tangents = entry.file_size() % 8 == 0;
    const Scene free = load(entry.path(), options).scene;
    options.memory = {.bytes = 1, .most_bytes = UINT64_MAX};
    Scene bound = importModel(entry.path(), options).scene;
    for (Mesh& mesh : bound.meshes) {
      stored += mesh.stored ? 1 : 0;
      mesh = Mesh(*LoadedMesh(mesh));
    }
    CHECK(isSame(free, bound));
  }
  CHECK(stored > 100);
}

TEST_CASE("glTF meshes stay in any number of files, and one that changes there is noticed") {
  constexpr int kFiles = 12;
  TempFolder folder;
  std::vector<std::string> buffers, views, accessors, meshes;
  const auto corners = [](float x) { return std::vector<float>{x, 0, 0, 0, 1, 0, 0, 0, 1}; };
  for (int i = 0; i < kFiles; ++i) {
    folder.write(fmt::format("{}.bin", i), bytesOf(corners(static_cast<float>(i))));
    buffers.push_back(fmt::format(R"({{"uri":"{}.bin","byteLength":36}})", i));
    views.push_back(fmt::format(R"({{"buffer":{},"byteLength":36}})", i));
    accessors.push_back(
        fmt::format(R"({{"bufferView":{},"count":3,"type":"VEC3","componentType":5126}})", i));
    meshes.push_back(fmt::format(R"({{"primitives":[{{"attributes":{{"POSITION":{}}}}}]}})", i));
  }
  const auto model = folder.write(
      "a.gltf", fmt::format(R"({{"asset":{{"version":"2.0"}},"buffers":[{}],"bufferViews":[{}],)"
                            R"("accessors":[{}],"meshes":[{}]}})",
                            fmt::join(buffers, ","), fmt::join(views, ","),
                            fmt::join(accessors, ","), fmt::join(meshes, ",")));
  ImportOptions options;
  options.memory = {.bytes = 1, .most_bytes = UINT64_MAX};
  const Scene scene = importModel(model, options).scene;
  REQUIRE(scene.meshes.size() == kFiles);
  for (int i = 0; i < kFiles; ++i) {
    CHECK(scene.meshes[i].positions.empty());
    CHECK(sizeOf(scene.meshes[i]).triangles == 1);
    CHECK(
        std::ranges::equal(LoadedMesh(scene.meshes[i])->positions, corners(static_cast<float>(i))));
  }
  folder.write("11.bin", bytesOf(corners(-1)));
  CHECK_THROWS_WITH(LoadedMesh(scene.meshes[11]), ContainsSubstring("changed during the bake"));
}

TEST_CASE("glTF primitives pick from a shared array that is too large to keep") {
  std::vector<float> positions(size_t{3} * 6000);
  std::iota(positions.begin(), positions.end(), 0.0F);
  TempFolder folder;
  folder.write("a.bin", bytesOf(positions) + bytesOf<uint32_t>({7, 5, 6, 5999, 4000, 4001}));
  const auto model = folder.write("a.gltf", R"({"asset":{"version":"2.0"},
    "buffers":[{"uri":"a.bin","byteLength":72024}],"bufferViews":[{"buffer":0,"byteLength":72024}],
    "accessors":[{"bufferView":0,"count":6000,"type":"VEC3","componentType":5126},
      {"bufferView":0,"byteOffset":72000,"count":3,"type":"SCALAR","componentType":5125},
      {"bufferView":0,"byteOffset":72012,"count":3,"type":"SCALAR","componentType":5125}],
    "meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1},
      {"attributes":{"POSITION":0},"indices":2}]}]})");
  const Scene bound = load(model, withLittleMemory()).scene;
  CHECK(isSame(load(model).scene, bound));
  CHECK(bound.meshes[1].positions[0] == 3 * 5999);
}

TEST_CASE("An FBX or OBJ mesh that cannot fit is refused, with what it needs") {
  TempFolder folder;
  ImportOptions options;
  options.memory.bytes = 20'000;
  CHECK_THAT(refusalOf(folder.write("a.fbx", fbx(QuadSheet(32).text())), options),
             ContainsSubstring("mesh 'n1' needs about"));
  CHECK_THAT(refusalOf(folder.write("a.obj", scatteredObj(true)), options),
             ContainsSubstring("mesh 'n0' needs about"));
}

}  // namespace
}  // namespace meshbake::test
