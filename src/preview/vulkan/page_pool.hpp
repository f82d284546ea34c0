#pragma once

#include <cstdint>
#include <future>
#include <span>
#include <vector>

#include "preview/model.hpp"
#include "preview/vulkan/device.hpp"
#include "preview/vulkan/residency.hpp"

namespace meshbake::preview {

/// One GPU buffer with the pages that frames ask for, which are decoded on other threads.
///
/// For the vertex pipeline, plain indices follow each page, and before it, backward, stands where
/// each meshlet's begin and the last one's end.
class PagePool {
 public:
  /// Takes the least of `budget` (unless 0), what all pages need, and what the device can spare.
  /// Loads the root pages, which without LOD are all, or throws Error if they do not fit.
  /// `packed_words` is what Model::measurePages() gives, and must outlive it.
  PagePool(const Device& device, const Model& model, std::span<const uint32_t> packed_words,
           uint64_t budget, bool has_indices);

  [[nodiscard]] bool serves(uint64_t budget, bool has_indices) const {
    return budget == budget_ && has_indices == has_indices_;
  }
  [[nodiscard]] const Buffer& buffer() const { return buffer_; }
  /// For each page, the word of the buffer at which it begins, or MB_NONE.
  [[nodiscard]] const Buffer& pageWords() const { return page_words_; }

  /// As Residency::want().
  float want(std::span<const float> demand) { return residency_.want(demand); }
  /// Starts to decode some of the missing pages, unless it is at that already.
  void request();
  /// Uploads those, if they are ready.
  void receiveReady();
  /// Loads all that are missing, and waits for them.
  void receiveAll();

  void report(FrameStats& stats) const;

 private:
  /// Where a page's parts begin within its slot, in words.
  struct Layout {
    uint32_t packed, indices, end;
  };

  [[nodiscard]] Layout layoutOf(uint32_t page) const;
  [[nodiscard]] Residency plan() const;
  void stage(uint32_t page, std::span<const uint32_t> words, uint32_t* slot) const;
  void receive();

  const Device& device_;
  const Model& model_;
  uint64_t budget_;
  bool has_indices_;
  std::span<const uint32_t> packed_words_;  ///< Per page.
  Residency residency_;
  Buffer buffer_, page_words_, staging_;
  std::vector<uint32_t> arriving_, staged_at_;  ///< Pages, and their words of `staging_`.
  std::future<void> decoding_;                  ///< Last, so that it ends before the rest goes.
};

}  // namespace meshbake::preview
