// Orphaned packs, and all that --prune must leave alone.

#include <nlohmann/json.hpp>

#include "batch/ledger.hpp"
#include "cli/project.hpp"

namespace meshbake::test {
namespace {

/// A tree that has been baked once.
struct BakedTree : Project {
  BakedTree() {
    write("assets/a.obj", gridObj(1));
    write("assets/set 1/b%20\n.obj", gridObj(2));
    write("assets/set 1/c.obj", gridObj(3));
    expect(0, {"bake", "assets"});
  }

  /// The files that a script deletes from the folder of packs.
  Words deletedBy(int exit_code, const std::string& script) const {
    Words names = fileNames("packs");
    shell(exit_code, script);
    const Words after = fileNames("packs");
    std::erase_if(names,
                  [&](const std::string& name) { return std::ranges::count(after, name) > 0; });
    return names;
  }
};

}  // namespace

TEST_CASE_METHOD(BakedTree, "the pack of a renamed model is listed, and then pruned") {
  shell(0, "mv assets/a.obj assets/new.obj; rm assets/*/b*");
  const Words bake = {"bake", "assets", "--cache", "cache", "--report", "r.json"};
  for (int run = 0; run < 2; ++run) {
    CHECK_THAT(expect(0, bake).out, ContainsSubstring("--prune deletes them:\n    packs/a.mlpk\n"));
  }
  CHECK(nlohmann::json::parse(read("r.json"))["orphans"]["left"].size() == 2);
  CHECK(deletedBy(0, "cd assets; meshbake bake $PWD -o ../packs/ --prune") ==
        Words{"a.mlpk", "set 1/b%20\n.mlpk"});
  CHECK_THAT(expect(0, bake).out, !ContainsSubstring("orphan"));

  write("meshbake.toml", "prune = true\n[[override]]\nmatch = 'new.*'\nprune = false");
  write("assets/z.obj", gridObj(1));
  CHECK(deletedBy(0, "rm -r assets/new.obj assets/set*; meshbake bake assets") ==
        Words{"set 1/c.mlpk"});
  expect(2, {"bake", "assets/z.obj", "--prune"});
}

TEST_CASE_METHOD(BakedTree, "a project that moves as a whole is still pruned") {
  shell(0,
        "mkdir copy; cp -r assets packs copy; cd copy; rm assets/a.obj; meshbake bake assets "
        "--prune");
  CHECK_FALSE(stamp("copy/packs/a.mlpk").exists());
  CHECK(stamp("packs/a.mlpk").exists());
}

TEST_CASE_METHOD(BakedTree, "the orphans of a tree that has moved alone are named, and kept") {
  CHECK(deletedBy(0, "mv assets art; rm art/a.obj; meshbake bake art > said").empty());
  CHECK_THAT(read("said"), ContainsSubstring("never pruned:\n    packs/a.mlpk\n"));
  CHECK(deletedBy(0, "rm art/*/c.obj; meshbake bake art --prune") == Words{"set 1/c.mlpk"});
}

TEST_CASE_METHOD(BakedTree, "among packs of one name, only the orphans are pruned") {
  shell(
      0,
      "for i in 1 2 3; do mkdir assets/$i; cp assets/a.obj assets/$i; done; meshbake bake assets");
  CHECK(deletedBy(0, "mv assets/1 assets/4; rm -r assets/3; meshbake bake assets --prune") ==
        Words{"1/a.mlpk", "3/a.mlpk"});
}

TEST_CASE_METHOD(BakedTree, "a folder of models that is missing or empty is not pruned") {
  write("other/d.obj", gridObj(1));
  CHECK(deletedBy(1, "rm -r assets; meshbake bake assets --prune").empty());
  CHECK(deletedBy(1, "mkdir assets; meshbake bake assets --prune").empty());
  CHECK(deletedBy(0, "meshbake bake assets other --prune 2> said").empty());
  CHECK_THAT(read("said"), ContainsSubstring("packs/a.mlpk: not deleted"));
}

TEST_CASE_METHOD(BakedTree, "pruning leaves what another tree or anyone else wrote") {
  write("other/d.obj", gridObj(1));
  write("other/a.obj", gridObj(1));
  write("packs/notes.txt", "");
  CHECK(deletedBy(0, R"(
    meshbake bake other
    meshbake bake other/d.obj -o packs/alone.mlpk
    meshbake bake other/d.obj -o 'packs/set 1/c.mlpk'
    rm other/d.obj assets/a.obj assets/*/c.obj
    meshbake bake assets --prune > said)")
            .empty());
  CHECK_THAT(read("said"),
             ContainsSubstring("never pruned:\n    packs/alone.mlpk\n    packs/set 1/c.mlpk\n"));
  CHECK(deletedBy(0, "meshbake bake other --prune") == Words{"d.mlpk"});
  CHECK(deletedBy(0,
                  "rm assets/*/b*; cp other/a.obj assets/e.obj; rm packs/.meshbake-ledger\n"
                  "meshbake bake assets --prune")
            .empty());
}

TEST_CASE_METHOD(BakedTree, "pruning leaves the pack of a model that fails or is left out") {
  CHECK_THAT(expect(0, {"bake", "assets", "--exclude", "a.*"}).out,
             ContainsSubstring("kept 1 old pack of excluded models, such as packs/a.mlpk"));
  for (const auto& [exit_code, script] : std::vector<std::pair<int, std::string>>{
           {3, "meshbake bake assets --prune --budget-triangles 1"},
           {0, "meshbake bake assets --prune --exclude a.obj"},
           {0, "meshbake bake 'assets/set 1' --prune"},
           {1, "echo > assets/a.obj; meshbake bake assets --prune"},
           {1, "mv assets/a.obj assets/a.fbx; meshbake bake assets --prune"},
           {0, "meshbake bake assets --prune --exclude '*.fbx'"},
           {1, "echo > assets/a.stl; meshbake bake assets --prune"},
           {0, "rm assets/a.*; meshbake bake assets --prune --exclude a.obj"},
           {1, "mv assets/set* .; meshbake bake assets --prune"}}) {
    CAPTURE(script);
    CHECK(deletedBy(exit_code, script).empty());
  }
}

TEST_CASE_METHOD(BakedTree, "pruning is not misled by links or by a damaged ledger") {
  // A linked drive is away.
  CHECK(deletedBy(0, R"(
    mv 'assets/set 1' drive; ln -s ../drive 'assets/set 1'; meshbake bake assets
    mv drive away; meshbake bake assets --prune)")
            .empty());
  // An old name leads to the pack of a model that exists.
  shell(0, R"(
    rm 'assets/set 1'; mv away assets/new; mv 'packs/set 1' packs/new; ln -s new 'packs/set 1'
    meshbake bake assets --prune)");
  CHECK(stamp("packs/new/c.mlpk").exists());

  const std::string ledger = "packs/" + std::string(kLedgerName);
  shell(0,
        "for to in outside.mlpk packs/notes.txt; do cp packs/a.mlpk $to; done; ln -s .. packs/up");
  const std::string sound = read(ledger);
  for (const std::string& name :
       {std::string("../outside.obj"), std::string("new/%2E./../outside.obj"),
        (*this / "outside.obj").generic_string(), std::string("up/outside.obj"),
        std::string("notes.txt%00.obj")}) {
    CAPTURE(name);
    write(ledger, std::string(sound).replace(sound.find(" a.obj") + 1, 5, name));
    expect(0, {"bake", "assets", "--prune"});
    CHECK(stamp("outside.mlpk").exists());
    CHECK(stamp("packs/notes.txt").exists());
  }
  write(ledger, "someone's notes");
  CHECK_THAT(expect(0, {"bake", "assets", "--prune"}).err, ContainsSubstring("not a ledger"));
  CHECK(read(ledger) == "someone's notes");
}

TEST_CASE_METHOD(Project, "shards that are copied together are pruned as if they shared a folder") {
  writeAssets(9);
  shell(0, R"(
    for i in 1 2 3; do
      meshbake bake assets --shard $i/3 -o shared
      meshbake bake assets --shard $i/3 -o part$i
      cp -r part$i/. packs
    done)");
  shell(0, "diff -r shared packs");
  write("assets/new.obj", gridObj(1));
  shell(0, "rm -r assets/set*; meshbake bake assets --prune");
  CHECK(fileNames("packs") == Words{"new.mlpk"});
  CHECK_FALSE(stamp("packs/.meshbake-ledger-1-of-3").exists());
}

TEST_CASE_METHOD(Project, "a shard prunes only what it wrote, and all shards prune all") {
  writeAssets(12);
  shell(0, R"(
    for i in 1 2 3; do meshbake bake assets --shard $i/3 & done; wait
    meshbake bake assets --shard 1/3 -o first)");
  const Words first = fileNames("first");
  write("assets/new.obj", gridObj(1));
  shell(0, "rm -r assets/set*; cp -r packs recount; meshbake bake assets --shard 1/3 --prune");
  const Words left = fileNames("packs");
  CHECK(left.size() == 1 + 12 - first.size());
  for (const std::string& name : first) CHECK(std::ranges::count(left, name) == 0);

  shell(0, "for i in 2 3; do meshbake bake assets --shard $i/3 --prune; done");
  CHECK(fileNames("packs") == Words{"new.mlpk"});
  shell(0, "for i in 1 2; do meshbake bake assets -o recount --shard $i/2 --prune; done");
  CHECK(fileNames("recount") == Words{"new.mlpk"});
}

}  // namespace meshbake::test
