#pragma once

#include "mesh/patch.hpp"
#include "quantize/chunks.hpp"
#include "quantize/precision.hpp"
#include "quantize/vertex_quantizer.hpp"

namespace meshbake {

struct WeldedChunk {
  Patch patch;
  Array<uint32_t> indices;
  double position_error = 0;
};

/// For each triangle that weldChunk() keeps, in its order, the index in the source's primitive.
Array<uint32_t> chunkTriangleIds(const Mesh& mesh, const Chunks& chunks, size_t chunk,
                                 const VertexQuantizer& quantizer);

/// Quantizes and welds a chunk, and drops its triangles with two coincident corners,
/// unless the mesh is known to have none.
WeldedChunk weldChunk(const Mesh& mesh, const Chunks& chunks, size_t chunk,
                      const VertexQuantizer& quantizer, const Precision& precision, float step,
                      bool any_collapsed);

}  // namespace meshbake
