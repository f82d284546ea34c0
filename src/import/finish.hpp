#pragma once

#include "import/context.hpp"

namespace meshbake::import {

/// Makes what a reader left in the context keep the promises of meshbake/scene.hpp: refuses what
/// is beyond repair, repairs the rest with a warning, and generates what the options ask for.
/// Readers check indices themselves, and mark a missing normal with zeros.
void finishScene(Context& context);

}  // namespace meshbake::import
