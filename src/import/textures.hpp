#pragma once

#include "import/context.hpp"

namespace meshbake::import {

/// Makes each reference to an image file a path from the model's folder, different for different
/// files, and never one that tells of the machine on which the model was made. Gives every texture
/// that has no image yet the one that it names.
void resolveTextures(Context& context);

/// Adds an image that lies inside the model, and returns its number.
uint32_t addEmbeddedImage(Scene& scene, SourceImage image);

/// Makes the texture use such an image.
void useEmbeddedImage(Texture& texture, uint32_t image);

}  // namespace meshbake::import
