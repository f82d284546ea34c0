#include "pack/attribute_sets.hpp"

#include <map>
#include <string>

namespace meshbake {

AttributeSets findAttributeSets(std::span<const Segment> segments,
                                std::span<const MeshPlan> plans) {
  std::vector<std::vector<bool>> compact(plans.size());
  for (const Segment& segment : segments) {
    std::vector<bool>& fits = compact[segment.mesh];
    if (fits.empty()) fits = segment.compact;
    for (size_t i = 0; i < fits.size(); ++i) fits[i] = fits[i] && segment.compact[i];
  }
  AttributeSets sets;
  std::map<std::string, uint32_t, std::less<>> known;
  std::vector<MbAttribute> set;
  for (size_t m = 0; m < plans.size(); ++m) {
    set = {{MB_POSITION, 0, MB_ENCODING_GRID, 0, 0}};
    for (const Field& field : plans[m].layout.fields) set.push_back(field.stored);
    for (size_t i = 0; i < compact[m].size(); ++i) {
      if (compact[m][i]) set[i].compact_bytes = format::compactBytes(set[i]);
    }
    const auto [entry, fresh] = known.try_emplace(
        std::string(reinterpret_cast<const char*>(set.data()), set.size() * sizeof(MbAttribute)),
        sets.attributes.size());
    if (fresh) sets.attributes.insert(sets.attributes.end(), set.begin(), set.end());
    sets.firsts.push_back(entry->second);
  }
  return sets;
}

}  // namespace meshbake
