#pragma once

// The refusal of a mesh that cannot be read within the budget.

#include <functional>
#include <string>
#include <vector>

#include "meshbake/error.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::import {

class Context;

/// Its message tells what reading takes. The rest lets a caller tell what baking would.
struct MeshTooLarge : Error {
  explicit MeshTooLarge(const Error& error) : Error(error) {}

  std::string subject;
  uint64_t reading_bytes = 0;
  /// The most that one mesh of the model may come to, and those of one node together.
  SourceSize largest_mesh, largest_node;
};

/// With three indices for each triangle.
SourceSize sizeWith(uint64_t triangles, uint64_t vertices, uint64_t vertex_bytes);

/// Throws MeshTooLarge if the `bytes` that reading a `mesh` takes are past the budget's limit.
/// `most_sizes` gives the most that each mesh may come to: of the scene, if it has them already.
void requireRoom(const Context& context, uint64_t bytes, std::string_view mesh,
                 const std::function<std::vector<SourceSize>()>& most_sizes);

}  // namespace meshbake::import
