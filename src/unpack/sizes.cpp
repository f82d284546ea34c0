#include "unpack/sizes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/matrix.hpp"
#include "unpack/parts.hpp"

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

void PackSizes::tally(const MbSegment& segment, const MbMeshletDesc* meshlets,
                      const MbMeshletLod* lods, std::vector<Tally>& out) {
  size_t first_of_group = out.size();
  for (uint32_t m = 0; m < segment.meshlet_count; ++m) {
    const MbMeshletLod lod = lods != nullptr ? lods[m] : kNoLod;
    if (m > 0 && lod.group != out.back().lod.group) first_of_group = out.size();
    size_t place = out.size();
    // A group has few sources. The bound is for a pack whose groups have not.
    const size_t first = std::max(first_of_group, place - std::min<size_t>(place, 16));
    while (place > first && out[place - 1].lod.source != lod.source) --place;
    Tally& own =
        place > first ? out[place - 1] : out.emplace_back(Tally{segment.mesh, 0, 0, 0, lod});
    ++own.meshlets;
    own.triangles += meshlets[m].primCount;
    own.vertices += meshlets[m].vertexCount;
  }
}

// No result depends on the order of the tallies.
PackSizes::PackSizes(const PackFile& file, const MemoryBudget& memory) : pack_(file.pack()) {
  std::vector<uint32_t> pages(pack_.pages().size());
  std::iota(pages.begin(), pages.end(), 0);
  std::mutex mutex;
  const auto add_page = [&](size_t index, Decoder& decoder, std::span<const uint8_t> bytes) {
    const MbPage& page = pack_.pages()[index];
    std::vector<MbMeshletDesc> descs(page.counts.meshlets);
    std::vector<MbMeshletLod> lods(page.counts.meshlets, kNoLod);
    MbPageBuffers buffers = {};
    buffers.meshlets = descs.data();
    buffers.lod = lods.data();
    file.check(decoder.decode(pages[index], bytes, buffers), pages[index]);
    std::vector<Tally> own;
    for (const MbSegment& segment : pack_.segments(page)) {
      tally(segment, &descs[segment.first_meshlet], &lods[segment.first_meshlet], own);
    }
    const std::scoped_lock lock(mutex);
    tallies_.insert(tallies_.end(), own.begin(), own.end());
  };
  Unpacker(file, memory).forEachPage(pages, add_page);
}

void PackSizes::add(const PackPart& part, const UnpackedPack& unpacked) {
  std::vector<Tally> own;
  for (const uint32_t segment : part.segments) {
    const uint32_t first = unpacked.segment_meshlets[segment];
    tally(pack_.info().segments[segment], &unpacked.meshlets[first],
          unpacked.lod.empty() ? nullptr : &unpacked.lod[first], own);
  }
  tallies_.insert(tallies_.end(), own.begin(), own.end());
}

uint64_t PackSizes::bytesFor(const MbInfo& info) {
  // A group's meshlets have about three sources, and levels() keeps an error for each.
  return (uint64_t{3} * info.group_count + info.segment_count) *
             (sizeof(Tally) + 2 * sizeof(double)) +
         info.mesh_count * sizeof(MeshSize);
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
  for (const Tally& some : tallies_) {
    MeshSize& size = sizes[some.mesh];
    size.stored_triangles += some.triangles;
    if (some.lod.source != MB_NONE) continue;
    size.meshlets += some.meshlets;
    size.triangles += some.triangles;
    size.meshlet_vertices += some.vertices;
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
  struct Found {
    LevelSize size;
    uint64_t meshlets = 0;
    std::vector<std::pair<double, uint32_t>> errors;  ///< Each with its count of meshlets.
  };
  std::map<std::pair<bool, uint32_t>, Found> found;
  for (const Tally& some : tallies_) {
    const bool is_assembly = some.mesh >= pack_.sourceMeshes().size();
    Found& level = found[{is_assembly, lodRecord(pack_, some.lod).level}];
    level.size.triangles += some.triangles;
    level.meshlets += some.meshlets;
    level.errors.emplace_back(some.lod.source == MB_NONE ? 0 : errors[some.lod.source],
                              some.meshlets);
  }
  std::vector<LevelSize> levels;
  for (auto& [key, level] : found) {
    LevelSize& size = level.size;
    std::ranges::sort(level.errors);
    size.is_assembly = key.first;
    size.error = level.errors.back().first;
    for (uint64_t i = 0, passed = 0; passed <= level.meshlets / 2; ++i) {
      size.median_error = level.errors[i].first;
      passed += level.errors[i].second;
    }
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
  for (const Tally& some : tallies_) {
    const std::optional<float> limit = cut.errors[some.mesh];
    if (!limit) continue;
    if (some.lod.group != MB_NONE) {
      const LodRecord record = lodRecord(pack_, some.lod);
      if (!mbIsInUniformCut(record.own.error, record.parent.error, *limit)) continue;
    }
    triangles[some.mesh] += some.triangles;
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
