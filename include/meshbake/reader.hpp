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
    if (!decoder_) {
      MbDecoder* decoder = nullptr;
      if (const MbResult result = mbCreateDecoder(pack_, &decoder); result != MB_OK) return result;
      decoder_.reset(decoder);
    }
    return mbDecodePage(decoder_.get(), page, page_bytes.data(), page_bytes.size(), &buffers);
  }

 private:
  const MbPack* pack_;
  std::unique_ptr<MbDecoder, void (*)(MbDecoder*)> decoder_{nullptr, mbDestroyDecoder};
};

}  // namespace meshbake
