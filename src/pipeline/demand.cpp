#include "pipeline/demand.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/shelf.hpp"
#include "pack/paging.hpp"
#include "quantize/zones.hpp"

namespace meshbake {
namespace {

/// What a bake takes for a triangle, and in times the bytes of its vertices. They are fitted to the
/// peaks of scans, grids and soups with up to 30 floats a vertex.
struct Rates {
  uint64_t per_triangle;
  double per_vertex_byte;
};
constexpr Rates kChunkRates = {14, 0.3};
constexpr Rates kSlotRates = {24, 1.8};
constexpr Rates kLodRates = {60, 4};
constexpr Rates kIdRates = {50, 0};

constexpr uint64_t kBytesPerMesh = 2500;  ///< And as much again while its zone is baked.
constexpr uint64_t kBytesPerInstance = sizeof(Instance) + 300;
/// Runs, exact vertices, groups and segments.
constexpr uint64_t kTrianglesPerTableByte = 2;

uint64_t workBytes(const SourceSize& size, const BakeOptions& options) {
  const auto at = [&](const Rates& rates) {
    const uint64_t vertex_bytes = size.bytes - 3 * sizeof(uint32_t) * size.triangles;
    return rates.per_triangle * size.triangles +
           static_cast<uint64_t>(rates.per_vertex_byte * static_cast<double>(vertex_bytes));
  };
  const Rates& rates = options.lod ? kLodRates : fillsSlots(options) ? kSlotRates : kChunkRates;
  return kBytesPerMesh +
         std::max(searchBytesOf(size), at(rates) + (options.triangle_ids ? at(kIdRates) : 0));
}

/// What a mesh takes beyond what the scene holds of it.
uint64_t addedBytes(const Mesh& mesh, const BakeOptions& options) {
  return (mesh.stored ? meshBytes : workBytes)(sizeOf(mesh), options);
}

}  // namespace

uint64_t meshBytes(const SourceSize& size, const BakeOptions& options) {
  return size.bytes + workBytes(size, options);
}

uint64_t zoneBytes(const Scene& scene, std::span<const uint32_t> meshes,
                   const BakeOptions& options) {
  uint64_t bytes = 0;
  for (const uint32_t m : meshes) bytes += addedBytes(scene.meshes[m], options);
  return bytes;
}

BakeDemand bakeDemand(const Scene& scene, const BakeOptions& options) {
  BakeDemand demand = {kBytesPerMesh * scene.meshes.size() +
                           kBytesPerInstance * scene.instances.size() +
                           sizeof(Node) * scene.nodes.size(),
                       0, 0};
  for (const Mesh& mesh : scene.meshes) {
    const SourceSize size = sizeOf(mesh);
    demand.resident += (mesh.stored ? 0 : size.bytes) + size.triangles / kTrianglesPerTableByte;
    const bool is_plain = options.compression != Compression::kZstd;
    demand.waiting += size.bytes * (options.lod ? 2 : 1) / (is_plain ? 1 : 3);
    demand.unbounded += addedBytes(mesh, options);
  }
  demand.unbounded += demand.resident;
  return demand;
}

void requireRoomForUnits(const Scene& scene, std::span<const uint32_t> units,
                         const BakeOptions& options) {
  std::vector<bool> placed(units.size());
  for (const Instance& instance : scene.instances) placed[instance.mesh] = true;
  std::vector<uint64_t> needs(units.size());
  for (size_t m = 0; m < units.size(); ++m) {
    if (placed[m]) needs[units[m]] += meshBytes(sizeOf(scene.meshes[m]), options);
  }
  const auto largest = static_cast<uint32_t>(std::ranges::max_element(needs) - needs.begin());
  const std::string& name = scene.meshes[largest].name;
  const auto others = std::ranges::count(units, largest) - 1;
  requireMemory(options.memory, needs[largest],
                fmt::format("mesh {}{}", name.empty() ? std::to_string(largest) : "'" + name + "'",
                            others > 0 ? fmt::format(", with {} more of its node,", others) : ""));
}

}  // namespace meshbake
