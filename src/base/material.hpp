#pragma once

#include <string>

#include "meshbake/scene.hpp"

namespace meshbake {

inline std::string textOrEmpty(const char* text) {
  return text != nullptr ? text : "";
}

Sampler samplerOf(const MbTexture& texture);

/// From the reader's records, whose texts may be null. Its textures are a run of `textures`.
Material toMaterial(const MbMaterial& from, const MbTexture* textures);

}  // namespace meshbake
