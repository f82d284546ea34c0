// Draws our meshlets and meshoptimizer's with the same shaders, and prints the frame times.
// Only the partitioner differs: both packs get our bounds and our order within a meshlet.

#include <fmt/format.h>
#include <meshoptimizer.h>

#include <cmath>
#include <filesystem>

#include "base/printable.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "pipeline/bake.hpp"
#include "preview/benchmark.hpp"

using namespace meshbake;

namespace {

Meshlets buildMeshlets(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
                       const PartitionOptions& options) {
  constexpr float kConeWeight = 0.25F;
  std::vector<meshopt_Meshlet> built(
      meshopt_buildMeshletsBound(indices.size(), options.max_vertices, options.max_triangles));
  Array<uint32_t> vertices(indices.size());
  Array<uint8_t> corners(indices.size());
  const size_t count =
      meshopt_buildMeshlets(built.data(), vertices.data(), corners.data(), indices.data(),
                            indices.size(), &positions[0].x, positions.size(), sizeof positions[0],
                            options.max_vertices, options.max_triangles, kConeWeight);
  Meshlets result;
  for (const meshopt_Meshlet& it : std::span(built).first(count)) {
    result.add(std::span(vertices).subspan(it.vertex_offset, it.vertex_count),
               std::span(corners).subspan(it.triangle_offset, size_t{3} * it.triangle_count));
  }
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw Error(ErrorKind::kUsage, "usage: meshbake-gpu-bench MODEL...");
  const preview::Device device;
  fmt::print(
      "{}, {} path; milliseconds per frame\n\n"
      "| Model | Outside: ours | meshoptimizer | Speed | Inside: ours | meshoptimizer | Speed |\n"
      "| --- | --: | --: | --: | --: | --: | --: |\n",
      device.adapter().name, nameOf(device.adapter().bestPath()));
  glm::dvec2 mean_speed(1);
  for (const std::filesystem::path path : std::span(argv + 1, argc - 1)) {
    const Scene scene = importModel(path).scene;
    const auto time = [&](const BakeResult& baked) {
      const preview::TourTime tour = timePack(device, baked.pack);
      return glm::dvec2(tour.outside_milliseconds, tour.inside_milliseconds);
    };
    const glm::dvec2 ours = time(bake(scene));
    const glm::dvec2 theirs = time(bakeWith({buildMeshlets}, scene, {}));
    const glm::dvec2 speed = theirs / ours;
    mean_speed *= pow(speed, glm::dvec2(1.0 / (argc - 1)));
    fmt::print("| {} | {:.2f} | {:.2f} | {:.2f}x | {:.2f} | {:.2f} | {:.2f}x |\n",
               printable(path.filename().string()), ours.x, theirs.x, speed.x, ours.y, theirs.y,
               speed.y);
  }
  fmt::print("| Geometric mean | | | {:.2f}x | | | {:.2f}x |\n", mean_speed.x, mean_speed.y);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", printable(error.what()).c_str());
  return 1;
}
