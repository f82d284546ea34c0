// What `unpack -o` writes: it reads back as the scene, and Khronos's validator passes it.
//
// The validator is the npm package gltf-validator. Node looks for it from the build folder, so in
// build/node_modules (`npm install --prefix build gltf-validator`), and along NODE_PATH. The tests
// that need it skip without it.

#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "fuzz/random_scene.hpp"
#include "meshbake/error.hpp"
#include "meshbake/export.hpp"
#include "meshbake/import.hpp"
#include "staged_scene.hpp"
#include "support/process.hpp"

namespace meshbake::test {
namespace {

/// As `unpack -o` has it, with the source's images handed back.
Scene throughPack(const Scene& source, const BakeOptions& options = {}) {
  Scene scene = unpackScene(PackFile(bake(source, options).pack));
  scene.images = source.images;
  for (size_t m = 0; m < scene.materials.size(); ++m) {
    for (size_t t = 0; t < scene.materials[m].textures.size(); ++t) {
      const uint32_t image = source.materials[m].textures[t].image;
      const bool is_there =
          image != MB_NONE && (scene.images[image].embedded || exists(scene.images[image].file));
      if (is_there) scene.materials[m].textures[t].image = image;
    }
  }
  return scene;
}

nlohmann::json documentOf(const Array<uint8_t>& glb) {
  const std::string_view text = asText(glb).substr(20);
  return nlohmann::json::parse(text.substr(0, glb[12] | glb[13] << 8 | glb[14] << 16));
}

class Validator {
 public:
  Validator() {
    requireProgram("node");
    if (run({"node", "-e", "require('gltf-validator')"}, {MESHBAKE_BINARY_DIR}).exit_code != 0) {
      reportMissing("the npm package gltf-validator");
    }
  }

  void add(const std::string& name, const Scene& scene) {
    paths_.push_back(folder_ / (std::to_string(paths_.size()) + "-" + name + ".glb"));
    writeFile(paths_.back(), encodeGlb(scene));
  }

  /// A line for each error and warning, but for those warnings that tell of the source's choices.
  [[nodiscard]] std::string complaints() const {
    std::vector<std::string> words = {"node", "-e", R"(
      const ignoredIssues = ['MESH_PRIMITIVE_GENERATED_TANGENT_SPACE', 'IMAGE_FEATURES_UNSUPPORTED'];
      (async () => {
        for (const file of process.argv.slice(1)) {
          const bytes = new Uint8Array(require('fs').readFileSync(file));
          const report = await require('gltf-validator').validateBytes(bytes, {ignoredIssues});
          for (const m of report.issues.messages.filter((m) => m.severity < 2).slice(0, 4))
            console.log(file, m.code, m.pointer, m.message);
        }
        console.log('done');
      })();)"};
    words.insert(words.end(), paths_.begin(), paths_.end());
    return run(words, {MESHBAKE_BINARY_DIR}).out;
  }

 private:
  TempFolder folder_;
  std::vector<std::string> paths_;
};

}  // namespace

TEST_CASE("The tree, materials, images and custom attributes go to GLB and back") {
  const Scene source = stagedScene();
  const TempFolder folder;
  writeFile(folder / "a.glb", encodeGlb(throughPack(source)));
  const Scene back = importModel(folder / "a.glb").scene;

  REQUIRE(back.nodes.size() == source.nodes.size());
  for (const Node& node : back.nodes) {
    const Node& theirs = source.nodes.at(node.source);
    CHECK(std::tie(node.name, node.trs, node.hidden, node.extras) ==
          std::tie(theirs.name, theirs.trs, theirs.hidden, theirs.extras));
    CHECK((node.parent == MB_NONE ? MB_NONE : back.nodes[node.parent].source) == theirs.parent);
  }
  CHECK(back.nodes[back.skins.at(0).joints[0].node].source == kHand);
  REQUIRE(back.instances.size() == source.instances.size());
  const Instance& tuft = back.instances.back();
  CHECK(back.custom_attributes.at(tuft.custom.at(0).attribute) == source.custom_attributes[1]);
  CHECK(tuft.custom[0].value == source.instances.back().custom[0].value);
  CHECK(tuft.matrix == source.instances.back().matrix);

  const Material& clay = back.materials[back.instances[0].material];
  CHECK(clay.textures == source.materials[0].textures);
  CHECK(clay.extensions == source.materials[0].extensions);
  CHECK(clay.extras == source.materials[0].extras);
  CHECK(back.materials[tuft.material].emissive == source.materials[1].emissive);
  REQUIRE(back.images.size() == 1);
  CHECK(readImage(back.images[0]) == redPixel());

  const Attribute& wind = back.meshes[back.instances[0].mesh].attributes.back();
  CHECK(back.custom_attributes.at(wind.index) == source.custom_attributes[0]);
  CHECK(std::ranges::is_permutation(wind.values, source.meshes[0].attributes.back().values));
}

TEST_CASE("A texture that glTF cannot show is listed in its material's extras") {
  Scene scene = stagedScene();
  SECTION("no image") {
    scene.images.clear();
  }
  SECTION("a format that glTF lacks") {
    scene.images[0].bytes[1] = 'Q';
  }
  SECTION("no UVs") {
    scene = throughPack(scene, {.attributes = {"position"}});
  }
  const nlohmann::json document = documentOf(encodeGlb(scene));
  const nlohmann::json& clay = document.at("materials").at(0);
  CHECK_FALSE(document.contains("images"));
  CHECK(clay.at("extras").at("textures").size() == 3);
  CHECK(clay.at("extras").at("sound") == "thud");
  CHECK(clay.at("extensions").dump() ==
        R"({"KHR_materials_transmission":{"transmissionFactor":0.5}})");
}

TEST_CASE("What is below a hidden node stays hidden where the GLB moves it") {
  Scene scene = stagedScene();
  scene.nodes[kCellar].trs->scale = {0, 0, 0};
  scene.nodes[kCellar].matrix = compose(*scene.nodes[kCellar].trs);
  scene.nodes[kBody].parent = kCellar;
  const TempFolder folder;
  writeFile(folder / "a.glb", encodeGlb(scene));
  const Scene back = importModel(folder / "a.glb").scene;
  const std::vector<bool> hidden = hiddenNodes(back.nodes);
  REQUIRE(back.instances.size() == scene.instances.size());
  for (const Instance& instance : back.instances) {
    CHECK(hidden[instance.node] == (instance.name == "crate" || instance.name == "body"));
  }
}

TEST_CASE("The validator passes the GLBs of unruly scenes", "[unsanitized]") {
  Validator validator;
  validator.add("rigged", throughPack(riggedScene()));
  Scene staged = stagedScene();
  validator.add("staged", throughPack(staged));
  validator.add("bare", throughPack(staged, {.attributes = {"position", "tangent", "weights"}}));
  staged.nodes[kBody].parent = kCar;
  staged.nodes[kHand].parent = MB_NONE;
  staged.skins[0].joints[2].node = kHip;
  staged.materials[0].extensions = R"({"KHR_materials_anisotropy":{"anisotropyStrength":1}})";
  staged.meshes[1].attributes[0].values[1] = 7;     // A long normal,
  staged.meshes[1].attributes[4].values[0] = 1.5F;  // and a bright colour.
  validator.add("odd", throughPack(staged, {.attributes = {}, .lossless = true}));
  for (uint32_t seed = 0; seed < 60; ++seed) {
    RandomScenes random(seed);
    const Scene scene = random.scene(40);
    validator.add("random", throughPack(scene, random.options()));
  }
  CHECK(validator.complaints() == "done\n");
}

TEST_CASE("The validator passes the GLBs of public models", "[unsanitized]") {
  Validator validator;
  size_t count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(corpusPath("formats"))) {
    if (!isModelFile(entry.path())) continue;
    std::optional<Scene> source;
    try {
      source = importModel(entry.path()).scene;
    } catch (const Error&) {
      continue;  // The importers' tests say which are refused.
    }
    validator.add(textOf(entry.path().filename()), throughPack(*source));
    ++count;
  }
  CHECK(count > 50);
  CHECK(validator.complaints() == "done\n");
}

}  // namespace meshbake::test
