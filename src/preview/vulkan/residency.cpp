#include "preview/vulkan/residency.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

namespace meshbake::preview {

Residency::Residency(const MbInfo& info, uint32_t root_pages, std::vector<uint32_t> sizes,
                     uint64_t capacity)
    : info_(info),
      root_pages_(root_pages),
      sizes_(std::move(sizes)),
      places_(sizes_.size(), MB_NONE),
      last_wanted_(sizes_.size()) {
  const bool fits_all = std::reduce(sizes_.begin(), sizes_.end(), uint64_t{0}) <= capacity;
  for (const uint32_t size : std::span(sizes_).first(fits_all ? sizes_.size() : root_pages)) {
    homes_.push_back(std::exchange(extent_, extent_ + size));
  }
  if (fits_all) return;
  const uint32_t slot = std::ranges::max(std::span(sizes_).subspan(root_pages));
  for (; extent_ + slot <= capacity; extent_ += slot) free_slots_.push_back(extent_);
  slot_count_ = free_slots_.size();
}

float Residency::want(std::span<const float> demand) {
  std::vector<float> urgency(demand.begin(), demand.end());
  for (size_t page = urgency.size(); page-- > root_pages_;) {
    const MbPage& it = info_.pages[page];
    for (const uint32_t earlier :
         std::span(info_.dependencies + it.first_dependency, it.dependency_count)) {
      urgency[earlier] = std::max(urgency[earlier], urgency[page]);
    }
  }
  std::vector<float> rivals(urgency.begin() + std::ssize(homes_), urgency.end());
  float refused = 0;
  if (rivals.size() > slot_count_) {
    const auto first_out = rivals.begin() + static_cast<ptrdiff_t>(slot_count_);
    std::ranges::nth_element(rivals, first_out, std::greater());
    refused = *first_out;
  }

  round_ += 1;
  victims_.clear();
  for (uint32_t page = root_pages_; page < urgency.size(); ++page) {
    if (urgency[page] > refused) last_wanted_[page] = round_;
    if (page >= homes_.size() && !isWanted(page) && places_[page] != MB_NONE)
      victims_.push_back(page);
  }
  // A page was wanted no later than those that it depends on, and follows them, so it goes first.
  std::ranges::stable_sort(victims_, std::greater(),
                           [&](uint32_t page) { return last_wanted_[page]; });
  return refused;
}

std::vector<uint32_t> Residency::missing() const {
  std::vector<uint32_t> pages;
  for (uint32_t page = 0; page < places_.size(); ++page) {
    if (isWanted(page) && places_[page] == MB_NONE) pages.push_back(page);
  }
  return pages;
}

bool Residency::admit(uint32_t page) {
  if (!isWanted(page)) return false;
  if (page < homes_.size()) {
    places_[page] = homes_[page];
  } else if (!free_slots_.empty()) {
    places_[page] = free_slots_.back();
    free_slots_.pop_back();
  } else {
    places_[page] = std::exchange(places_[victims_.back()], MB_NONE);
    victims_.pop_back();
  }
  return true;
}

}  // namespace meshbake::preview
