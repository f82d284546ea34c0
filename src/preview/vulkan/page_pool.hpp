#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "preview/model.hpp"
#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

/// One GPU buffer that holds the decoded pages that frames have asked for.
class PagePool {
 public:
  /// Takes the least of `budget` (unless 0), what all pages need, and what the device can spare.
  PagePool(const Device& device, const Model& model, uint64_t budget);

  [[nodiscard]] uint64_t budget() const { return budget_; }
  [[nodiscard]] uint32_t capacitySlots() const { return capacity_; }
  [[nodiscard]] const Buffer& buffer() const { return buffer_; }

  /// Loads those of `pages` that are absent, dropping others if there is no room. `pages` must be
  /// in order, and together fit the capacity.
  void require(std::span<const uint32_t> pages);

  /// These two are for pages that are loaded.
  [[nodiscard]] uint32_t firstSlot(uint32_t page) const { return pages_[page].first_slot; }
  [[nodiscard]] std::span<const shared::Meshlet> meshlets(uint32_t page) const {
    return pages_[page].meshlets;
  }

  [[nodiscard]] std::vector<uint32_t> loadedPages() const;

 private:
  struct Page {
    uint32_t first_slot = MB_NONE;
    Array<shared::Meshlet> meshlets;
  };
  struct Arrival {
    uint32_t page, first_slot;
  };

  /// Finds a gap for each absent page; false if one has none.
  bool findRoom(std::span<const uint32_t> pages, std::vector<Arrival>& arrivals) const;
  void load(std::span<const Arrival> arrivals);

  const Device& device_;
  const Model& model_;
  uint64_t budget_;
  uint32_t capacity_;
  Buffer buffer_, staging_;
  std::vector<Page> pages_;
};

}  // namespace meshbake::preview
