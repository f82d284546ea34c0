#pragma once

// The tables that `info` prints below its summary.

#include "meshbake/scene.hpp"
#include "unpack/sizes.hpp"

namespace meshbake::cli {

/// The `limit` meshes with the most placed triangles. Given the pack's `content`, it names the
/// cause of each low fill.
void printMeshes(const PackSizes& sizes, const Scene* content, size_t limit);

/// Nothing without LOD.
void printLevels(const PackSizes& sizes);

void printStreams(const MbInfo& info);

/// With three digits and never less than it is, so that `unpack --error` can take it.
std::string errorText(double error);

/// That of switchingDistance().
std::string distanceText(double error);

}  // namespace meshbake::cli
