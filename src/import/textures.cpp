#include "import/textures.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/names.hpp"
#include "import/gltf/uri.hpp"

namespace meshbake::import {
namespace {

namespace fs = std::filesystem;

bool isUrl(std::string_view reference) {
  const size_t colon = reference.find("://");
  return reference.starts_with("data:") ||
         (colon != std::string_view::npos && colon > 1 && reference.find('/') > colon &&
          lowerCase(reference.substr(0, colon)) != "file");
}

bool isDrive(std::string_view name) {
  return name.size() == 2 && name[1] == ':';
}

/// What lexically_normal() gives on Linux, so that a pack names its images alike on every system.
std::string withoutNeedlessDots(std::string_view path) {
  if (path.empty()) return "";
  const bool is_rooted = path.starts_with('/');
  std::vector<std::string_view> names;
  for (const std::string_view name : split(path, '/')) {
    if (name.empty() || name == ".") continue;
    if (name == ".." && !names.empty() && names.back() != "..") {
      names.pop_back();
    } else if (name != ".." || !is_rooted) {
      names.push_back(name);
    }
  }
  if (names.empty()) return is_rooted ? "/" : ".";
  const std::string_view last = lastName(path);
  if ((last.empty() || last == "." || last == "..") && names.back() != "..") names.emplace_back();
  return fmt::format("{}{}", is_rooted ? "/" : "", fmt::join(names, "/"));
}

/// A path as any system spells it.
struct Reference {
  std::string path;  ///< With `/`, and no needless `.` or `..`.
  /// Whether it begins at a root, or climbs to one, and so holds on one machine only.
  bool is_rooted = false;
  std::vector<std::string> names;  ///< Those below any drive or home folder.

  explicit Reference(std::string spelling) {
    if (lowerCase(spelling.substr(0, 5)) == "file:") spelling = decodePercents(spelling.substr(5));
    spelling.resize(std::min(spelling.find('\0'), spelling.size()));
    std::ranges::replace(spelling, '\\', '/');
    path = withoutNeedlessDots(spelling);
    is_rooted = path.starts_with('/') || path.starts_with("~/");
    bool at_top = is_rooted;
    size_t to_skip = 0;
    const std::vector<std::string_view> parts = split(path, '/');
    for (const std::string_view& name : parts) {
      if (name.empty() || name == ".." || isDrive(name) || (at_top && name == "~")) {
        is_rooted = is_rooted || isDrive(name);
        at_top = true;
        names.clear();
        continue;
      }
      const bool holds_homes =
          name == "Users" || name == "home" || name == "Documents and Settings";
      if (holds_homes && std::exchange(at_top, false) &&
          parts.end() - parts.begin() > &name - parts.data() + 2) {
        is_rooted = true;
        to_skip = 2;
      }
      at_top = false;
      if (to_skip == 0) names.emplace_back(name);
      if (to_skip > 0) --to_skip;
    }
    if (names.empty()) names.emplace_back("texture");
  }

  /// Its last `count` names.
  [[nodiscard]] std::string tail(size_t count) const {
    return fmt::to_string(fmt::join(std::span(names).last(std::min(count, names.size())), "/"));
  }
};

/// No project nests its images deeper, and each name more is a look at the disk per folder.
constexpr size_t kLongestTail = 6;

class Resolver {
 public:
  explicit Resolver(Context& context)
      : context_(context),
        folder_(fs::weakly_canonical(fs::absolute(context.file.path()).parent_path())) {}

  /// Takes each spelling's `uri`, and fills in what it becomes.
  void resolve(std::map<std::string, std::string>& uris) {
    std::map<std::string, Reference> references;  // By path, which several spellings may share.
    for (auto& [spelling, uri] : uris) {
      Reference reference(spelling);
      uri = reference.path;
      if (const auto other = context_.other_texture_paths.find(spelling);
          other != context_.other_texture_paths.end())
        others_.try_emplace(uri, other->second);
      references.try_emplace(uri, std::move(reference));
    }
    for (const auto& [path, reference] : references) {
      for (size_t count = 1; count <= std::min(kLongestTail, reference.names.size()); ++count)
        ++tail_counts_[reference.tail(count)];
    }

    std::map<std::string, std::string> resolved;
    std::set<std::string> taken;
    for (const auto& [path, reference] : references) {
      if (const std::optional<std::string> found = find(reference))
        taken.insert(resolved[path] = *found);
    }
    size_t lost = 0;
    size_t renamed = 0;
    for (const auto& [path, reference] : references) {
      if (resolved.contains(path)) continue;
      const std::string tail = reference.tail(tellingLength(reference));
      std::string& uri = resolved[path] = tail;
      ++lost;
      while (!taken.insert(uri).second) uri = fmt::format("{}/{}", ++renamed, tail);
    }
    if (lost > 0) {
      context_.warn(
          "textures with absolute paths were not found under the root folder, and are referred to "
          "by the ends of those paths");
    }
    for (auto& [spelling, uri] : uris) {
      uri = resolved[uri];
      if (uri.starts_with('#')) uri.insert(0, "./");  // It would pass for an embedded image.
    }
  }

  /// The file that a resolved reference names, or nothing if that is outside the root.
  fs::path fileOf(const std::string& uri) {
    fs::path file = context_.file.path().parent_path() / pathOf(uri);
    return context_.root().reaches(file) ? file : fs::path();
  }

 private:
  bool isImage(const fs::path& file) {
    std::error_code ignored;
    return !file.empty() && fs::is_regular_file(file, ignored);
  }

  bool lookFor(const std::string& uri) {
    const fs::path file = fileOf(uri);
    if (!file.empty()) context_.dependOn(file);
    return isImage(file);
  }

  /// The path from the model's folder, unless it is rooted and leads out of the root folder.
  std::optional<std::string> fromModel(const Reference& reference) {
    if (!reference.is_rooted) return reference.path;
    context_.model.rooted_paths.push_back(reference.path);
    // A file URL has a slash before the drive.
    const bool skips_slash =
        kIsWindows && reference.path.starts_with('/') && isDrive(reference.path.substr(1, 2));
    const fs::path given = pathOf(reference.path.substr(skips_slash ? 1 : 0));
    const bool is_native =
        (kIsWindows && given.is_absolute()) ||
        (reference.path.find(':') == std::string::npos && !reference.path.starts_with('~'));
    const fs::path path = folder_ / given;
    if (!is_native || !context_.root().reaches(path)) return std::nullopt;
    return fs::weakly_canonical(path).lexically_relative(folder_).generic_string();
  }

  /// How many of its last names no other reference ends in.
  size_t tellingLength(const Reference& reference) {
    size_t count = 1;
    while (count < std::min(kLongestTail, reference.names.size()) &&
           tail_counts_[reference.tail(count)] > 1)
      ++count;
    return count;
  }

  /// A project that moved keeps the ends of its paths. This tries them from the model's folder and
  /// each above it, and then in the folders where exporters put copies.
  std::optional<std::string> search(const Reference& reference) {
    const size_t least = tellingLength(reference);
    if (tail_counts_[reference.tail(least)] > 1) return std::nullopt;
    for (size_t count = std::min(kLongestTail, reference.names.size()); count >= least; --count) {
      // A bare name far from the model is more likely another file.
      const size_t most_steps = count == 1 ? 1 : kLongestTail;
      fs::path base = folder_;
      for (size_t step = 0; step < most_steps && base.has_relative_path();
           ++step, base = base.parent_path()) {
        std::string uri =
            (base / pathOf(reference.tail(count))).lexically_relative(folder_).generic_string();
        if (lookFor(uri)) return uri;
      }
    }
    for (const std::string& place :
         {context_.file.path().stem().string() + ".fbm", std::string("textures"),
          std::string("Textures"), std::string("../textures"), std::string("../Textures")}) {
      std::string uri = place + "/" + reference.tail(least);
      if (lookFor(uri)) return uri;
    }
    return std::nullopt;
  }

  std::optional<std::string> find(const Reference& reference) {
    std::optional<std::string> plain = fromModel(reference);
    const auto other = others_.find(reference.path);
    if (plain && (other == others_.end() || fileOf(*plain).empty() || isImage(fileOf(*plain))))
      return plain;
    if (plain) lookFor(*plain);
    if (other != others_.end()) {
      std::optional<std::string> second = fromModel(Reference(other->second));
      if (second && lookFor(*second)) return second;
    }
    const std::optional<std::string> found = search(reference);
    return found ? found : plain;
  }

  Context& context_;
  fs::path folder_;  ///< The model's, with links resolved.
  std::map<std::string, std::string> others_;
  std::map<std::string, size_t> tail_counts_;
};

}  // namespace

void resolveTextures(Context& context) {
  Scene& scene = context.model.scene;
  std::vector<Texture*> textures;
  std::map<std::string, std::string> uris;
  for (Material& material : scene.materials) {
    for (Texture& texture : material.textures) {
      if (texture.uri.empty() || (texture.image != MB_NONE && scene.images[texture.image].embedded))
        continue;
      textures.push_back(&texture);
      if (!isUrl(texture.uri)) uris.try_emplace(texture.uri);
    }
  }
  if (textures.empty()) return;
  Resolver resolver(context);
  resolver.resolve(uris);

  std::map<std::string, uint32_t> images;
  for (Texture* texture : textures) {
    const bool is_file = !isUrl(texture->uri);
    if (is_file) texture->uri = uris[texture->uri];
    const auto [entry, added] = images.try_emplace(texture->uri, texture->image);
    if (entry->second == MB_NONE) {
      entry->second = static_cast<uint32_t>(scene.images.size());
      scene.images.emplace_back();
    }
    if (added && is_file) scene.images[entry->second].file = resolver.fileOf(texture->uri);
    texture->image = entry->second;
  }
}

uint32_t addEmbeddedImage(Scene& scene, SourceImage image) {
  image.embedded = true;
  scene.images.push_back(std::move(image));
  return static_cast<uint32_t>(scene.images.size() - 1);
}

void useEmbeddedImage(Texture& texture, uint32_t image) {
  texture.image = image;
  texture.uri = fmt::format("#{}", image);
}

}  // namespace meshbake::import
