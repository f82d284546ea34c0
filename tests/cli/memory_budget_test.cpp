// `--memory` in every command. The system holds them to it, with a limit on the data of a process.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/generators/catch_generators.hpp>
#include <csignal>

#include "base/digest.hpp"
#include "base/record.hpp"
#include "base/values.hpp"
#include "batch/demand.hpp"
#include "batch/model_bake.hpp"
#include "cli/project.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {
namespace {

/// a.glb, with meshes of 50,000 triangles, and in out/ a pack that a bake of it would replace.
struct Hall : Project {
  explicit Hall(uint32_t meshes) {
    Scene scene;
    for (uint32_t i = 0; i < meshes; ++i) {
      scene.meshes.push_back(torus(250 + i, 100, true));
      scene.instances.emplace_back().mesh = i;
      scene.instances.back().matrix[12] = 4.0 * i;
    }
    scene.materials.resize(1);
    writeGlb("a.glb", scene);
    write("out/a.mlpk", "old");
  }

  RunResult within(int megabytes, int exit_code, const std::string& arguments) const {
    return shell(exit_code,
                 "ulimit -d " + std::to_string(1000 * megabytes) + "; meshbake " + arguments);
  }
};

/// The size that a refusal names.
std::string neededBy(const std::string& refusal) {
  const size_t size = refusal.find("about ") + 6;
  return refusal.substr(size, refusal.find(" of memory") - size);
}

/// Whether the process, or a child of it, has a file open that lies without a name in the folder.
bool holdsScratch(int id, const std::filesystem::path& folder) {
  const std::string own = "/proc/" + std::to_string(id);
  std::error_code gone;
  for (auto entry = std::filesystem::directory_iterator(own + "/fd", gone);
       entry != std::filesystem::directory_iterator(); entry.increment(gone)) {
    const std::string target = std::filesystem::read_symlink(*entry, gone);
    if (target.starts_with(folder.string()) && target.ends_with("(deleted)")) return true;
  }
  const std::string children = readText(own + "/task/" + std::to_string(id) + "/children");
  return std::ranges::any_of(split(children, ' '), [&](std::string_view child) {
    return !child.empty() && holdsScratch(*parseInteger<int>(child), folder);
  });
}

}  // namespace

TEST_CASE("verify, info and unpack --raw keep to --memory", "[unsanitized]") {
  const Hall hall(48);
  hall.expect(0, {"bake", "a.glb"});
  const std::string compare = "verify a.mlpk --source a.glb -j1";
  CHECK_THAT(hall.within(90, 1, compare).err, ContainsSubstring("out of memory"));
  hall.within(90, 0, compare + " --memory 40MB");
  hall.within(60, 0, "verify a.mlpk -j1 --memory 20MB");
  hall.within(60, 0, "unpack a.mlpk --raw raw -j1 --memory 20MB");
  CHECK(hall.within(60, 0, "info a.mlpk -j1 --memory 20MB").out ==
        hall.expect(0, {"info", "a.mlpk"}).out);
}

TEST_CASE("what cannot fit in --memory is refused with what it needs") {
  const Hall hall(2);
  hall.expect(0, {"bake", "a.glb", "--lod"});
  const std::string refusal = hall.expect(1, {"verify", "a.mlpk", "--memory", "2MB"}).err;
  CHECK_THAT(refusal,
             ContainsSubstring("a.mlpk: the check of mesh") && ContainsSubstring("raise --memory"));
  hall.expect(0, {"verify", "a.mlpk", "--memory", neededBy(refusal)});
  CHECK_THAT(hall.expect(1, {"unpack", "a.mlpk", "--raw", "raw", "--memory", "10kB"}).err,
             ContainsSubstring("needs about"));
  CHECK_THAT(hall.expect(1, {"info", "a.mlpk", "--advice", "--memory", "2MB"}).err,
             ContainsSubstring("--advice needs about"));
  CHECK_THAT(hall.expect(0, {"info", "a.mlpk", "--memory", "2MB"}).err,
             ContainsSubstring("MB of memory"));
}

TEST_CASE("a mesh that an import refuses is baked with the memory that the refusal names") {
  Project project;
  const Mesh mesh = flatShaded(torus(60, 40));
  project.writeGlb("a.glb", sceneOf({mesh}));
  project.write("a.obj", gridObj(50));
  const auto count = static_cast<uint32_t>(mesh.triangleCount());
  std::string stl = record(std::array<char, 80>{}, count);
  std::string ply = fmt::format(
      "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\n"
      "property float z\nelement face {}\nproperty list uchar int vertex_indices\nend_header\n{}\n",
      3 * count, count, fmt::join(mesh.positions, " "));
  for (uint32_t t = 0; t < count; ++t) {
    std::array<float, 12> facet = {};
    std::copy_n(&mesh.attributes[0].values[size_t{9} * t], 3, facet.data());
    std::copy_n(&mesh.positions[size_t{9} * t], 9, &facet[3]);
    stl += record(facet, uint16_t{0});
    ply += fmt::format("3 {} {} {}\n", 3 * t, 3 * t + 1, 3 * t + 2);
  }
  project.write("a.stl", stl);
  project.write("a.ply", ply);

  const std::string model = GENERATE("a.glb", "a.obj", "a.stl", "a.ply");
  ModelSettings settings;
  settings.bake.lod = GENERATE(false, true);
  const Job job = {project / model, project / "a.mlpk", &settings, ""};
  BakeContext context;
  context.memory.bytes = 20'000;
  const std::string refusal = ModelBake(job, context).run().errors.at(0);
  REQUIRE_THAT(refusal, ContainsSubstring("at the most, needs about"));
  context.memory.bytes = parseBytes(neededBy(refusal));
  CHECK(ModelBake(job, context).run().succeeded());
}

TEST_CASE("a pack too large to hold is hashed, cached and left alone as a small one is",
          "[unsanitized]") {
  const Hall hall(14);
  const auto bake = [&](const std::string& more) {
    hall.shell(0, "meshbake bake a.glb --compression none --report r.json -o out/a.mlpk " + more);
    return hall.read("r.json");
  };
  const std::string report = bake("--cache cache");
  const std::string pack = hall.read("out/a.mlpk");
  REQUIRE(pack.size() > PackSpool::kMostHeldBytes);
  CHECK_THAT(report, ContainsSubstring(hexOf(digestOf(pack))));

  const FileStamp stamp = hall.stamp("out/a.mlpk");
  bake("--memory 80MB");
  hall.shell(0, "touch a.glb");
  CHECK_THAT(bake("--cache cache --memory 70MB"), ContainsSubstring("\"status\": \"cached\""));
  CHECK(hall.stamp("out/a.mlpk") == stamp);
  hall.shell(0, "echo other > out/a.mlpk");
  CHECK_THAT(bake("--cache cache"), ContainsSubstring("\"status\": \"cached\"") &&
                                        ContainsSubstring(hexOf(digestOf(pack))));
  CHECK((hall.read("out/a.mlpk") == pack));

  hall.shell(0, "rm out/a.mlpk; find cache -type f -size +1M -exec truncate -s -1 {} +");
  CHECK_THAT(bake("--cache cache"), ContainsSubstring("\"status\": \"baked\""));
  CHECK((hall.tree("out") == std::map<std::string, std::string>{{"a.mlpk", pack}}));
}

TEST_CASE("the time limit follows the triangles of a glTF, and not its own size") {
  Project project;
  project.write("a.gltf", R"({"accessors":[{"count":3000000000}],"meshes":[{"primitives":
      [{"indices":0},{"indices":0},{"indices":0},{"indices":0}]}]})");
  constexpr double kMicrosecondsPerTriangle = 10;
  CHECK(importDemand(project / "a.gltf", {}).seconds > 4e3 * kMicrosecondsPerTriangle);
}

TEST_CASE("a bake keeps to --memory, alone and in a batch", "[unsanitized]") {
  const Hall hall(64);
  hall.expect(0, {"bake", "a.glb"});
  CHECK_THAT(hall.within(130, 1, "bake a.glb -o b.mlpk -j1").err, ContainsSubstring("memory"));
  hall.within(130, 0, "bake a.glb -o out/a.mlpk -j1 --memory 70MB");
  CHECK((hall.read("out/a.mlpk") == hall.read("a.mlpk")));
  hall.shell(0, "ln -s a.glb b.glb");
  hall.within(140, 0, "bake a.glb b.glb -o packs -j2 --memory 70MB");
  CHECK((hall.read("packs/a.mlpk") == hall.read("a.mlpk")));
}

TEST_CASE("a kill or a full disk amid a streaming bake leaves the old pack and nothing else",
          "[unsanitized]") {
  const Hall hall(32);
  const std::map<std::string, std::string> old = {{"a.mlpk", "old"}};
  Process bake = hall.start({"bake", "a.glb", "-o", "out/a.mlpk", "--lod", "--memory", "100MB"});
  REQUIRE(eventually([&] { return holdsScratch(bake.id(), hall / "out"); }));
  kill(-bake.id(), SIGKILL);
  CHECK(bake.wait().exit_code == 128 + SIGKILL);
  CHECK(hall.tree("out") == old);

  if (run({"unshare", "-rm", "mount", "-t", "tmpfs", "none", hall / "out"}).exit_code != 0) {
    SKIP("a private file system cannot be mounted here");
  }
  const RunResult result = hall.shell(0, R"(unshare -rm bash -ec '
    mount -t tmpfs -o size=1m none out
    printf old > out/a.mlpk
    meshbake bake a.glb -o out/a.mlpk --memory 70MB ||
      echo $? $(ls -A out) $(cat out/a.mlpk) $(df --output=used out)')");
  CHECK(result.out == "1 a.mlpk old Used 4\n");
  CHECK_THAT(result.err, ContainsSubstring("out/a.mlpk: cannot write: No space left on device"));
}

}  // namespace meshbake::test
