// Builds the hierarchy of Karis et al., "Nanite: A Deep Dive" (2021), in rounds over all objects:
// group, lock what groups share, simplify, partition. A group that cannot be simplified is not
// stored; its meshlets try again among other neighbours in the next round.

#include "lod/levels.hpp"

#include <algorithm>

#include "base/owner_table.hpp"
#include "base/renumber.hpp"
#include "base/spheres.hpp"
#include "lod/grouping.hpp"
#include "lod/regroup.hpp"
#include "lod/simplify.hpp"
#include "partition/partition.hpp"

namespace meshbake::lod {
namespace {

/// An object whose round keeps more of its triangles than this has stalled. Its groups then double
/// in size, and after kMostStalls what is left becomes its roots.
constexpr double kStalledShare = 0.85;
constexpr uint32_t kMostStalls = 3;
/// Larger groups lock fewer points; smaller ones follow the distance more closely.
constexpr size_t kGroupTriangles = 3072;

struct Progress {
  uint64_t triangles = 0;
  size_t meshlets = 0;
  uint32_t stalls = 0;
  uint32_t last_round = 0;
  bool done = false;  ///< Its meshlets are roots.
};

/// What a round makes of one patch.
struct Reduction {
  std::vector<Group> groups;  ///< The clusters here count these from 0.
  std::vector<LevelPatch> next;
  std::vector<uint32_t> next_sources;  ///< Per next patch, one of the groups or MB_NONE.
};

/// Keeps 8 bits of precision, which is all that a threshold needs and compresses well.
float roundUp(float value) {
  constexpr uint32_t kDropped = 0xFFFF;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + kDropped + 1) & ~kDropped);
}

class LevelBuilder {
 public:
  LevelBuilder(std::span<const Object> objects, const BakeOptions& options, const Advance& advance,
               Hierarchy& hierarchy)
      : objects_(objects),
        options_(options),
        advance_(advance),
        out_(hierarchy),
        progress_(objects.size()) {}

  void build(std::vector<LevelPatch> patches) {
    const size_t first = out_.patches.size();
    for (uint32_t round = 0; !patches.empty(); ++round) {
      patches = regroup(std::move(patches), objects_, round);
      judgeObjects(patches, round);
      patches = runRound(std::move(patches), round);
    }
    for (LevelPatch& level : std::span(out_.patches).subspan(first)) {
      level.depth = progress_[level.object].last_round - level.depth;
    }
  }

  std::vector<LevelPatch> reduceRegions(std::vector<LevelPatch> patches, uint64_t triangles) {
    one_surface_ = true;
    uint64_t before = UINT64_MAX;
    for (uint32_t round = 0;; ++round) {
      uint64_t left = 0;
      for (const LevelPatch& level : patches) left += level.meshlets.triangleCount();
      if (left <= triangles ||
          static_cast<double>(left) > kStalledShare * static_cast<double>(before))
        return patches;
      before = left;
      patches = regroup(std::move(patches), objects_, round);
      judgeObjects(patches, round);
      patches = runRound(std::move(patches), round);
      out_.patches.clear();
    }
  }

 private:
  void judgeObjects(const std::vector<LevelPatch>& patches, uint32_t round) {
    for (size_t begin = 0, end = 0; begin < patches.size(); begin = end) {
      Progress& progress = progress_[patches[begin].object];
      const uint64_t before = std::exchange(progress.triangles, 0);
      progress.meshlets = 0;
      for (; end < patches.size() && patches[end].object == patches[begin].object; ++end) {
        progress.triangles += patches[end].meshlets.triangleCount();
        progress.meshlets += patches[end].meshlets.size();
      }
      if (round > 0 &&
          static_cast<double>(progress.triangles) > kStalledShare * static_cast<double>(before)) {
        progress.stalls =
            progress.meshlets <= groupSize(progress) ? kMostStalls : progress.stalls + 1;
      }
      progress.last_round = round;
      progress.done =
          !one_surface_ && (progress.triangles <= objects_[patches[begin].object].root_triangles ||
                            progress.stalls == kMostStalls);
    }
  }

  /// In meshlets.
  [[nodiscard]] size_t groupSize(const Progress& progress) const {
    constexpr size_t kLeast = 12;
    // A group must fit a segment.
    const size_t most = std::min(MB_MAX_PAGE_VERTICES / options_.max_vertices,
                                 MB_MAX_PAGE_TRIANGLES / options_.max_triangles) /
                        2;
    const size_t size =
        std::max<size_t>(kGroupTriangles * progress.meshlets / progress.triangles, kLeast);
    return std::min(progress.done ? size : size << progress.stalls, most);
  }

  /// Per patch and point, whether several groups have a point that decodes to its place.
  [[nodiscard]] std::vector<Array<uint8_t>> findSharedPoints(
      std::span<const LevelPatch> patches, std::span<const std::vector<MeshletList>> groups) const {
    // Objects of one group have nothing to share, and most are.
    const auto matters = [&](size_t p) {
      const uint32_t object = patches[p].object;
      if (one_surface_) return true;
      return !progress_[object].done &&
             (groups[p].size() > 1 || (p > 0 && patches[p - 1].object == object) ||
              (p + 1 < patches.size() && patches[p + 1].object == object));
    };
    std::vector<uint32_t> first_owner = {0};
    size_t claims = 0;
    for (size_t p = 0; p < patches.size(); ++p) {
      first_owner.push_back(first_owner.back() +
                            (matters(p) ? static_cast<uint32_t>(groups[p].size()) : 0));
      claims += matters(p) ? patches[p].patch.sources.size() : 0;
    }
    OwnerTable owners(claims);
    std::vector<Array<uint64_t>> keys(patches.size());
    std::vector<Array<uint8_t>> shared(patches.size());
    parallelFor(patches.size(), [&](size_t p) {
      const Patch& patch = patches[p].patch;
      shared[p].assign(patch.sources.size(), 0);
      if (!matters(p)) return;
      Array<uint32_t> owner(patch.sources.size(), MB_NONE);
      keys[p].resize(owner.size());
      for (uint32_t g = 0; g < groups[p].size(); ++g) {
        for (const uint32_t m : groups[p][g]) {
          for (const uint32_t vertex : patches[p].meshlets.vertices(m)) {
            const uint32_t point = patch.point_of[vertex];
            shared[p][point] |= static_cast<uint8_t>(owner[point] < g);
            owner[point] = g;
          }
        }
      }
      for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
        keys[p][patch.point_of[v]] =
            mixHash(hashPosition(patch.positions[v]), one_surface_ ? 0 : patches[p].object);
      }
      for (size_t point = 0; point < owner.size(); ++point) {
        owners.prefetch(keys[p][std::min(point + 16, owner.size() - 1)]);
        if (owner[point] == MB_NONE) continue;
        const uint32_t id = first_owner[p] + owner[point];
        owners.claim(keys[p][point], id);
        if (shared[p][point] != 0) owners.claim(keys[p][point], id + 1);
      }
    });
    parallelFor(patches.size(), [&](size_t p) {
      for (size_t point = 0; point < keys[p].size(); ++point) {
        owners.prefetch(keys[p][std::min(point + 16, keys[p].size() - 1)]);
        shared[p][point] = static_cast<uint8_t>(owners.shared(keys[p][point]));
      }
    });
    return shared;
  }

  std::vector<LevelPatch> runRound(std::vector<LevelPatch> patches, uint32_t round) {
    std::vector<std::vector<MeshletList>> groups(patches.size());
    parallelFor(patches.size(), [&](size_t p) {
      groups[p] = groupMeshlets(patches[p], groupSize(progress_[patches[p].object]));
    });
    const std::vector<Array<uint8_t>> shared = findSharedPoints(patches, groups);
    std::vector<Reduction> reductions(patches.size());
    parallelFor(patches.size(), [&](size_t p) {
      reductions[p] = reduce(patches[p], groups[p], shared[p]);
      advance_(patches[p].meshlets.triangleCount());
    });

    std::vector<LevelPatch> next;
    for (size_t p = 0; p < patches.size(); ++p) {
      Reduction& reduction = reductions[p];
      const auto first = static_cast<uint32_t>(out_.groups.size());
      out_.groups.insert(out_.groups.end(), reduction.groups.begin(), reduction.groups.end());
      for (size_t i = 0; i < reduction.next.size(); ++i) {
        if (reduction.next_sources[i] != MB_NONE) {
          for (Cluster& cluster : reduction.next[i].clusters)
            cluster.source = first + reduction.next_sources[i];
        }
        next.push_back(std::move(reduction.next[i]));
      }
      if (reduction.groups.empty()) continue;
      for (Cluster& cluster : patches[p].clusters)
        cluster.group += cluster.group == MB_NONE ? 0 : first;
      patches[p].depth = round;
      out_.patches.push_back(std::move(patches[p]));
    }
    return next;
  }

  /// The record of some meshlets that `simpler`, if it is not null, replaces.
  [[nodiscard]] Group describe(const LevelPatch& level, const MeshletList& meshlets,
                               const Simplified* simpler) const {
    const Object& object = objects_[level.object];
    SphereBuilder sphere;
    // The least error keeps a threshold of 0 at the source.
    Group group = {{}, object.step / 4, 0};
    for (const uint32_t m : meshlets) {
      if (const uint32_t source = level.clusters[m].source; source != MB_NONE) {
        sphere.add(out_.groups[source].sphere);
        group.error = std::max(group.error, out_.groups[source].error);
        group.level = std::max(group.level, out_.groups[source].level + 1);
        continue;
      }
      const VertexLayout& layout = object.members[level.clusters[m].member].layout;
      for (const uint32_t vertex : level.meshlets.vertices(m)) {
        sphere.add({level.patch.positions[vertex],
                    object.moves() ? layout.morphReach(level.patch.wordsOf(vertex).data()) : 0});
      }
    }
    if (simpler != nullptr) {
      for (const glm::vec3& p : simpler->mesh.patch.sources) sphere.add({p, 0});
    }
    group.sphere = sphere.finish();
    group.sphere.radius = roundUp(group.sphere.radius);
    group.error = simpler != nullptr ? roundUp(std::max(group.error, simpler->error)) : kInfinity;
    return group;
  }

  [[nodiscard]] Reduction reduce(LevelPatch& level, std::span<const MeshletList> groups,
                                 std::span<const uint8_t> shared) const {
    const Object& object = objects_[level.object];
    const bool done = progress_[level.object].done;
    Reduction out;
    out.next.resize(done ? 0 : groups.size());
    std::vector<std::optional<Group>> made(groups.size());
    parallelFor(groups.size(), [&](size_t g) {
      if (done) {
        made[g] = describe(level, groups[g], nullptr);
      } else if (std::optional<Simplified> simpler =
                     simplifyGroup(readGroup(object, level, shared, groups[g]))) {
        made[g] = describe(level, groups[g], &*simpler);
        out.next[g] = partitionMembers(object, std::move(simpler->mesh), options_);
        out.next[g].object = level.object;
      } else {
        std::vector<MeshletRef> copied;
        for (const uint32_t m : groups[g]) copied.push_back({&level, m});
        out.next[g] = copyMeshlets(object, copied);
      }
    });
    for (size_t g = 0; g < groups.size(); ++g) {
      const uint32_t index = made[g] ? static_cast<uint32_t>(out.groups.size()) : MB_NONE;
      if (made[g]) out.groups.push_back(*made[g]);
      for (const uint32_t m : groups[g]) level.clusters[m].group = index;
      out.next_sources.push_back(index);
    }
    return out;
  }

  std::span<const Object> objects_;
  const BakeOptions& options_;
  const Advance& advance_;
  Hierarchy& out_;
  std::vector<Progress> progress_;  ///< Per object.
  bool one_surface_ = false;        ///< The objects share points.
};

}  // namespace

LevelPatch partitionMembers(const Object& object, Rebuilt mesh, const BakeOptions& options) {
  LevelPatch level = {0,  std::move(mesh.patch),   {},
                      {}, std::move(mesh.history), std::move(mesh.stretches)};
  size_t begin = 0;
  for (const auto& [member, end] : mesh.runs) {
    PartitionOptions how = partitionOptionsFor(object.members[member].flags, options);
    if (how.strategy == Strategy::kScan) how.strategy = Strategy::kGrow;
    while (begin < end) {
      const std::span indices =
          std::span(mesh.indices).subspan(begin, std::min(end - begin, 3 * kChunkTriangles));
      const Array<uint32_t> used = renumber(indices, level.patch.vertexCount());
      Array<glm::vec3> positions(used.size());
      for (size_t v = 0; v < used.size(); ++v) positions[v] = level.patch.positions[used[v]];
      Meshlets made = partition(indices, positions, how);
      for (uint32_t& vertex : made.vertex_indices) vertex = used[vertex];
      for (size_t m = 0; m < made.size(); ++m)
        level.meshlets.add(made.vertices(m), made.corners(m));
      begin += indices.size();
    }
    level.clusters.resize(level.meshlets.size(), {member});
  }
  return level;
}

std::vector<LevelPatch> reduceRegions(std::span<const Object> regions,
                                      std::vector<LevelPatch> patches, uint64_t triangles,
                                      const BakeOptions& options, Hierarchy& scratch) {
  return LevelBuilder(
             regions, options, [](uint64_t) {}, scratch)
      .reduceRegions(std::move(patches), triangles);
}

void buildLevels(std::span<const Object> objects, std::vector<LevelPatch> patches,
                 const BakeOptions& options, const Advance& advance, Hierarchy& hierarchy) {
  LevelBuilder(objects, options, advance, hierarchy).build(std::move(patches));
}

}  // namespace meshbake::lod
