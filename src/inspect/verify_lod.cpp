// The rules of the LOD hierarchy.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "base/parallel.hpp"
#include "inspect/checks.hpp"
#include "inspect/geometry.hpp"

namespace meshbake {
namespace {

/// Whether `outer` holds the sphere of `inner` and has no less error. Each is a group or a node.
template <class Outer, class Inner>
bool bounds(const Outer& outer, const Inner& inner) {
  return inner.error >= 0 && outer.error >= inner.error &&
         glm::distance(toDouble(outer.center), toDouble(inner.center)) + inner.radius <=
             outer.radius;
}

void checkOrder(Checks& checks, uint32_t m) {
  const UnpackedPack& unpacked = checks.unpacked;
  const MbMeshletLod lod = unpacked.lod[m];
  const MbGroup& group = checks.pack.groups()[lod.group];
  if (lod.source == MB_NONE) {
    const auto held = [&](uint32_t vertex) {
      return glm::distance(toDouble(unpacked.positions[vertex]), toDouble(group.center)) <=
             group.radius;
    };
    if (group.error >= 0 && std::ranges::all_of(unpacked.vertices(unpacked.meshlets[m]), held)) {
      return;
    }
    checks.report(Rule::kLodOrder, group.mesh, m, "group {} does not bound its meshlet {}",
                  lod.group, m);
    return;
  }
  const MbGroup& source = checks.pack.groups()[lod.source];
  if (!std::isfinite(source.error) || !bounds(group, source) || group.level <= source.level) {
    checks.report(Rule::kLodOrder, group.mesh, m,
                  "meshlet {} comes from group {} (level {}, error {}, radius {}), which its own "
                  "group {} (level {}, error {}, radius {}) does not bound",
                  m, lod.source, source.level, source.error, source.radius, lod.group, group.level,
                  group.error, group.radius);
  }
  const MbPage& page = checks.pack.pages()[source.page];
  const std::span needed(checks.pack.info().dependencies + page.first_dependency,
                         page.dependency_count);
  if (group.page != source.page && std::ranges::find(needed, group.page) == needed.end()) {
    checks.report(Rule::kLodPages, group.mesh, m,
                  "page {} refines meshlet {} but does not depend on its page, {}", source.page, m,
                  group.page);
  }
}

template <class Visit>
void forEachSegment(const Pack& pack, const MbMesh& mesh, const Visit& visit) {
  parallelFor(mesh.segment_count, [&](size_t i) {
    const uint32_t s = pack.info().segment_refs[mesh.first_segment_ref + i];
    visit(i, s, pack.info().segments[s]);
  });
}

/// The sorted hashes of the positions on the open borders of level 0: those around which the
/// triangles' edges do not cancel.
std::vector<uint64_t> openBorders(const Checks& checks, const MbMesh& mesh,
                                  std::span<const uint64_t> keys) {
  using Balance = std::pair<uint64_t, uint64_t>;  // A position, and edges out less edges in.
  const UnpackedPack& unpacked = checks.unpacked;
  std::vector<std::vector<Balance>> unsettled(mesh.segment_count);
  forEachSegment(checks.pack, mesh, [&](size_t i, uint32_t s, const MbSegment& segment) {
    const uint32_t first = unpacked.segment_vertices[s];
    std::vector<uint64_t> sums(segment.vertex_count);
    for (uint32_t m = 0; m < segment.meshlet_count; ++m) {
      const size_t meshlet = size_t{unpacked.segment_meshlets[s]} + m;
      if (!unpacked.isSource(meshlet)) continue;
      unpacked.forEachTriangle(meshlet, [&](uint32_t a, uint32_t b, uint32_t c) {
        sums[a - first] += keys[b] - keys[c];
        sums[b - first] += keys[c] - keys[a];
        sums[c - first] += keys[a] - keys[b];
      });
    }
    for (uint32_t v = 0; v < segment.vertex_count; ++v) {
      if (sums[v] != 0) unsettled[i].emplace_back(keys[first + v], sums[v]);
    }
  });
  std::vector<Balance> all;
  for (const std::vector<Balance>& part : unsettled)
    all.insert(all.end(), part.begin(), part.end());
  std::ranges::sort(all);
  std::vector<uint64_t> open;
  uint64_t sum = 0;
  for (size_t i = 0; i < all.size(); ++i) {
    sum += all[i].second;
    if (i + 1 < all.size() && all[i + 1].first == all[i].first) continue;
    if (std::exchange(sum, 0) != 0) open.push_back(all[i].first);
  }
  return open;
}

/// An edge counts a number that changes sign with its direction, so the sum over some triangles
/// depends on their outline alone. A group and its replacement must have the same sum. Edges that
/// touch an open border count nothing, since no neighbour holds such a border in place.
void checkBorders(Checks& checks) {
  const UnpackedPack& unpacked = checks.unpacked;
  Array<uint64_t> keys(unpacked.positions.size());
  parallelBlocks(keys.size(), kCheckBlock, [&](size_t begin, size_t end) {
    for (size_t v = begin; v < end; ++v) keys[v] = hashPoint(unpacked.positions[v]);
  });
  const auto edge = [&](uint32_t a, uint32_t b) { return keys[a] * keys[b] * (keys[a] - keys[b]); };
  std::vector<std::atomic<uint64_t>> balances(checks.pack.groups().size());
  parallelFor(unpacked.meshes.size(), [&](size_t index) {
    const MbMesh& mesh = checks.pack.meshes()[index];
    const std::vector<uint64_t> open = openBorders(checks, mesh, keys);
    forEachSegment(checks.pack, mesh, [&](size_t /*i*/, uint32_t s, const MbSegment& segment) {
      for (uint64_t& key :
           std::span(keys).subspan(unpacked.segment_vertices[s], segment.vertex_count)) {
        if (std::ranges::binary_search(open, key)) key = 0;
      }
      for (uint32_t m = 0; m < segment.meshlet_count; ++m) {
        const size_t meshlet = size_t{unpacked.segment_meshlets[s]} + m;
        uint64_t outline = 0;
        unpacked.forEachTriangle(meshlet, [&](uint32_t a, uint32_t b, uint32_t c) {
          outline += edge(a, b) + edge(b, c) + edge(c, a);
        });
        balances[unpacked.lod[meshlet].group] += outline;
        if (!unpacked.isSource(meshlet)) balances[unpacked.lod[meshlet].source] -= outline;
      }
    });
  });
  for (size_t g = 0; g < balances.size(); ++g) {
    const MbGroup& group = checks.pack.groups()[g];
    if (balances[g] == 0 || std::isinf(group.error)) continue;
    checks.report(Rule::kLodBorder, group.mesh, g,
                  "group {} of level {} and its replacement have different borders", g,
                  group.level);
  }
}

void checkNodes(Checks& checks) {
  const MbInfo& info = checks.pack.info();
  std::vector<uint32_t> visits(info.group_count);
  std::vector<bool> walked(info.node_count);
  for (uint32_t mesh = 0; mesh < info.mesh_count; ++mesh) {
    std::vector<uint32_t> pending = {info.meshes[mesh].root_node};
    while (!pending.empty()) {
      const uint32_t index = pending.back();
      pending.pop_back();
      if (index == MB_NONE || walked[index]) continue;
      walked[index] = true;
      const MbNode& node = info.nodes[index];
      for (uint32_t child = node.first_child; child < node.first_child + node.child_count;
           ++child) {
        if (node.is_leaf == 0) {
          pending.push_back(child);
        } else if (info.groups[child].mesh == mesh) {
          ++visits[child];
        }
        if (node.is_leaf == 0
                ? bounds(node, info.nodes[child])
                : bounds(node, info.groups[child]) && info.groups[child].mesh == mesh) {
          continue;
        }
        checks.report(Rule::kLodNodes, mesh, index, "node {} does not bound its child {}", index,
                      child);
      }
    }
  }
  for (uint32_t g = 0; g < info.group_count; ++g) {
    const MbGroup& group = info.groups[g];
    if (visits[g] != 1) {
      checks.report(Rule::kLodNodes, group.mesh, g, "its nodes lead to group {} {} times", g,
                    visits[g]);
    }
    if (std::isinf(group.error) && group.page >= info.root_page_count) {
      checks.report(Rule::kLodPages, group.mesh, g,
                    "the root group {} is in page {}, past the {} root pages", g, group.page,
                    info.root_page_count);
    }
  }
}

}  // namespace

void checkLod(Checks& checks) {
  parallelBlocks(checks.unpacked.lod.size(), 512, [&](size_t begin, size_t end) {
    for (size_t m = begin; m < end; ++m) checkOrder(checks, static_cast<uint32_t>(m));
  });
  checkBorders(checks);
  checkNodes(checks);
}

}  // namespace meshbake
