#include "preview/vulkan/queues.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "base/parallel.hpp"
#include "preview/frame.hpp"

namespace meshbake::preview {
namespace {

constexpr uint64_t kItemBytes = sizeof(glm::uvec4);

bool holdsLargeClusters(uint32_t queue) {
  return queue >= shared::kLargeQueue && queue < shared::kNodeQueue;
}

}  // namespace

Queues::Queues(const Device& device, const Model& model, bool has_draws)
    : device_(device), model_(model), has_draws_(has_draws) {
  constexpr uint32_t kFirstCapacity = 16384;  // Enough for most single models.
  for (uint32_t queue = 0; queue < shared::kQueueCount; ++queue) resize(queue, kFirstCapacity);

  shared::Report blank{};
  for (auto& heads : blank.heads) std::ranges::fill(heads, shared::QueueHead{0, 1, 1, 0});
  std::vector<std::byte> bytes(sizeof blank + model.info().page_count * sizeof(float));
  std::memcpy(bytes.data(), &blank, sizeof blank);
  blank_report_ = device.upload(bytes);
  report_ = device.makeBuffer(bytes.size(), Side::kGpu);
  received_ = device.makeBuffer(bytes.size(), Side::kHost);
}

void Queues::resize(uint32_t queue, uint32_t capacity) {
  const bool is_large = holdsLargeClusters(queue);
  const uint64_t batches = capacity * kItemBytes;
  const uint64_t draws =
      batches + (is_large ? divideUp(capacity, shared::kMaxBatch) * kItemBytes : 0);
  const uint64_t end = draws + (is_large && has_draws_ ? capacity * sizeof(MbIndexedDraw) : 0);
  queues_[queue] = {device_.makeBuffer(end, Side::kGpu), capacity, draws, batches};
}

void Queues::link(shared::GpuFrame& frame) const {
  std::ranges::transform(queues_, frame.queues, [](const Queue& it) {
    const vk::DeviceAddress items = it.buffer.address;
    return shared::Queue{items, items + it.draws, items + it.batches, it.capacity};
  });
  frame.report = report_.address;
  frame.demand = report_.address + sizeof(shared::Report);
}

uint64_t Queues::bytes() const {
  uint64_t sum = blank_report_.size + report_.size;
  for (const Queue& queue : queues_) sum += queue.buffer.size;
  return sum;
}

Spot Queues::groupsOf(uint32_t phase, uint32_t head) const {
  return {report_.handle, offsetof(shared::Report, heads) +
                              phase * sizeof(shared::Report::heads[0]) +
                              head * sizeof(shared::QueueHead)};
}

uint32_t Queues::batchCount(uint32_t queue) const {
  return divideUp(queues_[queue].capacity, shared::kMaxBatch);
}

Spot Queues::countOf(uint32_t queue, uint32_t batch) const {
  return {queues_[queue].buffer.handle, queues_[queue].batches + batch * kItemBytes};
}

Spot Queues::drawsOf(uint32_t queue, uint32_t batch) const {
  return {queues_[queue].buffer.handle,
          queues_[queue].draws + batch * sizeof(MbIndexedDraw) * shared::kMaxBatch};
}

void Queues::clear(Commands commands) const {
  commands.copyBuffer(blank_report_.handle, report_.handle, vk::BufferCopy{.size = report_.size});
}

void Queues::copyReport(Commands commands) const {
  commands.copyBuffer(report_.handle, received_.handle, vk::BufferCopy{.size = report_.size});
}

const shared::Report& Queues::report() const {
  return *reinterpret_cast<const shared::Report*>(received_.mapped);
}

std::span<const float> Queues::demand() const {
  return {reinterpret_cast<const float*>(received_.mapped + sizeof(shared::Report)),
          model_.info().page_count};
}

bool Queues::grow(uint64_t pixels) {
  // Dense foliage has some ten layers. The second figure is 400 MB.
  const uint64_t most_fragments = std::min<uint64_t>(12 * pixels, 25'000'000);
  bool has_grown = false;
  for (const auto& heads : report().heads) {
    for (uint32_t head = 0; head < std::size(heads); ++head) {
      const uint32_t queue = shared::queueAt(head);
      const uint32_t count = heads[head].count;
      if (count <= queues_[queue].capacity) continue;
      has_grown = true;
      if (queue == shared::kFragmentQueue && count > most_fragments) {
        takes_fragments_ = false;
        continue;
      }
      if (count > kMaxFrameMeshlets) failCrowded(model_);
      // The next frames are likely to need a little more.
      resize(queue, std::min(count + count / 4, kMaxFrameMeshlets));
    }
  }
  return has_grown;
}

}  // namespace meshbake::preview
