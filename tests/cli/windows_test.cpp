// What a user of Windows expects.

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <thread>

#include "cli/project.hpp"
#include "platform/folders.hpp"

namespace meshbake::test {

namespace fs = std::filesystem;

TEST_CASE_METHOD(Project, "names may lie outside ASCII, and be long") {
  const std::string deep = "модели/" + std::string(150, 'a') + '/' + std::string(150, 'b');
  writeGltf(deep + "/城 🏰", "%E5%9F%8E%20%F0%9F%8F%B0.bin");
  write(deep + "/é.obj", gridObj(2));
  expect(0, {"bake", "модели", "-o", "пакеты", "--cache", "кэш"});
  const std::string pack = "пакеты" + deep.substr(deep.find('/')) + "/城 🏰.mlpk";
  CHECK_THAT(expect(0, {"verify", pack, "--source", deep + "/城 🏰.gltf"}).out,
             ContainsSubstring("城 🏰"));
  CHECK_THAT(expect(0, {"bake", "модели", "-o", "пакеты", "--cache", "кэш"}).out,
             ContainsSubstring("2 cached"));
}

TEST_CASE_METHOD(Project, "paths may have drive letters, backslashes and any letter case") {
  writeAssets(3);
  write("meshbake.toml", "[[override]]\nmatch = 'assets/set 1/*'\nlossless = true\n");
  expect(0, {"bake", "assets", "-o", "plain"});
  const std::string here = fs::path(path()).make_preferred().string();
  expect(0, {"bake", here + "\\assets\\", "-o", R"(\\?\)" + here + "\\out\\", "--exclude",
             "set 2\\*"});
  auto packs = tree("plain");
  packs.erase("set 2/model2.mlpk");
  CHECK((tree("out") == packs));
  CHECK_THAT(expect(2, {"bake", "assets", "--report", "r.json", "--junit", "R.JSON"}).err,
             ContainsSubstring("one file"));
  CHECK_THAT(expect(2, {"bake", R"(\\localhost\share\a.obj)"}).err,
             ContainsSubstring("drive letter"));
  expect(0, {"bake", "assets\\set 0\\model0.obj", "-o", "a.mlpk", "--report", "NUL"});
}

TEST_CASE_METHOD(Project, "the program expands wildcards, but not in an option's pattern") {
  writeAssets(4);
  expect(0, {"bake", "assets\\set ?\\*.OBJ", "--exclude", "*3.obj"});
  CHECK(fileNames("packs") == Words{"model0.mlpk", "model1.mlpk", "model2.mlpk"});
  CHECK_THAT(expect(1, {"bake", "*.fbx"}).err, ContainsSubstring("*.fbx"));
}

TEST_CASE_METHOD(Project, "a pack that is held open is waited for, and else left whole") {
  write("a.obj", gridObj(2));
  write("a.mlpk", "old");
  std::optional<InputFile> reader(*this / "a.mlpk");
  CHECK_THAT(expect(1, {"bake", "a.obj"}).err, ContainsSubstring("another program has it open"));
  CHECK(fileNames("") == Words{"a.mlpk", "a.obj"});
  CHECK(read("a.mlpk") == "old");
  Process bake = start({"bake", "a.obj"});
  REQUIRE(eventually([&] { return fileNames("").size() == 3; }));
  reader.reset();
  CHECK(bake.wait().exit_code == 0);
  CHECK(read("a.mlpk") != "old");
}

TEST_CASE_METHOD(Project, "Ctrl-C leaves only whole packs") {
  writeAssets(300);
  Process bake = start({"bake", "assets", "--watch"});
  REQUIRE(eventually([&] { return stamp("packs/set 0/model6.mlpk").exists(); }));
  bake.interrupt();
  CHECK(bake.wait().exit_code == kInterrupted);
  expect(0, {"bake", "assets", "-o", "all"});
  CHECK(std::ranges::includes(tree("all"), tree("packs")));
}

TEST_CASE_METHOD(Project, "a single model that takes too long is an error") {
  write("a.obj", gridObj(400));
  CHECK_THAT(expect(1, {"bake", "a.obj", "--timeout", "0.001"}).err,
             ContainsSubstring("timed out"));
}

TEST_CASE_METHOD(Project, "a folder's lock waits for the one before") {
  std::optional<platform::FolderLock> first(textOf(path()));
  auto second = std::async(std::launch::async, [&] { platform::FolderLock(textOf(path() / ".")); });
  CHECK(second.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout);
  first.reset();
  second.get();
}

TEST_CASE_METHOD(Project, "a model that is dropped on the program goes to the preview") {
  write("broken.obj", "v 0 0 0\nf 1 2 3\n");
  CHECK(expect(1, {*this / "broken.obj"}).err ==
        expect(1, {"preview", "--vk", *this / "broken.obj"}).err);
}

}  // namespace meshbake::test
