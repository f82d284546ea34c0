#pragma once

// The tables that link groups: their rows, pages' dependencies, nodes, and the assembly.

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "pack/directory_writer.hpp"
#include "pack/segment.hpp"

namespace meshbake {

/// The last plans of a pack are its assembly's meshes.
struct AssemblyContent {
  std::array<double, 3> origin;
  std::vector<uint32_t> materials;  ///< Per mesh.
  uint32_t first_cell;  ///< The cells' IDs, as Segment::sources has them, run from here.
  std::vector<format::CellRow> cells;    ///< Without their leads.
  std::vector<uint32_t> instance_cells;  ///< Per instance of the pack, one of `cells` or MB_NONE.
};

/// Numbers the groups in the order of the pages, which list their segments, and gives the segments'
/// sources those numbers. The directory has its meshes and its pages. Returns each page's first
/// group.
std::vector<uint32_t> addLodTables(Directory& directory, std::span<const std::span<Segment>> pages,
                                   const std::optional<AssemblyContent>& assembly);

}  // namespace meshbake
