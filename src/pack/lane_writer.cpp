// Values are taken a block at a time, in three short loops rather than one long one, so that a CPU
// can overlap their iterations: rate the near modes, rate the modes that look back, write.

#include "pack/lane_writer.hpp"

#include <utility>

#include "base/float4.hpp"

#include "pack/channel_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

constexpr uint32_t kBlock = 32;
/// Modes that have not paid in more blocks in a row than this sit some out, and then twice as many.
/// On a scan that is nearly all of the time, while in a modelled mesh they soon pay again.
constexpr uint32_t kPatientBlocks = 3;
constexpr uint32_t kRestBlocks = 8;

// Costs are in bits, scaled as the exponent of a float is, less some headroom. A key is a cost
// with a mode in its low bits.
constexpr int kCostShift = 3;
constexpr int32_t kBit = 1 << (23 - kCostShift);
constexpr int32_t kModeMask = 7;

/// About log2 of a number that is at least 1.
int32_t logCost(float value) {
  return (std::bit_cast<int32_t>(value) - std::bit_cast<int32_t>(1.0F)) >> kCostShift;
}

/// About the bits that each component takes, plus a constant.
Int4 componentCosts(Lane residual) {
  const Float4 values = convert<Float4>(std::bit_cast<Int4>(residual));
  const Float4 spans = std::bit_cast<Float4>(std::bit_cast<Int4>(values) & INT32_MAX) + 0.3F;
  return std::bit_cast<Int4>(spans) >> kCostShift;
}

/// The costs of two residuals, twice over.
Int4 costsOf(Lane a, Lane b) {
  const Int4 p = componentCosts(a);
  const Int4 q = componentCosts(b);
  const Int4 sums = shuffle<0, 4, 1, 5>(p, q) + shuffle<2, 6, 3, 7>(p, q);
  return sums + shuffle<2, 3, 0, 1>(sums, sums);
}

bool isZero(Lane lane) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(lane);
  return (halves[0] | halves[1]) == 0;
}

/// The latest item with each hash.
class Recent {
 public:
  explicit Recent(uint32_t count)
      : shift_(64 - std::min(static_cast<int>(std::bit_width(count)) + 1, 13)),
        items_(size_t{1} << (64 - shift_), 0) {}

  /// Returns the item that this one replaces.
  uint16_t exchange(Lane key, uint32_t item) {
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(key);
    const uint64_t hash = mixHash(halves[1] * 0x10001, halves[0]);
    return std::exchange(items_[hash >> shift_], static_cast<uint16_t>(item));
  }

 private:
  int shift_;
  Array<uint16_t> items_;
};

/// Says in which blocks a kind of mode is tried.
class Turns {
 public:
  explicit Turns(uint32_t rest_blocks) : rest_blocks_(rest_blocks) {}

  /// Moves on to the next block.
  bool takes() {
    if (rest_ == 0) return true;
    --rest_;
    return false;
  }
  void note(bool paid) {
    failures_ = paid ? 0 : failures_ + 1;
    rest_ = rest_blocks_ * std::min(failures_ - std::min(failures_, kPatientBlocks), 2U);
  }

 private:
  uint32_t rest_blocks_;
  uint32_t failures_ = 0, rest_ = 0;
};

class LaneWriter {
 public:
  LaneWriter(const Links* links, const Lane* values, const Lane* misses, uint32_t count,
             uint32_t rest_blocks)
      : links_(links),
        values_(values),
        misses_(misses),
        count_(count),
        rest_blocks_(rest_blocks),
        recent_values_(count),
        recent_steps_(count) {}

  template <uint32_t kComponents>
  void write(StreamWriters& streams, uint32_t channel) {
    ChannelWriter<kComponents> writer(streams, channel, count_);
    Turns near_turns(rest_blocks_);
    Turns far_turns(rest_blocks_);
    for (uint32_t first = 1; first <= count_; first += kBlock) {
      const uint32_t size = std::min(kBlock, count_ + 1 - first);
      const bool far = far_turns.takes();
      if (!far && !near_turns.takes()) {
        for (uint32_t i = first; i < first + size; ++i) writer.write(kPredicted, misses_[i]);
        continue;
      }
      updatePrices();
      rateNear(first, size);
      if (far) rateFar(first, size, streams[channelStream(channel, kDistances)]);
      for (uint32_t j = 0; j < size; ++j) {
        const uint32_t mode = keys_[j] & kModeMask;
        ++counts_[mode];
        writer.write(mode, options_[j][std::min<uint32_t>(mode, kEarlierValue)]);
      }
      const uint32_t near_wins = counts_[kFromA] + counts_[kFromB] + counts_[kFromSibling];
      near_turns.note(near_wins > 0);
      if (far) far_turns.note(counts_[kPredicted] + near_wins + 1 < kBlock);
    }
    writer.finish();
  }

 private:
  /// What naming each mode costs follows how often it was chosen lately.
  void updatePrices() {
    // A mode also wins by luck now and then, and what that saves the entropy code takes back.
    constexpr std::array<int32_t, 8> kHandicaps = {0, 2, 2, 2, 2, 2, 1, 1};
    for (size_t mode = 0; mode < uses_.size(); ++mode) {
      uses_[mode] = uses_[mode] * 0.7F + static_cast<float>(counts_[mode]);
      prices_[mode] = kHandicaps[mode] * kBit - (logCost(uses_[mode] + 1) >> 3) * 5;
    }
    counts_ = {};
  }

  [[nodiscard]] Lane residual(uint32_t mode, uint32_t i, uint32_t distance = 0) const {
    return values_[i] - baseOf(mode, i, links_, values_, distance);
  }
  [[nodiscard]] int32_t keyOf(int32_t cost, int32_t mode) const {
    return ((cost + prices_[mode]) & ~kModeMask) | mode;
  }

  void rateNear(uint32_t first, uint32_t size) {
    for (uint32_t j = 0; j < size; ++j) {
      const uint32_t i = first + j;
      const Lane predicted = options_[j][kPredicted] = misses_[i];
      const Lane from_a = options_[j][kFromA] = residual(kFromA, i);
      const Lane from_b = options_[j][kFromB] = residual(kFromB, i);
      const Lane from_sibling = options_[j][kFromSibling] = residual(kFromSibling, i);
      const Int4 costs =
          shuffle<0, 1, 4, 5>(costsOf(predicted, from_a), costsOf(from_b, from_sibling));
      const Int4 prices = {prices_[0], prices_[1], prices_[2], prices_[3]};
      const Int4 keys = ((costs + prices) & ~kModeMask) | Int4{0, 1, 2, 3};
      // Positive floats order as their bits do, and SSE2 has a minimum only for them.
      Float4 least = std::bit_cast<Float4>(keys);
      least = min(least, shuffle<2, 3, 0, 1>(least, least));
      keys_[j] = std::bit_cast<Int4>(min(least, rotate(least)))[0];
    }
  }

  /// A new distance is taken only for an exact match; the old one also for a close one.
  void rateFar(uint32_t first, uint32_t size, ByteWriter& distances) {
    const int32_t zero_cost = costsOf(Lane{}, Lane{})[0];
    std::array<int32_t, kBlock> match_keys;
    std::array<uint16_t, kBlock> match_distances;
    for (uint32_t j = 0; j < size; ++j) {
      const uint32_t i = first + j;
      const uint32_t to_value = i - recent_values_.exchange(values_[i], i);
      const uint32_t to_step = i - recent_steps_.exchange(options_[j][kFromA], i);
      const auto key = [&](int32_t mode, uint32_t distance) {
        const int32_t miss = isZero(residual(mode, i, distance)) ? 0 : 1;
        return keyOf(zero_cost + logCost(static_cast<float>(distance + 16)), mode) | miss << 30;
      };
      const int32_t value_key = key(kNewEarlierValue, to_value);
      const int32_t step_key = key(kNewEarlierStep, to_step);
      match_keys[j] = std::min(value_key, step_key);
      match_distances[j] = static_cast<uint16_t>(value_key < step_key ? to_value : to_step);
    }
    for (uint32_t j = 0; j < size; ++j) {
      const std::array<Lane, 2> earlier = {residual(kEarlierValue, first + j, distance_),
                                           residual(kEarlierStep, first + j, distance_)};
      const Int4 costs = costsOf(earlier[0], earlier[1]);
      const int32_t key = std::min(keyOf(costs[0], kEarlierValue), keyOf(costs[1], kEarlierStep));
      options_[j][kEarlierValue] = earlier[key & 1];
      keys_[j] = std::min(keys_[j], key);
      if (match_keys[j] < keys_[j]) {
        keys_[j] = match_keys[j];
        options_[j][kEarlierValue] = Lane{};
        distance_ = match_distances[j];
        distances.varint(distance_ - 1);
      }
    }
  }

  const Links* links_;
  const Lane* values_;
  const Lane* misses_;
  uint32_t count_, rest_blocks_;
  Recent recent_values_, recent_steps_;
  uint32_t distance_ = 1;
  std::array<float, 8> uses_ = {};
  std::array<uint16_t, 8> counts_ = {};  ///< In the last block.
  std::array<int32_t, 8> prices_ = {};

  // Per value of the block: the best key, and the residuals of the near modes and of a far one.
  std::array<int32_t, kBlock> keys_;
  std::array<std::array<Lane, kEarlierValue + 1>, kBlock> options_;
};

}  // namespace

void writeLane(StreamWriters& streams, uint32_t channel, uint32_t components, const Links* links,
               const Lane* values, const Lane* misses, uint32_t count, Effort effort) {
  LaneWriter writer(links, values, misses, count, effort == Effort::kMax ? 0 : kRestBlocks);
  if (components == 3) {
    writer.write<3>(streams, channel);
  } else {
    writer.write<2>(streams, channel);
  }
}

}  // namespace meshbake
