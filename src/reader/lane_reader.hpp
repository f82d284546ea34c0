#pragma once

// Turns a lane's residuals into values.

#include "format/lane.hpp"
#include "reader/streams.hpp"

namespace meshbake::reader {

/// Reads the cells of a segment's points, from 1; cells[0] is the origin's. Like the next, it
/// returns false if the streams run out.
bool readCells(Streams& streams, const format::Connectivity& c, format::Lane* cells);

/// Reads a lane of an attribute other than the position, from 1. `cells` are from vertexCells().
bool readLane(Streams& streams, const MbAttribute& attribute, const format::Connectivity& c,
              const format::Lane* cells, format::Lane* values);

}  // namespace meshbake::reader
