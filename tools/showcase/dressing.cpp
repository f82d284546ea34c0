// Every number here was chosen by eye.

#include "dressing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <glm/gtc/noise.hpp>
#include <numbers>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "meshbake/bake.hpp"
#include "preview/frame.hpp"
#include "preview/rasterizer.hpp"

namespace meshbake {
namespace {

using glm::vec2;
using glm::vec3;
using glm::vec4;
using preview::Image;

constexpr float kTurn = 2 * std::numbers::pi_v<float>;

/// From 0 to 1.
float randomOf(uint64_t seed) {
  return static_cast<float>(scatter(seed) >> 40) / (1 << 24);
}

/// About -1 to 1, and it tiles.
float cloud(vec2 uv, float cells) {
  float sum = 0;
  for (const float octave : {1, 2, 4, 8, 16})
    sum += perlin(uv * cells * octave, vec2(cells * octave)) / octave;
  return sum;
}

/// `color` gives the numbers as they are stored.
Image paint(uint32_t side, const std::function<vec4(vec2)>& color) {
  Image image({side, side});
  parallelFor(image.pixels.size(), [&](size_t i) {
    const vec2 uv = (vec2(glm::uvec2(i % side, i / side)) + 0.5F) / static_cast<float>(side);
    image.pixels[i] = std::bit_cast<preview::Pixel>(packUnorm4x8(color(uv)));
  });
  return image;
}

Image normalMap(uint32_t side, const std::function<float(vec2)>& height) {
  const float step = 0.5F / static_cast<float>(side);
  return paint(side, [&](vec2 uv) {
    const auto slope = [&](vec2 way) { return (height(uv + way) - height(uv - way)) / (2 * step); };
    return vec4(normalize(vec3(-slope({step, 0}), slope({0, step}), 1)) / 2.0F + 0.5F, 1);
  });
}

Texture& addTexture(Scene& scene, Material& material, const char* slot, const Image& image) {
  const auto index = static_cast<uint32_t>(scene.images.size());
  scene.images.push_back({.embedded = true, .bytes = encodePng(image)});
  material.textures.push_back({.slot = slot, .uri = "#" + std::to_string(index), .image = index});
  return material.textures.back();
}

template <class Item>
Item& named(std::vector<Item>& items, std::string_view name) {
  return items.at(std::ranges::find(items, name, &Item::name) - items.begin());
}

/// A stone of a floor that is laid in rings.
struct Stone {
  vec3 color;
  float height;

  explicit Stone(vec2 uv) {
    const vec2 place = (uv - 0.5F) * 8.0F;
    const float rings = length(place) * 5;
    const auto ring = static_cast<int>(rings);
    const float along = (std::atan2(place.x, place.y) / kTurn + 1) * (ring < 10 ? 36.0F : 72.0F) +
                        0.5F * (ring % 2);
    const auto index = static_cast<int>(along);
    const vec2 inside = 0.5F - abs(fract(vec2(rings, along)) - 0.5F);
    height = glm::smoothstep(0.0F, 0.09F, std::min(inside.x, 1.4F * inside.y));
    const bool is_star =
        ring >= 10 && ring < 17 &&
        std::abs(std::fmod(index + 0.5F * (1 - ring % 2), 6.0F) - 3) < 0.5F * (16.5F - ring);
    color = ring >= 18                ? vec3(0.62, 0.6, 0.58)
            : ring == 17 || ring == 6 ? vec3(0.72, 0.33, 0.2)
            : is_star                 ? vec3(0.88, 0.82, 0.68)
                                      : vec3(0.13, 0.3, 0.48);
    color *= (0.85F + 0.25F * randomOf(ring * 1000 + index) + 0.07F * cloud(uv, 24)) *
             (0.45F + 0.55F * height);
  }
};

/// Lays stones in relief on the top step, and gives all the steps UVs as seen from above.
void layFloor(Mesh& steps) {
  constexpr uint32_t kSpokes = 576;
  constexpr uint32_t kRings = 142;
  constexpr float kWidth = 8.1F;  // Of the texture.
  const auto first = static_cast<uint32_t>(steps.vertexCount());
  for (uint32_t i = 0; i < kSpokes * (kRings + 1); ++i) {
    const uint32_t ring = i / kSpokes;
    const float angle = kTurn * static_cast<float>(i % kSpokes) / kSpokes;
    const vec2 place = vec2(std::sin(angle), std::cos(angle)) * (static_cast<float>(ring) / 320);
    steps.positions.insert(
        steps.positions.end(),
        {place.x * kWidth, 0.002F + 0.008F * Stone(place + 0.5F).height, place.y * kWidth});
    if (ring < 2) continue;
    const uint32_t here = first + i;
    const uint32_t next = first + ring * kSpokes + (i + 1) % kSpokes;
    steps.indices.insert(steps.indices.end(),
                         {here, next, next - kSpokes, here, next - kSpokes, here - kSpokes});
  }
  steps.triangle_ids.clear();
  steps.attributes = {{MB_UV}};
  for (size_t i = 0; i < steps.positions.size(); ++i) {
    if (i % 3 != 1) steps.attributes[0].values.push_back(steps.positions[i] / kWidth + 0.5F);
  }
}

void paintMaterials(Scene& scene) {
  Material& floor = named(scene.materials, "Slate");
  floor.base_color = {1, 1, 1, 1};
  floor.roughness = 0.45F;
  addTexture(scene, floor, "baseColor",
             paint(2048, [](vec2 uv) { return vec4(Stone(uv).color, 1); }));

  addTexture(
      scene, named(scene.materials, "Marble"), "baseColor", paint(512, [](vec2 uv) {
        const float vein =
            std::pow(1 - std::abs(std::sin((uv.x + uv.y + 0.5F * cloud(uv, 3)) * kTurn)), 5.0F);
        return vec4(
            mix(vec3(1, 0.98, 0.95), vec3(0.6, 0.58, 0.6), 0.7F * vein + 0.15F * cloud(uv, 5)), 1);
      }));
  Material& gold = named(scene.materials, "Gold");
  gold.base_color = {1, 0.66F, 0.2F, 1};
  gold.roughness = 0.24F;
  addTexture(scene, gold, "normal",
             normalMap(256, [](vec2 uv) { return perlin(uv * 16.0F, vec2(16)) / 600; }));

  named(scene.materials, "Glaze").base_color = {0.01F, 0.2F, 0.3F, 1};
}

vec4 ivyLeaf(vec2 uv) {
  const vec2 place = uv - vec2(0.5, 0.62);
  const float angle = std::abs(std::atan2(place.x, -place.y));
  const float lobe = std::abs(glm::fract(angle / 1.1F + 0.5F) - 0.5F);
  const float edge = (0.58F - 0.11F * angle) * (1 - 0.65F * lobe);
  const float vein = std::exp(-lobe * length(place) * 70);
  return {mix(vec3(0.24, 0.5, 0.15), vec3(0.7, 0.85, 0.45), 0.7F * vein),
          length(place) < edge ? 1 : 0};
}

void addLeaf(Mesh& ivy, vec3 center, vec3 outward, float size) {
  const auto first = static_cast<uint32_t>(ivy.vertexCount());
  const auto jitter = [&](uint64_t k) {
    const uint64_t seed = 16 * uint64_t{first} + 3 * k;
    return vec3(randomOf(seed), randomOf(seed + 1), randomOf(seed + 2)) - 0.5F;
  };
  const vec3 normal = normalize(outward + vec3(0, 0.5, 0) + 1.2F * jitter(0));
  const vec3 right = normalize(cross(vec3(0, -1, 0) + 1.5F * jitter(1), normal));
  const vec3 tint = vec3(0.75, 0.8, 0.6) + vec3(0.5, 0.1, 0) * jitter(2).x + 0.5F * jitter(2).y;
  for (const vec2 uv : {vec2(0, 1), vec2(1, 1), vec2(1, 0), vec2(0, 0)}) {
    const vec3 point = center + 0.07F * jitter(3) +
                       size * (right * (uv.x - 0.5F) + cross(normal, right) * (0.5F - uv.y));
    ivy.positions.insert(ivy.positions.end(), {point.x, point.y, point.z});
    ivy.attributes[0].values.insert(ivy.attributes[0].values.end(), {uv.x, uv.y});
    ivy.attributes[1].values.insert(ivy.attributes[1].values.end(), {tint.x, tint.y, tint.z, 1});
  }
  for (const uint32_t corner : {0, 1, 2, 0, 2, 3}) ivy.indices.push_back(first + corner);
}

void growIvy(Scene& scene) {
  Mesh ivy = {.name = "Ivy", .attributes = {{MB_UV}, {MB_COLOR}}};
  for (size_t n = 0; n < scene.instances.size(); ++n) {
    const Instance& instance = scene.instances[n];
    const glm::mat4 matrix = toGlm(instance.matrix);
    const auto leaf = [&](vec3 place, vec3 outward, float size) {
      addLeaf(ivy, matrix * vec4(place, 1), matrix * vec4(outward, 0), size);
    };
    if (instance.name.starts_with("Column")) {
      for (int i = 0; i < 175; ++i) {
        const float y = 0.1F + 0.016F * static_cast<float>(i);
        const float angle = (y * 0.9F + randomOf(n)) * kTurn;
        const vec3 outward(std::sin(angle), 0, std::cos(angle));
        leaf(outward * (0.28F - 0.02F * y) + vec3(0, y, 0), outward, 0.15F);
      }
    } else if (instance.name.starts_with("Beam")) {
      for (int i = -15; i < 15; ++i) {
        const auto length = 3 + static_cast<int>(15 * std::pow(randomOf(ivy.vertexCount()), 3.0F));
        for (int k = 0; k < length; ++k)
          leaf({0.05 * i, 0.42 - 0.06 * k, -0.32}, {0, 0, -1}, 0.15F);
      }
    } else if (instance.name.ends_with("topiary")) {
      const Mesh& bush = scene.meshes[instance.mesh];
      for (size_t i = 0; i < bush.vertexCount(); ++i) {
        const vec3 place(bush.positions[3 * i], bush.positions[3 * i + 1],
                         bush.positions[3 * i + 2]);
        leaf(place, unitOrZero(place * vec3(1, 0, 1)), 0.11F);
      }
    }
  }
  Material material = {
      .name = "Ivy", .roughness = 0.5F, .alpha_mode = MB_ALPHA_MASK, .double_sided = true};
  addTexture(scene, material, "baseColor", paint(128, ivyLeaf));
  scene.instances.push_back({"Ivy", static_cast<uint32_t>(scene.meshes.size()),
                             static_cast<uint32_t>(scene.materials.size())});
  scene.meshes.push_back(std::move(ivy));
  scene.materials.push_back(std::move(material));
}

/// An occlusion map on a second UV set: what stands on the floor, as the key light sees it.
void paintShadow(Scene& scene) {
  Scene standing = scene;
  std::erase_if(standing.instances,
                [](const Instance& it) { return it.name == "Steps" || it.name == "Inlay"; });
  const preview::Settings light = {
      .size = {1024, 1024},
      .camera = {.target = {0, 1, 0}, .yaw = -1.5, .pitch = 0.75, .distance = 14}};
  Image shadow = rasterize(preview::Model(PackFile(bake(standing).pack)), light);
  for (preview::Pixel& pixel : shadow.pixels) pixel[0] = pixel == preview::kBackground ? 255 : 0;
  for (int i = 0; i < 2; ++i) shadow = halve(shadow, preview::Encoding::kLinear);
  addTexture(scene, named(scene.materials, "Slate"), "occlusion", shadow).uv_set = 1;
  Mesh& steps = named(scene.meshes, "Steps");
  Array<float>& uvs = steps.attributes.emplace_back(MB_UV, 1).values;
  for (size_t i = 0; i < steps.positions.size(); i += 3) {
    const glm::dvec3 place(steps.positions[i], steps.positions[i + 1], steps.positions[i + 2]);
    const vec2 uv = light.camera.project(place, light.size) / 1024.0;
    uvs.insert(uvs.end(), {uv.x, uv.y});
  }
}

}  // namespace

void dress(Scene& scene) {
  layFloor(named(scene.meshes, "Steps"));
  paintMaterials(scene);
  growIvy(scene);
  paintShadow(scene);
  // Copies lie box to box, so a speck on each side gives them room.
  for (const double x : {-6.5, 6.5}) {
    Instance speck = named(scene.instances, "Ball 1");
    speck.matrix = compose({.translation = {x, 0, 0}, .scale = {1e-4, 1e-4, 1e-4}});
    scene.instances.push_back(speck);
  }
}

}  // namespace meshbake
