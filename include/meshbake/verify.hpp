#pragma once

// The one checker of a pack's content, shared by the command, the tests and the fuzzers. It uses
// none of the baker's geometry code, and works in double precision.

#include <cstdint>
#include <string>
#include <vector>

#include "meshbake/memory_budget.hpp"
#include "meshbake/scene.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake {

/// The rules of a pack's content, numbered as in docs/pack-format.md.
enum class Rule : uint8_t {
  kLimits = 1,       ///< A meshlet has from 1 to the pack's limit of vertices and of triangles.
  kPadding,          ///< Its triangles begin at a multiple of 4 bytes and are padded with zeros.
  kIndices,          ///< Its indices are in range, and it lists no vertex twice.
  kSphere,           ///< Its sphere holds its vertices, under every mix of morph targets.
  kCone,             ///< No eye for which its cone culls sees the front of a triangle.
  kNoCone,           ///< A double-sided, skinned or morphed mesh is flagged and has no cones.
  kBox,              ///< The boxes of a mesh and of a segment hold their positions.
  kValues,           ///< Numbers are finite; skin weights are not negative and sum to one.
  kTotals,           ///< The stated number of source triangles is that of level 0.
  kLodOrder,         ///< Toward the root, errors and levels grow and spheres nest.
  kLodBorder,        ///< No cut has a crack, within an object or between instances.
  kLodPages,         ///< The root pages, and a page with its dependencies, are a complete model.
  kLodNodes,         ///< A mesh's nodes lead to each of its groups once, and bound them.
  kSourceScene,      ///< Meshes, nodes, instances, materials and skins are the source's.
  kSourceTriangles,  ///< Level 0 has each source triangle once, with its winding.
  kSourceError,      ///< Positions and attributes are within the stated error of the source's.
  kSourceLayers,     ///< Close layers of the source keep their order and their gaps.
  kJointBounds,  ///< A joint's box holds the vertices that it moves, and their meshlets list it.
  kSourceIds,    ///< Each triangle of level 0 has the id of its source triangle, and no other has
                 ///< one.
  kLodError,     ///< A cut is within the error that it claims of level 0, in every pose.
  kPacked,       ///< In the packed layout a page has the size that it states, and the same values.
};

struct Finding {
  Rule rule;
  uint64_t count;       ///< How many times the rule was found broken.
  std::string message;  ///< The first of them. It quotes names from the model.
};

/// Checks a pack on all cores, and compares it with its source if that is given. Returns one
/// finding per broken rule, so none if the pack is sound. Throws Error if it cannot be decoded,
/// or if one object does not fit in `memory`, which also covers the directory and the source.
std::vector<Finding> verify(const PackFile& file, const Scene* source = nullptr,
                            const MemoryBudget& memory = {});

/// The same for a pack that is already decoded, without Rule::kPacked.
std::vector<Finding> verify(const Pack& pack, const UnpackedPack& unpacked,
                            const Scene* source = nullptr);

/// As `rule 4: ...`, with the count if it is above one.
std::string describe(const Finding& finding);

}  // namespace meshbake
