#pragma once

// Where the images of a pack's textures are. A pack holds only references to them.

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "meshbake/reader.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::preview {

/// By MbTexture::uri.
using ImageSources = std::map<std::string, SourceImage>;

/// For a pack that is baked from this scene.
ImageSources imagesOf(const Scene& scene);

/// The files to which a pack's references lead from its own folder; those outside the root (see
/// ImportOptions::root) are out of reach. Only if that leaves any does it ask for `of_model`.
ImageSources imagesBeside(const std::filesystem::path& path, const Pack& pack,
                          const std::filesystem::path& root,
                          const std::function<ImageSources()>& of_model);

}  // namespace meshbake::preview
