// No cut has a crack if each group's replacement keeps the edges at which the group meets anything
// else: another group, another material or another instance. Only an open border may change.

#include "verify/lod_cracks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <unordered_set>

#include "base/geometry.hpp"
#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "format/format.hpp"
#include "unpack/geometry.hpp"

namespace meshbake {
namespace {

/// With more open edges than this among its instances, a scene is checked by its first ones.
constexpr size_t kMostPlacedEdges = size_t{1} << 23;
/// Points of two instances count as one if they are in a cell this fine.
constexpr double kCellsPerStep = 64;

/// An edge between two positions, whichever way it runs.
struct Edge {
  uint64_t key;
  int32_t balance;    ///< The triangles that run it one way, less those that run it the other.
  uint32_t from, to;  ///< Vertices, in the direction that counts as positive.
  int32_t triangles = 1;
};

/// Sorted by key, each once.
using Edges = std::vector<Edge>;

void settle(Edges& edges) {
  std::ranges::sort(edges, {}, &Edge::key);
  size_t kept = 0;
  for (const Edge& edge : edges) {
    if (kept > 0 && edges[kept - 1].key == edge.key) {
      edges[kept - 1].balance += edge.balance;
      edges[kept - 1].triangles += edge.triangles;
    } else {
      edges[kept++] = edge;
    }
  }
  edges.resize(kept);
}

bool has(const Edges& edges, uint64_t key) {
  return std::ranges::binary_search(edges, key, {}, &Edge::key);
}

uint64_t edgeKey(uint64_t a, uint64_t b) {
  return foldHash(std::min(a, b), std::max(a, b));
}

/// The groups of one object.
class ObjectCracks {
 public:
  ObjectCracks(Checks& checks, std::span<const uint32_t> meshes)
      : checks_(checks), pack_(checks.pack), unpacked_(checks.unpacked), meshes_(meshes) {}

  /// The edges of the finest meshlets that nothing in the object meets.
  [[nodiscard]] Edges border() const {
    std::vector<uint32_t> finest;
    forEachMeshlet([&](uint32_t m, MbMeshletLod lod) {
      if (lod.source == MB_NONE || pack_.groups()[lod.source].meshlet_count == 0)
        finest.push_back(m);
    });
    std::vector<Edges> parts(divideUp(finest.size(), kCheckMeshlets));
    parallelBlocks(finest.size(), kCheckMeshlets, [&](size_t begin, size_t end) {
      Edges& part = parts[begin / kCheckMeshlets];
      part = edgesOf(std::span(finest).subspan(begin, end - begin), false);
      part.shrink_to_fit();
    });
    Edges edges = flatten(std::move(parts));
    settle(edges);
    std::erase_if(edges, [](const Edge& edge) { return edge.balance == 0; });
    return edges;
  }

  /// `open` has the keys of the edges that may change, in order.
  void check(std::vector<uint64_t> open) {
    open_ = std::move(open);
    const uint32_t* const leads = pack_.info().group_leads;
    std::map<uint32_t, std::map<uint32_t, Group>> levels;
    const auto group_of = [&](uint32_t g) -> Group& {
      return levels[pack_.groups()[leads[g]].level][leads[g]];
    };
    forEachMeshlet([&](uint32_t m, MbMeshletLod lod) {
      group_of(lod.group).members.push_back(m);
      if (lod.source != MB_NONE) group_of(lod.source).made.push_back(m);
    });
    // A replacement's new outline is open too. It comes from a group of a lower level.
    for (const auto& [level, groups] : levels) {
      std::vector<std::pair<uint32_t, const Group*>> replaced;
      for (const auto& [lead, group] : groups) {
        if (!group.members.empty() && std::isfinite(pack_.groups()[lead].error))
          replaced.emplace_back(lead, &group);
      }
      std::vector<std::vector<uint64_t>> opened(replaced.size());
      parallelFor(replaced.size(), [&](size_t i) {
        opened[i] = checkGroup(replaced[i].first, *replaced[i].second);
      });
      const auto known = static_cast<ptrdiff_t>(open_.size());
      for (const auto& keys : opened) open_.insert(open_.end(), keys.begin(), keys.end());
      std::sort(open_.begin() + known, open_.end());
      std::ranges::inplace_merge(open_, open_.begin() + known);
    }
  }

 private:
  /// The meshlets of a group, and those made from it.
  struct Group {
    std::vector<uint32_t> members, made;
  };

  template <class Visit>
  void forEachMeshlet(const Visit& visit) const {
    for (const uint32_t mesh : meshes_) {
      const UnpackedMesh& run = unpacked_.meshes[mesh];
      for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m)
        visit(m, unpacked_.lod[m]);
    }
  }

  [[nodiscard]] bool isOpen(uint64_t key) const { return std::ranges::binary_search(open_, key); }

  /// The edges of the meshlets that have no opposite within their own, or with `inner` all.
  [[nodiscard]] Edges edgesOf(std::span<const uint32_t> meshlets, bool inner) const {
    Edges edges;
    std::array<uint64_t, format::kMaxMeshletSize> keys = {};
    std::vector<uint8_t> runs(size_t{pack_.info().max_vertices} * pack_.info().max_vertices);
    for (const uint32_t m : meshlets) {
      const MbMeshletDesc& meshlet = unpacked_.meshlets[m];
      const std::span vertices = unpacked_.vertices(meshlet);
      for (size_t v = 0; v < vertices.size(); ++v)
        keys[v] = hashPoint(unpacked_.positions[vertices[v]]);
      const uint8_t* corners = &unpacked_.primitive_indices[meshlet.primBegin];
      const auto for_each_edge = [&](const auto& visit) {
        for (const uint8_t* c = corners; c != corners + size_t{3} * meshlet.primCount; c += 3) {
          const auto [a, b, last] = std::array<size_t, 3>{c[0], c[1], c[2]};
          visit(a, b);
          visit(b, last);
          visit(last, a);
        }
      };
      const auto count = [&](size_t a, size_t b) -> uint8_t& {
        return runs[a * vertices.size() + b];
      };
      for_each_edge([&](size_t a, size_t b) { ++count(a, b); });
      for_each_edge([&](size_t a, size_t b) {
        if ((!inner && count(a, b) == count(b, a)) || keys[a] == keys[b]) return;
        edges.push_back({edgeKey(keys[a], keys[b]), keys[a] < keys[b] ? 1 : -1,
                         vertices[keys[a] < keys[b] ? a : b], vertices[keys[a] < keys[b] ? b : a]});
      });
      std::fill_n(runs.data(), vertices.size() * vertices.size(), 0);
    }
    settle(edges);
    if (!inner) std::erase_if(edges, [](const Edge& edge) { return edge.balance == 0; });
    return edges;
  }

  /// The edges of each triangle that repeats another. A replacement may have it once, and then has
  /// a new outline, and yet no hole.
  [[nodiscard]] std::unordered_set<uint64_t> repeatedEdges(
      std::span<const uint32_t> meshlets) const {
    std::unordered_set<uint64_t> seen;
    std::unordered_set<uint64_t> edges;
    for (const uint32_t m : meshlets) {
      unpacked_.forEachTriangle(m, [&](uint32_t first, uint32_t second, uint32_t third) {
        const uint64_t a = hashPoint(unpacked_.positions[first]);
        const uint64_t b = hashPoint(unpacked_.positions[second]);
        const uint64_t c = hashPoint(unpacked_.positions[third]);
        if (!seen.insert(foldHash(a, b) + foldHash(b, c) + foldHash(c, a)).second)
          edges.insert({edgeKey(a, b), edgeKey(b, c), edgeKey(c, a)});
      });
    }
    return edges;
  }

  /// The edges that the meshlets run both ways, and that only seem open as a triangle is repeated.
  [[nodiscard]] Edges seemingBorder(std::span<const uint32_t> meshlets) const {
    const std::unordered_set<uint64_t> repeated = repeatedEdges(meshlets);
    Edges edges = edgesOf(meshlets, true);
    std::erase_if(edges, [&](const Edge& edge) {
      return edge.triangles == std::abs(edge.balance) || !repeated.contains(edge.key);
    });
    return edges;
  }

  /// Returns the edges that the replacement opens.
  std::vector<uint64_t> checkGroup(uint32_t g, const Group& group) const {
    const Edges before = edgesOf(group.members, false);
    const Edges after = edgesOf(group.made, false);
    const auto report = [&](std::string_view what, const Edge& edge) {
      const MbFloat3 p = unpacked_.positions[edge.from];
      checks_.report(Rule::kLodBorder, pack_.groups()[g].mesh, g,
                     "replacing group {} of level {} opens a {} at ({}, {}, {})", g,
                     pack_.groups()[g].level, what, p.x, p.y, p.z);
    };
    // An edge of an outline can also end up between two triangles, where the surface folds.
    std::optional<Edges> all;
    std::optional<Edges> seeming;
    bool borders = false;
    std::vector<uint64_t> opened;
    for (const Edge& edge : before) {
      const bool is_open = isOpen(edge.key);
      borders |= is_open;
      // An open edge may come to lie on it.
      const auto same = std::ranges::lower_bound(after, edge.key, {}, &Edge::key);
      if (same == after.end() || same->key != edge.key || same->balance != edge.balance)
        opened.push_back(edge.key);
      if (is_open || has(after, edge.key)) continue;
      if (!all) all = edgesOf(group.made, true);
      if (has(*all, edge.key)) continue;
      if (!seeming) seeming = seemingBorder(group.members);
      if (has(*seeming, edge.key)) continue;
      report("crack", edge);
      break;
    }
    all.reset();
    for (const Edge& edge : after) {
      if (has(before, edge.key)) continue;
      opened.push_back(edge.key);
      if (borders) continue;
      if (!all) all = edgesOf(group.members, true);
      if (has(*all, edge.key)) continue;
      if (repeatedEdges(group.members).empty()) report("hole", edge);
      borders = true;
    }
    return opened;
  }

  Checks& checks_;
  const Pack& pack_;
  const UnpackedPack& unpacked_;
  std::span<const uint32_t> meshes_;
  std::vector<uint64_t> open_;
};

/// An open edge where an instance puts it.
struct PlacedEdge {
  uint64_t key;
  uint32_t instance;
  uint32_t edge : 31;  ///< In its object's border.
  uint32_t rises : 1;  ///< From the end with the lower hash.
};

/// Of the cells that an edge's ends are placed in. Exact vertices can be far nearer than a step, so
/// a short edge takes smaller cells.
std::array<uint64_t, 2> hashEnds(const glm::dmat4& matrix, MbFloat3 from, MbFloat3 to,
                                 double cell) {
  const glm::dvec4 a = matrix * glm::dvec4(toDouble(from), 1);
  const glm::dvec4 b = matrix * glm::dvec4(toDouble(to), 1);
  if (a == b) return {};
  cell = std::min(cell, std::ldexp(1 / kCellsPerStep, std::ilogb(glm::distance(a, b))));
  const auto hash = [&](const glm::dvec4& point) {
    const glm::dvec4 p = glm::round(point / cell) + 0.0;
    return foldHash(foldHash(std::bit_cast<uint64_t>(p.x), std::bit_cast<uint64_t>(p.y)),
                    std::bit_cast<uint64_t>(p.z));
  };
  return {hash(a), hash(b)};
}

}  // namespace

CrackChecker::CrackChecker(const Checks& checks, const Objects& objects, Stash& stash)
    : pack_(checks.pack),
      objects_(objects),
      stash_(stash),
      is_locked_(std::string_view(pack_.info().settings).find("lock-borders=true") !=
                 std::string_view::npos),
      borders_(objects.of.size()) {
  size_t placed = 0;
  for (uint32_t i = pack_.info().instance_count; i-- > 0;) {
    if (!places(pack_.instances()[i])) continue;
    borders_[pack_.instances()[i].mesh].first_instance = i;
    ++placed;
  }
  // Version 1.0 let the instances of a large scene part.
  has_contacts_ = checks.knowsScene() && !is_locked_ && placed > 1;
}

uint64_t CrackChecker::bytesFor(const DecodedSize& mesh) {
  // By Euler's formula. Seams count as open here, and so do the levels that are never held.
  const uint64_t open =
      std::min(2 * mesh.vertices - std::min(2 * mesh.vertices, mesh.triangles), 3 * mesh.triangles);
  return 2 * sizeof(Edge) * open + 8 * sizeof(uint32_t) * mesh.meshlets;
}

bool CrackChecker::places(const MbInstance& instance) const {
  return objects_.of[instance.mesh] == instance.mesh && (instance.flags & MB_INSTANCE_HIDDEN) == 0;
}

// Once those that wait have kMostPlacedEdges, no instance after all of theirs is looked at.
bool CrackChecker::mayMeetOthers(const Border& border) {
  if (!has_contacts_ || border.size == 0 || border.first_instance == MB_NONE) return false;
  const std::scoped_lock lock(mutex_);
  if (waiting_edges_ > kMostPlacedEdges) return border.first_instance < last_waiting_instance_;
  waiting_edges_ += border.size;
  last_waiting_instance_ = std::max(last_waiting_instance_, border.first_instance);
  return true;
}

void CrackChecker::begin(Checks& checks) {
  parallelFor(checks.part.meshes.size(), [&](size_t i) {
    const uint32_t object = checks.part.meshes[i];
    if (objects_.of[object] != object) return;
    ObjectCracks cracks(checks, objects_.meshes[object]);
    // An assembly's borders also run round the parts that it merged or left out.
    if (is_locked_ && object < pack_.sourceMeshes().size()) return cracks.check({});
    Edges edges = cracks.border();
    Border& border = borders_[object];
    border.size = edges.size();
    if (!mayMeetOthers(border)) {
      std::vector<uint64_t> keys(edges.size());
      std::ranges::transform(std::exchange(edges, {}), keys.begin(), &Edge::key);
      return cracks.check(std::move(keys));
    }
    Array<OpenEdge> open(edges.size());
    std::ranges::transform(edges, open.begin(), [&](const Edge& edge) {
      const MbFloat3 from = checks.unpacked.positions[edge.from];
      const MbFloat3 to = checks.unpacked.positions[edge.to];
      return edge.balance > 0 ? OpenEdge{edge.key, from, to} : OpenEdge{edge.key, to, from};
    });
    border.is_closed.resize(open.size());
    border.edges = stash_.keep(std::move(open));
  });
}

double CrackChecker::contactCell() const {
  double cell = kInfinity;
  for (const MbInstance& i : pack_.instances()) {
    if (!places(i) || borders_[i.mesh].size == 0) continue;
    const double step = pack_.meshes()[i.mesh].position_step * largestScale(toGlm(i.matrix));
    if (step > 0) cell = std::min(cell, step / kCellsPerStep);
  }
  return cell;
}

/// An open edge that another instance has too, the other way round, is not open.
void CrackChecker::closeContacts(uint64_t room) {
  const double cell = contactCell();
  std::vector<uint32_t> instances;
  uint64_t count = 0;
  for (uint32_t i = 0; i < pack_.instances().size(); ++i) {
    const uint64_t size =
        places(pack_.instances()[i]) ? borders_[pack_.instances()[i].mesh].size : 0;
    if (count + size > kMostPlacedEdges) break;
    count += size;
    if (size > 0) instances.push_back(i);
  }
  // Each round takes the edges with some of the keys.
  constexpr uint64_t kLeastRoom = 8 << 20;
  const uint64_t rounds = 1 + count * sizeof(PlacedEdge) / std::max(room / 2, kLeastRoom);
  std::vector<PlacedEdge> placed;
  placed.reserve((count + count / 16) / rounds);
  Array<OpenEdge> scratch;
  for (uint64_t round = 0; round < rounds; ++round, placed.clear()) {
    for (const uint32_t i : instances) {
      const MbInstance& instance = pack_.instances()[i];
      const glm::dmat4 matrix = toGlm(instance.matrix);
      const std::span edges = borders_[instance.mesh].edges.view(scratch);
      for (uint32_t e = 0; e < edges.size(); ++e) {
        const auto [a, b] = hashEnds(matrix, edges[e].from, edges[e].to, cell);
        const uint64_t key = edgeKey(a, b);
        const bool rises = (a < b) == ((instance.flags & MB_INSTANCE_MIRRORED) == 0);
        if (a != b && key % rounds == round) placed.push_back({key, i, e, rises});
      }
    }
    std::ranges::sort(placed, {}, [](const PlacedEdge& edge) {
      return std::tuple(edge.key, edge.instance, uint32_t{edge.edge});
    });
    const PlacedEdge* first = placed.data();
    for (const PlacedEdge& edge : placed) {
      if (edge.key != first->key) first = &edge;
      if (edge.instance == first->instance || edge.rises == first->rises) continue;
      for (const PlacedEdge* each : {first, &edge})
        borders_[pack_.instances()[each->instance].mesh].is_closed[each->edge] = true;
    }
  }
}

void CrackChecker::finish(const Tour& tour, std::vector<uint64_t> needs) {
  if (waiting_edges_ == 0) return;
  closeContacts(tour.room());
  for (size_t mesh = 0; mesh < needs.size(); ++mesh) {
    if (borders_[objects_.of[mesh]].edges.size() == 0) needs[mesh] = 0;
  }
  const auto check_part = [&](Checks& checks) {
    parallelFor(checks.part.meshes.size(), [&](size_t i) {
      const uint32_t object = checks.part.meshes[i];
      const Border& border = borders_[object];
      if (border.edges.size() == 0) return;
      Array<OpenEdge> scratch;
      const std::span edges = border.edges.view(scratch);
      std::vector<uint64_t> keys;
      for (size_t e = 0; e < edges.size(); ++e) {
        if (!border.is_closed[e]) keys.push_back(edges[e].key);
      }
      scratch = Array<OpenEdge>();
      ObjectCracks(checks, objects_.meshes[object]).check(std::move(keys));
    });
  };
  tour.visit(needs, check_part, Unpacker::Values::kPositions);
}

}  // namespace meshbake
