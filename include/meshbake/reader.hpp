#pragma once

// Owning handles and spans over the C reader. Like it, this throws nothing.

#include <cstdint>
#include <memory>
#include <span>

#include "meshbake/reader.h"

namespace meshbake {

class Pack {
 public:
  /// See mbOpen().
  [[nodiscard]] MbResult open(std::span<const uint8_t> file, const MbMemory* memory = nullptr) {
    return openWith(mbOpen, file, memory);
  }
  /// See mbOpenDirectory().
  [[nodiscard]] MbResult openDirectory(std::span<const uint8_t> prefix,
                                       const MbMemory* memory = nullptr) {
    return openWith(mbOpenDirectory, prefix, memory);
  }

  [[nodiscard]] const MbPack* get() const { return pack_.get(); }
  [[nodiscard]] const MbInfo& info() const { return *mbInfo(get()); }

  [[nodiscard]] auto meshes() const { return std::span(info().meshes, info().mesh_count); }
  [[nodiscard]] auto pages() const { return std::span(info().pages, info().page_count); }
  [[nodiscard]] auto groups() const { return std::span(info().groups, info().group_count); }
  [[nodiscard]] auto skins() const { return std::span(info().skins, info().skin_count); }
  [[nodiscard]] auto instances() const {
    return std::span(info().instances, info().instance_count);
  }
  [[nodiscard]] auto materials() const {
    return std::span(info().materials, info().material_count);
  }
  [[nodiscard]] auto assemblyInstances() const {
    return std::span(info().assembly_instances, info().assembly_instance_count);
  }
  [[nodiscard]] auto cells() const { return std::span(info().cells, info().cell_count); }
  /// The meshes that instances place: all but the assembly's.
  [[nodiscard]] auto sourceMeshes() const {
    return meshes().first(info().mesh_count - info().assembly_instance_count);
  }
  [[nodiscard]] auto sceneNodes() const {
    return std::span(info().scene_nodes, info().scene_node_count);
  }
  [[nodiscard]] auto customAttributes() const {
    return std::span(info().custom_attributes, info().custom_attribute_count);
  }
  [[nodiscard]] auto customValues(const MbInstance& instance) const {
    return std::span(info().custom_values + instance.first_custom_value,
                     instance.custom_value_count);
  }
  [[nodiscard]] auto textures(const MbMaterial& material) const {
    return std::span(info().textures + material.first_texture, material.texture_count);
  }
  [[nodiscard]] auto joints(const MbSkin& skin) const {
    return std::span(info().joints + skin.first_joint, skin.joint_count);
  }
  [[nodiscard]] auto jointBounds(const MbMesh& mesh) const {
    return std::span(info().joint_bounds + mesh.first_joint_bounds, mesh.joint_bounds_count);
  }
  /// The joints that move a meshlet, which is counted from the segment's first.
  [[nodiscard]] std::span<const uint32_t> meshletJoints(const MbSegment& segment,
                                                        uint32_t meshlet) const {
    if (segment.first_joint_run == MB_NONE) return {};
    const MbJointRun run = info().joint_runs[segment.first_joint_run + meshlet];
    return {info().meshlet_joints + run.first, run.count};
  }
  [[nodiscard]] auto segments(const MbPage& page) const {
    return std::span(info().segments + page.first_segment, page.segment_count);
  }
  /// Of an MbMesh or an MbPage.
  template <class Owner>
  [[nodiscard]] auto attributes(const Owner& owner) const {
    return std::span(info().attributes + owner.first_attribute, owner.attribute_count);
  }

 private:
  MbResult openWith(decltype(mbOpen)* opener, std::span<const uint8_t> bytes,
                    const MbMemory* memory) {
    MbPack* pack = nullptr;
    const MbResult result = opener(bytes.data(), bytes.size(), memory, &pack);
    pack_.reset(pack);
    return result;
  }

  std::unique_ptr<MbPack, void (*)(MbPack*)> pack_{nullptr, mbClose};
};

/// One per thread; it must not outlive its pack.
class Decoder {
 public:
  explicit Decoder(const Pack& pack) : pack_(pack.get()) {}

  /// See mbDecodePage().
  [[nodiscard]] MbResult decode(uint32_t page, std::span<const uint8_t> page_bytes,
                                const MbPageBuffers& buffers) {
    if (const MbResult result = prepare(); result != MB_OK) return result;
    return mbDecodePage(decoder_.get(), page, page_bytes.data(), page_bytes.size(), &buffers);
  }

  /// See mbDecodePacked().
  [[nodiscard]] MbResult decodePacked(uint32_t page, std::span<const uint8_t> page_bytes, void* out,
                                      uint32_t* out_bytes = nullptr) {
    if (const MbResult result = prepare(); result != MB_OK) return result;
    return mbDecodePacked(decoder_.get(), page, page_bytes.data(), page_bytes.size(), out,
                          out_bytes);
  }

 private:
  MbResult prepare() {
    if (decoder_) return MB_OK;
    MbDecoder* decoder = nullptr;
    const MbResult result = mbCreateDecoder(pack_, &decoder);
    decoder_.reset(decoder);
    return result;
  }

  const MbPack* pack_;
  std::unique_ptr<MbDecoder, void (*)(MbDecoder*)> decoder_{nullptr, mbDestroyDecoder};
};

}  // namespace meshbake
