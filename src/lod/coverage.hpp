#pragma once

#include "lod/collapse.hpp"

namespace meshbake::lod {

/// Simplifying foliage shrinks leaves and removes some. This enlarges the loose, open parts that
/// are left, within the object's box, until they have the area that such parts had before.
void keepCoverage(const GroupMesh& before, Collapsed& after);

}  // namespace meshbake::lod
