#pragma once

#include <string>
#include <vector>

#include "export/glb_file.hpp"

namespace meshbake {

/// A mesh's accessors, as the members of a primitive.
struct GlbGeometry {
  std::string attributes;  ///< Without the braces, and without the next.
  std::string influences;  ///< Joints and weights, for a node with a skin.
  std::string rest;        ///< The indices and the morph targets.
  /// glTF allows no gap in the numbers of the UV sets, so each gets its place in this list.
  std::vector<uint32_t> uv_sets;
  bool has_tangents = false;
};

/// Values that glTF forbids are brought into range. The scene must last as long as the file.
GlbGeometry addGeometry(GlbFile& file, const Scene& scene, const Mesh& mesh);

/// In quotes, with the underscore that glTF asks of a custom attribute.
std::string glbCustomName(const CustomAttribute& attribute);

}  // namespace meshbake
