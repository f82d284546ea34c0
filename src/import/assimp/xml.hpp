#pragma once

// Enough of XML to find what Assimp does not tell or cannot take.

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/text.hpp"

namespace meshbake::import::assimp {

/// How much of `xml`, which follows a `<`, belongs to that tag, comment or literal text.
inline size_t tagLength(std::string_view xml) {
  if (xml.starts_with("!--")) return std::min(xml.find("-->"), xml.size());
  if (xml.starts_with("![CDATA[")) return std::min(xml.find("]]>"), xml.size());
  size_t at = 0;
  for (; at < xml.size() && xml[at] != '>'; ++at) {  // A value may hold a `>`.
    if (xml[at] == '"' || xml[at] == '\'') at = std::min(xml.find(xml[at], at + 1), xml.size() - 1);
  }
  return at;
}

/// Calls visit(name, attributes) for each tag that opens an XML element. The name has no prefix.
template <class Visit>
void forEachTag(std::string_view xml, const Visit& visit) {
  for (size_t at = xml.find('<'); at != std::string_view::npos; at = xml.find('<')) {
    xml.remove_prefix(at + 1);
    const size_t end = tagLength(xml);
    std::string_view tag = std::exchange(xml, xml.substr(end)).substr(0, end);
    const std::string_view name = takeWord(tag);
    if (!name.starts_with('/') && !name.starts_with('!'))
      visit(name.substr(name.find(':') + 1), tag);
  }
}

/// The value of the attribute with this name, whatever its prefix, or nothing.
inline std::string_view attributeOf(std::string_view attributes, std::string_view name) {
  for (;;) {
    const size_t open = attributes.find_first_of("\"'");
    const size_t close =
        open == std::string_view::npos ? open : attributes.find(attributes[open], open + 1);
    if (close == std::string_view::npos) return "";
    const std::string_view key = trim(attributes.substr(0, std::min(open, attributes.find('='))));
    if (key.substr(key.find(':') + 1) == name) return attributes.substr(open + 1, close - open - 1);
    attributes.remove_prefix(close + 1);
  }
}

}  // namespace meshbake::import::assimp
