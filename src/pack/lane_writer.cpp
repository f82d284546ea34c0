// Values are taken a block at a time, in short loops rather than one long one, so that most run in
// vectors: rate the near modes, rate the modes that look back, write.

#include "pack/lane_writer.hpp"

#include <utility>

#include "base/geometry.hpp"
#include "format/cpu.hpp"
#include "pack/channel_writer.hpp"

namespace meshbake {
namespace {

using namespace format;

constexpr uint32_t kBlock = ResidualBlock::kSize;
/// Modes that have not paid in more blocks in a row than this sit some out, and then twice as many.
/// On a scan that is nearly all of the time, while in a modelled mesh they soon pay again.
constexpr uint32_t kPatientBlocks = 3;
constexpr uint32_t kRestBlocks = 8;

// Costs are in bits, scaled as the exponent of a float is, less some headroom. A key is a cost
// with a mode in its low bits.
constexpr int kCostShift = 3;
constexpr int32_t kBit = 1 << (23 - kCostShift);
constexpr int32_t kModeMask = 7;
constexpr float kLeastSpan = 0.3F;  ///< Gives a residual of zero a logarithm.

/// About log2 of a number that is at least 1.
int32_t logCost(float value) {
  return (std::bit_cast<int32_t>(value) - std::bit_cast<int32_t>(1.0F)) >> kCostShift;
}

/// About the bits that a component takes, plus a constant.
int32_t componentCost(uint32_t residual) {
  const float span = std::abs(static_cast<float>(static_cast<int32_t>(residual))) + kLeastSpan;
  return std::bit_cast<int32_t>(span) >> kCostShift;
}

/// The sums of componentCost() over all four words of two residuals.
std::array<int32_t, 2> costsOf(Lane a, Lane b) {
  const auto each = [](Lane residual) {
    const Float4 values = convert<Float4>(std::bit_cast<Int4>(residual));
    const Float4 spans =
        std::bit_cast<Float4>(std::bit_cast<Int4>(values) & INT32_MAX) + kLeastSpan;
    return std::bit_cast<Int4>(spans) >> kCostShift;
  };
  const Int4 p = each(a);
  const Int4 q = each(b);
  Int4 sums = shuffle<0, 4, 1, 5>(p, q) + shuffle<2, 6, 3, 7>(p, q);
  sums += shuffle<2, 3, 0, 1>(sums, sums);
  return {sums[0], sums[1]};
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

template <uint32_t kComponents>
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

  MESHBAKE_ALWAYS_INLINE void write(StreamWriters& streams, uint32_t channel) {
    ChannelWriter<kComponents> writer(streams, channel, count_);
    Turns near_turns(rest_blocks_);
    Turns far_turns(rest_blocks_);
    for (uint32_t first = 1; first <= count_; first += kBlock) {
      const uint32_t size = std::min(kBlock, count_ + 1 - first);
      const bool far = far_turns.takes();
      const bool near = far || near_turns.takes();
      std::copy_n(misses_ + first, size, options_[kPredicted].begin());
      if (near) {
        updatePrices();
        rateNear(first, size);
        if (far) rateFar(first, size, streams[channelStream(channel, kDistances)]);
      } else {
        keys_.fill(kPredicted);
      }
      choose(size, near);
      writer.write(block_, size);
      if (!near) continue;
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
    constexpr float kLeastUse = 1e-20F;  // Some CPUs take a hundred cycles for a denormal.
    for (size_t mode = 0; mode < uses_.size(); ++mode) {
      uses_[mode] = uses_[mode] * 0.7F + kLeastUse + static_cast<float>(counts_[mode]);
      prices_[mode] = kHandicaps[mode] * kBit - (logCost(uses_[mode] + 1) >> 3) * 5;
    }
  }

  // The residuals of value i, which is number j of its block, in the modes of farTerms().
  [[nodiscard]] Lane earlierValue(uint32_t i, uint32_t distance) const {
    return values_[i] - values_[i - distance];
  }
  [[nodiscard]] Lane earlierStep(uint32_t j, uint32_t i, uint32_t distance) const {
    return options_[kFromA][j] - (values_[i - distance] - values_[links_[i - distance].a]);
  }
  [[nodiscard]] int32_t keyOf(int32_t cost, int32_t mode) const {
    return ((cost + prices_[mode]) & ~kModeMask) | mode;
  }

  MESHBAKE_ALWAYS_INLINE void rateNear(uint32_t first, uint32_t size) {
    const Lane* const values = values_;
    const Links* const links = links_ + first;
    for (size_t j = 0; j < size; ++j) {
      const Lane own = values[first + j];
      options_[kFromA][j] = own - values[links[j].a];
      options_[kFromB][j] = own - values[links[j].b];
      options_[kFromSibling][j] = own - values[links[j].sibling];
    }
    keys_.fill(INT32_MAX);
    for (int32_t mode = 0; mode < int32_t{kEarlierValue}; ++mode) {
      const int32_t price = prices_[mode] + (4 - kComponents) * componentCost(0);
      for (size_t j = 0; j < kBlock; ++j) {
        int32_t cost = price;
        for (size_t k = 0; k < kComponents; ++k)
          cost += componentCost(wordOf(&options_[mode][j], k));
        keys_[j] = std::min(keys_[j], (cost & ~kModeMask) | mode);
      }
    }
  }

  /// Fills the block with the options that the keys name, and counts their modes.
  MESHBAKE_ALWAYS_INLINE void choose(uint32_t size, bool near) {
    for (size_t j = 0; j < kBlock; ++j) block_.modes[j] = keys_[j] & kModeMask;
    Options& chosen = options_[kPredicted];
    if (near) {
      uint64_t counts = 0;
      for (size_t j = 0; j < size; ++j) {
        chosen[j] = options_[std::min<uint32_t>(block_.modes[j], kEarlierValue)][j];
        counts += uint64_t{1} << 8 * block_.modes[j];
      }
      counts_ = std::bit_cast<decltype(counts_)>(counts);
    }
    for (size_t j = 0; j < kBlock; ++j) {
      for (size_t k = 0; k < kComponents; ++k) block_.residuals[k][j] = wordOf(&chosen[j], k);
    }
  }

  /// A new distance is taken only for an exact match; the old one also for a close one.
  MESHBAKE_ALWAYS_INLINE void rateFar(uint32_t first, uint32_t size, ByteWriter& distances) {
    std::array<std::array<uint32_t, kBlock>, 2> backs = {};
    for (uint32_t j = 0, i = first; j < size; ++j, ++i) {
      backs[0][j] = i - recent_values_.exchange(values_[i], i);
      backs[1][j] = i - recent_steps_.exchange(options_[kFromA][j], i);
    }
    std::array<std::array<int32_t, kBlock>, 2> misses = {};
    for (uint32_t j = 0, i = first; j < size; ++j, ++i) {
      misses[0][j] = isZero(earlierValue(i, backs[0][j])) ? 0 : 1;
      misses[1][j] = isZero(earlierStep(j, i, backs[1][j])) ? 0 : 1;
    }
    std::array<int32_t, kBlock> match_keys;
    for (size_t j = 0; j < kBlock; ++j) {
      const auto key = [&](size_t kind) {
        const auto span = static_cast<float>(static_cast<int32_t>(backs[kind][j] + 16));
        return keyOf(4 * componentCost(0) + logCost(span), kNewEarlierValue + kind) |
               misses[kind][j] << 30;
      };
      match_keys[j] = std::min(key(0), key(1));
    }
    uint32_t distance = distance_;
    for (uint32_t j = 0, i = first; j < size; ++j, ++i) {
      const std::array<Lane, 2> earlier = {earlierValue(i, distance), earlierStep(j, i, distance)};
      const auto costs = costsOf(earlier[0], earlier[1]);
      const int32_t key = std::min(keyOf(costs[0], kEarlierValue), keyOf(costs[1], kEarlierStep));
      options_[kEarlierValue][j] = earlier[key & 1];
      keys_[j] = std::min(keys_[j], key);
      if (match_keys[j] < keys_[j]) {
        keys_[j] = match_keys[j];
        options_[kEarlierValue][j] = Lane{};
        distance = backs[match_keys[j] & 1][j];
        distances.varint(distance - 1);
      }
    }
    distance_ = distance;
  }

  const Links* links_;
  const Lane* values_;
  const Lane* misses_;
  uint32_t count_, rest_blocks_;
  Recent recent_values_, recent_steps_;
  uint32_t distance_ = 1;
  std::array<float, 8> uses_ = {};
  std::array<uint8_t, 8> counts_ = {};  ///< In the last block.
  std::array<int32_t, 8> prices_ = {};

  // Per value of the block: the best key, and the residuals of the near modes and of a far one.
  struct alignas(64) Options : std::array<Lane, kBlock> {};
  alignas(64) std::array<int32_t, kBlock> keys_;
  std::array<Options, kEarlierValue + 1> options_ = {};
  ResidualBlock block_;
};

}  // namespace

void writeLane(StreamWriters& streams, uint32_t channel, uint32_t components, const Links* links,
               const Lane* values, const Lane* misses, uint32_t count, Effort effort) {
  const auto write = [&](auto writer) { runFastest([&] { writer.write(streams, channel); }); };
  const uint32_t rest_blocks = effort == Effort::kMax ? 0 : kRestBlocks;
  if (components == 3) {
    write(LaneWriter<3>(links, values, misses, count, rest_blocks));
  } else {
    write(LaneWriter<2>(links, values, misses, count, rest_blocks));
  }
}

void writePredicted(StreamWriters& streams, uint32_t channel, std::span<const Lane> residuals) {
  ChannelWriter<3> writer(streams, channel, residuals.size());
  runFastest([&] {
    ResidualBlock block;
    for (size_t first = 0; first < residuals.size(); first += kBlock) {
      const auto size = static_cast<uint32_t>(std::min<size_t>(kBlock, residuals.size() - first));
      for (size_t j = 0; j < size; ++j) {
        for (size_t k = 0; k < 3; ++k) block.residuals[k][j] = wordOf(&residuals[first + j], k);
      }
      writer.write(block, size);
    }
  });
  writer.finish();
}

}  // namespace meshbake
