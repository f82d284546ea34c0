// Prints hashes of all that the reader makes of the packs that are named. Builds for any two
// systems must print the same.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "meshbake/ray_tracing.h"
#include "meshbake/reader.hpp"

namespace {

using Words = std::vector<uint32_t>;

void require(MbResult result) {
  if (result == MB_OK) return;
  std::fprintf(stderr, "check_reader: %s\n", mbResultText(result));
  std::exit(EXIT_FAILURE);
}

class Checker {
 public:
  explicit Checker(std::span<const uint8_t> file) : file_(file) {
    require(pack_.open(file));
    addDirectory();
    meshbake::Decoder decoder(pack_);
    for (uint32_t page = 0; page < pack_.info().page_count; ++page) {
      addClassic(decoder, page);
      addOtherForms(decoder, page);
      addPacked(decoder, page);
      addDamaged(decoder, page);
    }
    addCuts();
  }

  void print(const char* name) const {
    for (const auto& [part, hash] : hashes_) std::printf("%s %s %08x\n", name, part.c_str(), hash);
  }

 private:
  /// FNV-1a, which the tests of the npm package compute too.
  template <class Range>
  void add(const char* part, const Range& values) {
    uint32_t& hash = hashes_.try_emplace(part, 0x811C9DC5).first->second;
    for (const std::byte byte : std::as_bytes(std::span(values))) {
      hash = (hash ^ static_cast<uint32_t>(byte)) * 0x01000193;
    }
  }

  [[nodiscard]] std::span<const uint8_t> bytesOf(uint32_t page) const {
    return file_.subspan(pack_.pages()[page].offset, pack_.pages()[page].size);
  }

  void addDirectory() {
    const MbInfo& info = pack_.info();
    add("tables", std::span(info.attributes, info.attribute_count));
    add("tables", std::span(info.segments, info.segment_count));
    add("tables", std::span(info.nodes, info.node_count));
    add("tables", std::span(info.joint_bounds, info.joint_bounds_count));
    add("tables", std::span(info.meshlet_joints, info.meshlet_joint_count));
    add("tables", pack_.groups());
    for (const MbMesh& mesh : pack_.meshes()) {
      add("tables", std::string(mesh.name));
      add("tables", std::vector{mesh.box_min, mesh.box_max, mesh.grid_origin, mesh.cull_origin});
    }
    for (const MbInstance& instance : pack_.instances()) add("matrices", instance.matrix);
    for (const MbSceneNode& node : pack_.sceneNodes()) add("matrices", node.world);
    for (const MbJoint& joint : std::span(info.joints, info.joint_count)) {
      add("matrices", joint.inverse_bind);
    }
  }

  void decode(meshbake::Decoder& decoder, uint32_t page, MbPageBuffers buffers, MbFormat format) {
    const MbPage& info = pack_.pages()[page];
    std::vector<Words> values;
    std::vector<MbAttributeBuffer> attributes;
    for (const MbAttribute& a : pack_.attributes(info)) {
      const uint32_t stride = format == MB_FORMAT_COMPACT
                                  ? a.compact_bytes
                                  : 4 * mbComponentCount(static_cast<MbSemantic>(a.semantic));
      if (stride == 0) continue;
      Words& words = values.emplace_back(info.counts.vertices * stride / 4);
      attributes.push_back({a.semantic, a.index, format, stride, words.data()});
    }
    buffers.attributes = attributes.data();
    buffers.attribute_count = static_cast<uint32_t>(attributes.size());
    require(decoder.decode(page, bytesOf(page), buffers));
    for (const Words& words : values) add(format == MB_FORMAT_FLOAT ? "floats" : "compact", words);
  }

  void addClassic(meshbake::Decoder& decoder, uint32_t page) {
    const MbCounts counts = pack_.pages()[page].counts;
    const auto only_with = [&](uint32_t flag, uint64_t count) {
      return (pack_.info().flags & flag) != 0 ? count : 0;
    };
    std::vector<MbMeshletDesc> meshlets(counts.meshlets);
    std::vector<MbCullRecord> cull(counts.meshlets);
    std::vector<MbMeshletLod> lod(only_with(MB_PACK_LOD, counts.meshlets));
    Words vertex_indices(counts.vertex_indices);
    Words triangles(counts.triangle_bytes / 4);
    Words indices(3 * counts.triangles);
    Words ids(only_with(MB_PACK_TRIANGLE_IDS, counts.triangles));
    MbPageBuffers buffers = {};
    buffers.meshlets = meshlets.data();
    buffers.cull = cull.data();
    buffers.lod = lod.data();
    buffers.vertex_indices = vertex_indices.data();
    buffers.vertex_index_bytes = 4;
    buffers.triangles = triangles.data();
    buffers.indices = indices.data();
    buffers.triangle_ids = ids.data();
    decode(decoder, page, buffers, MB_FORMAT_FLOAT);
    add("meshlets", meshlets);
    add("cull", cull);
    add("lod", lod);
    add("vertexIndices", vertex_indices);
    add("triangles", triangles);
    add("indices", indices);
    add("triangleIds", ids);
  }

  void addOtherForms(meshbake::Decoder& decoder, uint32_t page) {
    const MbCounts counts = pack_.pages()[page].counts;
    std::vector<uint16_t> vertex_indices(counts.vertex_indices);
    Words triangles(counts.triangles);
    MbPageBuffers buffers = {};
    buffers.vertex_indices = vertex_indices.data();
    buffers.vertex_index_bytes = 2;
    buffers.triangles = triangles.data();
    buffers.triangle_format = MB_TRIANGLES_WORDS;
    decode(decoder, page, buffers, MB_FORMAT_COMPACT);
    add("compact", vertex_indices);
    add("compact", triangles);
  }

  void addPacked(meshbake::Decoder& decoder, uint32_t page) {
    Words& words = packed_.emplace_back(pack_.pages()[page].packed_bytes / 4);
    uint32_t used = 0;
    require(decoder.decodePacked(page, bytesOf(page), words.data(), &used));
    add("packed", std::span(words).first(used / 4));
  }

  void addDamaged(meshbake::Decoder& decoder, uint32_t page) {
    std::vector<uint8_t> bytes(bytesOf(page).begin(), bytesOf(page).end());
    bytes[bytes.size() / 2] ^= 1;
    add("damaged", std::vector<uint32_t>{decoder.decode(page, bytes, {})});
  }

  /// Also reads the packed pages with the functions of shader.h.
  void addCuts() {
    std::vector<const uint32_t*> pages;
    pages.reserve(packed_.size());
    for (const Words& words : packed_) pages.push_back(words.data());
    for (uint32_t mesh = 0; mesh < pack_.info().mesh_count; ++mesh) {
      const MbView view = {pack_.meshes()[mesh].box_max, 1e-3F, 0.02F, nullptr, 0};
      std::vector<MbRayMeshlet> meshlets(pack_.meshes()[mesh].meshlet_count);
      MbRayCounts counts = {};
      require(mbListCut(pack_.get(), mesh, &view, pages.data(), meshlets.data(),
                        static_cast<uint32_t>(meshlets.size()), &counts));
      std::vector<MbFloat3> positions(counts.vertices);
      Words indices(size_t{3} * counts.triangles);
      const MbRayBuffers buffers = {reinterpret_cast<float*>(positions.data()), indices.data(),
                                    nullptr, nullptr};
      mbWriteRayInput(pack_.get(), pages.data(), meshlets.data(), counts.meshlets, &buffers);
      std::vector<MbFloat3> corners;
      corners.reserve(indices.size());
      for (const uint32_t index : indices) corners.push_back(positions[index]);
      add("cut", corners);
    }
  }

  std::span<const uint8_t> file_;
  meshbake::Pack pack_;
  std::vector<Words> packed_;
  std::map<std::string, uint32_t> hashes_;
};

}  // namespace

int main(int argc, char** argv) {
  for (const char* name : std::span(argv + 1, argv + argc)) {
    std::ifstream stream(name, std::ios::binary);
    const std::vector<uint8_t> file(std::istreambuf_iterator<char>(stream), {});
    Checker(file).print(name);
  }
}
