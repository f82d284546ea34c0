#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "meshbake/reader.h"

namespace meshbake::preview {

/// Decides which pages a pool holds, and where. Root pages stay at its front. If all others fit as
/// well, each has a place of its own; else they share slots as large as the largest of them.
class Residency {
 public:
  /// `sizes` has each page's. They and the capacity count words, and the roots must fit.
  Residency(const MbInfo& info, uint32_t root_pages, std::vector<uint32_t> sizes,
            uint64_t capacity);

  /// How much of the capacity it uses.
  [[nodiscard]] uint64_t extent() const { return extent_; }
  [[nodiscard]] uint32_t sizeOf(uint32_t page) const { return sizes_[page]; }
  /// MB_NONE if the page is not loaded.
  [[nodiscard]] uint32_t placeOf(uint32_t page) const { return places_[page]; }

  /// `demand` is 0 for a page that nothing needs. Wants the pages of the greatest demand that fit,
  /// with those that they depend on. Returns the greatest demand that it left out, or 0.
  float want(std::span<const float> demand);
  /// Those that are wanted and not loaded, each after those that it depends on.
  [[nodiscard]] std::vector<uint32_t> missing() const;
  /// Gives a missing page a place, which may be that of one that was wanted longest ago. False if
  /// it is not wanted any more.
  bool admit(uint32_t page);

 private:
  [[nodiscard]] bool isWanted(uint32_t page) const {
    return page < root_pages_ || last_wanted_[page] == round_;
  }

  const MbInfo& info_;
  uint32_t root_pages_;
  std::vector<uint32_t> sizes_, places_;
  std::vector<uint32_t> homes_;  ///< Of the first pages, which share no slot.
  uint64_t extent_ = 0;
  size_t slot_count_ = 0;
  std::vector<uint32_t> free_slots_;
  std::vector<uint32_t> victims_;  ///< Loaded and not wanted; the last one goes first.
  std::vector<uint64_t> last_wanted_;
  uint64_t round_ = 1;
};

}  // namespace meshbake::preview
