#pragma once

// What stays in memory of a zone's levels, for the assembly.

#include <span>

#include "lod/assembly.hpp"

namespace meshbake::lod {

/// A cut, and the levels above it.
inline constexpr uint64_t kCoarseTriangles = 2 * kMostAssembledTriangles;
/// About what those take, with normals and UVs.
inline constexpr uint64_t kCoarseBytes = 40 * kCoarseTriangles;

/// All the groups, and the meshlets of the cuts from some world error up: the roots, and up to
/// `share` of kCoarseTriangles. Sets Object::least_error of their objects.
Hierarchy keepCoarse(const Hierarchy& hierarchy, std::span<Object> objects, double share);

/// The groups of `more` then count from the end of the others.
void append(Hierarchy& hierarchy, Hierarchy more);

}  // namespace meshbake::lod
