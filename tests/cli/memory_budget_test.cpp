// `--memory` in every command. The system holds them to it, with a limit on the data of a process.

#include "base/digest.hpp"
#include "batch/demand.hpp"
#include "batch/pack_spool.hpp"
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

}  // namespace

TEST_CASE("verify, info and unpack --raw keep to --memory", "[unsanitized]") {
  const Hall hall(48);
  hall.expect(0, {"bake", "a.glb"});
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
  const size_t size = refusal.find("about ") + 6;
  hall.expect(
      0, {"verify", "a.mlpk", "--memory", refusal.substr(size, refusal.find(" of memory") - size)});
  CHECK_THAT(hall.expect(1, {"unpack", "a.mlpk", "--raw", "raw", "--memory", "10kB"}).err,
             ContainsSubstring("needs about"));
  CHECK_THAT(hall.expect(1, {"info", "a.mlpk", "--advice", "--memory", "2MB"}).err,
             ContainsSubstring("--advice needs about"));
  CHECK_THAT(hall.expect(0, {"info", "a.mlpk", "--memory", "2MB"}).err,
             ContainsSubstring("MB of memory"));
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

}  // namespace meshbake::test
