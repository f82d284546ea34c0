#include "batch/images.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/output_guard.hpp"
#include "base/values.hpp"
#include "import/root.hpp"
#include "platform/paths.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

/// Leaves room for the hash, within the 143 bytes that the strictest file systems allow a name.
constexpr size_t kMaxPartLength = 48;
/// Enough to tell image formats apart; JPEG's fourth byte varies.
constexpr size_t kSignatureLength = 3;

/// Safe in a URL, a depfile and a shell, and on any file system.
std::string plainPart(std::string_view text) {
  std::string part(text.substr(0, kMaxPartLength));
  std::ranges::replace_if(
      part, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  return part;
}

std::string extensionFor(const SourceImage& image, std::string_view bytes) {
  if (!image.embedded && image.file.has_extension() && !isModelFile(image.file)) {
    return plainPart(extensionOf(image.file).substr(1));
  }
  if (bytes.starts_with("\x89PNG")) return "png";
  if (bytes.starts_with("\xFF\xD8\xFF")) return "jpg";
  if (bytes.starts_with("\xABKTX 20")) return "ktx2";
  if (bytes.starts_with("DDS ")) return "dds";
  if (image.mime_type.starts_with("image/")) return plainPart(image.mime_type.substr(6));
  const fs::path name = lastName(image.name);
  return name.has_extension() && !isModelFile(name) ? plainPart(extensionOf(name).substr(1))
                                                    : "bin";
}

std::string nameOfCopy(const SourceImage& image, std::string_view bytes) {
  const fs::path source = image.embedded ? fs::path(lastName(image.name)) : image.file;
  const std::string stem = plainPart(textOf(source.stem()));
  return fmt::format("{}-{:016x}.{}", stem.empty() ? "image" : stem, digestOf(bytes)[0],
                     extensionFor(image, bytes));
}

bool isWithinReach(const SourceImage& image) {
  if (image.file.empty()) return !image.bytes.empty();
  std::error_code absent;
  return fs::is_regular_file(image.file, absent);
}

}  // namespace

std::vector<ImageCopy> referToCopies(Scene& scene,
                                     const std::function<bool(const std::string&)>& is_wanted) {
  std::map<std::string, Array<uint8_t>> contents;
  std::map<uint32_t, std::string> names;
  for (Material& material : scene.materials) {
    for (Texture& texture : material.textures) {
      if (texture.image == MB_NONE || !isWithinReach(scene.images[texture.image])) continue;
      const auto [name, is_new] = names.try_emplace(texture.image);
      if (is_new) {
        Array<uint8_t> bytes = readImage(scene.images[texture.image]);
        name->second = nameOfCopy(scene.images[texture.image], asText(bytes));
        contents.try_emplace(name->second, std::move(bytes));
      }
      if (!is_wanted || is_wanted(name->second)) texture.uri = name->second;
    }
  }
  std::vector<ImageCopy> copies;
  copies.reserve(contents.size());
  for (auto& [name, bytes] : contents) copies.push_back({name, std::move(bytes)});
  return copies;
}

void unlistCopied(ImportedModel& model) {
  std::set<uint32_t> copied;
  for (const Material& material : model.scene.materials) {
    for (const Texture& texture : material.textures) {
      if (texture.image != MB_NONE && isWithinReach(model.scene.images[texture.image])) {
        copied.insert(texture.image);
      }
    }
  }
  for (std::string& entry : model.left_out) {
    std::string_view noun = entry;
    const std::optional<size_t> count = parseInteger<size_t>(takeWord(noun));
    if (!count || (trim(noun) != "image" && trim(noun) != "images")) continue;
    entry = *count > copied.size() ? formatCount(*count - copied.size(), "image") : "";
  }
  std::erase(model.left_out, "");
}

fs::path imageFolderOf(const fs::path& pack) {
  std::error_code absent;
  const bool is_link = fs::is_symlink(pack, absent) && fs::exists(pack, absent);
  return (is_link ? fs::canonical(pack) : pack).parent_path();
}

std::vector<StampedFile> writeCopies(std::span<const ImageCopy> copies, const std::string& pack,
                                     std::span<const StampedFile> inputs) {
  if (copies.empty()) return {};
  if (std::error_code absent; fs::exists(pack, absent) && !fs::is_regular_file(pack, absent)) {
    throw Error(ErrorKind::kUsage, pack + ": images can go only beside a regular file");
  }
  const fs::path folder = imageFolderOf(pack);
  OutputGuard guard;
  for (const StampedFile& input : inputs) guard.addInput(input.path);
  for (const ImageCopy& copy : copies) {
    const std::string_view signature = asText(copy.bytes).substr(0, kSignatureLength);
    guard.addOutput(textOf(folder / copy.name), {"such an image", [&](const fs::path& path) {
                                                   return headOf(path).starts_with(signature);
                                                 }});
  }
  std::vector<StampedFile> written;
  for (const ImageCopy& copy : copies) {
    const fs::path path = folder / copy.name;
    updateFile(path, copy.bytes);
    written.push_back({textOf(path), stampOf(path)});
  }
  return written;
}

std::vector<std::string> findImagesBeside(const fs::path& pack, Scene& scene) {
  const fs::path folder = imageFolderOf(pack);
  const import::Root root(folder / pack.filename(), {});
  std::map<std::string, uint32_t> images;
  std::vector<std::string> not_found;
  for (Material& material : scene.materials) {
    for (Texture& texture : material.textures) {
      const auto [image, is_new] = images.try_emplace(texture.uri, MB_NONE);
      if (is_new) {
        const fs::path file = folder / pathOf(texture.uri);
        if (std::error_code absent; fs::is_regular_file(file, absent) && root.holds(file)) {
          image->second = static_cast<uint32_t>(scene.images.size());
          scene.images.push_back({.name = textOf(file.stem()), .file = file});
        } else {
          not_found.push_back(texture.uri);
        }
      }
      texture.image = image->second;
    }
  }
  return not_found;
}

}  // namespace meshbake
