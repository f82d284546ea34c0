// The exports and figures of a pack, and the commands info, verify and unpack.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>
#include <random>

#include <fstream>
#include "base/files.hpp"
#include "fuzz/pack_parts.hpp"
#include "meshbake/export.hpp"
#include "meshbake/figures.hpp"
#include "meshbake/import.hpp"
#include "meshbake/verify.hpp"
#include "rigged_scene.hpp"
#include "support/process.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using Json = nlohmann::json;

template <class T>
std::vector<T> readArray(const std::filesystem::path& path) {
  const Bytes bytes = readFile(path);
  REQUIRE(bytes.size() % sizeof(T) == 0);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

/// A folder that holds a.mlpk, to run commands in.
struct Workplace : TempFolder {
  explicit Workplace(const Scene& scene, bool lod = false) { bakeInto(scene, lod); }

  void bakeInto(const Scene& scene, bool lod) {
    BakeOptions options;
    options.lod = lod;
    writeFile(*this / "a.mlpk", bake(scene, options).pack);
  }
  RunResult run(std::vector<std::string> arguments) {
    return runMeshbake(std::move(arguments), {path()});
  }
};

}  // namespace

TEST_CASE("A pack goes to GLB and back with all that it holds") {
  const Scene source = riggedScene();
  Workplace place(source);
  REQUIRE(place.run({"unpack", "a.mlpk", "-o", "a.glb"}).exit_code == 0);
  Scene back = importModel(place / "a.glb").scene;

  REQUIRE(back.instances.size() == source.instances.size());
  for (size_t i = 0; i < back.instances.size(); ++i) {
    for (size_t k = 0; k < 16; ++k) {
      CHECK(back.instances[i].matrix[k] == Approx(source.instances[i].matrix[k]).margin(1e-12));
    }
    back.instances[i].matrix = source.instances[i].matrix;  // The sheared one takes two nodes.
    back.instances[i].node = MB_NONE;
  }
  // The GLB has nodes and numbered materials, which the source lacks.
  back.nodes.clear();
  for (Joint& joint : back.skins.at(0).joints) joint.node = MB_NONE;
  for (Material& material : back.materials) {
    material.source = MB_NONE;
    material.extensions.clear();
  }
  for (const Finding& finding : verify(PackFile(place / "a.mlpk"), &back)) {
    FAIL_CHECK(describe(finding));
  }
}

TEST_CASE("Any matrix goes to GLB as translations, rotations and scales") {
  std::mt19937 random(1);
  Scene scene = sceneOf({terrain(1)});
  scene.instances.resize(300);
  for (size_t i = 0; i < scene.instances.size(); ++i) {
    Matrix& matrix = scene.instances[i].matrix;
    // Small whole numbers make many that are flat, mirrored or free of shear.
    for (size_t k = 0; k < 15; ++k)
      matrix[k] = k % 4 == 3 ? 0 : static_cast<int>(random() % (2 + i % 9)) - 1;
  }
  const TempFolder folder;
  const Array<uint8_t> glb = encodeGlb(scene);
  CHECK(asText(glb).find("matrix") == std::string_view::npos);
  writeFile(folder / "a.glb", glb);
  const Scene back = importModel(folder / "a.glb").scene;
  for (size_t i = 0; i < scene.instances.size(); ++i) {
    CAPTURE(scene.instances[i].matrix, back.instances.at(i).matrix);
    CHECK(std::ranges::equal(scene.instances[i].matrix, back.instances[i].matrix,
                             [](double a, double b) { return std::abs(a - b) < 1e-12; }));
  }
}

TEST_CASE("unpack --raw writes the documented arrays") {
  Scene scene = riggedScene();
  scene.meshes[0].name = "not \xFF UTF-8";
  Workplace place(scene, true);
  REQUIRE(place.run({"unpack", "a.mlpk", "--raw", "raw/deep"}).exit_code == 0);
  const std::filesystem::path raw = place / "raw/deep";
  const auto meshlets = readArray<MbMeshletDesc>(raw / "meshlets.bin");
  const auto vertices = readArray<uint32_t>(raw / "vertex_indices.bin");
  const auto corners = readArray<uint8_t>(raw / "primitive_indices.bin");
  const auto positions = readArray<Point>(raw / "positions.bin");
  const auto levels = readArray<LodRecord>(raw / "lod.bin");
  const auto colors = readArray<std::array<float, 4>>(raw / "color0.bin");
  const Json json = Json::parse(readText(raw / "scene.json"));
  CHECK(readArray<std::array<float, 11>>(raw / "cull.bin").size() == meshlets.size());
  CHECK(readArray<Point>(raw / "normals.bin").size() == positions.size());
  REQUIRE(levels.size() == meshlets.size());
  REQUIRE(colors.size() == positions.size());

  for (size_t index = 0; index < scene.meshes.size(); ++index) {
    const Json& mesh = json["meshes"][index];
    const size_t first = mesh["firstMeshlet"];
    size_t triangles = 0;
    bool in_place = true;
    for (size_t m = first; m < first + mesh["meshletCount"].get<size_t>(); ++m) {
      CHECK((levels[m].level > 0 || levels[m].own.error == 0));
      if (levels[m].level == 0) triangles += meshlets[m].primCount;
      for (uint32_t i = 0; i < 3 * meshlets[m].primCount; ++i) {
        const uint32_t v =
            vertices.at(meshlets[m].vertexBegin + corners.at(meshlets[m].primBegin + i));
        in_place = in_place && v - mesh["firstVertex"].get<size_t>() < mesh["vertexCount"] &&
                   positions.at(v)[1] <= mesh["max"][1].get<float>() &&
                   colors[v][3] == (index == 1 ? 1 : 0);
      }
    }
    CHECK(in_place);
    CHECK(triangles == scene.meshes[index].triangleCount());
  }
  CHECK(json["meshes"][0]["name"] == "not \uFFFD UTF-8");
  CHECK(json["meshes"][2]["morphByteOffset"] == std::filesystem::file_size(raw / "morph.bin"));
  CHECK(json["instances"][3]["matrix"].get<Matrix>() == scene.instances[3].matrix);
  CHECK(json["instances"][3]["mirrored"] == true);
  CHECK(json["materials"][1]["name"] == scene.materials[1].name);
  CHECK(json["skins"][0]["joints"][0]["parent"] == 2);

  place.bakeInto(sceneOf({torus(8, 4)}), false);
  std::ofstream(raw / "uv0.bin.txt") << "notes";
  REQUIRE(place.run({"unpack", "a.mlpk", "--raw", "raw/deep"}).exit_code == 0);
  for (const char* name : {"lod.bin", "color0.bin", "normals.bin"}) CHECK_FALSE(exists(raw / name));
  CHECK(exists(raw / "uv0.bin.txt"));
}

TEST_CASE("unpack replaces its own GLB and no other") {
  Workplace place(sceneOf({torus(8, 4)}), false);
  std::filesystem::copy(sourcePath("data/sample.glb"), place / "source.glb");
  const std::string source = readText(place / "source.glb");
  CHECK(place.run({"unpack", "a.mlpk", "-o", "source.glb"}).exit_code == 2);
  CHECK((readText(place / "source.glb") == source));
  for (int i = 0; i < 2; ++i) CHECK(place.run({"unpack", "a.mlpk", "-o", "a.glb"}).exit_code == 0);
}

TEST_CASE("unpack --error exports a cut, with the error in world units") {
  Scene scene = sceneOf({torus(128, 64)});
  Workplace place(scene, true);
  const auto triangles = [&](const std::string& error) {
    REQUIRE(place.run({"unpack", "a.mlpk", "-o", "a.glb", "--error", error}).exit_code == 0);
    return importModel(place / "a.glb").scene.meshes[0].triangleCount();
  };
  const size_t middle = triangles("0.01");
  CHECK(triangles("0") == scene.meshes[0].triangleCount());
  CHECK(middle < scene.meshes[0].triangleCount() / 2);
  CHECK(triangles("1000") < middle / 2);
  for (const size_t k : {0, 5, 10}) scene.instances[0].matrix[k] = 16;
  place.bakeInto(scene, true);
  CHECK(triangles("0.16") == middle);
}

TEST_CASE("A mesh comes back with each vertex once, however its pages repeat them") {
  const Scene scene = sceneOf({torus(128, 64)});
  const auto unpacked = [&](bool lod, Compression compression) {
    const BakeOptions options = {.attributes = {}, .lod = lod, .compression = compression};
    return unpackScene(PackFile(bake(scene, options).pack)).meshes.at(0);
  };
  const Mesh plain = unpacked(false, Compression::kZstd);
  for (const Mesh& mesh :
       {unpacked(false, Compression::kPacked), unpacked(true, Compression::kZstd)}) {
    CHECK(mesh.vertexCount() == size_t{128} * 64);
    CHECK(sorted(trianglesOf(mesh)) == sorted(trianglesOf(plain)));
  }
}

TEST_CASE("unpack refuses what it cannot do, and leaves the output as it was") {
  Workplace place(riggedScene());
  place.write("old.glb", "old");
  place.write("cut.mlpk", readText(place / "a.mlpk").substr(0, 3000));
  CHECK(place.run({"unpack", "a.mlpk"}).exit_code == 2);
  CHECK(place.run({"unpack", "a.mlpk", "-o", "a.obj"}).exit_code == 2);
  CHECK(place.run({"unpack", "a.mlpk", "-o", "old.glb", "--raw", "raw"}).exit_code == 2);
  CHECK(place.run({"unpack", "a.mlpk", "-o", "old.glb", "--error", "1"}).exit_code == 2);
  CHECK(place.run({"unpack", "a.mlpk", "--raw", "old.glb"}).exit_code == 1);
  CHECK(place.run({"unpack", "cut.mlpk", "-o", "old.glb"}).exit_code == 1);
  CHECK(readText(place / "old.glb") == "old");
}

TEST_CASE("info accounts for the bytes, even if a page is damaged") {
  Workplace place(riggedScene());
  std::string bytes = readText(place / "a.mlpk");
  bytes.back() ^= 1;
  place.write("a.mlpk", bytes);
  CHECK_THAT(place.run({"info", "a.mlpk"}).out, ContainsSubstring("4,180") &&
                                                    ContainsSubstring("topology") &&
                                                    ContainsSubstring("2 morph targets"));
  const Json json = Json::parse(place.run({"info", "a.mlpk", "--json"}).out);
  size_t sum = json["directoryBytes"];
  for (const Json& stream : json["streams"]) sum += stream["bytes"].get<size_t>();
  CHECK(sum == bytes.size());
  CHECK(json["triangles"] == 4180);
  CHECK(place.run({"verify", "a.mlpk"}).exit_code == 1);
}

TEST_CASE("The verify command exits with 3 and cites the rule") {
  Workplace place(riggedScene());
  place.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  place.write("b/a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 3 2\n");
  REQUIRE(place.run({"bake", "a.obj", "--compression", "none"}).exit_code == 0);
  CHECK(place.run({"verify", "a.mlpk", "--source", "a.obj"}).exit_code == 0);
  CHECK(place.run({"verify", "a.mlpk", "--source", "absent.obj"}).exit_code == 1);
  RunResult result = place.run({"verify", "a.mlpk", "--source", "b/a.obj"});
  CHECK(result.exit_code == 3);
  CHECK_THAT(result.err, ContainsSubstring("a.mlpk: rule 15"));

  PackParts parts = takeApart(readFile(place / "a.mlpk"));
  parts[1][sizeof(MbMeshletDesc) + sizeof(MbCullRecord) - 1] -= 1;  // The radius's exponent.
  writeFile(place / "a.mlpk", seal(parts));
  result = place.run({"verify", "a.mlpk"});
  CHECK(result.exit_code == 3);
  CHECK_THAT(result.err, ContainsSubstring("rule 4"));
}

TEST_CASE("The figures of a flat square are those that geometry gives") {
  Mesh square;
  square.positions = {0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0};
  square.indices = {0, 1, 2, 0, 2, 3};
  Scene scene = sceneOf({square});
  scene.instances.push_back(scene.instances[0]);
  scene.instances[1].matrix[12] = 6;
  const Baked baked(scene);
  const Figures figures = measure(baked.file);
  CHECK(figures.triangles == 2);
  CHECK(figures.meshlets == 1);
  CHECK(figures.vertex_fill == Approx(4.0 / 64));
  CHECK(figures.triangle_fill == Approx(2.0 / 126));
  CHECK(figures.vertices_per_triangle == 2);
  CHECK(figures.radius == Approx(std::sqrt(2.0 / 50)).epsilon(0.03));
  CHECK(figures.cone_culled == Approx(0.5).margin(0.02));
  CHECK(figures.bits_per_triangle == 4 * baked.file.info().file_bytes);
}

}  // namespace meshbake::test
