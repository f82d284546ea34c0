// COLLADA, for which Assimp sees to units and axes.

#include "import/assimp/convert.hpp"
#include "import/assimp/library.hpp"
#include "import/formats.hpp"

namespace meshbake::import {
namespace assimp {
namespace {

/// Assimp also complains of much that is harmless, in files as their tools write them.
void warnOfLostParts(Context& context, const Reading& reading) {
  const auto is_loss = [](const std::string& text) {
    return text.starts_with("Collada: Unable to");
  };
  const auto first = std::ranges::find_if(reading.complaints, is_loss);
  if (first == reading.complaints.end()) return;
  context.warn("parts that it refers to are missing (Assimp says {}{})", quote(*first),
               andMore(static_cast<size_t>(std::ranges::count_if(reading.complaints, is_loss))));
}

/// A skin need not have a bind shape matrix, but Assimp then takes zeros. This gives each the
/// identity first, which one of its own overrides.
std::string withBindShapes(std::string_view xml) {
  std::string whole;
  whole.reserve(xml.size());
  for (size_t end = 0; (end = xml.find('>', xml.find("<skin "))) != std::string_view::npos;
       xml.remove_prefix(end + 1)) {
    whole += xml.substr(0, end + 1);
    whole += "<bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>";
  }
  whole += xml;
  return whole;
}

}  // namespace
}  // namespace assimp

void readCollada(Context& context) {
  using namespace assimp;
  const Reading reading = read(withBindShapes(asText(readFile(context.file.path()))), "dae");
  warnOfLostParts(context, reading);
  convertScene(context, *reading.scene, matrixOf(reading.scene->mRootNode->mTransformation));
}

}  // namespace meshbake::import
