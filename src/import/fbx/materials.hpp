#pragma once

#include <span>

#include "import/fbx/document.hpp"

namespace meshbake::import::fbx {

/// `uv_names` are those of the UV sets of a mesh that uses it, by which textures pick their set.
Material readMaterial(const Document& document, const Object& object,
                      std::span<const std::string_view> uv_names);

/// How many images lie inside the file.
size_t countEmbeddedImages(const Document& document);

}  // namespace meshbake::import::fbx
