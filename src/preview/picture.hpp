#pragma once

// Finished pictures, whichever renderer draws them.

#include "preview/image.hpp"
#include "preview/settings.hpp"

namespace meshbake::preview {

/// The settings that draw the same picture with smooth edges, unless it is too large for that.
/// halve() finishes what a GPU then draws.
Settings oversampled(Settings settings);

/// The settings that draw a source for comparison with its bake.
Settings forSource(Settings settings);

/// The difference view: dim grey where two pictures of one size agree, and elsewhere from blue for
/// a few levels to red for many.
Image differencePicture(const Image& bake, const Image& source);

}  // namespace meshbake::preview
