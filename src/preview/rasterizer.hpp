#pragma once

// Drawing on the CPU, by the rules and with the shading of the Vulkan paths.

#include <optional>

#include "preview/image.hpp"
#include "preview/model.hpp"
#include "preview/settings.hpp"

namespace meshbake::preview {

/// Gives the finished picture, whose sides are Settings::size over Settings::oversampling, and what
/// it drew. Uses all cores; the picture does not depend on their number.
Image rasterize(const Model& model, const Settings& settings, Tally* drawn = nullptr);

struct PickedMeshlet {
  Placement placement;
  shading::MeshletFacts facts;
  uint32_t vertices, triangles;
  MbBounds bounds;  ///< In mesh space.
};

/// The meshlet that is drawn at a pixel. Decodes only the pages that may reach it.
std::optional<PickedMeshlet> pick(const Model& model, const Settings& settings, uint32_t x,
                                  uint32_t y);

}  // namespace meshbake::preview
