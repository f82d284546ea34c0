#include "batch/demand.hpp"

#include <algorithm>

namespace meshbake {
namespace {

constexpr uint64_t kBytesPerFileByte = 8;
constexpr uint64_t kBytesPerTriangle = 160;
constexpr double kBaseSeconds = 60;
constexpr double kSecondsPerByte = 2e-7;

Demand demandOf(uint64_t bytes, std::optional<double> timeout) {
  return {bytes, timeout.value_or(kBaseSeconds + kSecondsPerByte * bytes)};
}

}  // namespace

Demand importDemand(uint64_t file_bytes, std::optional<double> timeout) {
  return demandOf(kBytesPerFileByte * file_bytes, timeout);
}

Demand bakeDemand(const Demand& import, const Scene& scene, const BakeOptions& options,
                  std::optional<double> timeout) {
  uint64_t bytes = 0;
  for (const Mesh& mesh : scene.meshes) {
    bytes += mesh.triangleCount() * kBytesPerTriangle;
    for (const Attribute& attribute : mesh.attributes)
      bytes += 4 * sizeof(float) * attribute.values.size();
  }
  return demandOf(std::max(import.bytes, options.lod ? 2 * bytes : bytes), timeout);
}

}  // namespace meshbake
