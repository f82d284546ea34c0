// Advice, budgets and levels. Each figure that is claimed is checked against a real bake or cut.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/project.hpp"
#include "meshbake/export.hpp"
#include "meshbake/figures.hpp"
#include "meshbake/import.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {
namespace {

Scene namedScene(std::vector<Mesh> meshes, const Words& names) {
  for (size_t m = 0; m < names.size(); ++m) meshes[m].name = names[m];
  return sceneOf(std::move(meshes));
}

/// Each triangle has UVs of its own, and the normals stay smooth.
Mesh cutIntoCharts(const Mesh& mesh) {
  Mesh cut = flatShaded(mesh);
  cut.attributes = {{MB_UV, 0, Array<float>(2 * cut.vertexCount())}};
  for (size_t i = 0; i < cut.attributes[0].values.size(); ++i) {
    cut.attributes[0].values[i] = static_cast<float>(i % 1009) / 1009;
  }
  return cut;
}

/// A terrain in strips of 20 triangles, which are objects, or materials of one.
Scene inStrips(bool as_materials) {
  const Mesh whole = terrain(20);
  std::vector<Mesh> strips(40, whole);
  for (size_t i = 0; i < strips.size(); ++i) {
    strips[i].indices.assign(&whole.indices[60 * i], &whole.indices[60 * i] + 60);
  }
  Scene scene = sceneOf(std::move(strips));
  scene.nodes.resize(as_materials ? 1 : scene.meshes.size());
  if (as_materials) scene.materials.resize(scene.meshes.size());
  for (uint32_t i = 0; i < scene.meshes.size(); ++i) {
    Instance& instance = scene.instances[i];
    instance.node = as_materials ? 0 : i;
    instance.material = instance.primitive = as_materials ? i : 0;
  }
  return scene;
}

/// A small mesh placed 50 times and enlarged, beside a large one.
Scene crowd() {
  Scene scene = namedScene({torus(40, 20), torus(12, 6)}, {"hero", "pebble"});
  scene.materials.emplace_back().name = "grit";
  scene.instances.pop_back();
  for (int i = 0; i < 50; ++i) {
    scene.instances.push_back(
        {"", 1, 1, MB_NONE, compose({{40.0 * i, 0, 9}, {0, 0, 0, 1}, {8, 8, 8}})});
  }
  return scene;
}

uint64_t placedIn(const std::filesystem::path& model) {
  const Scene scene = importModel(model).scene;
  uint64_t triangles = 0;
  for (const Instance& i : scene.instances) triangles += scene.meshes[i.mesh].triangleCount();
  return triangles;
}

}  // namespace

TEST_CASE_METHOD(Project, "info names the cause of a low fill, and the gain that a bake then has") {
  const auto claims = [&](const Scene& scene, const std::string& cause, const std::string& flags) {
    CAPTURE(cause);
    writeGlb("a.glb", scene);
    // Only a remedy that saves meshlets is worth a line of the summary.
    const std::string summary = expect(0, {"bake", "a.glb"}).out;
    CHECK((summary.find("advice: " + cause) == std::string::npos) == (cause == "tiny parts"));
    shell(0, "meshbake bake a.glb -o better.mlpk " + flags);
    const Figures better = measure(PackFile(*this / "better.mlpk"));
    CHECK(better.triangle_fill > 0.6);
    const std::string gain =
        fmt::format("fill {:.0f}%, in {} meshlets", 100 * better.triangle_fill, better.meshlets);
    CHECK_THAT(expect(0, {"info", "a.glb"}).out, ContainsSubstring("Advice: " + cause) &&
                                                     ContainsSubstring(flags) &&
                                                     ContainsSubstring(gain));
    CHECK_THAT(expect(0, {"info", "a.mlpk"}).out,
               ContainsSubstring("Advice: " + cause) && ContainsSubstring(flags));
  };
  claims(sceneOf({flatShaded(torus(60, 30))}), "hard edges", "--normals smooth");
  claims(sceneOf({cutIntoCharts(torus(60, 30))}), "UV seams", "--attributes position");
  claims(sceneOf({leaves(600, 0.02F)}), "tiny parts", "--max-triangles 40");

  writeGlb("a.glb", inStrips(true));
  CHECK_THAT(expect(0, {"info", "a.glb"}).out, ContainsSubstring("Advice: many materials") &&
                                                   ContainsSubstring("one material to an object"));
  writeGlb("a.glb", inStrips(false));
  const auto json = nlohmann::json::parse(expect(0, {"info", "a.glb", "--json", "--advice"}).out);
  CHECK_THAT(json["advice"][0]["text"], ContainsSubstring("tiny meshes"));
  CHECK_THAT(json["advice"][0]["remedies"][0], ContainsSubstring("joining the objects"));
  CHECK_THAT(expect(0, {"info", "a.glb"}).out, ContainsSubstring("and 20 more"));
  expect(2, {"info", "a.mlpk", "--normals", "smooth"});
}

TEST_CASE_METHOD(Project, "a model that is fine, or too small to matter, gets no advice") {
  Scene small = sceneOf({box({0, 0, 0}, {1, 1, 1})});
  small.materials[0].double_sided = true;
  Scene glass = sceneOf({torus(60, 30, true)});
  glass.materials[0].double_sided = true;
  glass.materials[0].alpha_mode = MB_ALPHA_BLEND;
  for (const Scene& scene : {small, glass, sceneOf({torus(60, 30, true)})}) {
    writeGlb("a.glb", scene);
    CHECK_THAT(shell(0, "meshbake bake a.glb --lod; meshbake info a.glb").out,
               !ContainsSubstring("advice", Catch::CaseSensitive::No));
  }
}

TEST_CASE_METHOD(Project, "double-sided materials are named, and --sidedness overrides them") {
  Scene scene = sceneOf({torus(100, 50, true)});
  scene.materials[0].double_sided = true;
  writeGlb("assets/a.glb", scene);
  writeGlb("assets/b.glb", scene);
  CHECK_THAT(expect(0, {"bake", "assets", "--cache", "c"}).out,
             ContainsSubstring("advice for assets/a.glb, and 1 like it: double-sided"));
  CHECK(measure(PackFile(*this / "packs/a.mlpk")).cone_culled == 0);
  expect(0, {"bake", "assets/a.glb", "--cache", "c", "--sidedness", "single"});
  expect(0, {"verify", "a.mlpk", "--source", "assets/a.glb"});
  const double culled = measure(PackFile(*this / "a.mlpk")).cone_culled;
  CHECK(culled > 0.1);
  const std::string gain = fmt::format("{:.0f}% culled", 100 * culled);
  CHECK_THAT(expect(0, {"info", "assets/a.glb"}).out, ContainsSubstring(gain));
  for (const char* folder : {"packs", "again"}) {
    expect(0, {"bake", "assets", "-o", folder, "--cache", "c", "--html", "r.html"});
    CHECK_THAT(read("r.html"), ContainsSubstring(gain));
  }

  write("plain.obj", gridObj(20));
  CHECK_THAT(
      shell(0, "meshbake bake plain.obj --sidedness double; meshbake info plain.mlpk --json").out,
      ContainsSubstring(R"("doubleSided":true)") && !ContainsSubstring("advice"));
}

TEST_CASE_METHOD(Project, "each budget holds at its figure and names the worst mesh") {
  writeGlb("a.glb", crowd());
  shell(0, "meshbake bake a.glb --position-step 0.01 --report r.json");
  const auto model = nlohmann::json::parse(read("r.json"))["models"][0];
  const PackFile file(*this / "a.mlpk");
  CHECK(model["placed_triangles"] == 1600 + 50 * 144);
  CHECK(model["gpu_bytes"] == file.info().packed_bytes);
  CHECK(model["world_error"] == 8.0 * file.pack().meshes()[1].position_error);
  const auto breaks = [&](const std::string& budget, const char* field, double step,
                          const char* worst) {
    CAPTURE(budget);
    const auto bake = [&](int exit_code, double limit) {
      return expect(exit_code, {"bake", "a.glb", "--position-step", "0.01", "--cache", "c",
                                "--budget-" + budget, fmt::to_string(limit)});
    };
    bake(0, model[field]);
    CHECK_THAT(bake(3, model[field].get<double>() - step).err, ContainsSubstring(worst));
  };
  breaks("triangles", "triangles", 1, "worst: 'hero' (1,600)");
  breaks("placed-triangles", "placed_triangles", 1, "worst: 'pebble' (50 x 144)");
  breaks("materials", "materials", 1, "least used");
  breaks("gpu-bytes", "gpu_bytes", 1, "worst: 'hero'");
  breaks("bytes", "bytes", 1, "worst: 'hero'");
  breaks("world-error", "world_error", 1e-6, "worst: 'pebble'");
  breaks("fill", "fill_percent", -1, "worst: '");
}

TEST_CASE_METHOD(Project, "levels, triangle budgets and chains agree with the cuts") {
  writeGlb("a.glb", crowd());
  expect(0, {"bake", "a.glb", "--lod"});
  const auto json = nlohmann::json::parse(expect(0, {"info", "a.mlpk", "--json"}).out);
  REQUIRE(json["levels"].size() > 3);
  uint64_t stored = 0;
  for (const auto& level : json["levels"]) {
    stored += level["triangles"].get<uint64_t>();
    Words unpack = {"unpack", "a.mlpk", "-o", "cut.glb", "--error", level["error"].dump()};
    if (level["assembly"]) unpack.emplace_back("--distant");
    expect(0, unpack);
    CHECK(placedIn(*this / "cut.glb") == level["placedTriangles"]);
  }
  CHECK(stored == json["storedTriangles"]);
  CHECK_THAT(expect(0, {"info", "a.mlpk"}).out,
             ContainsSubstring("All from") && ContainsSubstring("fills slots of 131 kB"));

  expect(0, {"unpack", "a.mlpk", "-o", "b.glb", "--triangles", "8800,8799,3000"});
  CHECK(placedIn(*this / "b_LOD0.glb") == 8800);
  CHECK(placedIn(*this / "b_LOD1.glb") < 8800);
  CHECK(placedIn(*this / "b_LOD1.glb") > 4400);
  CHECK(placedIn(*this / "b_LOD2.glb") <= 3000);
  expect(3, {"unpack", "a.mlpk", "-o", "none.glb", "--triangles", "8800,3"});
  CHECK_FALSE(stamp("none_LOD0.glb").exists());

  CHECK_THAT(expect(0, {"unpack", "a.mlpk", "-o", "c.glb", "--chain", "30"}).err,
             ContainsSubstring("the chain ends"));
  CHECK(placedIn(*this / "c_LOD0.glb") == 8800);
  CHECK(2 * placedIn(*this / "c_LOD1.glb") <= 8800);
  CHECK(2 * placedIn(*this / "c_LOD2.glb") <= placedIn(*this / "c_LOD1.glb"));
  shell(2,
        "cp a.glb d_LOD1.glb; printf x | dd of=d_LOD1.glb conv=notrunc; meshbake unpack a.mlpk -o "
        "d.glb --chain 2");
  CHECK_FALSE(stamp("d_LOD0.glb").exists());
}

}  // namespace meshbake::test
