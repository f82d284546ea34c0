#include "preview/vulkan/page_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

constexpr uint64_t kWordBytes = sizeof(uint32_t);
/// Shaders may work out a byte's place in 32 bits.
constexpr uint64_t kMaxPoolBytes = UINT32_MAX;
/// About two million triangles: enough for all cores, and few enough to arrive within a few frames.
constexpr uint64_t kBatchWords = (16 << 20) / kWordBytes;

uint64_t bytesToSpare(const Adapter& adapter) {
  uint64_t heap = 0;
  for (const VkMemoryHeap& it :
       std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
    if ((it.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) heap = std::max(heap, it.size);
  }
  return std::min({kMaxPoolBytes, adapter.max_buffer_bytes, heap / 4 * 3});
}

}  // namespace

PagePool::PagePool(const Device& device, const Model& model, std::span<const uint32_t> packed_words,
                   uint64_t budget, bool has_indices)
    : device_(device),
      model_(model),
      budget_(budget),
      has_indices_(has_indices),
      packed_words_(packed_words),
      residency_(plan()),
      buffer_(device.makeBuffer(residency_.extent() * kWordBytes, Side::kGpu)),
      page_words_(device.makeBuffer(model.info().page_count * kWordBytes, Side::kGpu)) {
  // The table of pages comes first, and a batch ends with the page that fills it.
  uint64_t largest = 0;
  for (uint32_t page = 0; page < model.info().page_count; ++page) {
    largest = std::max<uint64_t>(largest, residency_.sizeOf(page));
  }
  const uint64_t batch = std::min(kBatchWords + largest, residency_.extent());
  staging_ = device.makeBuffer(page_words_.size + batch * kWordBytes, Side::kHost);
  receiveAll();
}

PagePool::Layout PagePool::layoutOf(uint32_t page) const {
  const uint32_t words = packed_words_[page];
  if (!has_indices_) return {0, words, words};
  const MbCounts& counts = model_.info().pages[page].counts;
  const auto before = static_cast<uint32_t>(counts.meshlets + 1);
  return {before, before + words, before + words + static_cast<uint32_t>(3 * counts.triangles)};
}

Residency PagePool::plan() const {
  const MbInfo& info = model_.info();
  std::vector<uint32_t> sizes(info.page_count);
  for (uint32_t page = 0; page < info.page_count; ++page) sizes[page] = layoutOf(page).end;
  const uint32_t roots = model_.hasLod() ? info.root_page_count : info.page_count;
  const uint64_t needed =
      std::reduce(sizes.begin(), sizes.begin() + roots, uint64_t{0}) * kWordBytes;
  const uint64_t spare = bytesToSpare(device_.adapter());
  const bool is_budget = budget_ != 0 && budget_ < spare;
  const uint64_t room = is_budget ? budget_ : spare;
  if (needed > room) {
    throw Error(
        is_budget ? ErrorKind::kUsage : ErrorKind::kNoDevice,
        fmt::format("{} needs {} bytes of GPU memory, but {} {}{}", model_.file().name(), needed,
                    is_budget ? "preview::Settings::memory_budget is" : "the device can spare",
                    room,
                    model_.hasLod() ? "" : "; baked with BakeOptions::lod, it would need less"));
  }
  return {info, roots, std::move(sizes), room / kWordBytes};
}

void PagePool::stage(uint32_t page, std::span<const uint32_t> words, uint32_t* slot) const {
  const Layout layout = layoutOf(page);
  if (words.size() != packed_words_[page]) model_.file().check(MB_ERROR_MALFORMED, page);
  uint32_t* const packed = slot + layout.packed;
  std::ranges::copy(words, packed);
  if (!has_indices_) return;
  uint32_t* next = slot + layout.indices;
  for (uint32_t index = 0; index + 1 < layout.packed; ++index) {
    *(packed - 1 - index) = next - packed;
    const MbPackedMeshlet meshlet = mbPackedMeshlet(words.data(), 0, index);
    for (uint32_t triangle = 0; triangle < meshlet.primCount; ++triangle) {
      const auto [a, b, c] = mbPackedTriangle(words.data(), meshlet, triangle);
      for (const uint32_t corner : {a, b, c}) *next++ = index << 8 | corner;
    }
  }
  slot[0] = next - packed;
}

void PagePool::request() {
  if (decoding_.valid()) return;
  arriving_ = residency_.missing();
  staged_at_.clear();
  for (uint64_t words = 0; staged_at_.size() < arriving_.size() && words < kBatchWords;) {
    staged_at_.push_back(model_.info().page_count + words);
    words += residency_.sizeOf(arriving_[staged_at_.size() - 1]);
  }
  arriving_.resize(staged_at_.size());
  if (arriving_.empty()) return;
  decoding_ = std::async(std::launch::async, [this] {
    model_.decodeEach(arriving_, [&](size_t i, const Array<uint32_t>& words) {
      stage(arriving_[i], words, reinterpret_cast<uint32_t*>(staging_.mapped) + staged_at_[i]);
    });
  });
}

void PagePool::receiveReady() {
  if (decoding_.valid() &&
      decoding_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    receive();
  }
}

void PagePool::receiveAll() {
  for (request(); decoding_.valid(); request()) receive();
}

void PagePool::receive() {
  decoding_.get();
  std::vector<vk::BufferCopy> copies;
  for (size_t i = 0; i < arriving_.size(); ++i) {
    const uint32_t page = arriving_[i];
    if (!residency_.admit(page)) continue;
    copies.push_back({staged_at_[i] * kWordBytes, residency_.placeOf(page) * kWordBytes,
                      residency_.sizeOf(page) * kWordBytes});
  }
  if (copies.empty()) return;
  auto* const table = reinterpret_cast<uint32_t*>(staging_.mapped);
  for (uint32_t page = 0; page < model_.info().page_count; ++page) {
    const uint32_t place = residency_.placeOf(page);
    table[page] = place == MB_NONE ? MB_NONE : place + layoutOf(page).packed;
  }
  device_.run([&](Commands commands) {
    commands.copyBuffer(staging_.handle, buffer_.handle, copies);
    commands.copyBuffer(staging_.handle, page_words_.handle,
                        vk::BufferCopy{.size = page_words_.size});
  });
}

void PagePool::report(FrameStats& stats) const {
  stats.missing_pages = residency_.missing().size();
  stats.gpu_bytes += buffer_.size + page_words_.size;
  for (uint32_t page = 0; page < model_.info().page_count; ++page) {
    const uint64_t bytes = residency_.sizeOf(page) * kWordBytes;
    stats.page_bytes += bytes;
    if (residency_.placeOf(page) == MB_NONE) continue;
    stats.loaded_pages += 1;
    stats.loaded_bytes += bytes;
  }
}

}  // namespace meshbake::preview
