#include "preview/image_sources.hpp"

#include <set>

#include "import/root.hpp"
#include "platform/paths.hpp"

namespace meshbake::preview {

ImageSources imagesOf(const Scene& scene) {
  ImageSources sources;
  for (const Material& material : scene.materials) {
    for (const Texture& texture : material.textures) {
      if (texture.image != MB_NONE) sources.try_emplace(texture.uri, scene.images[texture.image]);
    }
  }
  return sources;
}

ImageSources imagesBeside(const std::filesystem::path& path, const Pack& pack,
                          const std::filesystem::path& root,
                          const std::function<ImageSources()>& of_model) {
  ImageSources sources;
  if (pack.info().texture_count == 0) return sources;
  const std::filesystem::path real = std::filesystem::canonical(path);
  const import::Root limit(real, root);
  std::set<std::string> lacking;
  for (const MbTexture& texture : std::span(pack.info().textures, pack.info().texture_count)) {
    const std::string uri = texture.uri;
    if (uri.starts_with('#')) lacking.insert(uri);
    if (uri.empty() || uri.starts_with('#') || sources.contains(uri)) continue;
    const std::filesystem::path file = real.parent_path() / pathOf(uri);
    const bool is_url = uri.find("://") != std::string::npos;
    sources[uri].file = !is_url && limit.reaches(file) ? file : "";
    if (std::error_code absent; !is_regular_file(sources[uri].file, absent)) lacking.insert(uri);
  }
  if (lacking.empty()) return sources;
  for (auto& [uri, image] : of_model()) {
    if (lacking.contains(uri)) sources[uri] = std::move(image);
  }
  return sources;
}

}  // namespace meshbake::preview
