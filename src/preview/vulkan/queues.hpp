#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "preview/model.hpp"
#include "preview/shaders/gpu_frame.h"
#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

/// A place in a buffer, for an indirect command.
struct Spot {
  vk::Buffer buffer;
  uint64_t offset;
};

/// The queues between a frame's passes, which grow to what frames need, and the frame's report.
class Queues {
 public:
  /// `has_draws` gives each large cluster room for an indirect draw.
  Queues(const Device& device, const Model& model, bool has_draws);

  void link(shared::GpuFrame& frame) const;
  [[nodiscard]] uint64_t bytes() const;

  /// The workgroups for a pass over a queue. The levels of the walk count on from kNodeQueue.
  [[nodiscard]] Spot groupsOf(uint32_t phase, uint32_t head) const;
  /// These three are for a queue of large clusters.
  [[nodiscard]] uint32_t batchCount(uint32_t queue) const;
  [[nodiscard]] Spot countOf(uint32_t queue, uint32_t batch) const;
  [[nodiscard]] Spot drawsOf(uint32_t queue, uint32_t batch) const;

  /// The first and the last commands of a frame.
  void clear(Commands commands) const;
  void copyReport(Commands commands) const;

  /// These are for a frame that has run.
  [[nodiscard]] const shared::Report& report() const;
  [[nodiscard]] std::span<const float> demand() const;
  /// Enlarges the queues that lost items, and says whether any did. Throws Error if there are more
  /// than kMaxFrameMeshlets.
  bool grow(uint64_t pixels);
  /// False once a frame has had too many; the rasterizers must then see to them at once.
  [[nodiscard]] bool takesFragments() const { return takes_fragments_; }

 private:
  struct Queue {
    Buffer buffer;
    uint32_t capacity = 0;
    uint64_t draws = 0, batches = 0;  ///< In bytes, after the items.
  };

  void resize(uint32_t queue, uint32_t capacity);

  const Device& device_;
  const Model& model_;
  bool has_draws_;
  bool takes_fragments_ = true;
  std::array<Queue, shared::kQueueCount> queues_;
  Buffer blank_report_, report_, received_;  ///< Each ends with the demand for pages.
};

}  // namespace meshbake::preview
