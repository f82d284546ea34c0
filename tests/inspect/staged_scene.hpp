#pragma once

#include "rigged_scene.hpp"

namespace meshbake::test {

/// A PNG of one red pixel.
inline Array<uint8_t> redPixel() {
  return {0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A, 0x00, 0x00, 0x00, 0x0D, 0x49, 0x48,
          0x44, 0x52, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x01, 0x08, 0x02, 0x00, 0x00,
          0x00, 0x90, 0x77, 0x53, 0xDE, 0x00, 0x00, 0x00, 0x0C, 0x49, 0x44, 0x41, 0x54, 0x78,
          0x9C, 0x63, 0xF8, 0xCF, 0xC0, 0x00, 0x00, 0x03, 0x01, 0x01, 0x00, 0xC9, 0xFE, 0x92,
          0xEF, 0x00, 0x00, 0x00, 0x00, 0x49, 0x45, 0x4E, 0x44, 0xAE, 0x42, 0x60, 0x82};
}

/// The nodes of stagedScene(), of which kWheels is the first of kWheelCount.
enum StagedNode : uint32_t {
  kCar,
  kSocket,
  kCellar,
  kCrate,
  kHip,
  kArm,
  kHand,
  kBody,
  kGrass,
  kWheels
};
inline constexpr uint32_t kWheelCount = 10;

/// riggedScene()'s meshes, with all that ties a pack to its source. The torus makes wheels, the
/// sheet is a body, and the box is a hidden crate and three tufts of grass.
inline Scene stagedScene() {
  Scene scene = riggedScene();
  scene.meshes[0] = torus(12, 8, true);
  const auto add_node = [&](std::string name, uint32_t parent, const Trs& trs) {
    const auto source = static_cast<uint32_t>(scene.nodes.size());
    scene.nodes.push_back({std::move(name), parent, compose(trs), false, false, source, "", trs});
  };
  add_node("car", MB_NONE, {{1e6 + 0.1, 2, 3}, {0, 0.6, 0, 0.8}, {2, 2, 2}});
  add_node("socket", kCar, {{0, 1, 0}});
  add_node("cellar", MB_NONE, {{0, -3, 0}});
  add_node("crate", kCellar, {});
  add_node("hip", MB_NONE, {{0, 2, 0}});
  add_node("arm", kHip, {{0, 1, 0}});
  add_node("hand", kArm, {{0, -2, 0}});
  add_node("body", MB_NONE, {});
  add_node("grass", MB_NONE, {{0, 0, 4}});
  for (uint32_t i = 0; i < kWheelCount; ++i) add_node("wheel", kCar, {{1.0 * i, 0, 0}});
  scene.nodes[kSocket].extras = R"({"slot":"roof \"rack\"","load":[1,2.5]})";
  scene.nodes[kCellar].hidden = true;
  scene.skins[0].joints[0].node = kHand;
  scene.skins[0].joints[1].node = kHip;
  scene.skins[0].joints[2].node = kArm;

  const std::vector<Matrix> worlds = worldMatrices(scene.nodes);
  scene.instances.clear();
  const auto place = [&](uint32_t node, uint32_t mesh, uint32_t material) -> Instance& {
    return scene.instances.emplace_back(
        Instance{scene.nodes[node].name, mesh, material, MB_NONE, worlds[node], node});
  };
  for (uint32_t i = 0; i < kWheelCount; ++i) place(kWheels + i, 0, 0);
  place(kBody, 1, 0).skin = 0;
  place(kCrate, 2, 1);
  for (const float tint : {0.0F, 0.25F, 0.7F}) {
    Instance& tuft = place(kGrass, 2, 1);
    tuft.matrix[12] = 8 * tint;
    tuft.custom = {{1, {tint, 1, 0.5F, 0}}};
  }

  scene.custom_attributes = {{"_WIND", 2}, {"_COLOR_0", 3}};
  Attribute wind = {MB_CUSTOM, 0, {}};
  for (size_t v = 0; v < scene.meshes[0].vertexCount(); ++v) {
    wind.values.insert(wind.values.end(), {std::sqrt(static_cast<float>(v)), -1e-9F, 0, 0});
  }
  scene.meshes[0].attributes.push_back(std::move(wind));

  scene.images.push_back({"red", "image/png", true, {}, 0, 0, redPixel()});
  Material& clay = scene.materials[0];
  const Sampler pixelated = {MB_WRAP_CLAMP, MB_WRAP_MIRROR, MB_FILTER_NEAREST,
                             MB_FILTER_NEAREST_MIPMAP_LINEAR};
  clay.textures = {{"baseColor", "#0", 0, {0, 0}, {1, 1}, 0, pixelated, 1, 0, 0},
                   {"occlusion", "#0", 0, {0.5F, 0}, {2, 2}, 1, {}, 0.5F, 0, 1},
                   {"transmission", "#0", 0, {0, 0}, {1, 1}, 0, {}, 1, 0, 1}};
  clay.source = 0;
  clay.extensions =
      R"({"KHR_materials_transmission":{"transmissionFactor":0.5,"transmissionTexture":{"index":1}}})";
  clay.extras = R"({"sound":"thud"})";
  scene.materials[1].source = 1;
  scene.materials[1].extensions = R"({"KHR_materials_emissive_strength":{"emissiveStrength":4}})";
  return scene;
}

}  // namespace meshbake::test
