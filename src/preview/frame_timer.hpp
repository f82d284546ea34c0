#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace meshbake::preview {

class Device;

/// Compares bakes of one model by how fast they draw.
class FrameTimer {
 public:
  /// Opens the best Vulkan device. Throws Error of kind kNoDevice if there is none.
  FrameTimer();
  ~FrameTimer();

  [[nodiscard]] const std::string& deviceName() const;

  /// The mean GPU time of a frame over the camera tour, on the device's default path. A small
  /// model is repeated until it keeps a GPU busy, so only times of the same model compare.
  double milliseconds(std::span<const uint8_t> pack);

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace meshbake::preview
