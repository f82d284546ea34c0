#pragma once

// What Assimp does not tell of a 3MF file.

#include <map>
#include <string>

#include "import/context.hpp"

namespace meshbake::import::assimp {

struct PackageObject {
  std::string name;
  bool has_material = false;  ///< A texture, or one base material for all its triangles.
  /// Per corner, or empty. Assimp keeps one colour and UV per vertex, and one material per object.
  Array<float> colors, uvs;
};

struct Package {
  double metres = 0;                             ///< Per unit.
  std::map<std::string, PackageObject> objects;  ///< By id, which Assimp names them for.
};

/// Also lists what is left out.
Package surveyPackage(Context& context, std::string_view archive);
/// The same, of the XML part that holds the model.
Package surveyModel(Context& context, std::string_view xml);

}  // namespace meshbake::import::assimp
