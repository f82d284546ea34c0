#pragma once

// The CPU's share of a frame, the same for every renderer: matrices, made in doubles relative to
// the eye so that far-off models hold still, and the meshlets that are worth testing.

#include <cstdint>
#include <vector>

#include "meshbake/array.hpp"
#include "preview/model.hpp"
#include "preview/settings.hpp"

namespace meshbake::preview {

/// More meshlets than this in one frame are refused: some 6 billion triangles.
inline constexpr uint64_t kMaxFrameMeshlets = 64'000'000;

inline constexpr std::array<uint8_t, 4> kBackground = {30, 33, 40, 255};

/// Meshlets that follow each other in a page, for one instance.
struct Stretch {
  uint32_t instance;
  uint32_t page;
  uint32_t first_meshlet, meshlet_count;
};

struct Frame {
  shared::Uniforms uniforms;
  Array<shared::Instance> instances;  ///< Per placement; set only if a stretch names it.
  /// Without LOD, every meshlet; with it, those of the groups that are in view and whose error
  /// shows. Instances with the same sides come together, so the rasterizer's state seldom changes.
  std::vector<Stretch> stretches;
  std::vector<uint32_t> pages;  ///< Those of the stretches, in order.
  uint64_t page_slots = 0;      ///< What they take when decoded.
};

Frame prepareFrame(const Model& model, const Settings& settings);

/// Whether a meshlet of a stretch is of the level to draw.
bool isInCut(const Model& model, const shared::Instance& instance, const shared::Meshlet& meshlet);

}  // namespace meshbake::preview
