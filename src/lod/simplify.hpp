#pragma once

#include <optional>

#include "lod/refit.hpp"

namespace meshbake::lod {

struct Simplified {
  Rebuilt mesh;
  /// In the object's units: at least its distance from the source, and more where shading changes.
  float error;
};

/// Reduces a group to about two fifths of its triangles, or gives nothing if it can lose only few.
std::optional<Simplified> simplifyGroup(GroupMesh mesh);

}  // namespace meshbake::lod
