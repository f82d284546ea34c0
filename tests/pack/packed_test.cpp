// The packed layout and the pages that fill slots. verify() compares each value of that layout with
// the classic one, so the tests of random scenes cover its corners.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "fuzz/pack_parts.hpp"
#include "inspect/rigged_scene.hpp"
#include "pack/page_cutter.hpp"
#include "support/triangles.hpp"
#include "verify/checks.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

BakeOptions stored(Compression compression, bool lod = false, uint32_t page_size = 0) {
  BakeOptions options;
  options.compression = compression;
  options.lod = lod;
  options.page_size = page_size;
  return options;
}

Array<uint32_t> packedPage(const PackFile& file, uint32_t page) {
  Array<uint8_t> scratch;
  Array<uint32_t> words(file.pack().pages()[page].packed_bytes / 4, 0xDEADBEEF);
  file.check(Decoder(file.pack()).decodePacked(page, file.pageBytes(page, scratch), words.data()));
  return words;
}

/// A sheet whose vertices each take over 600 bytes.
Scene manyTargets() {
  Scene scene = sceneOf({flatShaded(terrain(10))});
  Mesh& mesh = scene.meshes[0];
  for (uint32_t target = 0; target < 120; ++target) {
    Attribute& moves = mesh.attributes.emplace_back(Attribute{MB_MORPH_POSITION, target, {}});
    for (size_t i = 0; i < mesh.positions.size(); ++i)
      moves.values.push_back(std::sin(static_cast<float>(i * (target + 1))) / 8);
    mesh.morph_targets.push_back({"", 0});
  }
  return scene;
}

}  // namespace

TEST_CASE("A packed pack is the default one's pages, decoded") {
  const bool lod = GENERATE(false, true);
  BakeOptions options = stored(Compression::kZstd, lod, 16 << 10);
  options.triangle_ids = true;
  options.attributes = {"uv", "tangent", "color", "joints", "weights", "morph"};
  const Scene scene = sceneOf({torus(90, 60, true)});
  const PackFile small(bake(scene, options).pack);
  options.compression = Compression::kPacked;
  const Bytes bytes = bake(scene, options).pack;
  const PackFile packed(bytes);
  REQUIRE(packed.info().page_count == small.info().page_count);
  CHECK(packed.info().page_count > 5);
  CHECK(packed.info().packed_bytes == bytes.size() - packed.info().directory_end);
  for (uint32_t p = 0; p < packed.info().page_count; ++p) {
    const MbPage& page = packed.pack().pages()[p];
    CHECK(page.offset % 16 == 0);
    CHECK(mbCheckPacked(packed.pack().get(), p, &bytes[page.offset], page.size) == MB_OK);
    const Array<uint32_t> words = packedPage(small, p);
    CHECK(std::ranges::equal(std::as_bytes(std::span(words)),
                             std::as_bytes(std::span(bytes).subspan(page.offset, page.size))));
  }
}

TEST_CASE("Every attribute has the source's values in a packed pack") {
  BakeOptions options = stored(Compression::kPacked, GENERATE(false, true));
  options.lossless = GENERATE(false, true);
  const Scene scene = riggedScene();
  for (const Finding& finding : verify(PackFile(bake(scene, options).pack), &scene))
    FAIL_CHECK(describe(finding));
  SUCCEED();
}

TEST_CASE("The packed layout takes at most three quarters of the classic one") {
  const Scene scene = GENERATE(sceneOf({torus(200, 100)}), sceneOf({torus(200, 100, true)}),
                               sceneOf({flatShaded(torus(100, 50))}));
  CHECK(4 * bake(scene, stored(Compression::kPacked)).pack.size() <
        3 * bake(scene, stored(Compression::kNone)).pack.size());
}

TEST_CASE("Pages fill their slots, and root pages hold only coarse levels") {
  const bool lod = GENERATE(false, true);
  const Compression compression = GENERATE(Compression::kZstd, Compression::kPacked);
  constexpr uint32_t kSlot = 32 << 10;
  const Baked baked(sceneOf({torus(256, 160, true)}), stored(compression, lod, kSlot + 7));
  const MbInfo& info = baked.file.info();
  CHECK(info.page_bytes == kSlot);
  CHECK(std::ranges::max(baked.file.pack().pages(), {}, &MbPage::packed_bytes).packed_bytes <=
        kSlot);
  CHECK(info.packed_bytes > 0.9 * kSlot * info.page_count);
  CHECK(verify(baked.file).empty());
  if (!lod) return;
  CHECK(info.root_page_count == 1);
  for (const MbGroup& group : baked.file.pack().groups())
    CHECK((group.page > 0 || group.level >= 3));
}

TEST_CASE("The root page of a small model does not hold its source") {
  const Baked baked(sceneOf({torus(40, 20)}), stored(Compression::kZstd, true));
  CHECK(baked.file.info().page_bytes == 128 << 10);
  CHECK(baked.file.info().root_page_count == 1);
  CHECK(baked.file.info().pages[0].counts.triangles < 160);
}

TEST_CASE("Groups and meshlets that are large beside a page still bake") {
  SECTION("A group is shared out over pages") {
    const Scene scene = sceneOf({torus(96, 48, true)});
    const PackFile file(bake(scene, stored(Compression::kPacked, true, 4096)).pack);
    CHECK(verify(file, &scene).empty());
    const std::span leads(file.info().group_leads, file.info().group_count);
    CHECK(std::ranges::adjacent_find(leads) != leads.end());
  }
  SECTION("The default size grows to hold a meshlet, and one that is set is refused") {
    BakeOptions options = stored(Compression::kPacked);
    options.max_vertices = options.max_triangles = 256;
    const Scene scene = manyTargets();
    const PackFile file(bake(scene, options).pack);
    CHECK(file.info().page_bytes == 256 << 10);
    CHECK(verify(file, &scene).empty());
    options.page_size = 128 << 10;
    CHECK_THROWS_WITH(bake(scene, options), ContainsSubstring("one meshlet takes"));
  }
}

TEST_CASE("A page comes after all that is coarser in its objects, whatever their attributes") {
  std::vector<PageItem> items;
  for (uint32_t depth = 0; depth < 6; ++depth) {
    for (uint32_t i = 0; i < 3U << depth; ++i)
      items.push_back({{10 + i * 7 % 23, 1, 1}, i % 2, i % 3, depth, depth == 5});
  }
  const PageCut cut = cutPages(items, {100, 1000, 1000}, true);
  std::vector<size_t> page_of(items.size(), SIZE_MAX);
  for (size_t p = 0; p < cut.pages.size(); ++p) {
    uint64_t words = 0;
    for (const uint32_t i : cut.pages[p]) {
      CHECK(std::exchange(page_of[i], p) == SIZE_MAX);
      CHECK(items[i].set == items[cut.pages[p][0]].set);
      words += items[i].load.words;
    }
    CHECK(words <= 100);
  }
  size_t early = 0;
  for (size_t a = 0; a < items.size(); ++a) {
    CHECK(page_of[a] < (items[a].depth == 0 ? cut.root_count : cut.pages.size()));
    for (size_t b = 0; b < items.size(); ++b) {
      early += items[a].object == items[b].object && items[a].depth < items[b].depth &&
               page_of[a] > page_of[b];
    }
  }
  CHECK(early == 0);
}

TEST_CASE("Large groups fill pages without tying many of them together") {
  std::vector<PageItem> items(3600, {{10, 1, 1}, 0, 0, 0, true, true});
  for (size_t i = 0; i < items.size(); i += 36) items[i].joined = false;
  const PageCut cut = cutPages(items, {1000, 1000, 1000}, true);
  CHECK(cut.pages.size() <= 40);
  int tied = 0;
  for (const std::vector<uint32_t>& page : cut.pages) {
    tied = items[page[0]].joined ? tied + 1 : 0;
    CHECK(tied <= 3);
  }
}

TEST_CASE("verify finds a packed page that is not the classic one") {
  BakeOptions options;
  options.triangle_ids = true;
  Baked baked(sceneOf({torus(40, 20, true)}), options);
  const auto finding = [&] {
    Checks checks(baked.file.pack(), baked.data);
    Unpacker unpacker(baked.file);
    checkPackedPages(checks, unpacker);
    return checks.findings().empty() ? "" : describe(checks.findings()[0]);
  };
  CHECK(finding().empty());
  std::string expected = "triangles";
  SECTION("a corner") {
    baked.data.primitive_indices[700] ^= 1;
  }
  SECTION("an id") {
    ++baked.data.triangle_ids.back();
  }
  SECTION("a sphere") {
    baked.data.bounds[3].radius *= 2;
  }
  SECTION("a position") {
    baked.data.positions.back().z += 1e-3F;
    expected = "position";
  }
  SECTION("a UV") {
    baked.data.attribute_values.back() += 1e-3F;
    expected = "uv";
  }
  SECTION("a size") {
    PackParts parts = takeApart(bake(sceneOf({torus(40, 20, true)}), options).pack);
    const int change = GENERATE(-16, 16);
    editRow<format::More<format::PageRow>>(parts[0], 0,
                                           [&](auto& row) { row.packed_bytes += change; });
    baked.file = PackFile(seal(parts));
    expected = "bytes";
  }
  CHECK_THAT(finding(), ContainsSubstring("rule 21") && ContainsSubstring(expected));
}

}  // namespace meshbake::test
