#include "unpack/sizes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <utility>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "meshbake/threads.hpp"

namespace meshbake {
namespace {

constexpr MbMeshletLod kNoLod = {MB_NONE, MB_NONE};

uint64_t pageGpuBytes(const MbInfo& info, const MbPage& page) {
  return (info.flags & MB_PACK_UNCOMPRESSED) != 0 ? page.size : page.packed_bytes;
}

void widenScale(std::vector<double>& scales, const MbInstance& instance) {
  scales[instance.mesh] = std::max({scales[instance.mesh], largestScale(toGlm(instance.matrix)),
                                    std::numeric_limits<double>::min()});
}

}  // namespace

uint64_t gpuBytes(const MbInfo& info) {
  uint64_t bytes = 0;
  for (const MbPage& page : std::span(info.pages, info.page_count)) {
    bytes += pageGpuBytes(info, page);
  }
  return bytes;
}

std::optional<double> slotFill(const MbInfo& info) {
  if (info.page_bytes == 0 || info.packed_bytes == 0) return std::nullopt;
  return static_cast<double>(info.packed_bytes) / info.page_bytes / info.page_count;
}

std::vector<double> meshScales(const MbInfo& info) {
  std::vector<double> scales(info.mesh_count);
  for (const MbInstance& instance : std::span(info.instances, info.instance_count)) {
    widenScale(scales, instance);
  }
  return scales;
}

float floatBelow(double value) {
  const auto near = static_cast<float>(std::min<double>(value, std::numeric_limits<float>::max()));
  return near > value ? std::nextafter(near, 0.0F) : near;
}

Cut cutAt(const Pack& pack, double error, bool distant) {
  Cut cut;
  for (const MbInstance& instance : pack.instances()) {
    const bool is_replaced = distant && instance.cell != MB_NONE &&
                             pack.groups()[pack.cells()[instance.cell].group].error <= error;
    if (!is_replaced) cut.instances.push_back(&instance);
  }
  if (distant) {
    for (const MbInstance& instance : pack.assemblyInstances()) cut.instances.push_back(&instance);
  }
  std::vector<double> scales(pack.meshes().size());
  for (const MbInstance* instance : cut.instances) widenScale(scales, *instance);
  for (const double scale : scales) {
    cut.errors.push_back(scale > 0 ? std::optional(floatBelow(error / scale)) : std::nullopt);
  }
  return cut;
}

double switchingDistance(double error) {
  constexpr double kRows = 1080;
  return error * kRows / (2 * std::tan(std::numbers::pi / 6));
}

PackSizes::PackSizes(const PackFile& file)
    : pack_(file.pack()), meshlets_(file.info().counts.meshlets) {
  const size_t count = pack_.pages().size();
  parallelBlocks(count, count / (size_t{8} * threadCount()) + 1, [&](size_t begin, size_t end) {
    Decoder decoder(pack_);
    Array<uint8_t> bytes;
    for (auto index = static_cast<uint32_t>(begin); index < end; ++index) {
      const MbPage& page = pack_.pages()[index];
      std::vector<MbMeshletDesc> descs(page.counts.meshlets);
      std::vector<MbMeshletLod> lods(page.counts.meshlets, kNoLod);
      MbPageBuffers buffers = {};
      buffers.meshlets = descs.data();
      buffers.lod = lods.data();
      file.check(decoder.decode(index, file.pageBytes(index, bytes), buffers), index);
      for (const MbSegment& segment : pack_.segments(page)) {
        for (uint32_t m = 0; m < segment.meshlet_count; ++m) {
          const uint32_t i = segment.first_meshlet + m;
          meshlets_[page.before.meshlets + i] = {segment.mesh, descs[i].primCount,
                                                 descs[i].vertexCount, lods[i]};
        }
      }
    }
  });
}

PackSizes::PackSizes(const Pack& pack, const UnpackedPack& unpacked) : pack_(pack) {
  for (uint32_t mesh = 0; mesh < unpacked.meshes.size(); ++mesh) {
    const UnpackedMesh& run = unpacked.meshes[mesh];
    for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
      meshlets_.push_back({mesh, unpacked.meshlets[m].primCount, unpacked.meshlets[m].vertexCount,
                           unpacked.lod.empty() ? kNoLod : unpacked.lod[m]});
    }
  }
}

std::vector<MeshSize> PackSizes::meshes() const {
  const std::vector<double> scales = meshScales(pack_.info());
  std::vector<MeshSize> sizes;
  for (const MbMesh& mesh : pack_.meshes()) {
    sizes.push_back({.name = mesh.name,
                     .position_error = mesh.position_error,
                     .world_error = mesh.position_error * scales[sizes.size()]});
  }
  for (const MbInstance& instance : pack_.instances()) {
    MeshSize& size = sizes[instance.mesh];
    ++size.instances;
    if (size.name.empty()) size.name = instance.name;
  }
  for (MeshSize& size : sizes) {
    if (size.name.empty()) size.name = "unnamed";
  }
  for (const Meshlet& meshlet : meshlets_) {
    if (meshlet.lod.source != MB_NONE) continue;
    MeshSize& size = sizes[meshlet.mesh];
    ++size.meshlets;
    size.triangles += meshlet.triangles;
    size.meshlet_vertices += meshlet.vertices;
  }
  for (const MbPage& page : pack_.pages()) {
    for (const MbSegment& segment : pack_.segments(page)) {
      const double share =
          static_cast<double>(segment.vertex_count) / std::max<uint64_t>(page.counts.vertices, 1);
      sizes[segment.mesh].bytes += share * page.size;
      sizes[segment.mesh].gpu_bytes += share * pageGpuBytes(pack_.info(), page);
    }
  }
  return sizes;
}

std::vector<double> PackSizes::groupErrors() const {
  std::vector<double> scales = meshScales(pack_.info());
  for (const MbInstance& instance : pack_.assemblyInstances()) widenScale(scales, instance);
  // So that cutAt(), which divides by the scale again, does not end up below the group's error.
  constexpr double kRoundingSlack = 1 + 1e-12;
  std::vector<double> errors;
  for (const MbGroup& group : pack_.groups()) {
    errors.push_back(group.error * scales[group.mesh] * kRoundingSlack);
  }
  return errors;
}

std::vector<LevelSize> PackSizes::levels() const {
  if ((pack_.info().flags & MB_PACK_LOD) == 0) return {};
  const std::vector<double> errors = groupErrors();
  std::map<std::pair<bool, uint32_t>, std::pair<LevelSize, std::vector<double>>> found;
  for (const Meshlet& meshlet : meshlets_) {
    const bool is_assembly = meshlet.mesh >= pack_.sourceMeshes().size();
    auto& [size, own_errors] = found[{is_assembly, lodRecord(pack_, meshlet.lod).level}];
    size.triangles += meshlet.triangles;
    own_errors.push_back(meshlet.lod.source == MB_NONE ? 0 : errors[meshlet.lod.source]);
  }
  std::vector<LevelSize> levels;
  for (auto& [key, level] : found) {
    auto& [size, own_errors] = level;
    std::ranges::sort(own_errors);
    size.is_assembly = key.first;
    size.error = own_errors.back();
    size.median_error = own_errors[own_errors.size() / 2];
    if (!levels.empty() && levels.back().is_assembly == size.is_assembly) {
      size.level = size.is_assembly ? levels.back().level + 1 : key.second;
      size.error = std::max(size.error, levels.back().error);
    }
    size.placed_triangles =
        levels.empty() ? placedTriangles() : placedTriangles(size.error, size.is_assembly);
    levels.push_back(size);
  }
  return levels;
}

uint64_t PackSizes::placedTriangles() const {
  uint64_t placed = 0;
  for (const MeshSize& mesh : meshes()) placed += mesh.placedTriangles();
  return placed;
}

uint64_t PackSizes::placedTriangles(double error, bool distant) const {
  const Cut cut = cutAt(pack_, error, distant);
  std::vector<uint64_t> triangles(cut.errors.size());
  for (const Meshlet& meshlet : meshlets_) {
    const std::optional<float> limit = cut.errors[meshlet.mesh];
    if (!limit) continue;
    if (meshlet.lod.group != MB_NONE) {
      const LodRecord record = lodRecord(pack_, meshlet.lod);
      if (!mbIsInUniformCut(record.own.error, record.parent.error, *limit)) continue;
    }
    triangles[meshlet.mesh] += meshlet.triangles;
  }
  uint64_t placed = 0;
  for (const MbInstance* instance : cut.instances) placed += triangles[instance->mesh];
  return placed;
}

double PackSizes::errorFor(uint64_t triangles, bool distant) const {
  std::vector<double> errors = groupErrors();
  std::erase_if(errors, [](double error) { return !std::isfinite(error); });
  errors.push_back(0);
  std::ranges::sort(errors);
  // Where the assembly takes over, a cut may gain a few triangles. Halving still ends on one that
  // fits, if the coarsest does.
  size_t low = 0;
  for (size_t high = errors.size() - 1; low < high;) {
    const size_t middle = (low + high) / 2;
    if (placedTriangles(errors[middle], distant) <= triangles) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return errors[low];
}

}  // namespace meshbake
