#pragma once

#include "meshbake/scene.hpp"

namespace meshbake {

/// Gives the scene of data/sample.glb a stone floor, textures, ivy and a painted shadow.
void dress(Scene& scene);

}  // namespace meshbake
