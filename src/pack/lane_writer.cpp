#include "pack/lane_writer.hpp"

#include <utility>

#include "base/geometry.hpp"
#include "base/tune.hpp"
#include "pack/channel_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

/// About 2 to the power of the bits that a residual takes.
float weightOf(Lane residual) {
  const auto span = [](uint32_t word) {
    return std::abs(static_cast<float>(static_cast<int32_t>(word))) * TUNE("WK", 3) + 1;
  };
  return span(residual.x) * span(residual.y) * span(residual.z);
}

/// The latest item with each hash.
class Recent {
 public:
  explicit Recent(uint32_t count)
      : shift_(64 - std::min(static_cast<int>(std::bit_width(count)) + 1, 14)),
        items_(size_t{1} << (64 - shift_), 0) {}

  /// Returns the item that this one replaces.
  uint32_t exchange(Lane key, uint32_t item) {
    const uint64_t hash = mixHash(mixHash(1, uint64_t{key.x} << 32 | key.y), key.z);
    return std::exchange(items_[hash >> shift_], static_cast<uint16_t>(item));
  }

 private:
  int shift_;
  Array<uint16_t> items_;
};

}  // namespace

void writeLane(StreamWriters& streams, uint32_t channel, const Links* links, const Lane* values,
               const Lane* misses, uint32_t count) {
  ChannelWriter writer(streams, channel, count);
  Recent recent_values(count);
  Recent recent_misses(count);
  uint32_t distance = 1;
  std::array<float, 8> uses = {TUNE("U0", 16), 1, 1, 1, 1, 1, 1, 1};
  for (uint32_t i = 1; i <= count; ++i) {
    const Lane value = values[i];
    const Lane prediction = value - misses[i];
    const uint32_t same_value = i - recent_values.exchange(value, i);
    const uint32_t same_miss = i - recent_misses.exchange(misses[i], i);
    uint32_t best_mode = kPredicted;
    float best = weightOf(misses[i]) / uses[0];
    const auto consider = [&](uint32_t mode, uint32_t back, float penalty) {
      const float weight =
          weightOf(value - baseOf(mode, i, links[i], prediction, values, misses, back)) * penalty /
          uses[mode];
      if (weight < best && !(static_cast<int>(TUNE("OFF", 0)) >> mode & 1))
        best = weight, best_mode = mode;
    };
    consider(kFromA, distance, TUNE("PA", 4));
    consider(kFromB, distance, TUNE("PA", 4));
    consider(kFromSibling, distance, TUNE("PS", 4));
    consider(kEarlierValue, distance, TUNE("PV", 4));
    consider(kEarlierMiss, distance, TUNE("PM", 4));
    consider(kNewEarlierValue, same_value, TUNE("PN", 4) * static_cast<float>(same_value + 16));
    consider(kNewEarlierMiss, same_miss, TUNE("PO", 4) * static_cast<float>(same_miss + 16));
    if (best_mode >= kNewEarlierValue) {
      distance = best_mode == kNewEarlierValue ? same_value : same_miss;
      writer.distance(distance);
    }
    uses[best_mode] += 1;
    if (i % static_cast<uint32_t>(TUNE("DECAY", 64)) == 0)
      for (float& use : uses) use = use * 0.5F + 0.25F;
    writer.write(best_mode,
                 value - baseOf(best_mode, i, links[i], prediction, values, misses, distance));
  }
  writer.finish();
}

}  // namespace meshbake
