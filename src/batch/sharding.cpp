// Consistent hashing with bounded loads, after Mirrokni, Thorup and Zadimoghaddam (2018), with
// weights: each model, the heaviest first, takes the first shard with room in an order that its
// name gives. Weights and the room are rounded, so that most changes to a batch change neither.

#include "batch/sharding.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "base/record.hpp"

namespace meshbake {
namespace {

// Fewer bits or more slack would move fewer models, and balance the shards less well.
constexpr int kWeightBits = 3;
constexpr int kRoomBits = 4;
constexpr uint64_t kSlackDivisor = 8;
/// After as many full shards, a model takes the lightest.
constexpr uint32_t kMostChoices = 32;

/// The middle of the values that have the same leading `bits`.
uint64_t roundToBits(uint64_t value, int bits) {
  const uint64_t step = std::max<uint64_t>(std::bit_floor(value) >> (bits - 1), 1);
  return value - value % step + step / 2;
}

/// What a shard may hold: a little more than the mean of those that no single model fills.
uint64_t roomOfShard(std::span<const WeightedModel> models, std::span<const size_t> heaviest_first,
                     uint32_t shard_count) {
  uint64_t rest = 0;
  for (const WeightedModel& model : models) rest += model.weight;
  for (const size_t i : heaviest_first) {
    if (models[i].weight <= rest / shard_count) break;
    rest -= models[i].weight;
    --shard_count;
  }
  const uint64_t mean = rest / shard_count;
  return roundToBits(mean + mean / kSlackDivisor, kRoomBits);
}

uint32_t chooseShard(const WeightedModel& model, std::span<const uint64_t> loads, uint64_t room) {
  for (uint32_t choice = 0; choice < kMostChoices; ++choice) {
    const auto shard =
        static_cast<uint32_t>(digestOf(record(model.name, choice))[0] % loads.size());
    if (loads[shard] == 0 || loads[shard] + model.weight <= room) return shard;
  }
  return static_cast<uint32_t>(std::ranges::min_element(loads) - loads.begin());
}

}  // namespace

std::vector<uint32_t> assignShards(std::span<const WeightedModel> models, uint32_t shard_count) {
  std::vector<WeightedModel> rounded(models.begin(), models.end());
  for (WeightedModel& model : rounded) model.weight = roundToBits(model.weight, kWeightBits);
  std::vector<size_t> order(models.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::tuple(UINT64_MAX - rounded[i].weight, rounded[i].name, i);
  });

  const uint64_t room = roomOfShard(rounded, order, shard_count);
  std::vector<uint64_t> loads(shard_count);
  std::vector<uint32_t> shards(models.size());
  for (const size_t i : order) {
    shards[i] = chooseShard(rounded[i], loads, room);
    loads[shards[i]] += rounded[i].weight;
  }
  return shards;
}

}  // namespace meshbake
