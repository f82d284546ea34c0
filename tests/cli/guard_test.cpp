// No command destroys a file that is not its own, and no report outlives its truth.

#include <fmt/format.h>

#include "cli/project.hpp"

namespace meshbake::test {
namespace {

/// A textured model among the other files of a project.
struct Studio : Project {
  Studio() {
    write("a.obj", "mtllib a.mtl empty.mtl absent.mtl\nusemtl m\n" + gridObj(3));
    write("a.mtl", "newmtl m\nmap_Kd wood.png\nmap_Ke blank.png\nmap_Bump absent.png\n");
    write("wood.png", "\x89PNG wood");
    write("blank.png", "");
    write("empty.mtl", "");
    write("a.blend", "BLENDER-v300");
    write("Makefile", "all: \\\n  a.mlpk\na.mlpk:\n\tmeshbake bake a.obj\n");
    write("main.d", "main.o: main.c a.h\na.h:\n");
    write("package.json", R"({"version": 1})");
    write("tests.xml", R"(<testsuites><testsuite name="game"/></testsuites>)");
    write("index.html", "<!doctype html><title>game</title>");
  }

  void checkRefused(const std::string& command) const {
    CAPTURE(command);
    const auto before = tree("");
    shell(2, "meshbake " + command);
    CHECK((tree("") == before));
  }
};

}  // namespace

TEST_CASE_METHOD(Studio, "no output of bake replaces a file of another kind, or an input") {
  shell(0, "ln -s wood.png link.mlpk; ln empty.mtl hard; ln -s . here");
  for (const char* option : {"-o", "--report", "--junit", "--html", "--depfile"}) {
    for (const char* file : {"wood.png", "a.blend", "Makefile", "main.d", "package.json",
                             "tests.xml", "index.html", "a.mtl", "link.mlpk", "empty.mtl", "hard",
                             "blank.png", "absent.mtl", "here/absent.png"}) {
      checkRefused(fmt::format("bake a.obj {} {}", option, file));
    }
  }
  checkRefused("bake a.obj --report new --junit here/new");
  checkRefused("bake a.obj --depfile here/a.mlpk");
}

TEST_CASE_METHOD(Studio, "a batch is checked whole before its first pack is written") {
  writeAssets(4);
  checkRefused("bake assets --html a.blend");
  shell(0, "mkdir -p 'packs/set 2'; ln -s ../../a.blend 'packs/set 2/model2.mlpk'");
  checkRefused("bake assets --report r.json");
}

TEST_CASE_METHOD(Studio, "an output replaces an empty file, or one of its own kind") {
  write("damaged.mlpk", "not much of a pack");
  shell(0, R"(
    touch pack r j h d
    for lod in false true; do
      meshbake bake a.obj --lod=$lod -o pack --report r --junit j --html h --depfile d
    done
    meshbake bake a.obj --lod -o damaged.mlpk --report /dev/null --junit /dev/null
    cmp pack damaged.mlpk
    meshbake merge r --report all --junit j --html h; meshbake merge r --report all
    meshbake preview pack --size 8x8 -o view; meshbake preview pack --size 9x9 -o view)");
  expect(2, {"bake", "a.obj", "--junit", "h"});
  expect(2, {"bake", "a.obj", "--report", "pack"});
}

TEST_CASE_METHOD(Studio, "merge replaces no shard's report, and preview and unpack no other file") {
  writeAssets(4);
  write("notes.png", "not a picture");
  write("notes.glb", "not a model");
  shell(0, R"(
    for i in 1 2; do meshbake bake assets --shard $i/2 --report shard-$i.json; done
    meshbake bake a.obj --report whole.json)");
  for (const char* command :
       {"merge --report shard-*.json", "merge shard-*.json --report ./shard-2.json",
        "merge shard-*.json --html shard-1.json", "merge shard-*.json --junit a.blend",
        "merge whole.json --report whole.json", "preview a.obj -o wood.png",
        "preview a.mlpk -o wood.png", "preview a.mlpk -o Makefile", "preview a.mlpk -o notes.png",
        "unpack a.mlpk -o notes.glb"}) {
    checkRefused(command);
  }
}

TEST_CASE_METHOD(Studio, "unpack --raw replaces only the arrays of an earlier pack") {
  expect(0, {"bake", "a.obj"});
  for (const std::string name : {"scene.json", "lod.bin", "positions.bin", "uv3.bin"}) {
    write(fmt::format("mine {0}/{0}", name), R"({"mine": 1})");
    checkRefused("unpack a.mlpk --raw 'mine " + name + "'");
  }
  shell(0, "meshbake unpack a.mlpk --raw .; meshbake unpack a.mlpk --raw .");
  write("lod.bin", "mine");
  checkRefused("unpack a.mlpk --raw .");
}

TEST_CASE("a failed unpack --raw leaves the old arrays, and nothing else") {
  Project project;
  project.write("old.obj", gridObj(20));
  project.write("new.obj", gridObj(60));
  project.shell(0, R"(
    meshbake bake old.obj --lod --normals smooth; meshbake bake new.obj
    meshbake unpack old.mlpk --raw raw; meshbake unpack new.mlpk --raw fresh)");
  const auto old = project.tree("raw");
  // The limit lets the small arrays through.
  CHECK_THAT(project.shell(1, "ulimit -f 30; meshbake unpack new.mlpk --raw raw").err,
             ContainsSubstring("raw/positions.bin: cannot write: File too large"));
  CHECK((project.tree("raw") == old));
  project.shell(1, "mv raw/cull.bin .; mkdir raw/cull.bin; meshbake unpack new.mlpk --raw raw");
  project.shell(0, "rmdir raw/cull.bin; mv cull.bin raw");
  CHECK((project.tree("raw") == old));
  project.expect(0, {"unpack", "new.mlpk", "--raw", "raw"});
  CHECK((project.tree("raw") == project.tree("fresh")));
}

TEST_CASE("a run that fails in any way leaves no green report") {
  Project project;
  project.writeAssets(2);
  const std::string reports = " --report r.json --junit r.xml --html r.html";
  const auto checkAfter = [&](int exit_code, const std::string& command, const char* cause) {
    CAPTURE(command);
    project.shell(0, "meshbake bake assets" + reports);
    REQUIRE_THAT(project.read("r.xml"), ContainsSubstring(R"(errors="0")"));
    project.shell(exit_code, command + reports);
    CHECK_THAT(project.read("r.xml"), ContainsSubstring(R"(errors="1")"));
    for (const char* name : {"r.json", "r.xml", "r.html"}) {
      CHECK_THAT(project.read(name), ContainsSubstring(cause) && !ContainsSubstring("model0"));
    }
  };
  project.write("bad.toml", "lods = true");
  checkAfter(2, "meshbake bake assets --config bad.toml", "no such setting");
  checkAfter(2, "meshbake bake assets --lods", "no such option");
  checkAfter(2, "meshbake bake assets --strategy best", "--strategy");
  checkAfter(2, "meshbake bake assets -o a.mlpk", "name a folder");
  checkAfter(1, "mkdir none; meshbake bake none", "holds no");
  checkAfter(1, "meshbake bake assets --depfile no/such/folder", "cannot write");
  checkAfter(1, "meshbake merge absent.json", "absent.json");

  // A pipe that nobody reads holds the bake up until it is killed.
  project.shell(0, "meshbake bake assets --junit r.xml; mkfifo pipe");
  {
    const Process bake =
        project.start({"bake", "assets/set 0/model0.obj", "-o", "pipe", "--junit", "r.xml"});
    CHECK(eventually(
        [&] { return project.read("r.xml").find("not finished") != std::string::npos; }));
  }
  CHECK_THAT(project.read("r.xml"), ContainsSubstring(R"(errors="1")"));
}

}  // namespace meshbake::test
