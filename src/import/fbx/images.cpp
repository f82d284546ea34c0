#include "import/fbx/images.hpp"

#include <simdutf.h>

#include "import/limits.hpp"
#include "import/textures.hpp"

namespace meshbake::import::fbx {
namespace {

std::string_view pathOfVideo(const Object& video) {
  const std::string_view path = (*video.record)["Filename"].text();
  return path.empty() ? (*video.record)["RelativeFilename"].text() : path;
}

/// A text file holds an image as several strings, each Base64 by itself. Empty if one is not.
Array<uint8_t> decodeContent(const Record& content) {
  Array<uint8_t> bytes;
  for (const Value& piece : content.values) {
    const size_t start = bytes.size();
    bytes.resize(start + piece.text().size());
    const simdutf::result result = simdutf::base64_to_binary(
        piece.text().data(), piece.text().size(), reinterpret_cast<char*>(bytes.data() + start));
    if (result.error != simdutf::SUCCESS) return {};
    bytes.resize(start + result.count);
  }
  return bytes;
}

}  // namespace

EmbeddedImages::EmbeddedImages(Context& context, const Document& document) : context_(context) {
  for (const Object& object : document.objects()) {
    if (object.type() != "Video") continue;
    const Value content = (*object.record)["Content"].value();
    if (content.stored() != nullptr ? content.stored()->size == 0 : content.text().empty())
      continue;
    numbers_[&object] = MB_NONE;
    if (!pathOfVideo(object).empty()) by_path_.try_emplace(pathOfVideo(object), &object);
  }
}

uint32_t EmbeddedImages::use(const Object& texture) {
  for (const Object::Link& link : texture.sources) {
    const Object* video = link.object;
    if (const auto twin = by_path_.find(pathOfVideo(*video));
        !numbers_.contains(video) && twin != by_path_.end())
      video = twin->second;
    const auto found = numbers_.find(video);
    if (found == numbers_.end()) continue;
    if (found->second == MB_NONE) found->second = add(*video);
    return found->second;
  }
  return MB_NONE;
}

uint32_t EmbeddedImages::add(const Object& video) {
  const Record& content = (*video.record)["Content"];
  SourceImage image = {.name = std::string(shortName(lastName(pathOfVideo(video))))};
  if (const Stored* stored = content.value().stored()) {
    image.file = context_.file.path();
    image.offset = stored->offset;
    image.size = stored->size;
  } else {
    image.bytes = decodeContent(content);
    // The geometry does not need it.
    if (image.bytes.empty()) context_.warn("the embedded image {} is damaged", quote(image.name));
  }
  return addEmbeddedImage(context_.model.scene, std::move(image));
}

}  // namespace meshbake::import::fbx
