#include "scenes.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "meshbake/import.hpp"
#include "preview/frame.hpp"
#include "support/folders.hpp"

namespace meshbake::test {

Scene squareScene() {
  return {.meshes = {{.name = "square",
                      .positions = {-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0},
                      .indices = {0, 1, 2, 0, 2, 3}}},
          .materials = {{}},
          .instances = {{}}};
}

Scene awkwardScene() {
  Scene scene = importModel(sourcePath("data/sample.glb")).scene;
  const auto mesh_of = [&](std::string_view node) {
    return std::ranges::find(scene.instances, node, &Instance::name)->mesh;
  };
  scene.meshes[mesh_of("Pedestal")].attributes.clear();
  Mesh& ball = scene.meshes[mesh_of("Ball 1")];
  Attribute& colors = ball.attributes.emplace_back(MB_COLOR);
  for (size_t i = 0; i < ball.vertexCount(); ++i) {
    colors.values.insert(colors.values.end(), {1, 1.0F * i / ball.vertexCount(), 0.5F, 1});
  }

  const uint32_t knot = mesh_of("Knot");
  const auto add = [&](uint32_t mesh, uint32_t material, const Matrix& matrix) {
    scene.instances.push_back({.mesh = mesh, .material = material, .matrix = matrix});
  };
  add(knot, 0, {-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -4, 2, 2, 1});
  add(knot, 1, {0.3, 0, 0, 0, 0.5, 1.6, 0, 0, 0, 0, 2, 0, 4, 2, 1, 1});
  add(knot, 2, {0, 0, 0.8, 0, 0, 0.3, 0, 0, 2, 0, 0, 0, 0, 4.5, 0, 1});
  scene.meshes.push_back(squareScene().meshes[0]);
  add(scene.meshes.size() - 1, 3, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, -4.2, 1});

  Mesh open = scene.meshes[knot];
  open.indices.resize(open.indices.size() / 6 * 3);
  scene.meshes.push_back(open);
  scene.materials.push_back({.double_sided = true});
  for (const double x : {-1, 1}) {
    add(scene.meshes.size() - 1, scene.materials.size() - 1,
        {x, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 2 * x, 1.5, 4, 1});
  }
  return scene;
}

preview::Model modelOf(const Scene& scene, const BakeOptions& options, uint32_t copies) {
  PackFile file(bake(scene, options).pack);
  auto materials = std::make_shared<preview::Materials>(file.pack(), preview::imagesOf(scene));
  return preview::Model(std::move(file), copies, std::move(materials));
}

preview::Settings framing(const preview::Model& model, preview::Size size) {
  preview::Settings settings{.size = size};
  settings.camera.frame(model.box(), size);
  return settings;
}

preview::Settings headOn() {
  const preview::Size size = {100, 100};
  return {.size = size, .camera = {.yaw = 0, .pitch = 0, .distance = focalLength(size) / 25}};
}

preview::Image imageOf(uint32_t width, std::initializer_list<preview::Pixel> pixels) {
  preview::Image image({width, static_cast<uint32_t>(pixels.size() / width)});
  image.pixels.assign(pixels);
  return image;
}

double coverage(const preview::Image& image) {
  return 1 - 1.0 * std::ranges::count(image.pixels, preview::kBackground) / image.pixels.size();
}

Validation::Validation() {
#ifndef _WIN32
  // Lets a test that is run by hand find lavapipe and the layers that were installed with Vulkan.
  setenv("VK_ADD_DRIVER_FILES", MESHBAKE_VULKAN_DATA "/icd.d", 0);
  setenv("VK_ADD_LAYER_PATH", MESHBAKE_VULKAN_DATA "/explicit_layer.d", 0);
#endif
}

Validation::~Validation() {
  CHECK(messages_ == "");  // NOLINT(readability-container-size-empty): shows the messages.
}

preview::DeviceRequest Validation::request() {
  if (kIsWindows) return {};  // Wine offers no layers.
  return {.on_validation_message = [this](std::string_view text) { (messages_ += text) += '\n'; }};
}

}  // namespace meshbake::test
