#pragma once

#include <vector>

#include "lod/hierarchy.hpp"
#include "lod/object.hpp"

namespace meshbake::lod {

/// Puts a patch of one member's vertices into its object's layout.
void widen(Patch& patch, const Object& object, uint32_t member);

/// The reverse, for some of one member's vertices, which it renumbers.
Patch narrow(const Patch& patch, const VertexLayout& layout, std::span<uint32_t> vertices);

struct MeshletRef {
  const LevelPatch* level;
  uint32_t meshlet;
};

/// A new patch of the object with these meshlets, their vertices welded.
LevelPatch copyMeshlets(const Object& object, std::span<const MeshletRef> meshlets);

/// Joins small patches, ordered by object, into patches of a chunk's size. The cuts between them
/// lie differently for each `round`, so that no border stays locked.
std::vector<LevelPatch> regroup(std::vector<LevelPatch> small, std::span<const Object> objects,
                                uint32_t round);

}  // namespace meshbake::lod
