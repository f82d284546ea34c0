#pragma once

#include <span>

#include "import/fbx/images.hpp"

namespace meshbake::import::fbx {

/// `uv_names` are those of the UV sets of a mesh that uses it, by which textures pick their set.
Material readMaterial(Context& context, const Document& document, EmbeddedImages& images,
                      const Object& object, std::span<const std::string_view> uv_names);

}  // namespace meshbake::import::fbx
