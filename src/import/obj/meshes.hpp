#pragma once

#include "import/context.hpp"
#include "import/obj/lists.hpp"
#include "import/obj/plan.hpp"

namespace meshbake::import::obj {

/// Fills in the scene's meshes, as many at once as the budget allows. It uses up the file's arrays.
void buildMeshes(Context& context, ParsedFile& parsed, Lists& lists,
                 std::span<const MeshPlan> plans);

}  // namespace meshbake::import::obj
