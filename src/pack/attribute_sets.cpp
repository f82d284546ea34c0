#include "pack/attribute_sets.hpp"

#include <string>

namespace meshbake {

Compactness findCompactness(std::span<const Segment> segments) {
  Compactness compact;
  for (const Segment& segment : segments) {
    std::vector<bool>& fits = compact[segment.mesh];
    if (fits.empty()) fits = segment.compact;
    for (size_t i = 0; i < fits.size(); ++i) fits[i] = fits[i] && segment.compact[i];
  }
  return compact;
}

AttributeSets findAttributeSets(const Compactness& compact, std::span<const MeshPlan> plans) {
  AttributeSets sets = {{}, std::vector<uint32_t>(plans.size(), MB_NONE)};
  std::map<std::string, uint32_t, std::less<>> known;
  std::vector<MbAttribute> set;
  for (const auto& [m, fits] : compact) {
    set = {{MB_POSITION, 0, MB_ENCODING_GRID, 0, 0}};
    for (const Field& field : plans[m].layout.fields) set.push_back(field.stored);
    for (size_t i = 0; i < fits.size(); ++i) {
      if (fits[i]) set[i].compact_bytes = format::compactBytes(set[i]);
    }
    const auto [entry, fresh] = known.try_emplace(
        std::string(reinterpret_cast<const char*>(set.data()), set.size() * sizeof(MbAttribute)),
        sets.attributes.size());
    if (fresh) sets.attributes.insert(sets.attributes.end(), set.begin(), set.end());
    sets.firsts[m] = entry->second;
  }
  return sets;
}

}  // namespace meshbake
