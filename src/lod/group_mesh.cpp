#include "lod/group_mesh.hpp"

#include <algorithm>

namespace meshbake {
namespace {

/// Numbers the items in order of first use, and lists them. `ids` is MB_NONE before and after.
Array<uint32_t> renumber(std::span<uint32_t> items, Array<uint32_t>& ids) {
  Array<uint32_t> used(items.size() + 1);
  uint32_t count = 0;
  for (uint32_t& item : items) {
    used[count] = item;
    const uint32_t id = ids[item] = std::min(ids[item], count);
    count += id == count ? 1 : 0;
    item = id;
  }
  used.resize(count);
  for (const uint32_t item : used) ids[item] = MB_NONE;
  return used;
}

template <class T>
Array<T> pick(std::span<const T> values, std::span<const uint32_t> items, size_t stride = 1) {
  Array<T> picked(items.size() * stride);
  for (size_t i = 0; i < items.size(); ++i) {
    for (size_t k = 0; k < stride; ++k) picked[i * stride + k] = values[items[i] * stride + k];
  }
  return picked;
}

}  // namespace

DisjointSets findParts(const GroupMesh& mesh) {
  const Array<uint32_t>& point_of = mesh.patch.point_of;
  DisjointSets sets(mesh.flags.size());
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    sets.join(point_of[mesh.indices[i + 1]], point_of[mesh.indices[i]]);
    sets.join(point_of[mesh.indices[i + 2]], point_of[mesh.indices[i]]);
  }
  std::vector<std::pair<uint64_t, uint32_t>> places;
  for (uint32_t v = 0; v < point_of.size(); ++v) {
    if (mesh.flags[point_of[v]] != 0)
      places.emplace_back(hashPosition(mesh.patch.positions[v]), point_of[v]);
  }
  std::ranges::sort(places);
  for (size_t i = 1; i < places.size(); ++i) {
    if (places[i].first == places[i - 1].first) sets.join(places[i].second, places[i - 1].second);
  }
  return sets;
}

void dropCollapsed(const Patch& patch, Array<uint32_t>& indices) {
  size_t kept = 0;
  for (size_t i = 0; i < indices.size(); i += 3) {
    const uint32_t a = indices[i];
    const uint32_t b = indices[i + 1];
    const uint32_t c = indices[i + 2];
    indices[kept] = a, indices[kept + 1] = b, indices[kept + 2] = c;
    const uint32_t p = patch.point_of[a];
    const uint32_t q = patch.point_of[b];
    const uint32_t r = patch.point_of[c];
    if (p != q && q != r && r != p) kept += 3;
  }
  indices.resize(kept);
}

GroupMesh Extractor::extract(Array<uint32_t> indices, std::span<const uint8_t> flags) {
  const Array<uint32_t> vertices = renumber(indices, vertex_ids_);
  Array<uint32_t> point_of = pick<uint32_t>(patch_.point_of, vertices);
  const Array<uint32_t> points = renumber(point_of, point_ids_);
  return {{pick<glm::vec3>(patch_.sources, points), std::move(point_of),
           pick<glm::vec3>(patch_.positions, vertices),
           pick<int32_t>(patch_.words, vertices, patch_.stride), patch_.stride, patch_.tagged},
          std::move(indices),
          pick(flags, points)};
}

}  // namespace meshbake
