#include "preview/vulkan/page_pool.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace meshbake::preview {
namespace {

/// Meshlets give their triangles' place as 32 bits of bytes.
constexpr uint64_t kMaxPoolBytes = UINT32_MAX;
constexpr uint64_t kStagingBytes = 32 << 20;

uint32_t capacityFor(const Adapter& adapter, const Model& model, uint64_t budget) {
  uint64_t heap = 0;
  for (const VkMemoryHeap& it :
       std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
    if ((it.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) heap = std::max(heap, it.size);
  }
  const uint64_t bytes = std::min({budget == 0 ? kMaxPoolBytes : budget, kMaxPoolBytes,
                                   adapter.max_buffer_bytes, heap / 4 * 3});
  return std::min(bytes / kSlotBytes, model.totalSlots());
}

}  // namespace

PagePool::PagePool(const Device& device, const Model& model, uint64_t budget)
    : device_(device),
      model_(model),
      budget_(budget),
      capacity_(capacityFor(device.adapter(), model, budget)),
      pages_(model.info().page_count) {
  device.reserve(buffer_, uint64_t{capacity_} * kSlotBytes, Side::kGpu);
}

std::vector<uint32_t> PagePool::loadedPages() const {
  std::vector<uint32_t> loaded;
  for (uint32_t page = 0; page < pages_.size(); ++page) {
    if (firstSlot(page) != MB_NONE) loaded.push_back(page);
  }
  return loaded;
}

bool PagePool::findRoom(std::span<const uint32_t> pages, std::vector<Arrival>& arrivals) const {
  std::vector<uint32_t> loaded = loadedPages();
  std::ranges::sort(loaded, {}, [&](uint32_t page) { return firstSlot(page); });
  struct Gap {
    uint32_t begin, end;
  };
  std::vector<Gap> gaps;
  uint32_t end = 0;
  for (const uint32_t page : loaded) {
    if (firstSlot(page) > end) gaps.push_back({end, firstSlot(page)});
    end = firstSlot(page) + model_.pageSlots(page);
  }
  gaps.push_back({end, capacity_});

  arrivals.clear();
  for (const uint32_t page : pages) {
    if (firstSlot(page) != MB_NONE) continue;
    const uint32_t slots = model_.pageSlots(page);
    const auto gap = std::ranges::find_if(gaps, [&](Gap it) { return it.end - it.begin >= slots; });
    if (gap == gaps.end()) return false;
    arrivals.push_back({page, gap->begin});
    gap->begin += slots;
  }
  return true;
}

void PagePool::require(std::span<const uint32_t> pages) {
  std::vector<Arrival> arrivals;
  if (!findRoom(pages, arrivals)) {
    for (const uint32_t page : loadedPages()) {
      if (!std::ranges::binary_search(pages, page)) pages_[page] = {};
    }
    if (!findRoom(pages, arrivals)) {
      // The free space is in pieces that are too small.
      std::ranges::fill(pages_, Page{});
      findRoom(pages, arrivals);
    }
  }
  for (std::span<const Arrival> rest = arrivals; !rest.empty();) {
    size_t count = 0;
    for (uint64_t bytes = 0; count < rest.size() && bytes < kStagingBytes; ++count) {
      bytes += uint64_t{model_.pageSlots(rest[count].page)} * kSlotBytes;
    }
    load(rest.first(count));
    rest = rest.subspan(count);
  }
}

void PagePool::load(std::span<const Arrival> arrivals) {
  std::vector<VkBufferCopy> copies;
  uint64_t bytes = 0;
  for (const Arrival& arrival : arrivals) {
    copies.push_back({bytes, uint64_t{arrival.first_slot} * kSlotBytes,
                      uint64_t{model_.pageSlots(arrival.page)} * kSlotBytes});
    bytes += copies.back().size;
  }
  device_.reserve(staging_, bytes, Side::kHost);
  parallelBlocks(arrivals.size(), 4, [&](size_t begin, size_t end) {
    Decoder decoder(model_.file().pack());
    for (size_t i = begin; i < end; ++i) {
      const auto [page, first_slot] = arrivals[i];
      auto* const slots = reinterpret_cast<shared::Meshlet*>(staging_.mapped + copies[i].srcOffset);
      model_.decode(decoder, page, first_slot, slots);
      pages_[page].meshlets.assign(slots, slots + model_.info().pages[page].counts.meshlets);
    }
  });
  device_.run([&](VkCommandBuffer commands) {
    device_.vk().CmdCopyBuffer(commands, staging_.handle.get(), buffer_.handle.get(), copies.size(),
                               copies.data());
  });
  for (const Arrival& arrival : arrivals) pages_[arrival.page].first_slot = arrival.first_slot;
}

}  // namespace meshbake::preview
