#pragma once

// Segments that are shared out over pages, from then until the file is written.

#include <vector>

#include "base/shelf.hpp"
#include "pack/attribute_sets.hpp"

namespace meshbake {

struct Pages {
  std::vector<Segment> segments;  ///< In the order of the file.
  std::vector<size_t> ends;       ///< Per page, in `segments`.
  uint32_t root_count = 0;
  uint32_t slot_bytes = 0;  ///< What each page fits in the packed layout, or 0.
  Compactness compact;
  std::vector<Shelf::Place> places;  ///< Per segment, after shelveSegments().
};

/// Moves all that only the segments' pages need, and not the directory, to the shelf.
void shelveSegments(Pages& pages, Shelf& shelf);
void fetchSegment(const Shelf& shelf, Shelf::Place place, Segment& segment);

/// Adds to the IDs of groups.
void shiftGroups(Pages& pages, uint32_t by);

/// The root pages of all come first. No two have a mesh in common.
Pages joinPages(std::vector<Pages> all);

}  // namespace meshbake
