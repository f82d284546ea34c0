// The install test also gives this input to a driver, and looks at the traced picture.

#include "meshbake/ray_tracing.h"

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>
#include <utility>
#include <vector>

#include "shapes/shapes.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {
namespace {

/// A list of meshlets with its geometry.
struct RayInput {
  std::vector<MbRayMeshlet> meshlets;
  std::vector<Point> positions;
  std::vector<uint32_t> indices, origins;
  std::vector<uint8_t> corners;

  [[nodiscard]] size_t triangleCount() const { return origins.size(); }

  /// Whether as many triangles run along each edge one way as the other.
  [[nodiscard]] bool isClosed() const {
    std::map<std::pair<Point, Point>, int> turns;
    for (size_t i = 0; i < indices.size(); ++i) {
      const Point a = positions[indices[i]];
      const Point b = positions[indices[i / 3 * 3 + (i + 1) % 3]];
      turns[std::minmax(a, b)] += a < b ? 1 : -1;
    }
    return !turns.empty() &&
           std::ranges::all_of(turns, [](const auto& edge) { return edge.second == 0; });
  }
};

/// A bake with all its pages in the packed layout.
struct PackedPages : Baked {
  std::vector<std::vector<uint32_t>> words;
  std::vector<const uint32_t*> pages;

  PackedPages(const Scene& scene, const BakeOptions& options) : Baked(scene, options) {
    Decoder decoder(file.pack());
    Array<uint8_t> scratch;
    for (uint32_t p = 0; p < file.info().page_count; ++p) {
      uint32_t* out = words.emplace_back(file.info().pages[p].packed_bytes / 4).data();
      file.check(decoder.decodePacked(p, file.pageBytes(p, scratch), out));
      pages.push_back(out);
    }
  }

  [[nodiscard]] RayInput write(std::vector<MbRayMeshlet> list, MbRayCounts counts) const {
    const size_t corners = size_t{3} * counts.triangles;
    RayInput input = {std::move(list), std::vector<Point>(counts.vertices),
                      std::vector<uint32_t>(corners), std::vector<uint32_t>(counts.triangles),
                      std::vector<uint8_t>(corners)};
    const MbRayBuffers buffers = {reinterpret_cast<float*>(input.positions.data()),
                                  input.indices.data(), input.origins.data(), input.corners.data()};
    mbWriteRayInput(file.pack().get(), pages.data(), input.meshlets.data(), counts.meshlets,
                    &buffers);
    return input;
  }

  [[nodiscard]] RayInput cut(uint32_t mesh, const MbView* view) const {
    MbRayCounts counts;
    REQUIRE(mbListCut(file.pack().get(), mesh, view, pages.data(), nullptr, 0, &counts) == MB_OK);
    std::vector<MbRayMeshlet> list(counts.meshlets);
    REQUIRE(mbListCut(file.pack().get(), mesh, view, pages.data(), list.data(), counts.meshlets,
                      &counts) == MB_OK);
    return write(std::move(list), counts);
  }

  /// Where `data` has the meshlet.
  [[nodiscard]] uint32_t unpackedIndex(const MbRayMeshlet& meshlet) const {
    uint32_t s = file.info().pages[meshlet.page].first_segment;
    const MbSegment* segments = file.info().segments;
    while (meshlet.meshlet >= segments[s].first_meshlet + segments[s].meshlet_count) ++s;
    return data.segment_meshlets[s] + meshlet.meshlet - segments[s].first_meshlet;
  }

  /// As the classic layout has it.
  [[nodiscard]] Point cornerOf(const MbRayMeshlet& meshlet, uint32_t corner) const {
    return std::bit_cast<Point>(
        data.positions[data.corner(data.meshlets[unpackedIndex(meshlet)], corner)]);
  }
};

BakeOptions smallLodPages() {
  BakeOptions options;
  options.lod = true;
  options.page_size = 8192;
  return options;
}

}  // namespace

TEST_CASE("A cut at full detail is level 0, and each primitive leads back to its triangle") {
  BakeOptions options;
  options.lod = GENERATE(false, true);
  options.compression = GENERATE(Compression::kZstd, Compression::kNone, Compression::kPacked);
  const PackedPages baked(sceneOf({torus(40, 20, true), terrain(20)}), options);
  for (const uint32_t mesh : {0, 1}) {
    const RayInput input = baked.cut(mesh, nullptr);
    CHECK(input.triangleCount() == baked.triangles(mesh).size());
    size_t wrong = 0;
    for (size_t i = 0; i < input.indices.size(); ++i) {
      const uint32_t origin = input.origins[i / 3];
      const MbRayMeshlet& meshlet = input.meshlets.at(origin / 256);
      wrong += meshlet.mesh != mesh || !baked.data.isSource(baked.unpackedIndex(meshlet));
      wrong +=
          input.positions.at(input.indices[i]) != baked.cornerOf(meshlet, origin % 256 * 3 + i % 3);
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("A cut by one error has the meshlets that the rule names, and is closed") {
  const PackedPages baked(sceneOf({torus(96, 48)}), smallLodPages());
  size_t finer = SIZE_MAX;
  for (const float error : {0.0F, 0.01F, 0.05F, 1e30F}) {
    const MbView view = mbOrthographicView(error, nullptr, 0);
    const RayInput input = baked.cut(0, &view);
    std::vector<uint32_t> listed, expected;
    for (const MbRayMeshlet& meshlet : input.meshlets)
      listed.push_back(baked.unpackedIndex(meshlet));
    for (uint32_t m = 0; m < baked.data.meshes[0].meshlet_count; ++m) {
      const LodRecord record = lodRecord(baked.file.pack(), baked.data.lod[m]);
      if (mbIsInUniformCut(record.own.error, record.parent.error, error)) expected.push_back(m);
    }
    std::ranges::sort(listed);
    CHECK(listed == expected);
    CHECK(input.isClosed());
    CHECK(input.triangleCount() < std::exchange(finer, input.triangleCount()));
  }
}

TEST_CASE("A cut by view is closed whichever pages are loaded, unless a root is missing") {
  PackedPages baked(sceneOf({torus(96, 48)}), smallLodPages());
  const MbInfo& info = baked.file.info();
  const MbView view = {{1.6F, 0, 0}, 0.01F, 0.02F, nullptr, 0};
  const size_t whole = baked.cut(0, &view).triangleCount();
  CHECK(whole < info.source_triangles);
  REQUIRE(info.page_count > 8);
  for (uint32_t loaded = info.page_count; loaded-- > info.root_page_count;) {
    baked.pages[loaded] = nullptr;
    CHECK(baked.cut(0, &view).isClosed());
  }
  CHECK(baked.cut(0, &view).triangleCount() < whole);

  MbRayCounts counts;
  const MbPack* pack = baked.file.pack().get();
  CHECK(mbListCut(pack, info.mesh_count, &view, baked.pages.data(), nullptr, 0, &counts) ==
        MB_ERROR_ARGUMENT);
  std::ranges::fill(baked.pages, nullptr);
  CHECK(mbListCut(pack, 0, &view, baked.pages.data(), nullptr, 0, &counts) == MB_ERROR_ARGUMENT);
}

TEST_CASE("Read as Vulkan's records, the clusters of a page are its meshlets") {
  BakeOptions options = smallLodPages();
  options.page_size = 0;
  options.max_vertices = options.max_triangles = 256;
  const PackedPages baked(
      sceneOf({flatShaded(torus(20, 10)), flatShaded(terrain(8)), torus(40, 20)}), options);
  constexpr uint64_t kPositions = uint64_t{7} << 32;
  constexpr uint64_t kCorners = uint64_t{9} << 32;
  constexpr auto kOpaque = VK_CLUSTER_ACCELERATION_STRUCTURE_GEOMETRY_OPAQUE_BIT_NV;
  uint32_t next_id = 0;
  size_t wrong = 0;
  for (uint32_t p = 0; p < baked.file.info().page_count; ++p) {
    std::vector<MbRayMeshlet> list(baked.file.info().pages[p].counts.meshlets);
    const MbRayCounts counts =
        mbListPage(baked.file.pack().get(), p, baked.pages.data(), list.data());
    const RayInput input = baked.write(list, counts);
    for (const MbRayMeshlet& meshlet : list) {
      const auto info = std::bit_cast<VkClusterAccelerationStructureBuildTriangleClusterInfoNV>(
          mbClusterInfo(&meshlet, kPositions, kCorners, kOpaque));
      const MbMeshletDesc& desc = baked.data.meshlets[baked.unpackedIndex(meshlet)];
      wrong += info.clusterID != next_id++ || info.triangleCount != desc.primCount ||
               info.vertexCount != desc.vertexCount || info.positionTruncateBitCount != 0;
      wrong += info.indexType != VK_CLUSTER_ACCELERATION_STRUCTURE_INDEX_FORMAT_8BIT_NV ||
               info.baseGeometryIndexAndGeometryFlags.geometryFlags != kOpaque ||
               info.baseGeometryIndexAndGeometryFlags.geometryIndex != 0;
      for (uint32_t i = 0; i < 3 * desc.primCount; ++i) {
        const uint64_t corner =
            input.corners.at(info.indexBuffer - kCorners + uint64_t{i} * info.indexBufferStride);
        const uint64_t at = info.vertexBuffer - kPositions + corner * info.vertexBufferStride;
        wrong += input.positions.at(at / sizeof(Point)) != baked.cornerOf(meshlet, i);
      }
    }
  }
  CHECK(next_id == baked.file.info().counts.meshlets);
  CHECK(wrong == 0);
}

}  // namespace meshbake::test
