#pragma once

// Attributes as BakeOptions::attributes and `--attributes` spell them.

#include <algorithm>
#include <array>
#include <string>

#include "base/text.hpp"
#include "meshbake/reader.h"

namespace meshbake {

/// By MbSemantic.
inline constexpr std::array<std::string_view, MB_CUSTOM + 1> kAttributeNames = {
    "position", "normal", "tangent", "uv",    "color", "joints",
    "weights",  "morph",  "morph",   "morph", "custom"};

/// Whether `name` covers the attribute, or with an `index` of MB_NONE, some set of its kind.
inline bool namesAttribute(std::string_view name, MbSemantic semantic, uint32_t index) {
  if (!name.starts_with(kAttributeNames[semantic])) return false;
  name.remove_prefix(kAttributeNames[semantic].size());
  if (name.empty()) return true;
  const std::optional<uint32_t> set = parseInteger<uint32_t>(name);
  return (semantic == MB_UV || semantic == MB_COLOR) && set && (*set == index || index == MB_NONE);
}

inline bool isAttributeName(std::string_view name) {
  for (uint32_t semantic = 0; semantic < kAttributeNames.size(); ++semantic) {
    if (namesAttribute(name, static_cast<MbSemantic>(semantic), MB_NONE)) return true;
  }
  return false;
}

/// Whether a list of such names keeps the attribute. An empty one keeps all.
inline bool keepsAttribute(std::span<const std::string> names, MbSemantic semantic,
                           uint32_t index) {
  return names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
           return namesAttribute(name, semantic, index);
         });
}

inline bool movesVertices(MbSemantic semantic) {
  return semantic == MB_MORPH_POSITION || semantic == MB_JOINTS || semantic == MB_WEIGHTS;
}

}  // namespace meshbake
