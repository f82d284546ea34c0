#pragma once

#include "preview/settings.hpp"
#include "preview/shaders/shading.h"

namespace meshbake::preview {

static_assert(static_cast<uint32_t>(View::kOverdraw) == shading::kViewOverdraw);

inline shading::Look lookOf(const Settings& settings) {
  const glm::mat3 rows = transpose(settings.camera.axes());
  const View view = settings.view == View::kDifference ? View::kShaded : settings.view;
  return {.view_to_world = {{rows[0], 0}, {rows[1], 0}, {rows[2], 0}},
          .half_size = glm::vec2(settings.size.width, settings.size.height) / 2.0F,
          .focal_length = static_cast<float>(focalLength(settings.size)),
          .view = static_cast<uint32_t>(view),
          .oversampling = static_cast<float>(settings.oversampling)};
}

}  // namespace meshbake::preview
