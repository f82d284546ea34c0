#include "lod/object.hpp"

#include <algorithm>

namespace meshbake::lod {

uint32_t Object::memberWord() const {
  uint32_t words = 0;
  for (const Member& m : members)
    words = std::max(words, m.layout.stride - (m.layout.tagged ? 1 : 0));
  return words;
}

VertexLayout Object::layout() const {
  const bool tagged = std::ranges::any_of(members, [](const Member& m) { return m.layout.tagged; });
  return {{}, memberWord() + (members.size() > 1 ? 1 : 0) + (tagged ? 1 : 0), tagged};
}

}  // namespace meshbake::lod
