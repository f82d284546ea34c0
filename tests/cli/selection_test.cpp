// Which models of a batch, and which nodes of a model, are baked.

#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "cli/project.hpp"
#include "meshbake/export.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {
namespace {

/// A rock with a hull below it, a coarser copy with a child and a material of its own, and a
/// hidden helper.
Scene rockWithHelpers() {
  Scene scene = sceneOf({torus(24, 12), box({0, 0, 0}, {1, 1, 1}), torus(8, 4), fan(5), fan(7)});
  scene.nodes = {{.name = "Rock"},
                 {.name = "UCX_Rock 01", .parent = 0},
                 {.name = "Rock_LOD1"},
                 {.name = "moss", .parent = 2},
                 {.name = "guide", .hidden = true}};
  for (uint32_t i = 0; i < scene.nodes.size(); ++i) scene.instances[i].node = i;
  scene.materials.emplace_back().name = "far";
  scene.instances[2].material = 1;
  return scene;
}

Words namesOf(const Project& project, const std::string& pack, const char* list) {
  const auto json = nlohmann::json::parse(project.expect(0, {"info", pack, "--json"}).out);
  Words names;
  for (const auto& item : json[list]) names.push_back(item["name"]);
  return names;
}

}  // namespace

TEST_CASE_METHOD(Project, "excluded models are left out, and a pattern for none is named") {
  for (const char* name : {"a.obj", "wip/b.obj", "props/wip/c.obj", "props/d_old.obj"}) {
    write(std::string("assets/") + name, gridObj(1));
  }
  const auto bakes = [&](const std::string& arguments) {
    const RunResult result = shell(0, "rm -rf packs; meshbake bake " + arguments);
    CHECK(result.err.empty());
    return fileNames("packs");
  };
  CHECK(bakes("assets --exclude wip --exclude '*_OLD.*'") == Words{"a.mlpk"});
  for (const std::string folder : {"props/**", "./assets/props", "$PWD/assets/props"}) {
    CHECK(bakes("$PWD/assets --exclude \"" + folder + '"') == Words{"a.mlpk", "wip/b.mlpk"});
  }
  CHECK(bakes("assets/a.obj assets/*/*.obj --exclude wip") == Words{"a.mlpk", "d_old.mlpk"});
  CHECK(bakes("assets --exclude '*'").empty());
  CHECK(expect(0, {"bake", "assets", "--exclude", "wpi", "--exclude", "assets"}).err ==
        "warning: --exclude wpi matches no model\nwarning: --exclude assets matches no model\n");

  write("meshbake.toml",
        "exclude = ['assets/props', 'wip']\n[[override]]\nmatch = 'c.obj'\nexclude = false\n"
        "[[override]]\nmatch = 'a.*'\nexclude = true\n");
  CHECK(bakes("assets") == Words{"props/wip/c.mlpk"});
  CHECK_THAT(expect(0, {"bake", "assets"}).out, ContainsSubstring("excluded 3 models"));
  expect(0, {"bake", "assets/wip/b.obj"});
  CHECK(stamp("b.mlpk").exists());
  write("meshbake.toml", "\nexclude = 'wpi'");
  CHECK(expect(0, {"bake", "assets"}).err == "warning: meshbake.toml:2: wpi matches no model\n");
}

TEST_CASE_METHOD(Project,
                 "models that would share a pack fail alone, unless a format is preferred") {
  requireLinux("names that differ only in letter case");
  write("assets/fine.obj", gridObj(1));
  write("assets/Rock.obj", gridObj(2));
  writeGltf("assets/Rock", "Rock.bin");
  write("assets/\u00c4st/Tree.obj", gridObj(1));
  write("assets/\u00e4st/tree.obj", gridObj(1));
  const Words bake = {"bake", "assets", "--cache", "cache"};
  CHECK_THAT(expect(1, bake).err,
             ContainsSubstring("assets/Rock.gltf and assets/Rock.obj would both be baked") &&
                 ContainsSubstring("Tree.mlpk where letter case does not count"));
  CHECK(fileNames("packs") == Words{"fine.mlpk"});
  shell(1,
        "for i in 1 2 3 4 5; do meshbake bake assets --shard $i/5 --report $i.json || :; done\n"
        "meshbake merge ?.json > merged");
  CHECK(read("merged") == "5 models: 1 baked, 4 failed\n");

  write("meshbake.toml", "prefer-formats = ['GLB', 'gltf', 'obj']\nexclude = '\u00e4st/tree.obj'");
  shell(0, "mv meshbake.toml assets");
  CHECK_THAT(expect(0, bake).out, ContainsSubstring("passed over 1 model"));
  CHECK_THAT(expect(0, {"info", "packs/Rock.mlpk", "--json"}).out,
             ContainsSubstring(R"("triangles":1,)"));
  write("assets/FINE.obj", gridObj(1));
  CHECK_THAT(expect(1, bake).out, ContainsSubstring("2 cached, 2 failed"));
  expect(2, {"bake", "assets", "--prefer-formats", "blend"});
  expect(0, {"bake", "assets/fine.obj", "./assets/fine.obj"});
}

TEST_CASE_METHOD(Project, "skipped nodes go with their subtrees, meshes and materials") {
  writeGlb("rock.glb", rockWithHelpers());
  CHECK_THAT(expect(0, {"bake", "rock.glb", "--cache", "c"}).out,
             ContainsSubstring("--skip-nodes 'UCX_*' --skip-nodes '*_LOD[1-9]*'") &&
                 ContainsSubstring("--skip-hidden"));
  const RunResult result = expect(0, {"bake", "rock.glb", "--cache", "c", "--skip-nodes",
                                      "ucx_* 0?", "--skip-nodes", "*_LOD[1-9]*", "--skip-hidden"});
  CHECK(result.err.empty());
  CHECK_THAT(result.out, ContainsSubstring("576 triangles") &&
                             ContainsSubstring("4 skipped nodes") && !ContainsSubstring("advice"));
  CHECK(namesOf(*this, "rock.mlpk", "nodes") == Words{"Rock"});
  CHECK(namesOf(*this, "rock.mlpk", "materials").size() == 1);
  CHECK_THAT(expect(0, {"info", "rock.mlpk"}).out,
             ContainsSubstring("skip-nodes=ucx_*%200? skip-nodes=*_LOD[1-9]* skip-hidden=true"));
  expect(0, {"verify", "rock.mlpk", "--source", "rock.glb"});
  expect(3, {"verify", "rock.mlpk", "--source", "rock.glb", "--skip-hidden=false"});
  CHECK_THAT(expect(1, {"bake", "rock.glb", "--skip-nodes", "*"}).err,
             ContainsSubstring("every node with triangles is skipped"));

  write("meshbake.toml",
        "skip-nodes = ['UCX_*', 'guide']\n[[override]]\nmatch = 'rock.*'\nskip-nodes = 'moss'");
  expect(0, {"bake", "rock.glb"});
  CHECK(namesOf(*this, "rock.mlpk", "nodes") == Words{"Rock", "Rock_LOD1"});
  shell(0,
        "meshbake preview rock.glb --size 64x64 -o a.png\n"
        "meshbake preview rock.mlpk --size 64x64 -o b.png; cmp a.png b.png");
}

TEST_CASE_METHOD(Project, "a skin keeps the joints that are skipped") {
  const std::string model = sourcePath("tests/import/cases/gltf/skinned_node_transform.gltf");
  expect(0, {"bake", model, "-o", "all.mlpk"});
  Scene scene = unpackScene(PackFile(*this / "all.mlpk"));
  scene.nodes.at(scene.skins.at(0).joints.at(0).node).name = "bone";
  scene.nodes.push_back({.name = "bone end", .parent = scene.skins[0].joints[0].node});
  writeGlb("a.glb", scene);
  expect(0, {"bake", "a.glb", "--skip-nodes", "bone"});
  const Words nodes = namesOf(*this, "a.mlpk", "nodes");
  CHECK(std::ranges::count(nodes, "bone") == 1);
  CHECK(std::ranges::count(nodes, "bone end") == 0);
  expect(0, {"verify", "a.mlpk", "--source", "a.glb"});
}

TEST_CASE_METHOD(Project, "a pattern of nodes is named if it matches in no model") {
  writeGlb("assets/rock.glb", rockWithHelpers());
  write("assets/plain.obj", gridObj(1));
  write("meshbake.toml", "skip-nodes = ['UCX_*', 'UXC_*']");
  const std::string typo = "warning: skip-nodes: UXC_* matches no node\n";
  for (int run = 0; run < 2; ++run)
    CHECK(expect(0, {"bake", "assets", "--cache", "c"}).err == typo);
  CHECK(shell(0,
              "for i in 1 2; do meshbake bake assets --shard $i/2 --report $i.json; done\n"
              "meshbake merge 1.json 2.json")
            .err == typo);
  const RunResult alone = expect(0, {"bake", "assets/plain.obj"});
  CHECK(alone.err.empty());
  CHECK_THAT(alone.out, ContainsSubstring("no node to skip for UCX_*"));
  CHECK(expect(0, {"bake", "assets/rock.glb", "--no-config", "--skip-nodes", "UXC_*"}).err == typo);
}

TEST_CASE("names are folded, and any text can be one word") {
  CHECK(foldCase("A/\u00c4\u0141\u03a9\u0416\u00d7.GLB") == "a/\u00e4\u0142\u03c9\u0436\u00d7.glb");
  const std::string text("a b%20\n\xff\0c%", 11);
  CHECK(escapeWord(text).find_first_of(" \n") == std::string::npos);
  CHECK(decodePercents(escapeWord(text)) == text);
  CHECK(matchesName("rock [old]", "rock [old]"));
}

}  // namespace meshbake::test
