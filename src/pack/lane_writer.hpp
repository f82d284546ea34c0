#pragma once

#include "format/lane.hpp"
#include "meshbake/bake.hpp"
#include "pack/stream_writer.hpp"

namespace meshbake {

/// Writes values 1 to `count`, choosing for each the cheapest thing to code it from. `misses` holds
/// value minus prediction for each, and `values` has an entry 0.
void writeLane(StreamWriters& streams, uint32_t channel, uint32_t components,
               const format::Links* links, const format::Lane* values, const format::Lane* misses,
               uint32_t count, Effort effort);

/// Writes residuals of three components, all in mode kPredicted.
void writePredicted(StreamWriters& streams, uint32_t channel,
                    std::span<const format::Lane> residuals);

}  // namespace meshbake
