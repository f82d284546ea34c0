#include "export/json_text.hpp"

#include <nlohmann/json.hpp>

namespace meshbake {

std::string jsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string jsonTextures(const Material& material) {
  std::vector<std::string> textures;
  textures.reserve(material.textures.size());
  for (const Texture& t : material.textures) {
    textures.push_back(
        fmt::format(R"({{"slot":{},"uri":{},"uvSet":{},"offset":{},"scale":{},"rotation":{}}})",
                    jsonString(t.slot), jsonString(t.uri), t.uv_set, jsonArray(t.offset),
                    jsonArray(t.scale), t.rotation));
  }
  return jsonArray(textures);
}

std::string_view jsonAlphaMode(const Material& material) {
  constexpr std::array<std::string_view, 3> kModes = {R"("OPAQUE")", R"("MASK")", R"("BLEND")"};
  return kModes.at(material.alpha_mode);
}

}  // namespace meshbake
