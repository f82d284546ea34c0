#pragma once

// What an assembly is made from, and what a pack says of it.

#include "lod/assembly.hpp"
#include "pack/lod_tables.hpp"
#include "pipeline/objects.hpp"

namespace meshbake {

/// Builds the assembly levels of the objects that never move, if they gain from any. Their object
/// is appended to `found.objects`, and their meshes to `plans`. The objects have `triangles` at
/// level 0.
std::optional<AssemblyContent> addAssembly(const Scene& scene, uint64_t triangles,
                                           double contact_reach, const BakeOptions& options,
                                           SceneObjects& found, std::vector<MeshPlan>& plans,
                                           lod::Hierarchy& hierarchy);

}  // namespace meshbake
