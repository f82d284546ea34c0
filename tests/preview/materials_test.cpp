#include <png.h>
#include <turbojpeg.h>
#include <webp/encode.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numbers>

#include "preview/frame.hpp"
#include "preview/rasterizer.hpp"
#include "scenes.hpp"

using namespace meshbake;
using namespace meshbake::preview;
using namespace meshbake::test;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr Pixel kRed = {255, 0, 0, 255};
constexpr Pixel kLime = {0, 255, 0, 255};
constexpr Pixel kBlue = {0, 0, 255, 255};
constexpr Pixel kWhite = {255, 255, 255, 255};
using Quarters = std::array<Pixel, 4>;

/// The square, with UVs that show an image upright.
struct Card {
  Scene scene = squareScene();
  Material& material = scene.materials[0];

  Card() {
    scene.meshes[0].attributes = {{MB_UV, 0, {0, 1, 1, 1, 1, 0, 0, 0}}};
    material.unlit = true;
  }

  Texture& add(const std::string& slot, Array<uint8_t> file) {
    const auto index = static_cast<uint32_t>(scene.images.size());
    scene.images.push_back({.embedded = true, .bytes = std::move(file)});
    material.textures.push_back({.slot = slot,
                                 .uri = "#" + std::to_string(index),
                                 .sampler = {.mag_filter = MB_FILTER_NEAREST},
                                 .image = index});
    return material.textures.back();
  }
  Texture& add(const std::string& slot, const Image& image) { return add(slot, encodePng(image)); }
  Texture& addQuarters() { return add("baseColor", imageOf(2, {kRed, kLime, kBlue, kWhite})); }

  [[nodiscard]] Image picture() const { return rasterize(modelOf(scene), headOn()); }
  [[nodiscard]] Pixel middle() const { return pixelAt(picture(), 50, 50); }
  [[nodiscard]] Quarters quarters() const {
    const Image it = picture();
    return {pixelAt(it, 37, 37), pixelAt(it, 62, 37), pixelAt(it, 37, 62), pixelAt(it, 62, 62)};
  }
};

Image noise(uint32_t side) {
  Image image({side, side});
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    image.pixels[i] = {static_cast<uint8_t>(scatter(i) >> 56), 90, 30, 255};
  }
  return image;
}

Array<uint8_t> encodeAs(std::string_view format, const Image& image) {
  const auto [width, height] = image.size;
  const uint8_t* const rgba = image.pixels[0].data();
  uint8_t* bytes = nullptr;
  size_t size = 0;
  if (format == "PNG") return encodePng(image);
  if (format == "WebP") {
    size = WebPEncodeLosslessRGBA(rgba, width, height, 4 * width, &bytes);
  } else {
    // By the interface of version 2, which the Windows build has too.
    const std::unique_ptr<void, decltype(&tjDestroy)> jpeg(tjInitCompress(), tjDestroy);
    Array<uint8_t> file(tjBufSize(width, height, TJSAMP_444));
    uint8_t* start = file.data();
    unsigned long length = file.size();
    tjCompress2(jpeg.get(), rgba, width, 0, height, TJPF_RGBA, &start, &length, TJSAMP_444, 100,
                TJFLAG_NOREALLOC);
    file.resize(length);
    return file;
  }
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, WebPFree);
  return {bytes, bytes + size};
}

}  // namespace

TEST_CASE_METHOD(Card, "An image is decoded, or named and left neutral if it is cut short") {
  const char* format = GENERATE("PNG", "JPEG", "WebP");
  const Image image = noise(64);
  Array<uint8_t> file = encodeAs(format, image);
  CHECK(compare(decodeImage(file), image).mean < 1);

  file.resize(GENERATE_REF(size_t{16}, file.size() / 2));
  add("baseColor", file);
  scene.images[0].name = "bark";
  const Model model = modelOf(scene);
  REQUIRE(model.materials().problems().size() == 1);
  CHECK_THAT(model.materials().problems()[0],
             ContainsSubstring("#0 (bark)") && ContainsSubstring(format));
  CHECK(middle() == Pixel{196, 196, 196, 255});
}

TEST_CASE("An oversized image is refused by its header alone") {
  const Image wide = [] {
    Image image({kMaxImageSide + 1, 8});
    std::ranges::fill(image.pixels, kRed);
    return image;
  }();
  Array<uint8_t> file = encodeAs(GENERATE("PNG", "JPEG"), wide);
  file.resize(file.size() * 3 / 4);
  CHECK_THROWS_WITH(decodeImage(file), ContainsSubstring("16385x8 pixels"));
}

TEST_CASE("A PNG's depth and gamma do not change its numbers") {
  // libpng marks 16-bit data as linear, which glTF tells us to ignore.
  png_image png = {
      .version = PNG_IMAGE_VERSION, .width = 1, .height = 1, .format = PNG_FORMAT_LINEAR_Y};
  const uint16_t half = 0x8080;
  std::array<uint8_t, 256> file{};
  png_alloc_size_t size = file.size();
  REQUIRE(png_image_write_to_memory(&png, file.data(), &size, 0, &half, 0, nullptr) != 0);
  CHECK(decodeImage(std::span(file).first(size)).pixels[0] == Pixel{128, 128, 128, 255});
}

TEST_CASE_METHOD(Card, "A texture follows its transform, its sampler and its UV set") {
  Texture& texture = addQuarters();
  CHECK(quarters() == Quarters{kRed, kLime, kBlue, kWhite});
  SECTION("A quarter turn") {
    texture.rotation = std::numbers::pi_v<float> / 2;
    texture.offset = {0, 1};
    CHECK(quarters() == Quarters{kBlue, kRed, kWhite, kLime});
  }
  SECTION("Wrapping") {
    texture.offset = {1, 0};
    CHECK(quarters() == Quarters{kRed, kLime, kBlue, kWhite});
    texture.sampler.wrap_u = MB_WRAP_MIRROR;
    CHECK(quarters() == Quarters{kLime, kRed, kWhite, kBlue});
    texture.sampler.wrap_u = MB_WRAP_CLAMP;
    CHECK(quarters() == Quarters{kLime, kLime, kWhite, kWhite});
  }
  SECTION("The second set") {
    scene.meshes[0].attributes.push_back({MB_UV, 1, {0, 0, 1, 0, 1, 1, 0, 1}});
    texture.uv_set = 1;
    CHECK(quarters() == Quarters{kBlue, kWhite, kRed, kLime});
  }
  SECTION("Mipmaps mix light, and not sRGB levels") {
    texture.scale = {333, 333};
    CHECK(middle() == Pixel{188, 188, 188, 255});
    texture.sampler.min_filter = MB_FILTER_NEAREST;
    CHECK(middle()[0] % 255 == 0);
  }
  SECTION("Factors and vertex colours multiply it") {
    material.base_color = {0.5F, 1, 1, 1};
    scene.meshes[0].attributes.push_back(
        {MB_COLOR, 0, {1, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1}});
    CHECK(quarters()[3] == Pixel{188, 0, 255, 255});
  }
}

TEST_CASE_METHOD(Card, "A mask cuts holes, which picking goes through") {
  add("baseColor", imageOf(2, {{255, 0, 0, 100}, {255, 0, 0, 150}}));
  CHECK(coverage(picture()) == 0.25);
  material.alpha_mode = MB_ALPHA_MASK;
  CHECK(quarters() == Quarters{kBackground, kRed, kBackground, kRed});
  CHECK_FALSE(pick(modelOf(scene), headOn(), 37, 50));
  CHECK(pick(modelOf(scene), headOn(), 62, 50));
  CHECK(coverage(rasterize(modelOf(scene, {.attributes = {"position"}}), headOn())) == 0.25);
  material.alpha_cutoff = 0.3F;
  CHECK(coverage(picture()) == 0.25);
}

TEST_CASE_METHOD(Card, "An opacity map of OBJ or FBX counts by its alpha, or else by its grey") {
  material.alpha_mode = MB_ALPHA_BLEND;
  add("opacity", imageOf(2, {GENERATE(Pixel{0, 0, 0, 255}, Pixel{255, 255, 255, 0}), kWhite}));
  CHECK(quarters() == Quarters{kBackground, kWhite, kBackground, kWhite});
}

TEST_CASE("Two see-through layers blend exactly, in any order, and only before what is solid") {
  Scene scene = squareScene();
  const auto layer = [](std::array<float, 4> color) {
    return Material{.base_color = color, .alpha_mode = MB_ALPHA_BLEND, .unlit = true};
  };
  scene.materials = {layer({1, 0, 0, 0.6F}), layer({0, 1, 0, 0.4F}), layer({0, 0, 1, 1}),
                     layer({1, 1, 1, 0.8F})};
  scene.instances.clear();
  for (uint32_t i = 0; i < 4; ++i)
    scene.instances.push_back({.material = i, .matrix = compose({{0, 0, -0.01 * i}})});
  if (GENERATE(false, true)) std::ranges::reverse(scene.instances);
  CHECK(levelsApart(pixelAt(rasterize(modelOf(scene), headOn()), 40, 40),
                    pixelOf({0.6F, 0.16F, 0.24F})) <= 1);
}

TEST_CASE_METHOD(Card, "A normal map shades as the normals that it stands for") {
  material.unlit = false;
  const double mirror = GENERATE(1, -1);
  const bool is_back = GENERATE(false, true);
  material.double_sided = true;
  scene.instances[0].matrix = compose(
      {.rotation = {0, is_back ? 1.0 : 0.0, 0, is_back ? 0.0 : 1.0}, .scale = {mirror, 1, 1}});
  const auto at_corners = [](MbSemantic semantic, std::initializer_list<float> value) {
    Attribute attribute = {semantic};
    for (int i = 0; i < 4; ++i) attribute.values.insert(attribute.values.end(), value);
    return attribute;
  };
  std::vector<Attribute>& attributes = scene.meshes[0].attributes;
  attributes.push_back(at_corners(MB_NORMAL, {-0.36F, 0.48F, 0.8F}));
  const Pixel tilted = middle();
  attributes.back() = at_corners(MB_NORMAL, {0, 0, 1});
  const Pixel flat = middle();
  CHECK(levelsApart(tilted, flat) > 5);

  const char* slot = GENERATE("normal", "bump");
  Texture& texture = add(slot, imageOf(1, {{82, 189, 230, 255}}));
  CHECK(levelsApart(middle(), tilted) <= 2);
  attributes.push_back(at_corners(MB_TANGENT, {1, 0, 0, 1}));
  CHECK(levelsApart(middle(), tilted) <= 2);
  attributes.back() = at_corners(MB_TANGENT, {1, 0, 0, -1});
  CHECK(levelsApart(middle(), tilted) > 5);
  texture.strength = 0;
  CHECK(levelsApart(middle(), flat) <= 1);
}

TEST_CASE_METHOD(Card, "Maps of metal, roughness, occlusion and glow act as their factors do") {
  material = {.base_color = {0.8F, 0.4F, 0.2F, 1},
              .emissive = {0.2F, 0, 0},
              .metallic = 0.6F,
              .roughness = 0.4F};
  const Image by_factors = picture();
  material.metallic = material.roughness = 1;
  material.emissive = {0.2F, 1, 1};
  CHECK(compare(picture(), by_factors).mean > 2);
  add("metallicRoughness", imageOf(1, {{0, 102, 153, 255}}));
  add("emissive", imageOf(1, {kRed}));
  CHECK(compare(picture(), by_factors).mean < 0.01);

  Texture& occlusion = add("occlusion", imageOf(1, {kBlue}));
  CHECK(middle()[1] < pixelAt(by_factors, 50, 50)[1] - 20);
  occlusion.strength = 0;
  CHECK(compare(picture(), by_factors).mean < 0.01);
}

TEST_CASE_METHOD(Card, "Missing maps leave neither metal nor glow, and heights are no normals") {
  material = {.metallic = 0, .roughness = 0.55F};
  const Image plain = picture();
  material = {.emissive = {1, 1, 1}, .metallic = 1, .roughness = 1};
  for (const char* slot : {"metallicRoughness", "emissive", "normal"})
    add(slot, Array<uint8_t>(9, 0));
  add("bump", imageOf(1, {{200, 200, 200, 255}}));
  CHECK(modelOf(scene).materials().problems().size() == 3);
  CHECK(compare(picture(), plain).mean == 0);
}

TEST_CASE_METHOD(Card, "Glass that transmits light is drawn see-through") {
  material.extensions = R"({"KHR_materials_transmission":{"transmissionFactor":1}})";
  CHECK(levelsApart(middle(), pixelOf(mix(shading::kBackgroundColor, glm::vec3(1), 0.25F))) <= 1);
}

TEST_CASE("Mipmaps end in one pixel, and begin within the largest side") {
  Image image({21, 3});
  std::ranges::fill(image.pixels, Pixel{1, 100, 254, 7});
  const Mipmaps mipmaps(image, GENERATE(Encoding::kLinear, Encoding::kSrgb), 16);
  REQUIRE(mipmaps.levels.size() == 4);
  CHECK(mipmaps.levels[0].size == Size{10, 1});
  CHECK(mipmaps.levels[3].pixels == Array<Pixel>{{1, 100, 254, 7}});
  // UVs and gradients may be anything.
  for (const float wild : {-1e30F, kInfinity, std::numeric_limits<float>::quiet_NaN()}) {
    CHECK(mipmaps.sample({}, glm::vec2(wild), glm::vec2(wild), {}).a == Approx(7 / 255.0));
  }
}
