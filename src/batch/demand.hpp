#pragma once

// Generous estimates of what a model takes: about twice the usual memory, and a hundred times the
// usual time, given all the memory that it can use. A `timeout` stands in for the latter.

#include <optional>
#include <string>

#include "import/room.hpp"
#include "meshbake/bake.hpp"
#include "processes/workers.hpp"

namespace meshbake {

Demand importDemand(const std::string& model, std::optional<double> timeout);

/// For the bake of a scene: at least what the import took.
Demand sceneDemand(const Demand& import, const Scene& scene, const BakeOptions& options,
                   std::optional<double> timeout);

/// Throws Error for a mesh that an import has refused, with the memory that its bake may take too.
[[noreturn]] void refuseToBake(const import::MeshTooLarge& refusal, const BakeOptions& options);

}  // namespace meshbake
