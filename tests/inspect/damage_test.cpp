// Packs that are cut off, changed, malformed behind valid checksums, or over a budget.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>

#include "base/files.hpp"
#include "fuzz/pack_parts.hpp"
#include "fuzz/random_scene.hpp"
#include "fuzz/read_pack.hpp"
#include "meshbake/threads.hpp"
#include "shapes/shapes.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Two meshes with different attributes, so several pages, and with LOD.
Bytes smallPack(Compression compression) {
  BakeOptions options;
  options.lod = true;
  options.max_triangles = 16;
  options.compression = compression;
  return bake(sceneOf({torus(5, 4, true), terrain(2)}), options).pack;
}

/// Counts what the reader holds, and fails one allocation if asked to.
struct CountedMemory {
  std::map<void*, size_t> blocks;
  size_t held = 0, peak = 0;
  int until_failure = -1;

  MbMemory withBudget(size_t budget) {
    const auto allocate = [](void* user, size_t bytes) -> void* {
      auto& self = *static_cast<CountedMemory*>(user);
      if (self.until_failure-- == 0) return nullptr;
      void* block = std::malloc(bytes);
      self.peak = std::max(self.peak, self.held += self.blocks[block] = bytes);
      return block;
    };
    const auto release = [](void* user, void* block) {
      auto& self = *static_cast<CountedMemory*>(user);
      self.held -= self.blocks.extract(block).mapped();
      std::free(block);
    };
    return {budget, allocate, release, this};
  }
};

}  // namespace

TEST_CASE("Every truncation, extension and changed byte of a pack is an error") {
  Bytes pack = smallPack(GENERATE(Compression::kZstd, Compression::kNone, Compression::kPacked));
  REQUIRE(readPack(pack) == MB_OK);
  for (size_t size = 0; size < pack.size(); ++size) {
    CAPTURE(size);
    REQUIRE(readPack(Bytes(pack.data(), pack.data() + size)) == MB_ERROR_TRUNCATED);
    const auto change = static_cast<uint8_t>(1 + size * 37 % 255);
    pack[size] ^= change;
    REQUIRE(readPack(pack) != MB_OK);
    pack[size] ^= change;
  }
  pack.push_back(0);
  CHECK(readPack(pack) == MB_ERROR_MALFORMED);
}

TEST_CASE("Behind valid checksums, a changed byte gives an error or indices in range") {
  const ThreadLimit limit(1);
  PackParts parts =
      takeApart(smallPack(GENERATE(Compression::kZstd, Compression::kNone, Compression::kPacked)));
  REQUIRE(readPack(seal(parts)) == MB_OK);
  RandomScenes random(1);
  std::map<MbResult, int> verdicts;
  for (Bytes& part : parts) {
    for (uint8_t& byte : part) {
      const uint8_t old = byte;
      byte = static_cast<uint8_t>(random.pick({old + 1U, old - 1U, old ^ 0x80U, ~old + 0U}));
      // Measuring LOD errors takes longer than all the rest.
      ++verdicts[readPack(seal(parts), (&byte - part.data()) % 11 == 0)];
      byte = old;
    }
  }
  CHECK(verdicts[MB_ERROR_CHECKSUM] == 0);
  CHECK(verdicts[MB_ERROR_MALFORMED] > 100);
  CHECK(verdicts[MB_OK] > 100);  // A changed position or name is still a pack.
}

TEST_CASE("A small pack that claims huge sizes is refused") {
  PackParts parts = takeApart(smallPack(Compression::kZstd));
  using namespace format;
  SECTION("triangles in a page") {
    editRow<PageRow>(parts[0], 0, [](PageRow& row) { row.triangles = UINT32_MAX; });
  }
  SECTION("vertices in a segment") {
    editRow<SegmentRow>(parts[0], 0, [](SegmentRow& row) { row.vertex_count = UINT32_MAX; });
  }
  SECTION("morph targets") {
    editRow<MeshRow>(parts[0], 0, [](MeshRow& row) { row.morph_target_count = UINT32_MAX; });
  }
  SECTION("a node that is its own child") {
    editRow<MbNode>(parts[0], 0, [](MbNode& row) { row = {{}, 1, 1, 0, 1, 0}; });
  }
  CHECK(readPack(seal(parts)) == MB_ERROR_MALFORMED);
}

TEST_CASE("A mesh whose nodes lead to another's groups is refused") {
  PackParts parts = takeApart(smallPack(Compression::kZstd));
  REQUIRE(readPack(seal(parts)) == MB_OK);
  using format::MeshRow;
  const std::array roots = {findTable<MeshRow>(parts[0])[0].root_node,
                            findTable<MeshRow>(parts[0])[1].root_node};
  editRow<MeshRow>(parts[0], 0, [&](MeshRow& row) { row.root_node = roots[1]; });
  const bool is_swapped = GENERATE(false, true);
  if (is_swapped) editRow<MeshRow>(parts[0], 1, [&](MeshRow& row) { row.root_node = roots[0]; });
  CHECK(Pack().open(seal(parts)) == MB_ERROR_MALFORMED);
}

TEST_CASE("A directory that inflates past the budget is refused before it is allocated") {
  PackParts parts = takeApart(smallPack(Compression::kZstd));
  const auto table =
      std::bit_cast<std::array<uint8_t, 12>>(format::TableHeader{format::tag("more"), 1U << 22, 1});
  parts[0].insert(parts[0].end(), table.begin(), table.end());
  parts[0].resize(parts[0].size() + (1U << 22), 0);
  const Bytes file = seal(parts);
  CHECK(readPack(file) == MB_OK);  // The table is optional, and is skipped.

  CountedMemory counted;
  const MbMemory memory = counted.withBudget(1U << 20);
  CHECK(Pack().open(file, &memory) == MB_ERROR_BUDGET);
  CHECK(counted.peak <= memory.budget);
}

TEST_CASE("The reader keeps any budget, and leaks nothing when memory runs out") {
  const Bytes file = bake(sceneOf({torus(100, 60, true)})).pack;
  const auto read = [&](CountedMemory& counted, size_t budget) {
    const MbMemory memory = counted.withBudget(budget);
    Pack pack;
    const MbResult opened = pack.open(file, &memory);
    if (budget != 0) CHECK(counted.peak <= budget);
    if (opened != MB_OK) return opened;
    const size_t pack_bytes = counted.peak = counted.held;
    Decoder decoder(pack);
    const MbPage& page = pack.pages()[0];
    const MbResult result =
        readPage(pack, decoder, 0, std::span(file).subspan(page.offset, page.size));
    if (budget != 0) CHECK(counted.peak - pack_bytes <= budget);
    return result;
  };

  MbResult result = MB_ERROR_BUDGET;
  for (size_t budget = 1; result == MB_ERROR_BUDGET; budget += budget / 4 + 1) {
    CountedMemory counted;
    result = read(counted, budget);
    CHECK(counted.held == 0);
  }
  CHECK(result == MB_OK);

  int failing = 0;
  for (result = MB_ERROR_OUT_OF_MEMORY; result == MB_ERROR_OUT_OF_MEMORY; ++failing) {
    CountedMemory counted;
    counted.until_failure = failing;
    result = read(counted, 0);
    CHECK(counted.held == 0);
  }
  CHECK(result == MB_OK);
  CHECK(failing > 5);
}

TEST_CASE("A file that is no sound pack gets an error with its name and the cause") {
  const auto load = GENERATE(PackFile::Load::kDirectory, PackFile::Load::kWhole);
  const Bytes pack = smallPack(Compression::kZstd);
  const std::string good(asText(pack));
  const auto changed = [&](size_t at) {
    return std::string(good).replace(at, 1, 1, static_cast<char>(good[at] + 1));
  };
  TempFolder folder;
  CHECK_THROWS_WITH(PackFile(folder / "absent.mlpk", load),
                    ContainsSubstring("absent.mlpk") && ContainsSubstring("No such file"));
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {good.substr(0, 20), "truncated"},
           {good.substr(0, 60), "truncated"},
           {good.substr(0, good.size() - 1), "truncated"},
           {good + "\n", "follow its end"},
           {"v 0 0 0\n", "not a meshbake pack"},
           {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"},
           {changed(offsetof(format::Header, major)), "newer version"},
           {changed(50), "checksum"},
           {changed(good.size() - 1), "checksum"}}) {
    CHECK_THROWS_WITH(unpack(PackFile(folder.write("bad.mlpk", content), load)),
                      ContainsSubstring("bad.mlpk: ") && ContainsSubstring(cause));
  }
}

}  // namespace meshbake::test
