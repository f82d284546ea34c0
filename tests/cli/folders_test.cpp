// Which models a folder gives, under which root, and which patterns match none of them.

#include "cli/project.hpp"

namespace meshbake::test {

TEST_CASE("folders that link to each other give each model once") {
  Project project;
  project.write("ring/p1/t.obj", gridObj(1));
  project.write("chain/p40/t.obj", gridObj(1));
  project.shell(0, R"(
    for i in $(seq 12); do for j in $(seq 12); do
      mkdir -p ring/p$i; [ $i = $j ] || ln -s ../p$j ring/p$i/p$j
    done; done
    for i in $(seq 39); do
      mkdir chain/p$i; ln -s ../p$((i + 1)) chain/p$i/left; ln -s ../p$((i + 1)) chain/p$i/right
    done
    ln -s . chain/p40/self)");
  CHECK_THAT(project.expect(0, {"bake", "ring", "-o", "a"}).err,
             ContainsSubstring("and 131 other links: not followed"));
  CHECK(project.tree("a").size() == 1);
  CHECK(project.stamp("a/p1/t.mlpk").exists());
  project.expect(0, {"bake", "chain/p1", "-o", "b"});
  CHECK(project.tree("b").size() == 1);
}

TEST_CASE("a folder that several links name is baked under each") {
  Project project;
  project.write("common/rocks/t.obj", gridObj(1));
  const RunResult result = project.shell(0, R"(
    mkdir -p levels/a levels/b; ln -s ../../common levels/a/; ln -s ../../common levels/b/
    meshbake bake levels)");
  CHECK(result.err.empty());
  CHECK(project.stamp("packs/a/common/rocks/t.mlpk").exists());
  CHECK(project.stamp("packs/b/common/rocks/t.mlpk").exists());
}

TEST_CASE("a model may use any file of the named folder, from any working folder") {
  Project project;
  project.write("assets/mats/s.mtl", "newmtl m\nKd 1 0 0\nmap_Kd ../mats/s.png\n");
  project.write("assets/props/a.obj", "mtllib ../mats/s.mtl\nusemtl m\n" + gridObj(2));
  project.writeGltf("assets/props/b", "../mats/b.bin");
  project.shell(0, R"(
    mv assets/props/b.bin assets/mats; mkdir build; ln -s assets link; top=$PWD
    meshbake bake assets -o $top/1
    cd $top/build; meshbake bake ../assets -o $top/2; meshbake bake ../link/ -o $top/3
    cd $top/assets/props; meshbake bake .. -o $top/4
    cd $top/assets; meshbake bake props -o $top/5/props)");
  REQUIRE(project.tree("1").size() == 2);
  for (const char* other : {"2", "3", "4", "5"}) CHECK((project.tree(other) == project.tree("1")));
  for (const std::string arguments : {"../assets/props", "../assets --root ../assets/props"}) {
    CHECK_THAT(project.shell(1, "cd build; meshbake bake " + arguments).err,
               ContainsSubstring("outside the root folder") && ContainsSubstring("--root"));
  }
}

TEST_CASE("a pattern that matches no model is named, and one for another run's models is not") {
  Project project;
  project.write("art/characters/t.obj", gridObj(1));
  project.write("art/props/crate.obj", gridObj(1));
  project.write("art/props/notes.txt", "");
  project.write("art/meshbake.toml",
                "[[override]]\nmatch = 'charaters/**'\nbudget-triangles = 0\n"
                "[[override]]\nmatch = ['Props/**', '*_colision.*', 'crate.*', 'props/*.txt']\n"
                "lod = true\n");
  const std::string typo = "warning: art/meshbake.toml:2: charaters/** matches no model\n";
  const std::string all = typo + "warning: art/meshbake.toml:5: *_colision.* matches no model\n" +
                          "warning: art/meshbake.toml:5: props/*.txt matches no model\n";
  for (const std::string arguments : {"art", "art/characters", "art --shard 1/2", "art --shard 2/2",
                                      "art --cache cache", "art --cache cache"}) {
    CHECK(project.shell(0, "meshbake bake " + arguments).err == all);
  }
  CHECK(project.expect(0, {"bake", "art/characters/t.obj"}).err == typo);
}

}  // namespace meshbake::test
