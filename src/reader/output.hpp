#pragma once

// Writes decoded data in the layout that the caller chose.

#include <cstring>

#include "format/lane.hpp"

namespace meshbake::reader {

/// Whether the page can be written to these buffers.
bool canWrite(const MbInfo& info, const MbPage& page, const MbPageBuffers& buffers);

/// Writes everything but the attributes.
void writeMeshlets(const MbCounts& counts, const MbPageView& view, const MbPageBuffers& buffers);

/// Calls `write(buffer, place)` for each buffer that asks for the attribute, with the address of
/// the vertex `first_vertex` in it.
template <class Write>
void forEachBuffer(const MbPageBuffers& buffers, const MbAttribute& attribute,
                   uint32_t first_vertex, const Write& write) {
  for (const MbAttributeBuffer& buffer : std::span(buffers.attributes, buffers.attribute_count)) {
    if (buffer.semantic == attribute.semantic && buffer.index == attribute.index &&
        buffer.data != nullptr) {
      write(buffer, static_cast<uint8_t*>(buffer.data) + size_t{first_vertex} * buffer.stride);
    }
  }
}

/// Writes `words(i)` for each of `count` vertices. It goes part by part, since a wider copy of
/// parts that were just worked out would stall.
template <class Words>
void writeVertices(uint8_t* out, size_t stride, size_t count, const Words& words) {
  for (size_t i = 0; i < count; ++i, out += stride) {
    const auto value = words(i);
    constexpr size_t kPart = alignof(decltype(value));
    for (size_t at = 0; at < sizeof value; at += kPart)
      std::memcpy(out + at, reinterpret_cast<const uint8_t*>(&value) + at, kPart);
  }
}

inline float gridValue(uint32_t word, float step) {
  return mbGridValue(word, step);
}

/// A segment's positions, from 1.
struct Positions {
  const format::Lane* cells;         ///< Per point.
  const format::Lane* vertex_cells;  ///< The same per vertex.
  /// Per point, how many floats its exact position lies from its cell's. Null if none does.
  const format::Lane* offsets;
};

/// It overwrites `room`, which has a lane for each point and one more.
void writePositions(const MbMesh& mesh, const format::Connectivity& c, Positions positions,
                    format::Lane* room, const MbAttributeBuffer& buffer, uint8_t* out);

/// Writes an attribute other than the position from its lanes; `second` is for one of four words.
void writeAttribute(const MbAttribute& attribute, const MbMesh& mesh, const format::Lane* first,
                    const format::Lane* second, uint32_t count, const MbAttributeBuffer& buffer,
                    uint8_t* out);

}  // namespace meshbake::reader
