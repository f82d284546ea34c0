#include "export/json_text.hpp"

#include <nlohmann/json.hpp>

namespace meshbake {

std::string jsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string jsonIndex(uint32_t index) {
  return index == MB_NONE ? "null" : std::to_string(index);
}

std::string jsonValue(std::string_view text) {
  if (text.empty()) return "null";
  // In brackets, since the parser lets a byte order mark pass at the start.
  const bool valid =
      nlohmann::json::accept(text) && nlohmann::json::accept(fmt::format("[{}]", text));
  return valid ? std::string(text) : jsonString(text);
}

std::string jsonTextures(std::span<const Texture> textures) {
  std::vector<std::string> records;
  records.reserve(textures.size());
  const auto filter = [](MbFilter mode) {
    return jsonIndex(mode == MB_FILTER_ANY ? MB_NONE : uint32_t{mode});
  };
  for (const Texture& t : textures) {
    records.push_back(fmt::format(
        R"({{"slot":{},"uri":{},"uvSet":{},"offset":{},"scale":{},"rotation":{},"strength":{},)"
        R"("sampler":{{"wrapS":{},"wrapT":{},"magFilter":{},"minFilter":{}}},"source":{}}})",
        jsonString(t.slot), jsonString(t.uri), t.uv_set, jsonArray(t.offset), jsonArray(t.scale),
        t.rotation, t.strength, fmt::underlying(t.sampler.wrap_u),
        fmt::underlying(t.sampler.wrap_v), filter(t.sampler.mag_filter),
        filter(t.sampler.min_filter), jsonIndex(t.source)));
  }
  return jsonArray(records);
}

std::string_view jsonAlphaMode(const Material& material) {
  constexpr std::array<std::string_view, 3> kModes = {R"("OPAQUE")", R"("MASK")", R"("BLEND")"};
  return kModes.at(material.alpha_mode);
}

}  // namespace meshbake
