#include <set>

#include "cli/project.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake::test {
namespace {

namespace fs = std::filesystem;

struct Textured : Project {
  /// NAME.obj, whose material uses these files for its colour and its glow.
  void writeModel(const std::string& name, const std::string& color, const std::string& glow) {
    const std::string base = textOf(fs::path(name).filename());
    write(name + ".obj", "mtllib " + base + ".mtl\nusemtl m\n" + gridObj(2));
    write(name + ".mtl", "newmtl m\nKe 1 1 1\nmap_Kd " + color + "\nmap_Ke " + glow + "\n");
  }

  /// What the pack's references lead to from its folder.
  [[nodiscard]] std::multiset<std::string> imagesOf(const std::string& name) const {
    const PackFile pack(*this / name);
    std::multiset<std::string> images;
    for (const MbTexture& texture : std::span(pack.info().textures, pack.info().texture_count)) {
      images.insert(readText((*this / name).parent_path() / texture.uri));
    }
    return images;
  }
};

using Images = std::multiset<std::string>;

}  // namespace

TEST_CASE_METHOD(Textured, "models whose images share a name each keep their own") {
  writeModel("oak/a", "wood.png", "dark/wood.png");
  writeModel("pine/b", "wood.png", "../oak/wood.png");
  write("oak/wood.png", "\x89PNG oak");
  write("oak/dark/wood.png", "\x89PNG dark");
  write("pine/wood.png", "\x89PNG pine");
  write("packs/wood.png", "mine");
  expect(0, {"bake", "oak", "pine", "--images"});
  CHECK(imagesOf("packs/a.mlpk") == Images{"\x89PNG oak", "\x89PNG dark"});
  CHECK(imagesOf("packs/b.mlpk") == Images{"\x89PNG oak", "\x89PNG pine"});
  CHECK(tree("packs").size() == 2 + 3 + 1);
  CHECK(read("packs/wood.png") == "mine");
  expect(0, {"verify", "packs/a.mlpk", "--source", "oak/a.obj"});
  write("oak/wood.png", "\x89PNG repainted");
  expect(3, {"verify", "packs/a.mlpk", "--source", "oak/a.obj"});
}

TEST_CASE_METHOD(Textured, "an embedded image is written out, from the cache too") {
  writeGltf("a", "a.bin");
  std::string model = read("a.gltf");
  model.replace(model.find("}}]}]"), 5, R"(}, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
    "textures": [{"source": 0}], "images": [{"name": "../bark", "uri": "data:image/png;base64,iVBORyBv"}])");
  write("a.gltf", model);
  write("meshbake.toml", "images = true");
  expect(0, {"bake", "a.gltf", "-o", "one/", "--cache", "cache"});
  CHECK(imagesOf("one/a.mlpk") == Images{"\x89PNG o"});
  CHECK(std::next(tree("one").begin())->first.ends_with(".png"));
  CHECK_THAT(expect(0, {"bake", "a.gltf", "-o", "two/", "--cache", "cache"}).out,
             ContainsSubstring("(cached)") && ContainsSubstring("1 image beside") &&
                 !ContainsSubstring("left out"));
  CHECK((tree("two") == tree("one")));
}

TEST_CASE_METHOD(Textured, "the cache, the depfile and the guard know of the images") {
  requireProgram("make");
  writeModel("art/a", "wood.png", "glow.png");
  write("art/wood.png", "\x89PNG oak");
  write("Makefile",
        "out/a.mlpk:\n\tmeshbake bake art -o out --images --cache cache --depfile d\n"
        "-include d\n");
  const auto after = [&](const std::string& change) {
    return shell(0, "sleep 0.02\n" + change + "\nmake").out;
  };
  CHECK_THAT(after(""), ContainsSubstring("missing textures of art/a.obj: glow.png"));
  CHECK_THAT(after(""), ContainsSubstring("up to date"));
  CHECK_THAT(after("rm out/*.png"), ContainsSubstring("1 cached"));
  CHECK(imagesOf("out/a.mlpk") == Images{"\x89PNG oak", ""});
  CHECK_THAT(after("printf glow > art/glow.png"), !ContainsSubstring("missing"));
  after("printf elm > art/wood.png");
  CHECK(imagesOf("out/a.mlpk") == Images{"elm", "glow"});
  CHECK_THAT(after(""), ContainsSubstring("up to date"));

  shell(0, "for copy in out/glow-*; do echo my notes > $copy; done");
  const auto before = tree("out");
  expect(2, {"bake", "art/a.obj", "-o", "out/", "--images", "--lod"});
  CHECK((tree("out") == before));
}

TEST_CASE_METHOD(Textured, "an image outside the root is not copied, whatever the cache holds") {
  writeModel("art/a", "../private.png", "../private.png");
  write("private.png", "private");
  expect(0, {"bake", "art/a.obj", "-o", "wide/", "--images", "--cache", "cache"});
  CHECK(tree("wide").size() == 2);
  CHECK_THAT(shell(0, "meshbake bake art/a.obj -o narrow/ --images --cache cache --root art").err,
             ContainsSubstring("'../private.png' is not copied") && ContainsSubstring("--root"));
  CHECK(tree("narrow").size() == 1);
}

TEST_CASE_METHOD(Textured, "checkouts share a cache, unless an absolute path leads into one") {
  for (const std::string checkout : {"one", "two"}) {
    writeModel(checkout + "/art/near", *this / "one/maps/wood.png", "glow.png");
    writeModel(checkout + "/art/far", "/nowhere/maps/wood.png", "C:\\maps\\glow.png");
    write(checkout + "/art/library.obj",
          "mtllib " + std::string(*this / "one/art/far.mtl") + "\n" + gridObj(2));
  }
  const auto bake = [&](int code, const std::string& checkout, const std::string& name) {
    return shell(code, "cd " + checkout + "; name=" + name + R"(
      meshbake bake $PWD/art/$name.obj -o $name.mlpk --cache ../cache
      meshbake bake $PWD/art/$name.obj -o $name-fresh.mlpk -q)")
        .out;
  };
  for (const char* name : {"near", "far", "library"}) bake(0, "one", name);
  CHECK_THAT(bake(0, "two", "near"), !ContainsSubstring("cached"));
  CHECK(read("two/near.mlpk") == read("two/near-fresh.mlpk"));
  CHECK(read("two/near.mlpk") != read("one/near.mlpk"));
  CHECK_THAT(bake(0, "two", "far"), ContainsSubstring("cached"));
  CHECK(read("two/far.mlpk") == read("two/far-fresh.mlpk"));
  CHECK(bake(1, "two", "library").empty());
}

TEST_CASE_METHOD(Textured, "the summary names the textures that do not exist now") {
  writeModel("art/a", "wood.png", "fx/glow.png");
  write("art/wood.png", "wood");
  CHECK_THAT(expect(0, {"bake", "art/a.obj"}).out,
             ContainsSubstring("  missing textures: fx/glow.png\n"));
  const std::string bake = "meshbake bake art --cache cache --report r.json";
  CHECK_THAT(shell(0, bake).out, ContainsSubstring("fx/glow.png"));
  CHECK_THAT(shell(0, "mkdir art/fx; mv art/wood.png art/fx/glow.png\n" + bake).out,
             ContainsSubstring("1 cached") && ContainsSubstring("a.obj: wood.png\n"));
  CHECK_THAT(read("r.json"), ContainsSubstring("\"wood.png\""));
}

TEST_CASE_METHOD(Textured, "unpack embeds the images beside the pack, and none from outside") {
  const std::string png = "\x89PNG\r\n\x1a\n";
  write("art/a.obj", "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
  write("art/a.mtl", "newmtl m\nmap_Kd ../wood.png\n");
  write("wood.png", png + "oak");
  shell(0, "meshbake bake art --images; meshbake unpack packs/a.mlpk -o copied.glb");
  CHECK_THAT(read("copied.glb"), ContainsSubstring(png + "oak"));
  CHECK_THAT(expect(0, {"info", "packs/a.mlpk"}).out, ContainsSubstring("1, of 1 image"));
  shell(0, "meshbake bake art -o art; meshbake unpack art/a.mlpk -o found.glb");
  CHECK_THAT(read("found.glb"), ContainsSubstring(png + "oak"));
  CHECK_THAT(shell(0, "cd art; meshbake unpack a.mlpk -o bare.glb").out,
             ContainsSubstring("without 1 image, such as ../wood.png"));
  CHECK_THAT(read("art/bare.glb"), !ContainsSubstring("oak"));
}

}  // namespace meshbake::test
