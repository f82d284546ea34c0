#pragma once

// From Assimp's scene to ours.

#include <assimp/scene.h>

#include "import/context.hpp"
#include "import/vectors.hpp"

namespace meshbake::import::assimp {

inline const glm::dmat4 kFromZUp(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1);

inline glm::dmat4 matrixOf(const aiMatrix4x4& rows) {
  return glm::transpose(glm::dmat4(std::bit_cast<glm::mat4>(rows)));
}

/// Fills the context's model. `to_world` takes the place of the root node, which no file has: it is
/// Assimp's, for units and axes.
void convertScene(Context& context, const aiScene& source, const glm::dmat4& to_world);

/// Adds the images that lie inside the file as it meets them.
class MaterialConverter {
 public:
  MaterialConverter(Context& context, const aiScene& source)
      : context_(context), scene_(context.model.scene), source_(source) {}

  /// The scene's number for one of Assimp's materials.
  uint32_t use(uint32_t index);

 private:
  [[nodiscard]] uint32_t embeddedImage(std::string_view path);

  Context& context_;
  Scene& scene_;
  const aiScene& source_;
  std::map<uint32_t, uint32_t> materials_, images_;
};

}  // namespace meshbake::import::assimp
