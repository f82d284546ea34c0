#include <algorithm>

#include "base/meshoptimizer.hpp"
#include "cli/project.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/import.hpp"

namespace meshbake::test {

TEST_CASE("bake writes a pack and a short summary") {
  Project project;
  project.write("art/grid.obj", gridObj(20) + "f 1 1 2\nl 1 2\n");
  const RunResult result = project.expect(0, {"bake", "art/grid.obj"});
  for (const char* part : {"art/grid.obj -> grid.mlpk", "800 triangles in", "fill",
                           "position error", "dropped 1 triangle", "left out: "}) {
    CHECK_THAT(result.out, ContainsSubstring(part));
  }
  CHECK(result.err.empty());
  project.expect(0, {"verify", "grid.mlpk", "--source", "art/grid.obj"});

  const RunResult quiet = project.expect(0, {"bake", "art/grid.obj", "-q", "-o", "new/"});
  CHECK((quiet.out + quiet.err).empty());
  CHECK(project.read("new/grid.mlpk") == project.read("grid.mlpk"));
}

TEST_CASE("flags reach the baker") {
  Project project;
  const auto model = project.write("a.obj", gridObj(12));
  const auto check = [&](const std::string& flags, const BakeOptions& options,
                         const ImportOptions& import = {}) {
    project.shell(0, "meshbake bake a.obj " + flags);
    CHECK((project.read("a.mlpk") == asText(bake(importModel(model, import).scene, options).pack)));
  };
  const auto with = [](const auto& change) {
    BakeOptions options;
    change(options);
    return options;
  };
  check("--max-triangles 32 --preset amd --cone-weight 0.5 --position-step 0.01 -j1",
        with([](BakeOptions& o) {
          o.max_vertices = 128;
          o.max_triangles = 32;
          o.cone_weight = 0.5F;
          o.position_step = 0.01F;
        }));
  check("--strategy scan --keep-order --lossless --compression none", with([](BakeOptions& o) {
          o.strategy = Strategy::kScan;
          o.keep_order = o.lossless = true;
          o.compression = Compression::kNone;
        }));
  check(
      "--normals smooth --crease-angle 20 --normal-bits 8 --attributes position,normal --effort "
      "max",
      with([](BakeOptions& o) {
        o.normal_bits = 8;
        o.attributes = {"position", "normal"};
        o.effort = Effort::kMax;
      }),
      {.root = {}, .normals = NormalMode::kSmooth, .crease_degrees = 20});
  project.write("meshbake.toml", "lod = true\nmax-vertices = 32\n");
  check("--lod=false", with([](BakeOptions& o) { o.max_vertices = 32; }));
  check("--no-config", {});
}

TEST_CASE("wrong usage exits with 2 and says what is right") {
  Project project;
  project.write("a.obj", gridObj(2));
  const auto refused = [&](const Words& arguments, const char* message) {
    CHECK_THAT(project.expect(2, arguments).err, ContainsSubstring(message));
  };
  refused({}, "Usage");
  refused({"bkae"}, "did you mean bake?");
  refused({"bake"}, "meshbake bake INPUT...");
  refused({"bake", "a.obj", "--max-vertex", "8"}, "did you mean --max-vertices?");
  refused({"bake", "a.obj", "--max-vertices", "257"}, "--max-vertices: expected a whole number");
  refused({"bake", "a.obj", "--uv-step", "0"}, "--uv-step");
  refused({"bake", "a.obj", "--strategy", "best"}, "grow, scan, spatial");
  refused({"bake", "a.obj", "-j", "0"}, "--jobs");
  refused({"bake", "a.obj", "-o"}, "missing an argument");
  refused({"bake", "a.obj", "--shard", "0/2"}, "I from 1 to N");
  refused({"bake", ".", "-o", "all.mlpk"}, "name a folder");
  project.write("meshbake.toml", "cone-wieght = 1");
  refused({"bake", "a.obj"},
          "meshbake.toml:1: cone-wieght: no such setting; did you mean cone-weight?");
  CHECK(project.tree("").size() == 2);
}

TEST_CASE("a bad input is named and the old pack stays") {
  Project project;
  project.write("a.mlpk", "old");
  project.write("empty.obj", "");
  project.write("cut.glb", readText(sourcePath("data/sample.glb")).substr(0, 5000));
  project.write("foreign.fbx", "%PDF-1.7\n");
  project.write("notes.txt", "v 0 0 0\n");
  for (const std::string name :
       {"missing.obj", "empty.obj", "cut.glb", "foreign.fbx", "notes.txt"}) {
    const RunResult result = project.expect(1, {"bake", name, "-o", "a.mlpk"});
    CHECK(result.err.starts_with("error: " + name + ": "));
    CHECK(result.out.empty());
    CHECK(project.read("a.mlpk") == "old");
  }
  CHECK_THAT(project.expect(1, {"bake", "a\x1b[2J.obj"}).err, ContainsSubstring("a\\x1b[2J.obj"));
}

TEST_CASE("a broken budget exits with 3 and writes no pack") {
  Project project;
  project.write("a.obj", gridObj(10));
  const auto broken = [&](const char* flag, const char* limit, const char* message) {
    const std::string err = project.expect(3, {"bake", "a.obj", flag, limit}).err;
    CHECK(err.starts_with("error: a.obj: "));
    CHECK_THAT(err, ContainsSubstring(message));
  };
  broken("--budget-triangles", "199", "has 200 triangles, over budget-triangles = 199");
  broken("--budget-triangles", "199", "worst: 'unnamed' (200)");
  broken("--budget-bytes", "0.1kB", "over budget-bytes = 100");
  broken("--budget-fill", "99", "under budget-fill = 99");
  broken("--budget-position-error", "1e-9", "over budget-position-error = 1e-09");
  CHECK_FALSE(project.stamp("a.mlpk").exists());
  project.shell(0,
                "meshbake bake a.obj --budget-triangles 200 --budget-bytes 1MB --budget-fill 10 "
                "--budget-position-error 0.01");
}

TEST_CASE("colour appears only on a terminal without NO_COLOR") {
  requireProgram("script");
  Project project;
  const std::string command = "TERM=xterm script -qec 'meshbake bake none.obj' log";
  CHECK_THAT(project.shell(1, "NO_COLOR= " + command).out, ContainsSubstring("\x1b[31merror"));
  CHECK(project.shell(1, "NO_COLOR=1 " + command).out.starts_with("error"));
}

TEST_CASE("tune prints a grid that flags narrow") {
  const int others = kHasSpatialStrategy ? 2 : 1;  // The strategies without a cone weight.
  Project project;
  project.write("a.obj", gridObj(12));
  const std::string all = project.expect(0, {"tune", "a.obj"}).out;
  CHECK(std::ranges::count(all, '\n') == 1 + 5 * (4 + others));
  CHECK_THAT(all, ContainsSubstring("cone-culled") && ContainsSubstring("128/128"));
  const std::string few = project.expect(0, {"tune", "a.obj", "--preset", "amd"}).out;
  CHECK(std::ranges::count(few, '\n') == 1 + 4 + others);
}

TEST_CASE("tune names the fastest as settings that bake takes", "[unsanitized]") {
  requireLinux("quotes in a name");
  Project project;
  project.write("a \"[1]\".obj", gridObj(8));
  const RunResult result =
      runMeshbake({"tune", "a \"[1]\".obj", "--vk", "--preset", "amd-64", "--strategy", "scan"},
                  {project.path()});
  if (result.exit_code == 4) reportMissing("a Vulkan device");
  REQUIRE(result.exit_code == 0);
  project.write("meshbake.toml", result.out.substr(result.out.find("[[override]]")));
  project.shell(0,
                "meshbake bake *.obj -o tuned.mlpk\n"
                "meshbake bake *.obj -o same.mlpk --no-config --preset amd-64 --strategy scan\n"
                "cmp tuned.mlpk same.mlpk");
}

TEST_CASE("triangle indices and linear colours are flags and settings") {
  Project project;
  project.write("a.obj",
                "v 0 0 0 .5 .5 .5\nv 1 0 0 .5 .5 .5\nv 0 1 0 .5 .5 .5\n"
                "v 1 1 0 .5 .5 .5\nf 1 1 2\nf 1 2 3\nf 2 4 3\n");
  const auto firstOf = [&](const char* name, auto value) {
    project.read(name).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  };
  project.shell(
      0, "meshbake bake a.obj --triangle-ids --linear-colors; meshbake unpack a.mlpk --raw raw");
  const auto ids = firstOf("raw/triangle_ids.bin", std::array<uint32_t, 2>());
  CHECK(std::ranges::is_permutation(ids, std::array{1U, 2U}));
  CHECK(std::abs(firstOf("raw/color0.bin", 0.0F) - 0.5) < 0.01);
  CHECK_THAT(project.expect(0, {"info", "a.mlpk"}).out,
             ContainsSubstring("its index in the source"));

  project.write("meshbake.toml", "triangle-ids = true\nlinear-colors = true");
  project.shell(0, R"(
    meshbake bake a.obj -o b.mlpk; cmp a.mlpk b.mlpk; meshbake verify b.mlpk --source a.obj
    meshbake bake a.obj --no-config; meshbake unpack a.mlpk --raw raw)");
  CHECK_FALSE(project.stamp("raw/triangle_ids.bin").exists());
  CHECK(std::abs(firstOf("raw/color0.bin", 0.0F) - 0.214) < 0.01);
}

TEST_CASE("info counts the nodes and names the custom attributes") {
  Project project;
  project.writeGltf("a", "a.bin");
  std::string model = project.read("a.gltf");
  model.replace(model.find(R"([{"mesh": 0}])"), 13,
                R"([{"mesh": 0, "children": [1, 2]}, {"extras": {"a": 1}},
    {"extensions": {"KHR_node_visibility": {"visible": false}}}])");
  model.insert(model.find(R"("POSITION")"), R"("_WIND": 0, )");
  project.write("a.gltf", model);
  CHECK_THAT(
      project.shell(0, "meshbake bake -q a.gltf; meshbake info a.mlpk").out,
      ContainsSubstring("3, 1 hidden, 1 with extras") && ContainsSubstring("(position, _WIND)"));
  project.shell(0, "meshbake unpack a.mlpk --raw raw; meshbake unpack a.mlpk --raw raw");
  CHECK(project.stamp("raw/custom0.bin").size == 3 * 4 * sizeof(float));
}

}  // namespace meshbake::test
