// After each fault the old pack is whole, the message names the cause, and the next run succeeds.

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "batch/model_bake.hpp"
#include "cli/project.hpp"

namespace meshbake::test {
namespace {

/// a.obj, and in out/ a pack that a bake of it would replace.
struct Scenario : Project {
  explicit Scenario(int side = 100) {
    write("a.obj", gridObj(side));
    write("out/a.mlpk", "old");
  }
  void checkRecovers(const std::string& message, const char* cause) const {
    CHECK_THAT(message, ContainsSubstring(cause));
    CHECK(tree("out") == std::map<std::string, std::string>{{"a.mlpk", "old"}});
    shell(0, "meshbake bake a.obj -o out/a.mlpk; meshbake verify out/a.mlpk --source a.obj");
  }
};

/// What a file server holds while a client has the file open. Whoever opens it waits for its end.
class Lease {
 public:
  explicit Lease(const std::filesystem::path& path)
      : file_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
    std::signal(SIGIO, SIG_IGN);
    if (fcntl(file_.get(), F_SETLEASE, F_WRLCK) != 0) SKIP("this file system has no leases");
  }
  [[nodiscard]] bool isWanted() const { return fcntl(file_.get(), F_GETLEASE) != F_WRLCK; }

 private:
  platform::Handle file_;
};

}  // namespace

TEST_CASE("a leased file is read once its holder lets go") {
  const Scenario scenario(4);
  std::optional<Lease> lease(std::in_place, scenario / "a.obj");
  Process bake = scenario.start({"bake", "a.obj"});
  REQUIRE(eventually([&] { return lease->isWanted(); }));
  lease.reset();
  CHECK(bake.wait().exit_code == 0);
}

TEST_CASE("a single model that hangs is an error") {
  const Scenario scenario(4);
  std::optional<Lease> lease(std::in_place, scenario / "a.obj");
  const RunResult result =
      scenario.expect(1, {"bake", "a.obj", "-o", "out/a.mlpk", "--timeout", "0.2"});
  lease.reset();
  scenario.checkRecovers(result.err, "error: a.obj: the bake timed out after 0.2 s; see --timeout");
}

TEST_CASE("a crash in reading a single model is an error in every command") {
  const Scenario scenario(4);
  scenario.expect(0, {"bake", "a.obj"});
  for (const Words& words :
       {Words{"bake", "a.obj"}, Words{"tune", "a.obj"}, Words{"preview", "a.obj"},
        Words{"verify", "a.mlpk", "--source", "a.obj"}}) {
    const Lease lease(scenario / "a.obj");
    Process command = scenario.start(words);
    REQUIRE(eventually([&] { return lease.isWanted(); }));
    kill(command.id(), SIGSEGV);
    const RunResult result = command.wait();
    CHECK(result.exit_code == 1);
    CHECK_THAT(result.err, ContainsSubstring("error: a.obj: ") && ContainsSubstring("crashed"));
  }
}

TEST_CASE("No library is loaded from the working folder") {
  Scenario project(4);
  project.write("libzstd.so.1", "not a library");
  project.expect(0, {"bake", "a.obj"});
}

TEST_CASE("A pack that is replaced keeps its permissions") {
  const Scenario project(4);
  const auto result = project.shell(
      0, "chmod 600 out/a.mlpk; meshbake bake -q a.obj -o out/a.mlpk; stat -c %a out/a.mlpk");
  CHECK(result.out == "600\n");
  CHECK(project.read("out/a.mlpk") != "old");
}

TEST_CASE("a kill or Ctrl-C at any moment leaves only whole packs") {
  Project project;
  project.writeAssets(60);
  const auto start = std::chrono::steady_clock::now();
  project.expect(0, {"bake", "assets", "-o", "new"});
  const auto duration = std::chrono::steady_clock::now() - start;
  const auto packs = project.tree("new");
  std::mt19937 random(1);
  for (int round = 0; round < 12; ++round) {
    std::filesystem::remove_all(project / "packs");
    for (const auto& [name, pack] : packs) project.write("packs/" + name, "old");
    const int signal = std::array{SIGINT, SIGTERM, SIGKILL}[round % 3];
    Process bake = project.start({"bake", "assets", "--cache", "cache"});
    const pid_t group = bake.id();
    std::this_thread::sleep_for(duration * (random() % 100) / 100);
    kill(-group, signal);
    const int exit_code = bake.wait().exit_code;
    CHECK((exit_code == 0 || exit_code == 128 + signal));
    for (const auto& [name, pack] : packs) {
      const std::string now = project.read("packs/" + name);
      CHECK((now == "old" || now == pack));
    }
    if (signal != SIGKILL)
      CHECK(eventually([&] { return project.tree("packs").size() == packs.size(); }));
  }
  project.expect(0, {"bake", "assets", "--cache", "cache", "-o", "last"});
  CHECK((project.tree("last") == packs));
}

TEST_CASE("a full disk is an error") {
  const Scenario scenario;
  if (run({"unshare", "-rm", "mount", "-t", "tmpfs", "none", scenario / "out"}).exit_code != 0) {
    SKIP("a private file system cannot be mounted here");
  }
  const RunResult result = scenario.shell(0, R"(unshare -rm bash -ec '
    mount -t tmpfs -o size=8k none out
    printf old > out/a.mlpk
    meshbake bake a.obj -o out/a.mlpk --lossless || echo $? $(ls -A out) $(cat out/a.mlpk)')");
  CHECK(result.out == "1 a.mlpk old\n");
  scenario.checkRecovers(result.err, "out/a.mlpk: cannot write: No space left on device");
}

TEST_CASE("a limit on file size is an error") {
  const Scenario scenario;
  scenario.checkRecovers(scenario.shell(1, "ulimit -f 1; meshbake bake a.obj -o out/a.mlpk").err,
                         "out/a.mlpk: cannot write: File too large");
}

TEST_CASE("a read-only folder is an error") {
  const Scenario scenario;
  const std::string as_anyone = geteuid() == 0 ? "setpriv --bounding-set=-dac_override " : "";
  const RunResult result = scenario.shell(1, "chmod a-w out; trap 'chmod u+w out' EXIT\n" +
                                                 as_anyone + "meshbake bake a.obj -o out/a.mlpk");
  scenario.checkRecovers(result.err, "out/a.mlpk: cannot write: Permission denied");
}

TEST_CASE("running out of memory is an error", "[unsanitized]") {
  const Scenario scenario(700);
  for (const std::string flags : {"-j1", "-j2", "--report /dev/null"}) {
    const std::string err =
        scenario.shell(1, "ulimit -d 45000; meshbake bake a.obj -o out/a.mlpk " + flags).err;
    CHECK_THAT(err, ContainsSubstring("a.obj: out of memory"));
    if (flags == "--report /dev/null") scenario.checkRecovers(err, "out of memory");
  }
}

TEST_CASE("an input that changes during the bake is an error and is not cached") {
  Scenario scenario(4);
  scenario.write("a.obj", "mtllib a.mtl\nusemtl red\n" + gridObj(4));
  const ModelSettings settings;
  const Job job = {scenario / "a.obj", scenario / "out/a.mlpk", &settings, ""};
  BakeContext context;
  context.cache.emplace(scenario / "cache", 1 << 20);
  std::string message;
  for (const std::string name : {"a.mtl", "a.obj"}) {
    context.on_imported = [&](const Scene&) { scenario.write(name, scenario.read(name) + "#\n"); };
    message = ModelBake(job, context).run().errors.at(0);
    CHECK_THAT(message, ContainsSubstring(name + ": changed during the bake"));
  }
  CHECK(scenario.tree("cache").empty());
  scenario.checkRecovers(message, "bake again");
}

TEST_CASE("no output replaces an input") {
  Project project;
  project.writeGltf("a", "a.bin");
  std::filesystem::create_symlink("a.gltf", project / "link.mlpk");
  const auto files = project.tree("");
  for (const char* output : {"a.gltf", "./a.bin", "link.mlpk", "other.obj"}) {
    CHECK_THAT(project.expect(2, {"bake", "a.gltf", "-o", output}).err, ContainsSubstring("input"));
  }
  project.expect(2, {"bake", "a.gltf", "--depfile", "a.gltf"});
  project.expect(2, {"bake", "a.gltf", "--report", "./a.mlpk"});
  CHECK(project.tree("") == files);
  project.expect(2, {"bake", "a.gltf", "--report", "a.bin"});
  CHECK(project.read("a.bin") == files.at("a.bin"));
}

TEST_CASE("two bakes to one output leave one whole pack") {
  Scenario scenario(40);
  scenario.write("b.obj", gridObj(40, 1));
  scenario.shell(0, R"(
    meshbake bake a.obj b.obj
    for round in 1 2 3 4 5; do
      meshbake bake a.obj -o out/a.mlpk & first=$!
      meshbake bake b.obj -o out/a.mlpk
      wait $first
      cmp -s out/a.mlpk packs/a.mlpk || cmp out/a.mlpk packs/b.mlpk
    done)");
  CHECK(scenario.tree("out").size() == 1);
}

TEST_CASE("a link or a pipe as the output stays what it is") {
  Scenario(4).shell(0, R"(
    meshbake bake a.obj
    ln -s out/a.mlpk link; mkfifo pipe
    meshbake bake a.obj -o link
    meshbake bake a.obj -o pipe &
    cmp pipe a.mlpk; wait $!
    cmp out/a.mlpk a.mlpk; test -L link; test -p pipe)");
}

}  // namespace meshbake::test
