#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>
#include <set>

#include "base/files.hpp"
#include "fuzz/pack_parts.hpp"
#include "meshbake/import.hpp"
#include "meshbake/verify.hpp"
#include "shapes/shapes.hpp"
#include "support/folders.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {
namespace {

/// An interleaved vertex in MB_FORMAT_COMPACT.
struct SmallVertex {
  uint32_t low, high;
  std::array<int16_t, 2> normal, uv;
};

Bytes torusPack(Compression compression) {
  BakeOptions options;
  options.compression = compression;
  return bake(sceneOf({torus(40, 20, true)}), options).pack;
}

std::span<const uint8_t> firstPage(const Pack& pack, const Bytes& file) {
  return std::span(file).subspan(pack.pages()[0].offset, pack.pages()[0].size);
}

template <class T>
uint32_t crcOf(const Array<T>& values) {
  return format::crc32(
      {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)});
}

PackFile frozenPack(const std::string& name) {
  return PackFile(sourcePath("tests/pack/frozen/" + name + ".mlpk"));
}

/// Against the model of that name beside it, if there is a name.
bool isSound(const PackFile& file, const std::string& model) {
  if (model.empty()) return verify(file).empty();
  const Scene source = importModel(sourcePath("tests/pack/frozen/" + model + ".glb")).scene;
  return verify(file, &source).empty();
}

uint32_t crcOfClassicLayout(const UnpackedPack& data) {
  return crcOf(Array<uint32_t>{crcOf(data.meshlets), crcOf(data.bounds), crcOf(data.lod),
                               crcOf(data.vertex_indices), crcOf(data.primitive_indices),
                               crcOf(data.positions), crcOf(data.attribute_values)});
}

/// With the packed layout, and the other things that came with format 1.1.
uint32_t crcOfAll(const PackFile& file) {
  const UnpackedPack data = unpack(file);
  const MbInfo& info = file.info();
  Array<uint32_t> parts = {crcOfClassicLayout(data), crcOf(data.triangle_ids), info.page_bytes};
  const auto add = [&]<class Row>(const Row* rows, size_t count) {
    parts.push_back(crcOf(Array<Row>(rows, rows + count)));
  };
  add(info.group_leads, info.group_count);
  add(info.cells, info.cell_count);
  add(info.joint_bounds, info.joint_bounds_count);
  add(info.joint_runs, info.joint_run_count);
  add(info.meshlet_joints, info.meshlet_joint_count);
  for (const MbSceneNode& node : file.pack().sceneNodes()) add(node.world, 16);
  for (const MbInstance& part : file.pack().assemblyInstances()) add(part.matrix, 16);
  for (const MbInstance& instance : file.pack().instances()) parts.push_back(instance.cell);
  for (const MbSkin& skin : file.pack().skins()) parts.push_back(skin.dual_quaternion);
  Decoder decoder(file.pack());
  for (uint32_t page = 0; page < info.page_count; ++page) {
    Array<uint8_t> scratch;
    Array<uint32_t> words(info.pages[page].packed_bytes / 4);
    uint32_t bytes = 0;
    file.check(decoder.decodePacked(page, file.pageBytes(page, scratch), words.data(), &bytes));
    add(words.data(), bytes / 4);
  }
  return crcOf(parts);
}

}  // namespace

TEST_CASE("The checksum is the standard CRC-32") {
  const std::string_view text = "The quick brown fox jumps over the lazy dog";
  CHECK(crcOf(Array<char>(text.begin(), text.end())) == 0x414FA339);
}

TEST_CASE("Every layout holds the same triangles and vertices, compressed or not") {
  const UnpackedPack plain = unpack(PackFile(torusPack(Compression::kZstd)));
  const Bytes file = torusPack(GENERATE(Compression::kZstd, Compression::kNone));
  Pack pack;
  REQUIRE(pack.open(file) == MB_OK);
  const MbCounts counts = pack.info().counts;
  std::vector<MbMeshletDesc> meshlets(counts.meshlets);
  std::vector<uint16_t> vertex_indices(counts.vertex_indices);
  std::vector<uint32_t> words(counts.triangles);
  std::vector<uint32_t> indices(3 * counts.triangles);
  std::vector<SmallVertex> vertices(counts.vertices);
  const std::array<MbAttributeBuffer, 3> attributes = {
      {{MB_POSITION, 0, MB_FORMAT_COMPACT, sizeof(SmallVertex), &vertices[0].low},
       {MB_NORMAL, 0, MB_FORMAT_COMPACT, sizeof(SmallVertex), &vertices[0].normal},
       {MB_UV, 0, MB_FORMAT_COMPACT, sizeof(SmallVertex), &vertices[0].uv}}};
  MbPageBuffers buffers = {meshlets.data(),
                           nullptr,
                           nullptr,
                           vertex_indices.data(),
                           2,
                           words.data(),
                           MB_TRIANGLES_WORDS,
                           indices.data(),
                           attributes.data(),
                           3,
                           100,
                           200,
                           400};
  Decoder decoder(pack);
  REQUIRE(decoder.decode(0, firstPage(pack, file), buffers) == MB_OK);

  std::vector<MbIndexedDraw> draws(meshlets.size());
  mbClusterDraws(meshlets.data(), static_cast<uint32_t>(draws.size()), 0, 7, draws.data(), nullptr);
  size_t wrong = 0;
  for (size_t m = 0; m < meshlets.size(); ++m) {
    wrong += draws[m].first_instance != 7 + m || draws[m].index_count != 3 * meshlets[m].primCount;
    for (uint32_t i = 0; i < draws[m].index_count; ++i) {
      const uint32_t expected = plain.corner(plain.meshlets[m], i) + 100;
      const uint32_t local = words[(meshlets[m].primBegin - 400) / 4 + i / 3] >> i % 3 * 10 & 1023;
      wrong += vertex_indices[meshlets[m].vertexBegin - 200 + local] != expected;
      wrong += indices[draws[m].first_index + i] != expected;
    }
  }
  const MbMesh& mesh = pack.meshes()[0];
  const auto normals = attributeValues(pack, plain, 0, MB_NORMAL);
  const auto uvs = attributeValues(pack, plain, 0, MB_UV);
  const float normal_step = pack.attributes(mesh)[1].step;
  for (size_t v = 0; v < vertices.size(); ++v) {
    const SmallVertex& s = vertices[v];
    const MbFloat3 p = mbUnpackPosition(s.low, s.high, mesh.grid_origin, mesh.position_step);
    const MbFloat3 n = mbOctahedralToVector(s.normal[0] * normal_step, s.normal[1] * normal_step);
    wrong +=
        p.x != plain.positions[v].x || p.y != plain.positions[v].y || p.z != plain.positions[v].z;
    wrong += n.x != normals[3 * v] || n.z != normals[3 * v + 2];
    wrong += s.uv[1] * pack.attributes(mesh)[2].step != uvs[2 * v + 1];
  }
  CHECK(wrong == 0);

  buffers.base_vertex = 65000;
  CHECK(decoder.decode(0, firstPage(pack, file), buffers) == MB_ERROR_ARGUMENT);
}

TEST_CASE("An uncompressed page is used where it lies") {
  const Bytes file = torusPack(Compression::kNone);
  const UnpackedPack plain = unpack(PackFile(file));
  Pack pack;
  REQUIRE(pack.open(file) == MB_OK);
  const std::span page = firstPage(pack, file);
  MbPageView view;
  REQUIRE(mbViewPage(pack.get(), 0, page.data(), page.size(), &view) == MB_OK);
  CHECK(static_cast<const void*>(view.meshlets) == page.data());
  CHECK(std::equal(plain.vertex_indices.begin(), plain.vertex_indices.end(), view.vertex_indices));
  CHECK(std::ranges::equal(plain.primitive_indices,
                           std::span(view.triangles, pack.info().counts.triangle_bytes)));
}

TEST_CASE("A pack opens from its directory alone") {
  const Bytes file = torusPack(Compression::kZstd);
  uint64_t end = 0;
  REQUIRE(mbDirectoryEnd(file.data(), MB_HEADER_BYTES, &end) == MB_OK);
  Pack pack;
  CHECK(pack.openDirectory(std::span(file).first(end - 1)) == MB_ERROR_TRUNCATED);
  CHECK(pack.open(std::span(file).first(end)) == MB_ERROR_TRUNCATED);
  REQUIRE(pack.openDirectory(std::span(file).first(end)) == MB_OK);
  CHECK(pack.pages()[0].offset == end);
  CHECK(pack.info().tool_version == version());
  CHECK(std::string_view(pack.info().settings).starts_with("max-vertices=64 max-triangles=126"));
}

TEST_CASE("An unknown optional table is skipped; a required one or a newer version is refused") {
  const auto open_with_table = [](uint8_t first_letter) {
    PackParts parts = takeApart(torusPack(Compression::kZstd));
    parts[0].insert(parts[0].begin(), {first_letter, 'E', 'W', 'S', 1, 0, 0, 0, 2, 0, 0, 0, 7, 7});
    return Pack().open(seal(parts));
  };
  CHECK(open_with_table('n') == MB_OK);
  CHECK(open_with_table('N') == MB_ERROR_NEWER_VERSION);
  Bytes file = torusPack(Compression::kZstd);
  file[offsetof(format::Header, major)] = 2;
  CHECK(Pack().open(file) == MB_ERROR_NEWER_VERSION);
}

// The packs were baked by version 0.1.0, as their settings record: the last two from generated
// meshes that reach the clamps and roundings of prediction, the others from the models beside them.
TEST_CASE("Frozen packs of format 1.0 decode to what they always did") {
  const auto [name, crc] = GENERATE(table<std::string, uint32_t>({{"lod", 0x4DBA52AB},
                                                                  {"lossless", 0x6BB76AA9},
                                                                  {"uncompressed", 0x4DBA52AB},
                                                                  {"ordered", 0xA0715390},
                                                                  {"tangled", 0xAA753114},
                                                                  {"slivers", 0x10DFE05A},
                                                                  {"wide", 0x4FD0228C}}));
  CAPTURE(name);
  const PackFile file = frozenPack("1.0-" + name);
  const bool is_generated = name == "slivers" || name == "wide";
  CHECK(isSound(file, is_generated ? "" : name == "tangled" ? "tangled" : "source"));
  CHECK(crcOfClassicLayout(unpack(file)) == crc);
}

// Baked by version 0.2.0. Of the last two, one is a generated PLY with sRGB colour levels, and
// the other is dual_quaternion.fbx of tests/import/cases.
TEST_CASE("Frozen packs of format 1.1 decode to what they always did") {
  const auto [name, model, crc] =
      GENERATE(table<std::string, std::string, uint32_t>({{"scene", "staged", 0x31E90FEA},
                                                          {"lod", "staged", 0x3E5D6012},
                                                          {"packed", "staged", 0xF1525A7B},
                                                          {"uncompressed", "staged", 0xB7F5D838},
                                                          {"lossless", "source", 0x9F48EBDB},
                                                          {"tangled", "tangled", 0xD275546D},
                                                          {"colors", "", 0x5747CD59},
                                                          {"rigged", "", 0x4E84AE09}}));
  CAPTURE(name);
  const PackFile file = frozenPack("1.1-" + name);
  CHECK(isSound(file, model));
  CHECK(crcOfAll(file) == crc);
}

TEST_CASE("The frozen packs have every table of the format's page, and every bit of NEED") {
  std::set<std::string> tags;
  uint32_t needs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/pack/frozen"))) {
    if (entry.path().extension() != ".mlpk") continue;
    const Bytes directory = takeApart(readFile(entry.path())).at(0);
    const auto need = findTable<format::NeedRow>(directory);
    if (need.size > 0) needs |= need[0].needs;
    format::TableHeader header = {};
    for (size_t at = 0; at < directory.size();
         at += sizeof header + size_t{header.row_count} * header.row_bytes) {
      std::memcpy(&header, &directory[at], sizeof header);
      if (header.row_count > 0) tags.emplace(asText(directory).substr(at, 4));
    }
  }
  CHECK(needs == 63);
  const Bytes page = readFile(sourcePath("docs/pack-format.md"));
  size_t documented = 0;
  for (const std::string_view line : split(asText(page), '\n')) {
    if (!line.starts_with("| `") || line.find('`', 3) != 7) continue;
    CAPTURE(line.substr(3, 4));
    CHECK(tags.contains(std::string(line.substr(3, 4))));
    ++documented;
  }
  CHECK(documented >= 40);
}

}  // namespace meshbake::test
