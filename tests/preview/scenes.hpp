#pragma once

#include <glm/glm.hpp>
#include <string>
#include <vector>

#include "meshbake/bake.hpp"
#include "preview/image.hpp"
#include "preview/model.hpp"
#include "preview/settings.hpp"
#include "preview/vulkan/adapter.hpp"

namespace meshbake::test {

/// One instance of a square that faces +Z and spans -1 to 1 in X and Y, with positions only.
Scene squareScene();

/// The sample model, with one mesh's normals taken away and vertex colours given to another, and
/// with more knots: mirrored, stretched and sheared, flattened, and cut open and double-sided.
Scene awkwardScene();

/// With the scene's images.
preview::Model modelOf(const Scene& scene, const BakeOptions& options = {}, uint32_t copies = 1);

/// A small picture of the whole model.
preview::Settings framing(const preview::Model& model, preview::Size size = {200, 150});

/// Looks along -Z from where the square of squareScene() fills the middle 50 of 100 pixels.
preview::Settings headOn();

inline preview::Pixel pixelAt(const preview::Image& image, uint32_t x, uint32_t y) {
  return image.pixels[size_t{y} * image.size.width + x];
}

preview::Image imageOf(uint32_t width, std::initializer_list<preview::Pixel> pixels);

/// The share of pixels that are not background.
double coverage(const preview::Image& image);

/// Asks for the validation layers, and fails the test at its end if they said anything.
class Validation {
 public:
  Validation();
  ~Validation();
  preview::DeviceRequest request();

 private:
  std::string messages_;
};

}  // namespace meshbake::test
