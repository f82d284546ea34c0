#pragma once

// Reads a pack of unknown content in every way that the reader and the tools offer.

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "meshbake/error.hpp"
#include "meshbake/export.hpp"
#include "meshbake/figures.hpp"
#include "meshbake/ray_tracing.h"
#include "meshbake/verify.hpp"

namespace meshbake::test {

inline void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(what);
}

/// Decodes a page in the layouts that unpack() does not use, into buffers of the exact size.
inline MbResult readPage(const Pack& pack, Decoder& decoder, uint32_t index,
                         std::span<const uint8_t> bytes) {
  const MbPage& page = pack.pages()[index];
  std::vector<MbMeshletDesc> meshlets(page.counts.meshlets);
  std::vector<MbMeshletLod> lod(page.counts.meshlets);
  std::vector<uint16_t> vertex_indices(page.counts.vertex_indices);
  std::vector<uint32_t> triangles(page.counts.triangles);
  std::vector<uint32_t> indices(3 * page.counts.triangles);
  std::vector<uint32_t> ids(page.counts.triangles);
  std::vector<std::vector<uint8_t>> values;
  std::vector<MbAttributeBuffer> attributes;
  for (const MbAttribute& a : pack.attributes(page)) {
    if (a.compact_bytes == 0 || values.size() == 16) continue;
    attributes.push_back({a.semantic, a.index, MB_FORMAT_COMPACT, a.compact_bytes,
                          values.emplace_back(a.compact_bytes * page.counts.vertices).data()});
  }
  const MbResult result =
      decoder.decode(index, bytes,
                     {meshlets.data(), nullptr, lod.data(), vertex_indices.data(), 2,
                      triangles.data(), MB_TRIANGLES_WORDS, indices.data(), attributes.data(),
                      static_cast<uint32_t>(attributes.size()), 0, 0, 0, ids.data()});
  if (result != MB_OK) return result;

  const auto is_vertex = [&](uint32_t v) { return v < page.counts.vertices; };
  promise(std::ranges::all_of(vertex_indices, is_vertex) && std::ranges::all_of(indices, is_vertex),
          "a vertex index is out of range");
  for (const MbMeshletDesc& m : meshlets) {
    promise(m.vertexCount <= pack.info().max_vertices && m.primCount <= pack.info().max_triangles &&
                size_t{m.vertexBegin} + m.vertexCount <= vertex_indices.size() &&
                size_t{m.primBegin} / 4 + m.primCount <= triangles.size(),
            "a meshlet is out of range");
    for (const uint32_t word : std::span(triangles).subspan(m.primBegin / 4, m.primCount)) {
      promise(std::max({word & 1023, word >> 10 & 1023, word >> 20}) < m.vertexCount,
              "a local index is out of range");
    }
  }
  for (const MbMeshletLod& link : std::span(lod).first(pack.groups().empty() ? 0 : lod.size())) {
    promise(link.group < pack.groups().size() &&
                (link.source == MB_NONE || link.source < pack.groups().size()),
            "a group is out of range");
  }
  return MB_OK;
}

/// Fetches all of a page as a shader does, from a block of the exact size. A page that the classic
/// layout accepts may still state too small a size for this one. Returns the block, or none.
inline std::vector<uint32_t> fetchPackedPage(const Pack& pack, Decoder& decoder, uint32_t index,
                                             std::span<const uint8_t> bytes) {
  const MbPage& page = pack.pages()[index];
  if (page.packed_bytes > 1U << 24) return {};
  std::vector<uint32_t> block(page.packed_bytes / 4);
  if (decoder.decodePacked(index, bytes, block.data()) != MB_OK) return {};
  const uint32_t* words = block.data();
  const uint64_t end = 8 * uint64_t{page.packed_bytes - 4};
  promise(mbPackedMeshletCount(words, 0) == page.counts.meshlets, "the meshlets are miscounted");
  for (uint32_t m = 0; m < page.counts.meshlets; ++m) {
    const MbPackedMeshlet meshlet = mbPackedMeshlet(words, 0, m);
    for (uint32_t t = 0; t < meshlet.primCount; ++t) {
      const MbUint3 c = mbPackedTriangle(words, meshlet, t);
      promise(std::max({c.x, c.y, c.z}) < meshlet.vertexCount, "a packed corner is out of range");
    }
    for (uint32_t slot = 0; slot < page.attribute_count; ++slot) {
      const MbPackedAttribute a = mbPackedAttribute(words, meshlet, slot);
      for (uint32_t v = 0; v < meshlet.vertexCount; ++v) {
        promise(a.values_at + (mbPackedEntry(words, a, v) + uint64_t{1}) * a.stride <= end,
                "a packed value is out of range");
      }
    }
  }
  return block;
}

/// Makes input for ray tracing from the blocks that there are, into buffers of the exact size.
inline void traceCuts(const Pack& pack, const std::vector<std::vector<uint32_t>>& blocks) {
  std::vector<const uint32_t*> pages;
  pages.reserve(blocks.size());
  for (const auto& block : blocks) pages.push_back(block.empty() ? nullptr : block.data());
  const MbView coarse = mbOrthographicView(0.01F, nullptr, 0);
  for (uint32_t mesh = 0; mesh < pack.meshes().size(); ++mesh) {
    const MbView* view = mesh % 2 == 0 ? &coarse : nullptr;
    MbRayCounts counts = {};
    if (mbListCut(pack.get(), mesh, view, pages.data(), nullptr, 0, &counts) != MB_OK) continue;
    std::vector<MbRayMeshlet> list(counts.meshlets);
    mbListCut(pack.get(), mesh, view, pages.data(), list.data(), counts.meshlets, &counts);
    std::vector<float> positions(size_t{3} * counts.vertices);
    std::vector<uint32_t> indices(size_t{3} * counts.triangles);
    const MbRayBuffers buffers = {positions.data(), indices.data(), nullptr, nullptr};
    mbWriteRayInput(pack.get(), pages.data(), list.data(), counts.meshlets, &buffers);
    promise(indices.empty() || std::ranges::max(indices) < counts.vertices,
            "an index for rays is out of range");
  }
}

inline void selectDetail(const Pack& pack) {
  std::vector<uint8_t> needed(pack.pages().size());
  std::vector<uint32_t> groups(pack.groups().size() / 2);
  const MbView view = {{0, 0, 0}, 0.1F, 1e-3F, nullptr, 0};
  for (uint32_t mesh = 0; mesh < pack.meshes().size(); ++mesh) {
    mbMarkPages(pack.get(), mesh, &view, needed.data());
    const auto capacity = static_cast<uint32_t>(groups.size());
    const uint32_t count = mbSelectGroups(pack.get(), mesh, &view, groups.data(), capacity);
    for (const uint32_t group : std::span(groups).first(std::min(count, capacity))) {
      promise(group < pack.groups().size() && pack.groups()[group].mesh == mesh,
              "a selected group is not the mesh's");
    }
  }
  for (uint32_t g = 0; g < pack.groups().size(); ++g) {
    promise(
        pack.info().group_leads[g] < pack.groups().size() && pack.groups()[g].page < needed.size(),
        "a lead is out of range");
  }
  std::vector<uint32_t> instances(pack.instances().size());
  const uint32_t count = mbSelectInstances(pack.get(), &view, needed.data(), instances.data(),
                                           pack.info().instance_count);
  promise(count <= instances.size(), "too many instances are selected");
  for (const uint32_t i : std::span(instances).first(count)) {
    promise(i < instances.size() && (pack.instances()[i].cell == MB_NONE ||
                                     pack.instances()[i].cell < pack.cells().size()),
            "a cell is out of range");
  }
  std::vector<MbGroupRecord> records(pack.groups().size());
  std::vector<MbNode> nodes(pack.info().node_count);
  mbGpuHierarchy(pack.get(), records.data(), nodes.data());
  for (const MbInstance& part : pack.assemblyInstances()) {
    promise(part.mesh < pack.meshes().size() && part.material < pack.materials().size(),
            "the assembly is out of range");
  }
}

/// Follows every index of the scene's tables, as an engine that poses the model does.
inline void poseScene(const Pack& pack) {
  const auto is_node = [&](uint32_t node) {
    return node == MB_NONE || node < pack.sceneNodes().size();
  };
  for (size_t i = 0; i < pack.sceneNodes().size(); ++i) {
    const uint32_t parent = pack.sceneNodes()[i].parent;
    promise(parent == MB_NONE || parent < i, "a node comes before its parent");
  }
  for (const MbInstance& instance : pack.instances()) {
    promise(is_node(instance.node), "an instance's node is out of range");
    Matrix posed = kIdentity;
    mbPosedMatrix(pack.get(), static_cast<uint32_t>(&instance - pack.instances().data()),
                  kIdentity.data(), posed.data());
    for (const MbCustomValue& custom : pack.customValues(instance)) {
      promise(custom.attribute < pack.customAttributes().size(), "an attribute is out of range");
    }
    if (instance.skin == MB_NONE) continue;
    const std::span joints = pack.joints(pack.skins()[instance.skin]);
    for (const MbJoint& joint : joints)
      promise(is_node(joint.node), "a joint's node is out of range");
    for (const MbJointBounds& bounds : pack.jointBounds(pack.meshes()[instance.mesh])) {
      promise(bounds.joint < joints.size(), "a box's joint is out of range");
    }
    for (const MbSegment& segment : std::span(pack.info().segments, pack.info().segment_count)) {
      for (uint32_t m = 0; segment.mesh == instance.mesh && m < segment.meshlet_count; ++m) {
        for (const uint32_t joint : pack.meshletJoints(segment, m)) {
          promise(joint < joints.size(), "a meshlet's joint is out of range");
        }
      }
    }
  }
}

/// Returns the reader's verdict. Throws std::logic_error if it accepts what it must not.
inline MbResult readPack(std::span<const uint8_t> bytes, bool against_source = true) {
  const MbMemory memory = {size_t{64} << 20, nullptr, nullptr, nullptr};
  Pack pack;
  if (const MbResult result = pack.open(bytes, &memory); result != MB_OK) return result;
  selectDetail(pack);
  poseScene(pack);
  Decoder decoder(pack);
  std::vector<std::vector<uint32_t>> blocks;
  for (uint32_t index = 0; index < pack.pages().size(); ++index) {
    const MbPage& page = pack.pages()[index];
    const MbResult result = readPage(pack, decoder, index, bytes.subspan(page.offset, page.size));
    blocks.push_back(fetchPackedPage(pack, decoder, index, bytes.subspan(page.offset, page.size)));
    if (result != MB_OK) return result;
  }
  traceCuts(pack, blocks);

  const PackFile file(Array<uint8_t>(bytes.begin(), bytes.end()));
  const size_t broken_rules = verify(file).size();
  describeJson(pack);
  const Scene scene = unpackScene(file, 0.01);
  if (against_source) {
    promise(verify(file, nullptr, {1, UINT64_MAX}).size() == broken_rules,
            "a budget changes what verify finds");
    verify(file, &scene, {bytes.size() % 2 == 0 ? 1 : UINT64_MAX, UINT64_MAX});
    measure(file);
    unpackDistant(file, 1);
  }
  try {
    encodeGlb(scene);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): joints in a cycle make no glTF.
  }
  return MB_OK;
}

}  // namespace meshbake::test
