#include "preview/frame_timer.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "preview/benchmark.hpp"

namespace meshbake::preview {

FrameTimer::FrameTimer() : device_(std::make_unique<Device>()) {}
FrameTimer::~FrameTimer() = default;

const std::string& FrameTimer::deviceName() const {
  return device_->adapter().name;
}

double FrameTimer::milliseconds(std::span<const uint8_t> pack) {
  constexpr uint64_t kBusyTriangles = 20'000'000;
  constexpr uint64_t kMostInstances = 20'000;
  const Adapter& adapter = device_->adapter();
  const auto open = [&] { return PackFile(Array<uint8_t>(pack.begin(), pack.end())); };
  Model model(open());
  if (!adapter.isSoftware()) {
    model = Model(open(), std::min(divideUp(kBusyTriangles, instancedTriangles(model)),
                                   divideUp(kMostInstances, model.placements().size())));
  }
  const Size size = adapter.isSoftware() ? Size{480, 270} : Size{1920, 1080};
  return Benchmark(*device_, model, size).time({.path = adapter.bestPath()}).milliseconds();
}

}  // namespace meshbake::preview
