// Draws the README's picture: a field of the dressed sample, half shaded and half as meshlets.

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "dressing.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/import.hpp"
#include "preview/benchmark.hpp"
#include "preview/picture.hpp"
#include "preview/rasterizer.hpp"

using namespace meshbake;
using namespace meshbake::preview;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: make_showcase SAMPLE.glb PICTURE.png");
  Scene scene = importModel(argv[1]).scene;
  dress(scene);
  PackFile file(bake(scene, {.lod = true}).pack);
  auto materials = std::make_shared<Materials>(file.pack(), imagesOf(scene));
  constexpr uint32_t kRows = 71;  // Odd, so that one copy is in the middle of the front row.
  const Model model(std::move(file), kRows * kRows, std::move(materials));

  // Twice the finished size, which thin leaves and far columns need.
  const Size size = {3200, 1600};
  const glm::dvec3 front(model.box().center().x, 1.15, model.box().high.z - 4);
  Settings settings = {.size = size, .camera = {front, 0.16, 0.33, 8.4}};
  Tally drawn;
  Image picture = rasterize(model, oversampled(settings), &drawn);
  settings.view = View::kMeshlets;
  const Image meshlets = rasterize(model, oversampled(settings));
  for (size_t y = 0; y < size.height; ++y) {
    const size_t x = size.width * 58 / 100 - y / 4;
    const size_t first = y * size.width + x;
    std::copy_n(&meshlets.pixels[first], size.width - x, &picture.pixels[first]);
    std::fill_n(&picture.pixels[first], 5, Pixel{255, 255, 255, 255});
  }
  writeFile(argv[2], encodePng(halve(picture)));
  fmt::print("{} triangles, drawn with {}\n", instancedTriangles(model), drawn.triangles);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
