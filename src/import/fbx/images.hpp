#pragma once

#include <map>

#include "import/fbx/document.hpp"

namespace meshbake::import::fbx {

/// The images that lie inside the file, which join the scene as textures come to use them.
class EmbeddedImages {
 public:
  EmbeddedImages(Context& context, const Document& document);

  /// The scene's number for the image of a Texture object, or MB_NONE if it is a file of its own.
  uint32_t use(const Object& texture);
  [[nodiscard]] size_t count() const { return numbers_.size(); }

 private:
  uint32_t add(const Object& video);

  Context& context_;
  std::map<const Object*, uint32_t> numbers_;
  /// Of several Video objects with one path, only the first holds the bytes.
  std::map<std::string_view, const Object*> by_path_;
};

}  // namespace meshbake::import::fbx
