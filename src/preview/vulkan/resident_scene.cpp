#include "preview/vulkan/resident_scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>

#include "meshbake/error.hpp"
#include "preview/tables.hpp"

namespace meshbake::preview {
namespace {

/// A depth is a float of at most 1, which takes 30 bits. Where the name of a triangle needs more
/// than the rest of a sample, depths lose their lowest bits.
constexpr int kExactDepthBits = 30;
/// That leaves 13 of mantissa: steps of a sixth of what a pixel spans at 1080 lines.
constexpr int kLeastDepthBits = 20;

int bitsFor(uint32_t count) {
  return std::bit_width(std::max(count, 1U) - 1);
}

}  // namespace

ResidentScene::ResidentScene(const Device& device, const Model& model, const Settings& settings)
    : pose_(settings.pose), hidden_(settings.hidden), depth_(model.hierarchy().depth) {
  const MbInfo& info = model.info();
  const Tables tables(model, pose_, hidden_);
  frame_.placement_count = model.placementCount();
  frame_.triangle_bits = bitsFor(info.max_triangles);
  frame_.number_bits = bitsFor(tables.meshlets());
  const int name_bits =
      bitsFor(info.max_triangles) + bitsFor(tables.meshlets()) + bitsFor(model.copies());
  const int depth_bits = std::min(64 - name_bits, kExactDepthBits);
  if (depth_bits < kLeastDepthBits) {
    throw Error(ErrorKind::kUsage,
                fmt::format("{}: {} copies have too many triangles to tell apart",
                            model.file().name(), model.copies()));
  }
  frame_.depth_mask = ~0U << (32 - depth_bits);

  tables.link(frame_.world, [&]<class Record>(std::span<const Record> records) {
    buffers_.push_back(device.upload(std::as_bytes(records)));
    return std::bit_cast<const Record*>(buffers_.back().address);
  });
  variant_ = {info.max_vertices, info.max_triangles, tables.deforms()};
  for (const shared::Instance& instance : tables.instances()) {
    if ((instance.flags & shared::kHidden) != 0) continue;
    kinds_.insert({model.materials().records()[instance.material].flags,
                   instance.flags & (shared::kClockwise | shared::kDoubleSided)});
  }
}

uint64_t ResidentScene::bytes() const {
  uint64_t sum = 0;
  for (const Buffer& buffer : buffers_) sum += buffer.size;
  return sum;
}

bool ResidentScene::hasExactDepths() const {
  return std::popcount(frame_.depth_mask) == kExactDepthBits;
}

uint32_t ResidentScene::sidesWith(uint32_t fragments, uint32_t view) const {
  uint32_t bits = 0;
  for (const auto& [flags, sides] : kinds_) {
    const bool makes = fragments == shared::kVeiled
                           ? shading::hasVeil(view, flags)
                           : shading::needsAlphaTest(view, flags) == (fragments == shared::kTested);
    if (makes) bits |= 1U << sides;
  }
  return bits;
}

}  // namespace meshbake::preview
