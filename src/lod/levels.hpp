#pragma once

#include <functional>

#include "lod/refit.hpp"
#include "meshbake/bake.hpp"

namespace meshbake::lod {

/// Told the triangles of each patch that is done, from any thread.
using Advance = std::function<void(uint64_t)>;

/// Adds every level of the objects to `hierarchy`. `patches` are their finest, ordered by object.
void buildLevels(std::span<const Object> objects, std::vector<LevelPatch> patches,
                 const BakeOptions& options, const Advance& advance, Hierarchy& hierarchy);

/// Simplifies parts of one surface until they have no more than `triangles` together, or stall, and
/// returns what is left. They never mix, and keep the points that they share. The sources of their
/// clusters are among the groups of `scratch`.
std::vector<LevelPatch> reduceRegions(std::span<const Object> regions,
                                      std::vector<LevelPatch> patches, uint64_t triangles,
                                      const BakeOptions& options, Hierarchy& scratch);

/// Splits a mesh into meshlets, each of one member.
LevelPatch partitionMembers(const Object& object, Rebuilt mesh, const BakeOptions& options);

}  // namespace meshbake::lod
