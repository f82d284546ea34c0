// COLLADA, for which Assimp sees to units and axes.

#include <map>

#include "import/assimp/collada_check.hpp"
#include "import/assimp/convert.hpp"
#include "import/assimp/library.hpp"
#include "import/assimp/xml.hpp"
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

/// By the URL of each controller that morphs, that of the mesh which it starts from.
std::map<std::string, std::string_view, std::less<>> findMorphs(std::string_view xml) {
  std::map<std::string, std::string_view, std::less<>> bases;
  std::string_view id;
  forEachTag(xml, [&](std::string_view name, std::string_view attributes) {
    if (name == "controller") id = attributeOf(attributes, "id");
    if (name == "morph")
      bases[fmt::format("#{}", std::exchange(id, ""))] = attributeOf(attributes, "source");
  });
  return bases;
}

/// Assimp 6.0 misses a morph's targets, and then refuses the whole file. This takes those
/// controllers out, and puts their meshes in their place.
std::string withoutMorphs(Context& context, std::string xml) {
  if (xml.find("<morph") == std::string::npos) return xml;
  const auto bases = findMorphs(xml);
  if (!bases.empty()) context.leaveOut("morph targets");
  std::string plain;
  size_t copied = 0;
  forEachTag(xml, [&](std::string_view name, std::string_view attributes) {
    const auto at = static_cast<size_t>(attributes.data() - xml.data());
    if (at < copied) return;
    if (name == "controller" && bases.contains(fmt::format("#{}", attributeOf(attributes, "id")))) {
      plain.append(xml, copied, xml.rfind('<', at) - copied);
      copied = std::min(xml.find('>', xml.find("</controller", at)), xml.size() - 1) + 1;
    } else if (name == "skin" || name == "instance_controller") {
      const std::string_view url = attributeOf(attributes, name == "skin" ? "source" : "url");
      const auto base = bases.find(url);
      if (base == bases.end()) return;
      plain.append(xml.c_str() + copied, url.data()).append(base->second);
      copied = static_cast<size_t>(endOf(url) - xml.data());
    }
  });
  return plain.append(xml, copied);
}

}  // namespace
}  // namespace assimp

void readCollada(Context& context) {
  using namespace assimp;
  std::string xml = withBindShapes(asText(readFile(context.file.path())));
  checkCollada(xml);
  const Reading reading = read(withoutMorphs(context, std::move(xml)), "dae");
  warnOfLostParts(context, reading);
  convertScene(context, *reading.scene, matrixOf(reading.scene->mRootNode->mTransformation));
}

}  // namespace meshbake::import
