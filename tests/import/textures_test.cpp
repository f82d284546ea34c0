#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "import/models.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Uris = std::vector<std::string>;

/// Imports props/chair/a.obj, with one material per path, under the root `folder`.
ImportedModel loadNaming(TempFolder& folder, const Uris& paths,
                         const std::string& library = "a.mtl") {
  std::string obj = "mtllib " + library + "\nv 0 0 0\nv 1 0 0\nv 0 1 0\n";
  std::string mtl;
  for (size_t i = 0; i < paths.size(); ++i) {
    obj += fmt::format("usemtl m{}\nf 1 2 3\n", i);
    mtl += fmt::format("newmtl m{}\nmap_Kd {}\n", i, paths[i]);
  }
  const auto model = folder.write("props/chair/a.obj", obj);
  folder.write("props/chair/" + library, mtl);
  return load(model, {.root = folder.path()});
}

Uris urisOf(const ImportedModel& model) {
  Uris uris;
  for (const Material& material : model.scene.materials)
    uris.push_back(material.textures.at(0).uri);
  return uris;
}

TEST_CASE("Relative references and URLs stay, with forward slashes, and share their images") {
  TempFolder folder;
  const ImportedModel model = loadNaming(folder, {R"(.\maps\\a b.png)", R"("maps/a b.png")",
                                                  "../../../a.png", "https://example.com/a.png"});
  CHECK(urisOf(model) ==
        Uris{"maps/a b.png", "maps/a b.png", "../../../a.png", "https://example.com/a.png"});
  REQUIRE(model.scene.images.size() == 3);
  CHECK(model.scene.images[0].file == folder / "props/chair/maps/a b.png");
  CHECK((model.scene.images[1].file.empty() && model.scene.images[2].file.empty()));
  CHECK((model.files.size() == 2 && model.warnings.empty()));
  CHECK(urisOf(loadNaming(folder, {"#1.png"})) == Uris{"./#1.png"});
}

TEST_CASE("An absolute reference under the root becomes relative to the model") {
  TempFolder folder;
  const std::string root = folder.path();
  const ImportedModel model =
      loadNaming(folder, {root + "/maps/a.png", "file://" + root + "/props/chair/b%20c.png"});
  CHECK(urisOf(model) == Uris{"../../maps/a.png", "b c.png"});
  CHECK(model.warnings.empty());
}

TEST_CASE("A reference from another machine is found by the end of its path") {
  TempFolder folder;
  for (const char* name : {"maps/wood/a.png", "maps/metal/a.png", "props/chair/a.png",
                           "props/chair/textures/b.png", "props/chair/c.png"})
    folder.write(name, "");
  const ImportedModel model =
      loadNaming(folder, {R"(D:\game\maps\wood\a.png)", "/Volumes/game/maps/metal/a.png",
                          R"(\\host\share\b.png)", R"(..\..\..\..\Users\me\c.png)"});
  CHECK(urisOf(model) ==
        Uris{"../../maps/wood/a.png", "../../maps/metal/a.png", "textures/b.png", "c.png"});
  CHECK(model.warnings.empty());
  // Another result would follow if this file appeared.
  CHECK(std::ranges::count(model.files, folder / "props/chair/b.png") == 1);
}

TEST_CASE("References that are not found stay distinct, and name no drive or user") {
  CHECK(urisOf(loadCase("obj/same_name.obj")) == Uris{"wood/albedo.png", "metal/albedo.png"});
  TempFolder folder;
  const ImportedModel model = loadNaming(folder, {"C:/Users/one/a.png", "/home/two/a.png", "a.png",
                                                  "file:///C:/art/b.png", R"(..\..\C:\art\c.png)"});
  CHECK(urisOf(model) == Uris{"2/a.png", "1/a.png", "a.png", "b.png", "c.png"});
  CHECK(model.warnings.size() == 1);
}

TEST_CASE("A map's path begins at its material library, or failing that at the model") {
  TempFolder folder;
  folder.write("props/chair/b.png", "");
  CHECK(urisOf(loadNaming(folder, {"maps/a.png", "b.png"}, "../shared/a.mtl")) ==
        Uris{"../shared/maps/a.png", "b.png"});
}

TEST_CASE("MTL keeps wrap modes, strengths, indices and the statements that have no field") {
  TempFolder folder;
  folder.write("a.mtl",
               "newmtl unused\nnewmtl a\nKd 0 0 0\nKs 1 .5 0\nillum 2\nmap_Kd -clamp on "
               "a.png\nnorm -bm 0.5 b.png\n");
  const Material material =
      load(folder.write("a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"))
          .scene.materials.at(0);
  CHECK((material.source == 1 && material.base_color[0] == 1));
  CHECK(material.extras == R"({"Ks":[1,0.5,0],"illum":2})");
  CHECK(material.textures.at(0).sampler == Sampler{MB_WRAP_CLAMP, MB_WRAP_CLAMP});
  CHECK(material.textures.at(1).strength == 0.5);
}

}  // namespace
}  // namespace meshbake::test
