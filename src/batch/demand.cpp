#include "batch/demand.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "import/estimate.hpp"

namespace meshbake {
namespace {

constexpr uint64_t kBytesPerFileByte = 8;
constexpr uint64_t kBufferBytesPerTriangle = 28;
constexpr uint64_t kBytesPerTriangle = 160;
constexpr double kBaseSeconds = 60;
constexpr double kSecondsPerByte = 2e-7;

Demand demandOf(uint64_t bytes, std::optional<double> timeout) {
  return {bytes, timeout.value_or(kBaseSeconds + kSecondsPerByte * bytes)};
}

}  // namespace

Demand importDemand(const std::string& model, std::optional<double> timeout) {
  uint64_t file_bytes = stampOf(model.c_str()).size;
  if (extensionOf(model) == ".gltf") {  // Its buffers may be other files.
    file_bytes = std::max(file_bytes, kBufferBytesPerTriangle * import::estimateTriangles(model));
  }
  return demandOf(kBytesPerFileByte * file_bytes, timeout);
}

Demand bakeDemand(const Demand& import, const Scene& scene, const BakeOptions& options,
                  std::optional<double> timeout) {
  uint64_t bytes = 0;
  for (const Mesh& mesh : scene.meshes) {
    const SourceSize size = sizeOf(mesh);
    bytes += size.triangles * kBytesPerTriangle;
    for (const Attribute& attribute : mesh.attributes)
      bytes += 4 * sizeof(float) * mbComponentCount(attribute.semantic) * size.vertices;
  }
  return demandOf(std::max(import.bytes, options.lod ? 2 * bytes : bytes), timeout);
}

}  // namespace meshbake
