#include <fmt/format.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <csignal>

#include "cli/project.hpp"

namespace meshbake::test {

namespace fs = std::filesystem;

TEST_CASE("a batch mirrors its tree and a bad file fails alone") {
  Project project;
  project.writeAssets(6);
  project.write("assets/LOUD.v2.OBJ", gridObj(3));
  project.write("assets/broken.obj", "v 0 0 0\nf 1 2 3\n");
  project.write("assets/._model.obj", "a Mac's resource fork");
  project.write("assets/readme.txt", "");
  if (!kIsWindows) fs::create_directory_symlink("..", project / "assets/set 0/loop");

  const RunResult result = project.expect(1, {"bake", "assets", "-o", "out/packs"});
  CHECK_THAT(result.out, ContainsSubstring("8 models: 7 baked, 1 failed"));
  CHECK_THAT(result.out, ContainsSubstring("failed: assets/broken.obj"));
  CHECK(result.err.starts_with("error: assets/broken.obj"));
  const auto packs = project.tree("out/packs");
  CHECK(packs.size() == 7);
  CHECK(packs.contains("LOUD.v2.mlpk"));
  project.expect(0, {"bake", "assets/set 1/model4.obj"});
  CHECK((packs.at("set 1/model4.mlpk") == project.read("model4.mlpk")));
}

#ifdef __linux__
TEST_CASE("a model that takes too long fails alone") {
  Project project;
  project.writeAssets(3);
  project.write("assets/large.obj", gridObj(300));
  project.expect(0, {"bake", "assets", "--memory", "1MB"});
  const auto packs = project.tree("packs");
  // A worker that is stopped stands for a library that hangs.
  fs::remove_all(project / "packs");
  Process bake = project.start({"bake", "assets", "-j1", "--timeout", "2", "--lod"});
  const std::string children = fmt::format("/proc/{0}/task/{0}/children", bake.id());
  if (!fs::exists(children)) SKIP("this kernel does not list children");
  std::string worker;
  while (worker.empty() && bake.output().out.empty()) worker = readText(children);
  // Until it has become a worker, its parent waits for it.
  const std::string words = fmt::format("/proc/{}/cmdline", std::stoi(worker));
  while (readText(words).find("--timeout") != std::string::npos) continue;
  REQUIRE(kill(std::stoi(worker), SIGSTOP) == 0);
  const RunResult result = bake.wait();
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.err, ContainsSubstring("assets/large.obj: the bake timed out"));
  CHECK(project.tree("packs").size() == packs.size() - 1);
}
#endif

TEST_CASE("packs are the same bytes in any folder or locale and with any threads") {
  Project project;
  project.writeAssets(4);
  project.write("assets/large.obj", gridObj(200));
  project.expect(0, {"bake", "assets", "-j1"});
  fs::rename(project / "assets", project / "moved");
  project.expect(0, {"bake", project / "moved", "-j5", "-o", "again"},
                 {"LC_ALL=de_DE.UTF-8", "TZ=Asia/Tokyo"});
  CHECK((project.tree("packs") == project.tree("again")));
}

TEST_CASE("the cache follows content and settings and every file looked for") {
  Project project;
  project.writeAssets(3);
  project.writeGltf("assets/tri", "tri.bin");
  project.write("assets/wall.obj", "mtllib wall.mtl\nusemtl brick\n" + gridObj(2));
  const auto bakes = [&](const char* summary, const std::string& flags = "") {
    CHECK_THAT(project.shell(0, "meshbake bake assets --cache cache " + flags).out,
               ContainsSubstring(summary));
    project.shell(0, "meshbake bake assets -o uncached " + flags);
    CHECK((project.tree("packs") == project.tree("uncached")));
  };
  bakes("5 baked");
  const FileStamp stamp = project.stamp("packs/tri.mlpk");
  bakes("0 baked, 5 cached");
  project.shell(0, "cp -r assets fresh; rm -r assets; mv fresh assets");
  bakes("0 baked, 5 cached");
  CHECK(project.stamp("packs/tri.mlpk") == stamp);

  const auto old_time = fs::last_write_time(project / "assets/tri.bin");
  project.writeGltf("assets/tri", "tri.bin", 2);
  fs::last_write_time(project / "assets/tri.bin", old_time);
  bakes("1 baked, 4 cached");
  project.writeGltf("assets/tri", "tri.bin", 1);
  bakes("0 baked");
  project.write("assets/wall.mtl", "newmtl brick\nKd 1 0 0\n");
  bakes("1 baked");
  fs::remove(project / "packs/wall.mlpk");
  project.write("packs/tri.mlpk", "spoilt");
  bakes("0 baked");
  bakes("5 baked", "--max-vertices 16");
  project.write("meshbake.toml", "[[override]]\nmatch = 'assets/set 1'\nlossless = true\n");
  bakes("1 baked");
  project.expect(3, {"bake", "assets", "--cache", "cache", "--budget-triangles", "1"});
}

TEST_CASE("a cached model keeps its warnings and obeys the root") {
  Project project;
  project.write("a/wall.obj", "mtllib absent.mtl\nusemtl brick\n" + gridObj(2));
  const std::string warning = project.expect(0, {"bake", "a/wall.obj", "--cache", "c"}).err;
  CHECK_THAT(warning, ContainsSubstring("absent.mtl"));
  const RunResult again = project.expect(0, {"bake", "a/wall.obj", "--cache", "c"});
  CHECK_THAT(again.out, ContainsSubstring("(cached)"));
  CHECK(again.err == warning);

  project.writeGltf("a/tri", "../tri.bin");
  fs::rename(project / "a/tri.bin", project / "tri.bin");
  project.expect(0, {"bake", "a/tri.gltf", "--cache", "c"});
  CHECK_THAT(project.expect(1, {"bake", "a/tri.gltf", "--cache", "c", "--root", "a"}).err,
             ContainsSubstring("--root"));
}

TEST_CASE("a damaged cache is rebuilt and a full one keeps its cap") {
  Project project;
  project.writeAssets(20);
  const Words bake = {"bake", "assets", "--cache", "cache"};
  project.expect(0, bake);
  const auto packs = project.tree("packs");
  for (auto [name, content] : project.tree("cache")) {
    content[content.size() / 2] ^= 1;
    project.write("cache/" + name, name < "8" ? content : content.substr(0, 3));
  }
  fs::remove_all(project / "packs");
  CHECK_THAT(project.expect(0, bake).out, ContainsSubstring("20 baked"));
  CHECK((project.tree("packs") == packs));

  project.write("cache/0/not ours", "keep");
  project.shell(0, "meshbake bake assets --cache cache --cache-size 40KiB");
  const auto entries = project.tree("cache");
  CHECK(entries.size() > 4);
  CHECK(entries.size() <= 10 + 2);  // An entry takes at least 4 KiB.
  CHECK(entries.contains("0/not ours"));
  CHECK((project.tree("packs") == packs));

  project.write("file", "");
  CHECK_THAT(project.expect(0, {"bake", "assets", "--cache", "file"}).err,
             ContainsSubstring("not cached: file/"));
}

TEST_CASE("shards under GNU parallel equal one run") {
  requireProgram("parallel");
  Project project;
  project.writeAssets(22);
  project.shell(0, R"(
    meshbake bake assets -o whole
    HOME=$PWD parallel -j4 meshbake bake assets --cache cache --shard {}/4 --report {}.json ::: 1 2 3 4)");
  CHECK((project.tree("packs") == project.tree("whole")));
  CHECK(project.expect(0, {"merge", "1.json", "2.json", "3.json", "4.json"}).out ==
        "22 models: 22 baked\n");
  project.expect(2, {"merge", "1.json", "1.json"});
  CHECK_THAT(project.expect(1, {"merge", "1.json", "2.json", "4.json"}).err,
             ContainsSubstring("shard 3/4: no report"));
}

TEST_CASE("Make and Ninja follow the depfile") {
  requireProgram("make");
  requireProgram("ninja");
  for (const std::string tool : {"make", "ninja"}) {
    Project project;
    project.writeGltf("art/a b#c$d", "a%20b%23c$d.bin");
    project.write("art/wall.obj", "mtllib wall.mtl\nusemtl brick\n" + gridObj(2));
    project.write("meshbake.toml", "");
    project.write("Makefile",
                  "all: tri.mlpk wall.mlpk\n-include *.d\n"
                  "tri.mlpk:\n\tmeshbake bake art/*.gltf -o $@ --depfile $@.d\n"
                  "wall.mlpk:\n\tmeshbake bake art/*.obj -o $@ --depfile $@.d\n");
    project.write("build.ninja",
                  "rule bake\n command = meshbake bake art/*.$kind -o $out --depfile $out.d\n"
                  " depfile = $out.d\n deps = gcc\n"
                  "build tri.mlpk: bake\n kind = gltf\nbuild wall.mlpk: bake\n kind = obj\n");
    const auto rebakes = [&](const std::string& change) {
      const std::string out = project.shell(0, fmt::format("sleep 0.02\n{}\n{}", change, tool)).out;
      return std::string(out.find("-> tri") != std::string::npos ? "tri" : "") +
             (out.find("-> wall") != std::string::npos ? "wall" : "");
    };
    CAPTURE(tool);
    CHECK(rebakes("") == "triwall");
    CHECK(rebakes("").empty());
    CHECK(rebakes("touch art/*.bin") == "tri");
    CHECK(rebakes("").empty());
    CHECK(rebakes("echo newmtl brick > art/wall.mtl") == "wall");
    CHECK(rebakes("rm art/wall.mtl") == "wall");
    CHECK(rebakes("echo lossless=true > meshbake.toml") == "triwall");
    CHECK(rebakes("").empty());
  }
}

TEST_CASE("a name with a wildcard stands for itself in a depfile") {
  requireProgram("make");
  requireProgram("ninja");
  const auto follows = [](const std::string& tool, const std::string& name, const char* other) {
    CAPTURE(tool, name);
    Project project;
    project.write("a.obj", "mtllib " + name + "\nusemtl a\n" + gridObj(2));
    project.write(name, "newmtl a\n");
    project.write(other, "");
    project.write("Makefile", "a.mlpk:\n\tmeshbake bake a.obj --depfile d\n-include d\n");
    project.write("build.ninja",
                  "rule bake\n command = meshbake bake a.obj --depfile d\n"
                  " depfile = d\nbuild a.mlpk: bake\n");
    const auto bakesAfter = [&](const std::string& verb, const std::string& file) {
      const std::string script = fmt::format("sleep 0.02; {} '{}'; {}", verb, file, tool);
      return project.shell(0, script).out.find("-> a.mlpk") != std::string::npos;
    };
    CHECK(bakesAfter("touch", other));
    CHECK_FALSE(bakesAfter("touch", other));
    CHECK(bakesAfter("touch", name));
    CHECK(bakesAfter("rm", name));
  };
  follows("make", "rock[1].mtl", "rock1.mtl");
  follows("make", "rock*.mtl", "rocks.mtl");
  follows("make", "rock?.mtl", "rocks.mtl");
  follows("make", "rock[1].mtl", "other.mtl");
  follows("ninja", "rock[1].mtl", "other.mtl");
}

TEST_CASE("watch bakes what is saved and outlives mistakes") {
  Project project;
  project.writeAssets(2);
  project.writeGltf("assets/tri", "tri.bin");
  Process watch = project.start({"bake", "assets", "--watch", "--report", "assets/report.json"});
  const auto says = [&](const char* text) {
    return eventually([&] { return watch.output().err.find(text) != std::string::npos; });
  };
  const auto rebakes = [&](const char* pack, const auto& change) {
    const std::string old = project.read(pack);
    change();
    return eventually([&] { return project.read(pack) != old; });
  };
  REQUIRE(says("watching"));
  const FileStamp untouched = project.stamp("packs/set 1/model1.mlpk");
  CHECK(rebakes("packs/tri.mlpk", [&] { project.writeGltf("assets/tri", "tri.bin", 2); }));
  CHECK(rebakes("packs/new/a.mlpk", [&] { project.write("assets/new/a.obj", gridObj(2)); }));
  project.write("assets/tri.bin", "short");
  CHECK(says("error: assets/tri.gltf"));
  CHECK(rebakes("packs/tri.mlpk", [&] { project.writeGltf("assets/tri", "tri.bin", 3); }));
  CHECK(project.stamp("packs/set 1/model1.mlpk") == untouched);
  project.write("meshbake.toml", "losless = true");
  CHECK(says("did you mean lossless?"));
  CHECK(rebakes("packs/tri.mlpk", [&] { project.write("meshbake.toml", "lossless = true"); }));
  watch.interrupt();
  CHECK(watch.wait().exit_code == kInterrupted);
}

#ifdef __linux__
TEST_CASE("watch sleeps until a file that matters changes, and names what it bakes",
          "[unsanitized]") {
  Project project;
  project.write("library/real.obj", gridObj(1));
  project.write("assets/wall.obj", "mtllib ../paint/deep/wall.mtl\nusemtl brick\n" + gridObj(2));
  project.shell(0, "ln -s ../library/real.obj assets/linked.obj");
  Process watch = project.start({"bake", "assets", "--watch", "--prune"});
  const std::string call = fmt::format("/proc/{}/syscall", watch.id());
  if (readText(call).empty()) SKIP("this kernel does not tell what a process waits for");
  // Between two polls it would be in a timed sleep.
  const auto sleeps = [&] {
    return eventually([&] { return readText(call).starts_with(fmt::format("{} ", SYS_read)); });
  };
  const auto prints = [&](const std::string& change, const char* text) {
    REQUIRE(sleeps());
    const size_t known = watch.output().out.size();
    project.shell(0, change);
    return eventually([&] { return watch.output().out.find(text, known) != std::string::npos; });
  };
  REQUIRE(eventually([&] { return watch.output().err.find("watching") != std::string::npos; }));
  project.write("two.txt", gridObj(2));
  CHECK(
      prints("cp two.txt library/real.obj", "assets/linked.obj -> packs/linked.mlpk: 8 triangles"));
  CHECK(prints("mkdir -p paint/deep; echo newmtl brick > paint/deep/wall.mtl", "wall.obj ->"));
  CHECK(prints("echo > assets/wall.fbx", "failed: assets/wall.obj"));
  CHECK(prints("echo 'prefer-formats = \"obj\"' > meshbake.toml", "wall.obj ->"));
  CHECK(prints("rm packs/wall.mlpk", "wall.obj ->"));
  CHECK(prints("rm assets/linked.obj", "gone:\n    packs/linked.mlpk"));
}
#endif

}  // namespace meshbake::test
