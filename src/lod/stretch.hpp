#pragma once

#include "lod/hierarchy.hpp"
#include "lod/object.hpp"

namespace meshbake::lod {

/// Sets Member::uv_lengths and LevelPatch::stretches from the finest patches, each of one member.
void measureStretches(std::span<LevelPatch> patches, std::span<Object> objects);

}  // namespace meshbake::lod
