// What the tools find and write does not depend on their memory.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/shelf.hpp"
#include "meshbake/export.hpp"
#include "meshbake/figures.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/verify.hpp"
#include "rigged_scene.hpp"
#include "support/process.hpp"
#include "support/triangles.hpp"
#include "unpack/parts.hpp"
#include "unpack/sketch.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Each object, or each page, is then a part of its own, and all that is kept goes to a file.
MemoryBudget leastMemory() {
  return {1, UINT64_MAX};
}

template <class Record>
Record& altered(const Record& record) {
  return const_cast<Record&>(record);
}

/// In small pages, so that meshes share some and span many.
PackFile bakeInPages(const Scene& scene, bool lod = true, bool triangle_ids = false) {
  BakeOptions options;
  options.lod = lod;
  options.triangle_ids = triangle_ids;
  options.page_size = 8192;
  return PackFile(bake(scene, options).pack);
}

Scene sideBySide(std::vector<Mesh> meshes) {
  Scene scene = sceneOf(std::move(meshes));
  for (size_t i = 0; i < scene.instances.size(); ++i) scene.instances[i].matrix[12] = 4.0 * i;
  return scene;
}

/// Checks that they are the same in parts, with a source that waits in a file.
std::string findingsOf(const PackFile& file, const Scene* source = nullptr) {
  const auto text = [](const std::vector<Finding>& findings) {
    std::string lines;
    for (const Finding& finding : findings) lines += describe(finding) + '\n';
    return lines;
  };
  const std::string whole = text(verify(file.pack(), unpack(file), source));
  Scene stored = source != nullptr ? *source : Scene();
  const auto shelf = std::make_shared<Shelf>(MemoryBudget());
  for (Mesh& mesh : stored.meshes) shelveMesh(mesh, shelf);
  CHECK(text(verify(file, source != nullptr ? &stored : nullptr, leastMemory())) == whole);
  return whole;
}

}  // namespace

TEST_CASE("verify names the same meshlets and vertices under any budget") {
  const Scene source = riggedScene();
  const PackFile file = bakeInPages(source, GENERATE(false, true), true);
  CHECK(findingsOf(file, &source).empty());
  altered(file.info().meshes[2]).cull_origin.x += 1;
  altered(file.info().segments[file.info().segment_count - 1]).box_min.x += 9;
  altered(file.info().joint_bounds[0]).box_max.x -= 9;
  CHECK_THAT(findingsOf(file), ContainsSubstring("rule 4: mesh 2") && ContainsSubstring("rule 7") &&
                                   ContainsSubstring("rule 18"));
  Scene other = source;
  std::swap_ranges(&other.meshes[1].indices[0], &other.meshes[1].indices[3],
                   &other.meshes[1].indices[3]);
  other.meshes[2].indices.resize(30);
  CHECK_THAT(findingsOf(file, &other),
             ContainsSubstring("rule 15: mesh 2") && ContainsSubstring("rule 19: mesh 1"));
}

TEST_CASE("verify finds a crack between objects that are never in memory together", "[threads]") {
  Scene scene = sideBySide({terrain(40), torus(20, 10), terrain(40)});
  scene.instances[2].matrix[0] = -1;
  const PackFile file = bakeInPages(scene);
  CHECK(findingsOf(file).empty());
  altered(file.info().instances[2]).matrix[12] = 0;  // The mirror image now meets the first.
  CHECK_THAT(findingsOf(file), ContainsSubstring("opens a crack"));
}

TEST_CASE("verify finds layers in meshes that are never in memory together") {
  Mesh flat = terrain(16);
  for (size_t i = 1; i < flat.positions.size(); i += 3) flat.positions[i] = 0;
  Scene source = sceneOf({flat, box({5, 5, 5}, {6, 6, 6}), flat});
  const PackFile file = bakeInPages(source, false);
  CHECK(findingsOf(file, &source).empty());
  for (size_t i = 1; i < flat.positions.size(); i += 3) {
    source.meshes[2].positions[i] = file.info().meshes[2].position_step / 4;
  }
  CHECK_THAT(findingsOf(file, &source), ContainsSubstring("rule 17"));
}

TEST_CASE("verify measures the assembly against objects that come one at a time", "[threads]") {
  Scene source = sideBySide({torus(24, 16, true), torus(30, 12, true), torus(20, 20, true)});
  source.materials.emplace_back().name = "other";
  source.instances[0].material = 1;
  const PackFile file = bakeInPages(source);
  REQUIRE(file.info().cell_count > 0);
  CHECK(findingsOf(file, &source).empty());
  altered(file.info().instances[2]).material = file.info().instances[0].material;
  source.instances[2].material = 1;
  CHECK_THAT(findingsOf(file, &source), ContainsSubstring("where level 0 looks like it"));
}

TEST_CASE("verify names the first damaged page under any budget") {
  Array<uint8_t> bytes = bake(sideBySide({torus(90, 60), torus(90, 60)}),
                              {.attributes = {}, .lod = true, .page_size = 4096})
                             .pack;
  const PackFile sound(bytes);
  const auto is_second = [](const MbSegment& segment) { return segment.mesh == 1; };
  const auto pages = sound.pack().pages();
  const auto first = std::ranges::find_if(pages, [&](const MbPage& page) {
    return std::ranges::all_of(sound.pack().segments(page), is_second);
  });
  REQUIRE(first != pages.end());
  for (const MbPage& page : std::span(first, pages.end())) bytes[page.offset] ^= 1;
  CHECK_THROWS_WITH(verify(PackFile(bytes), nullptr, leastMemory()),
                    ContainsSubstring("page " + std::to_string(first - pages.begin()) + ":"));
}

TEST_CASE("Raw arrays are the same under any budget") {
  Scene scene = riggedScene();
  scene.meshes[0] = torus(90, 60, true);
  const PackFile file = bakeInPages(scene, GENERATE(false, true), true);
  const TempFolder folder;
  writeRaw(file, folder / "whole");
  writeRaw(file, folder / "parts", leastMemory());
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "whole")) {
    CAPTURE(entry.path().filename());
    CHECK((readText(entry.path()) == readText(folder / "parts" / entry.path().filename())));
    ++count;
  }
  CHECK(count >= 15);
}

TEST_CASE("Raw arrays whose offsets would overflow are refused") {
  const PackFile file = bakeInPages(sceneOf({terrain(4)}));
  altered(file.info()).counts.triangle_bytes = uint64_t{1} << 32;
  const TempFolder folder;
  CHECK_THROWS_WITH(writeRaw(file, folder / "raw"),
                    ContainsSubstring("4,294,967,296 bytes of triangles are too many"));
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("Figures that are measured by pages are those of the whole", "[unsanitized]") {
  const PackFile file(bake(sideBySide({torus(700, 400), terrain(500)})).pack);
  const ThreadLimit one_thread(1);
  size_t parts = 0;
  Unpacker(file).unpackByPages([&](const PackPart&, UnpackedPack&) { ++parts; });
  REQUIRE(parts > 1);
  const auto fields = [](const Figures& f) {
    return std::tuple(f.triangles, f.vertex_fill, f.vertices_per_triangle, f.radius, f.cone_culled);
  };
  CHECK(fields(measure(file)) == fields(measure(file.info(), unpack(file))));
}

TEST_CASE("A sketch covers what its pack does, with few triangles") {
  const PackFile file = bakeInPages(sceneOf({terrain(150)}), false);
  const auto [cells, most] = GENERATE(std::pair(30U, 10'000U), std::pair(1000U, 2000U));
  const Scene sketch = sketchScene(file, cells, most);
  CHECK(sketch.meshes[0].triangleCount() <= 2000);
  double ground = 0;
  for (const auto& [a, b, c] : trianglesOf(sketch.meshes[0])) {
    ground += ((b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2])) / 2;
  }
  CHECK(std::abs(ground - 1) < 0.1);
}

TEST_CASE("A scene whose meshes wait in a file gives the same GLB") {
  Scene scene = riggedScene();
  const Array<uint8_t> whole = encodeGlb(scene);
  shelveMesh(scene.meshes[1], std::make_shared<Shelf>(MemoryBudget()));
  CHECK((encodeGlb(scene) == whole));
}

}  // namespace meshbake::test
