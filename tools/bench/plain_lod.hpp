#pragma once

#include "meshbake/scene.hpp"

namespace meshbake::bench {

/// Each mesh through meshoptimizer's simplifier in one go, to an error in world units: with normals
/// weighed, UV seams protected and small parts pruned. It has no hierarchy, and locks no border.
Scene simplifyPlainly(Scene scene, double error);

}  // namespace meshbake::bench
