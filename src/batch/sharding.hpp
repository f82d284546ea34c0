#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/digest.hpp"

namespace meshbake {

struct WeightedModel {
  Digest name;      ///< Of something that every machine spells alike.
  uint64_t weight;  ///< Above 0, and in proportion to the time of its bake.
};

/// The shard of each model, from 0. A model that outweighs a fair share gets a shard to itself, and
/// the others are shared out about evenly by weight. Few move when one comes, goes or changes.
std::vector<uint32_t> assignShards(std::span<const WeightedModel> models, uint32_t shard_count);

}  // namespace meshbake
