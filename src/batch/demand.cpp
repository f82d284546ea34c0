#include "batch/demand.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "base/shelf.hpp"
#include "import/estimate.hpp"
#include "pipeline/demand.hpp"

namespace meshbake {
namespace {

constexpr uint64_t kBytesPerFileByte = 8;
constexpr uint64_t kBufferBytesPerTriangle = 28;
constexpr double kBaseSeconds = 60;
constexpr double kSecondsPerFileByte = 1.6e-6;
/// Of a bake. LOD takes twice that.
constexpr double kSecondsPerArrayByte = 1.6e-6;
constexpr double kSecondsPerTriangle = 1.3e-5;

}  // namespace

Demand importDemand(const std::string& model, std::optional<double> timeout) {
  uint64_t file_bytes = stampOf(model.c_str()).size;
  if (extensionOf(model) == ".gltf") {  // Its buffers may be other files.
    file_bytes = std::max(file_bytes, kBufferBytesPerTriangle * import::estimateTriangles(model));
  }
  return {kBytesPerFileByte * file_bytes,
          timeout.value_or(kBaseSeconds + kSecondsPerFileByte * file_bytes)};
}

Demand sceneDemand(const Demand& import, const Scene& scene, const BakeOptions& options,
                   std::optional<double> timeout) {
  double seconds = 0;
  for (const Mesh& mesh : scene.meshes) {
    const SourceSize size = sizeOf(mesh);
    seconds += kSecondsPerTriangle * size.triangles + kSecondsPerArrayByte * size.bytes;
  }
  const BakeDemand bake = bakeDemand(scene, options);
  return {
      std::max(import.bytes, 2 * (bake.unbounded + bake.waiting)),
      timeout.value_or(std::max(import.seconds, kBaseSeconds + (options.lod ? 2 : 1) * seconds))};
}

void refuseToBake(const import::MeshTooLarge& refusal, const BakeOptions& options) {
  const uint64_t bytes =
      meshBytes(options.lod ? refusal.largest_node : refusal.largest_mesh, options);
  requireMemory(options.memory, std::max(bytes, refusal.reading_bytes),
                refusal.subject + ", at the most,");
  throw Error(refusal);
}

}  // namespace meshbake
