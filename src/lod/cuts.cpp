#include "lod/cuts.hpp"

namespace meshbake::lod {

void ObjectCuts::add(const LevelPatch& level, std::span<const Group> groups) {
  for (uint32_t m = 0; m < level.clusters.size(); ++m) {
    const Cluster& cluster = level.clusters[m];
    if (cluster.group == MB_NONE) continue;
    const bool finest = cluster.source == MB_NONE;
    entries_.push_back({{&level, m},
                        finest ? 0 : groups[cluster.source].error,
                        groups[cluster.group].error,
                        finest ? 0 : groups[cluster.source].level + 1});
  }
}

ObjectCuts::Cut ObjectCuts::cut(float error) const {
  Cut found;
  for (const Entry& entry : entries_) {
    if (!mbIsInUniformCut(entry.own, entry.parent, error)) continue;
    found.meshlets.push_back(entry.meshlet);
    found.triangles += entry.meshlet.level->meshlets.descs[entry.meshlet.meshlet].primCount;
    found.error = std::max(found.error, entry.own);
    found.level = std::max(found.level, entry.level);
  }
  return found;
}

}  // namespace meshbake::lod
