// No cut has a crack if each group's replacement keeps the edges at which the group meets anything
// else: another group, another material or another instance. Only an open border may change.

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "base/disjoint_sets.hpp"
#include "base/geometry.hpp"
#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "format/format.hpp"
#include "unpack/geometry.hpp"
#include "verify/checks.hpp"

namespace meshbake {
namespace {

/// With more open edges than this among its instances, a scene is checked by its first ones.
constexpr size_t kMostPlacedEdges = size_t{1} << 23;

/// An edge between two positions, whichever way it runs.
struct Edge {
  uint64_t key;
  int32_t balance;    ///< The triangles that run it one way, less those that run it the other.
  uint32_t from, to;  ///< Vertices, in the direction that counts as positive.
};

/// Sorted by key, each once.
using Edges = std::vector<Edge>;

void settle(Edges& edges) {
  std::ranges::sort(edges, {}, &Edge::key);
  size_t kept = 0;
  for (const Edge& edge : edges) {
    if (kept > 0 && edges[kept - 1].key == edge.key) {
      edges[kept - 1].balance += edge.balance;
    } else {
      edges[kept++] = edge;
    }
  }
  edges.resize(kept);
}

bool has(const Edges& edges, uint64_t key) {
  return std::ranges::binary_search(edges, key, {}, &Edge::key);
}

class CrackChecker {
 public:
  explicit CrackChecker(Checks& checks)
      : checks_(checks),
        pack_(checks.pack),
        unpacked_(checks.unpacked),
        leads_(pack_.info().group_leads),
        members_(pack_.groups().size()),
        made_(members_.size()),
        objects_(pack_.meshes().size()) {
    DisjointSets sets(objects_.size());
    for (uint32_t g = 0; g < members_.size(); ++g)
      sets.join(pack_.groups()[g].mesh, pack_.groups()[leads_[g]].mesh);
    for (const MbInstance& i : pack_.assemblyInstances())
      sets.join(i.mesh, pack_.assemblyInstances()[0].mesh);
    for (uint32_t mesh = 0; mesh < objects_.size(); ++mesh) objects_[mesh] = sets.find(mesh);
    for (uint32_t m = 0; m < unpacked_.lod.size(); ++m) {
      members_[leads_[unpacked_.lod[m].group]].push_back(m);
      if (!unpacked_.isSource(m)) made_[leads_[unpacked_.lod[m].source]].push_back(m);
    }
  }

  void check() {
    findOpenEdges();
    // A replacement's new outline is open too. It comes from a group of a lower level.
    std::map<uint32_t, std::vector<uint32_t>> levels;
    for (uint32_t g = 0; g < members_.size(); ++g) {
      if (!members_[g].empty() && std::isfinite(pack_.groups()[g].error))
        levels[pack_.groups()[g].level].push_back(g);
    }
    for (const auto& [level, groups] : levels) {
      std::vector<std::vector<uint64_t>> opened(groups.size());
      parallelFor(groups.size(), [&](size_t i) { opened[i] = checkGroup(groups[i]); });
      for (const std::vector<uint64_t>& keys : opened) open_.insert(keys.begin(), keys.end());
    }
  }

 private:
  [[nodiscard]] uint32_t objectOf(uint32_t meshlet) const {
    return objects_[pack_.groups()[unpacked_.lod[meshlet].group].mesh];
  }

  /// The edges of the meshlets that have no opposite within their own, or with `inner` all.
  [[nodiscard]] Edges edgesOf(std::span<const uint32_t> meshlets, bool inner) const {
    Edges edges;
    std::array<uint64_t, format::kMaxMeshletSize> keys = {};
    std::vector<uint8_t> runs(keys.size() * keys.size());
    for (const uint32_t m : meshlets) {
      const MbMeshletDesc& meshlet = unpacked_.meshlets[m];
      const std::span vertices = unpacked_.vertices(meshlet);
      for (size_t v = 0; v < vertices.size(); ++v)
        keys[v] = foldHash(hashPoint(unpacked_.positions[vertices[v]]), objectOf(m));
      const uint8_t* corners = &unpacked_.primitive_indices[meshlet.primBegin];
      const auto for_each_edge = [&](const auto& visit) {
        for (uint32_t i = 0; i < 3 * meshlet.primCount; ++i)
          visit(corners[i], corners[i % 3 == 2 ? i - 2 : i + 1]);
      };
      const auto count = [&](size_t a, size_t b) -> uint8_t& {
        return runs[a * vertices.size() + b];
      };
      for_each_edge([&](size_t a, size_t b) { ++count(a, b); });
      for_each_edge([&](size_t a, size_t b) {
        if (keys[a] == keys[b] || (!inner && count(a, b) == count(b, a))) return;
        edges.push_back({foldHash(std::min(keys[a], keys[b]), std::max(keys[a], keys[b])),
                         keys[a] < keys[b] ? 1 : -1, vertices[keys[a] < keys[b] ? a : b],
                         vertices[keys[a] < keys[b] ? b : a]});
      });
      for_each_edge([&](size_t a, size_t b) { count(a, b) = 0; });
    }
    settle(edges);
    if (!inner) std::erase_if(edges, [](const Edge& edge) { return edge.balance == 0; });
    return edges;
  }

  /// Those of the finest meshlets that nothing meets.
  void findOpenEdges() {
    std::vector<std::vector<uint32_t>> finest(objects_.size());
    for (uint32_t m = 0; m < unpacked_.lod.size(); ++m) {
      if (unpacked_.isSource(m) || pack_.groups()[unpacked_.lod[m].source].meshlet_count == 0)
        finest[objectOf(m)].push_back(m);
    }
    std::vector<Edges> borders(finest.size());
    parallelFor(finest.size(), [&](size_t o) {
      std::vector<Edges> parts(divideUp(finest[o].size(), kCheckMeshlets));
      parallelBlocks(finest[o].size(), kCheckMeshlets, [&](size_t begin, size_t end) {
        parts[begin / kCheckMeshlets] =
            edgesOf(std::span(finest[o]).subspan(begin, end - begin), false);
      });
      borders[o] = flatten(std::move(parts));
      settle(borders[o]);
      std::erase_if(borders[o], [](const Edge& edge) { return edge.balance == 0; });
    });
    const bool locked =
        std::string_view(pack_.info().settings).find("lock-borders=true") != std::string_view::npos;
    for (uint32_t o = 0; o < borders.size(); ++o) {
      // An assembly's borders also run round the parts that it merged or left out.
      if (locked && o < pack_.sourceMeshes().size()) continue;
      for (const Edge& edge : borders[o]) open_.insert(edge.key);
    }
    // Version 1.0 let the instances of a large scene part.
    if (checks_.knowsScene()) closeContacts(borders);
  }

  /// An open edge that another instance has too, the other way round, is not open.
  void closeContacts(std::span<const Edges> borders) {
    const auto places = [&](const MbInstance& i) {
      return objects_[i.mesh] == i.mesh && (i.flags & MB_INSTANCE_HIDDEN) == 0;
    };
    double cell = kInfinity;
    for (const MbInstance& i : pack_.instances()) {
      const double step = pack_.meshes()[i.mesh].position_step * largestScale(toGlm(i.matrix));
      if (places(i) && !borders[i.mesh].empty() && step > 0) cell = std::min(cell, step / 64);
    }
    struct Owner {
      const MbInstance* instance;
      uint64_t key;
      bool rises;  ///< From the end with the lower hash.
    };
    std::unordered_map<uint64_t, Owner> placed;
    size_t count = 0;
    for (const MbInstance& i : pack_.instances()) {
      if (!places(i)) continue;
      count += borders[i.mesh].size();
      if (count > kMostPlacedEdges) break;
      const glm::dmat4 matrix = toGlm(i.matrix);
      const auto hash = [&](uint32_t vertex) {
        const glm::dvec4 p =
            glm::round(matrix * glm::dvec4(toDouble(unpacked_.positions[vertex]), 1) / cell) + 0.0;
        return foldHash(foldHash(std::bit_cast<uint64_t>(p.x), std::bit_cast<uint64_t>(p.y)),
                        std::bit_cast<uint64_t>(p.z));
      };
      for (const Edge& edge : borders[i.mesh]) {
        const uint64_t a = hash(edge.from);
        const uint64_t b = hash(edge.to);
        const bool rises =
            (a < b) == ((edge.balance > 0) == ((i.flags & MB_INSTANCE_MIRRORED) == 0));
        const auto [other, fresh] = placed.try_emplace(foldHash(std::min(a, b), std::max(a, b)),
                                                       Owner{&i, edge.key, rises});
        if (other->second.instance == &i || other->second.rises == rises || a == b) continue;
        open_.erase(edge.key);
        open_.erase(other->second.key);
      }
    }
  }

  /// If so, a replacement that has it once has a new outline, and yet no hole.
  [[nodiscard]] bool repeatsATriangle(std::span<const uint32_t> meshlets) const {
    std::unordered_set<uint64_t> seen;
    bool repeats = false;
    const auto edge = [&](uint32_t a, uint32_t b) {
      return foldHash(hashPoint(unpacked_.positions[a]), hashPoint(unpacked_.positions[b]));
    };
    for (const uint32_t m : meshlets) {
      unpacked_.forEachTriangle(m, [&](uint32_t a, uint32_t b, uint32_t c) {
        repeats |= !seen.insert(edge(a, b) + edge(b, c) + edge(c, a)).second;
      });
    }
    return repeats;
  }

  /// Returns the edges that the replacement opens.
  std::vector<uint64_t> checkGroup(uint32_t g) {
    const Edges before = edgesOf(members_[g], false);
    const Edges after = edgesOf(made_[g], false);
    const auto report = [&](std::string_view what, const Edge& edge) {
      const MbFloat3 p = unpacked_.positions[edge.from];
      checks_.report(Rule::kLodBorder, pack_.groups()[g].mesh, g,
                     "replacing group {} of level {} opens a {} at ({}, {}, {})", g,
                     pack_.groups()[g].level, what, p.x, p.y, p.z);
    };
    // An edge of an outline can also end up between two triangles, where the surface folds.
    std::optional<Edges> all;
    bool borders = false;
    std::vector<uint64_t> opened;
    for (const Edge& edge : before) {
      borders |= open_.contains(edge.key);
      // An open edge may come to lie on it.
      const auto same = std::ranges::lower_bound(after, edge.key, {}, &Edge::key);
      if (same == after.end() || same->key != edge.key || same->balance != edge.balance)
        opened.push_back(edge.key);
      if (open_.contains(edge.key) || has(after, edge.key)) continue;
      if (!all) all = edgesOf(made_[g], true);
      if (has(*all, edge.key)) continue;
      report("crack", edge);
      break;
    }
    all.reset();
    for (const Edge& edge : after) {
      if (has(before, edge.key)) continue;
      opened.push_back(edge.key);
      if (borders) continue;
      if (!all) all = edgesOf(members_[g], true);
      if (has(*all, edge.key)) continue;
      if (!repeatsATriangle(members_[g])) report("hole", edge);
      borders = true;
    }
    return opened;
  }

  Checks& checks_;
  const Pack& pack_;
  const UnpackedPack& unpacked_;
  const uint32_t* leads_;
  /// Per lead, the meshlets of its group, and those made from it.
  std::vector<std::vector<uint32_t>> members_, made_;
  std::vector<uint32_t> objects_;  ///< Per mesh, one of those that it shares groups with.
  std::unordered_set<uint64_t> open_;
};

}  // namespace

void checkCracks(Checks& checks) {
  CrackChecker(checks).check();
}

}  // namespace meshbake
