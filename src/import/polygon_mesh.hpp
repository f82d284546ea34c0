#pragma once

// From polygons whose corners have values of their own, as in FBX and PLY, to the scene's meshes.

#include <functional>
#include <span>
#include <vector>

#include "import/context.hpp"

namespace meshbake::import {

struct Polygons {
  Array<uint32_t> corners;       ///< The vertex of each.
  Array<uint32_t> starts = {0};  ///< The first corner of each polygon, and the number of corners.

  [[nodiscard]] size_t count() const { return starts.size() - 1; }
  [[nodiscard]] size_t sizeOf(size_t i) const { return starts[i + 1] - starts[i]; }
  /// How many have too few corners to be a face.
  [[nodiscard]] size_t lineCount() const;
  /// The polygon of each corner.
  [[nodiscard]] Array<uint32_t> owners() const;
};

/// A list of values from which the corners take an attribute.
struct Layer {
  Attribute attribute;
  size_t width = 0;              ///< Floats per value: 2, 3 or 4.
  Array<uint32_t> indices = {};  ///< The value of each corner. Empty if corner i has value i.
  bool by_point = false;         ///< The values go with the mesh's vertices, not with corners.
  /// If set, it takes the place of the values: each call gives those of the next corners.
  std::function<void(std::span<float>)> read = {};
};

/// Gives the mesh the layers as attributes, splitting a vertex where its corners differ, and
/// renumbers the corners to suit. Returns the old number of each new vertex.
Array<uint32_t> applyLayers(Mesh& mesh, Polygons& polygons, std::vector<Layer> layers);

/// The faces of a mesh that share a material slot.
struct Part {
  int32_t slot = 0;
  Mesh mesh;
  Faces faces;
};

/// Triangulates the polygons over the vertices of `whole`, and divides them by slot, in rising
/// order. `slots` and `smoothing_groups` are per polygon, or empty. Thread-safe.
std::vector<Part> makeParts(Context& context, Mesh whole, Polygons polygons,
                            std::span<const int32_t> slots = {},
                            std::span<const int32_t> smoothing_groups = {});

/// Moves the part's mesh into the scene, and returns its number.
uint32_t addPart(Context& context, Part& part);

/// From UVs with their origin at the bottom left to the scene's.
void flipV(std::span<float> uvs);

}  // namespace meshbake::import
