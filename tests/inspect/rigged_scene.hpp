#pragma once

#include <cmath>

#include "shapes/shapes.hpp"

namespace meshbake::test {

/// A scene with one of everything. Mesh 0 is a closed torus with normals and UVs, placed plainly
/// and mirrored with shear; mesh 1 a sheet with every other attribute, a skin and morph targets;
/// mesh 2 a double-sided box.
inline Scene riggedScene() {
  Scene scene = sceneOf({torus(64, 32, true), terrain(6), box({0, 0, 0}, {1, 2, 3})});
  Mesh& sheet = scene.meshes[1];
  const auto add = [&](MbSemantic semantic, uint32_t index, const auto& value_at) {
    Attribute attribute = {semantic, index, {}};
    for (size_t v = 0; v < sheet.vertexCount(); ++v) {
      const std::array<float, 4> value = value_at(static_cast<float>(v) / sheet.vertexCount());
      attribute.values.insert(attribute.values.end(), value.begin(),
                              value.begin() + mbComponentCount(semantic));
    }
    sheet.attributes.push_back(std::move(attribute));
  };
  using Value = std::array<float, 4>;
  add(MB_NORMAL, 0, [](float t) { return Value{0, std::cos(t), std::sin(t)}; });
  add(MB_TANGENT, 0, [](float t) { return Value{1, 0, 0, t < 0.5F ? 1.0F : -1.0F}; });
  add(MB_UV, 0, [](float t) { return Value{t, 1 - t}; });
  add(MB_UV, 1, [](float t) { return Value{900 * t, -t}; });
  add(MB_COLOR, 0, [](float t) { return Value{t, t * t, 0.5F, 1}; });
  add(MB_JOINTS, 0, [](float) { return Value{0, 1, 2, 0}; });
  add(MB_WEIGHTS, 0, [](float t) { return Value{0.7F - t / 2, 0.2F + t / 2, 0.1F, 0}; });
  add(MB_MORPH_POSITION, 0, [](float t) { return Value{0, t, 0}; });
  add(MB_MORPH_POSITION, 1, [](float t) { return Value{1 - t, 0, 0.2F}; });
  add(MB_MORPH_NORMAL, 1, [](float t) { return Value{t / 4, 0, 0}; });
  sheet.morph_targets = {{"smile", 0.25F}, {"frown", 0}};

  Skin rig = {"rig", {{"hand", 2}, {"hip"}, {"arm", 1}}};
  for (size_t j = 0; j < rig.joints.size(); ++j) {
    rig.joints[j].rest[13] = 1.0 + j;
    rig.joints[j].inverse_bind[13] = -1.0 - j;
  }
  scene.skins = {rig};
  scene.instances[1].skin = 0;

  scene.materials = {
      {"clay", {0.5F, 0.25F, 0.125F, 1}, {0, 0, 0}, 0, 1, 0.5F, MB_ALPHA_OPAQUE, false, {}},
      {"net \"blue\"\n", {0, 0, 1, 0.5F}, {4, 2, 0}, 1, 0.25F, 0.3F, MB_ALPHA_MASK, true, {}}};
  scene.instances[2].material = 1;
  scene.instances.push_back(
      {"", 0, 0, MB_NONE, {-2, 0, 0, 0, 1, 1, 0, 0, 0, 0.5, 3, 0, 7, 8, 9, 1}});
  for (size_t i = 0; i < scene.instances.size(); ++i) {
    scene.instances[i].name = "nœud " + std::to_string(i);
    if (i < scene.meshes.size()) scene.meshes[i].name = "mesh " + std::to_string(i);
  }
  return scene;
}

}  // namespace meshbake::test
