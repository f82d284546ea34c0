#include "preview/frame_timer.hpp"

#include "preview/benchmark.hpp"

namespace meshbake::preview {

FrameTimer::FrameTimer() : device_(std::make_unique<Device>()) {}
FrameTimer::~FrameTimer() = default;

const std::string& FrameTimer::deviceName() const {
  return device_->adapter().name;
}

double FrameTimer::milliseconds(std::span<const uint8_t> pack) {
  return timePack(*device_, pack).milliseconds();
}

}  // namespace meshbake::preview
