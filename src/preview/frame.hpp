#pragma once

// The CPU's walk of the hierarchies, with the tests that shaders/walk.comp makes on a GPU.

#include <cstdint>
#include <vector>

#include "preview/image.hpp"
#include "preview/model.hpp"
#include "preview/shaders/shared.h"

namespace meshbake::preview {

using shared::kMaxFrameMeshlets;

inline constexpr Pixel kBackground = {30, 33, 40, 255};

/// The meshlets of a group, for one placement.
struct Stretch {
  uint32_t placement, group;
  auto operator<=>(const Stretch&) const = default;
};

/// The groups that are in view and whose error shows, in order.
std::vector<Stretch> findStretches(const Model& model, const shared::World& world);

/// Throws the Error for a frame of more than kMaxFrameMeshlets.
[[noreturn]] void failCrowded(const Model& model);

}  // namespace meshbake::preview
