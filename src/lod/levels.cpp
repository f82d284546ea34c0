// Builds the hierarchy of Karis et al., "Nanite: A Deep Dive" (2021), in rounds over all meshes:
// group, lock what groups share, simplify, partition. A group that cannot be simplified is not
// stored; its meshlets try again among other neighbours in the next round.

#include "lod/levels.hpp"

#include <algorithm>
#include <numeric>

#include "lod/grouping.hpp"
#include "lod/simplify.hpp"
#include "lod/stage.hpp"
#include "pack/hierarchy.hpp"
#include "partition/partition.hpp"

namespace meshbake {
namespace {

/// A mesh whose round keeps more of its triangles than this has stalled. Its groups then double in
/// size, and after kMostStalls what is left becomes its roots.
constexpr double kStalledShare = 0.85;
constexpr uint32_t kMostStalls = 3;
constexpr size_t kGroupTriangles = 3072;

struct MeshState {
  uint32_t stalls = 0;
  uint32_t last_round = 0;
  bool done = false;  ///< Its meshlets are roots.
};

/// What a stage turns into.
struct Yield {
  std::vector<Segment> segments;
  std::vector<Stage> next;
  std::vector<uint32_t> next_sources;  ///< Per next stage, one of this stage's groups or MB_NONE.
  uint32_t group_count = 0;
};

uint64_t triangleCount(const Meshlets& meshlets) {
  uint64_t count = 0;
  for (const MeshletDesc& desc : meshlets.descs) count += desc.primCount;
  return count;
}

class LevelBuilder {
 public:
  LevelBuilder(const LodInput& input, const BakeOptions& options,
               const std::function<void(uint64_t)>& advance)
      : input_(input), options_(options), advance_(advance), meshes_(input.plans.size()) {}

  std::vector<Segment> build(std::vector<Stage> stages) {
    for (uint32_t round = 0; !stages.empty(); ++round) {
      judgeMeshes(stages, round);
      stages = restage(runRound(std::move(stages), round), input_.plans, round, options_.lossless);
    }
    for (Segment& segment : segments_)
      segment.depth = meshes_[segment.mesh].last_round - segment.depth;
    return std::move(segments_);
  }

 private:
  void judgeMeshes(const std::vector<Stage>& stages, uint32_t round) {
    std::vector<uint64_t> triangles(meshes_.size());
    std::vector<size_t> meshlets(meshes_.size());
    for (const Stage& stage : stages) {
      triangles[stage.part.mesh] += triangleCount(stage.part.meshlets);
      meshlets[stage.part.mesh] += stage.origins.size();
    }
    for (size_t m = 0; m < meshes_.size(); ++m) {
      if (meshlets[m] == 0) continue;
      MeshState& mesh = meshes_[m];
      if (round > 0 && static_cast<double>(triangles[m]) >
                           kStalledShare * static_cast<double>(last_triangles_[m])) {
        mesh.stalls = meshlets[m] <= groupSize(mesh) ? kMostStalls : mesh.stalls + 1;
      }
      mesh.last_round = round;
      mesh.done = meshlets[m] == 1 || mesh.stalls == kMostStalls;
    }
    last_triangles_ = std::move(triangles);
  }

  [[nodiscard]] size_t groupSize(const MeshState& mesh) const {
    // Small meshlets need larger groups, or most of a group's vertices lie on its border.
    const size_t triangles = std::min(options_.max_triangles, 2 * options_.max_vertices);
    const size_t size = std::clamp<size_t>(kGroupTriangles / triangles, 12, 256);
    return mesh.done ? size : size << mesh.stalls;
  }

  [[nodiscard]] uint64_t keyOf(const MeshletPatch& part, glm::vec3 position) const {
    return contactKey(input_.plans[part.mesh].source, hashPosition(position));
  }

  /// The keys of a group's points, whose entries are on their way into the cache. They are of the
  /// decoded positions, so that a seam whose sides differ by rounding noise stays closed.
  [[nodiscard]] Array<uint64_t> keysOf(const MeshletPatch& part, const Group& group,
                                       const OwnerTable& owners) const {
    Array<uint64_t> keys(group.points.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i] = keyOf(part, part.patch.positions[group.points[i]]);
      owners.prefetch(keys[i]);
    }
    return keys;
  }

  std::vector<Stage> runRound(std::vector<Stage> stages, uint32_t round) {
    std::vector<std::vector<Group>> groups(stages.size());
    parallelFor(stages.size(), [&](size_t s) {
      groups[s] = groupMeshlets(stages[s].part, groupSize(meshes_[stages[s].part.mesh]));
    });
    std::vector<uint32_t> first_owner = {0};
    size_t claims = 0;
    for (const std::vector<Group>& some : groups) {
      first_owner.push_back(first_owner.back() + static_cast<uint32_t>(some.size()));
      for (const Group& group : some) claims += group.points.size();
    }
    OwnerTable owners(claims);
    parallelFor(stages.size(), [&](size_t s) {
      for (uint32_t g = 0; g < groups[s].size(); ++g) {
        for (const uint64_t key : keysOf(stages[s].part, groups[s][g], owners))
          owners.claim(key, first_owner[s] + g);
      }
    });
    std::vector<Yield> yields(stages.size());
    parallelFor(stages.size(), [&](size_t s) {
      const Stage stage = std::move(stages[s]);
      yields[s] = reduce(stage, groups[s], owners);
      advance_(triangleCount(stage.part.meshlets));
    });

    std::vector<Stage> next;
    for (Yield& yield : yields) {
      for (size_t i = 0; i < yield.next.size(); ++i) {
        if (yield.next_sources[i] != MB_NONE) {
          for (Origin& o : yield.next[i].origins) o.source = group_count_ + yield.next_sources[i];
        }
        next.push_back(std::move(yield.next[i]));
      }
      for (Segment& segment : yield.segments) {
        segment.depth = round;
        segments_.push_back(std::move(segment));
      }
      group_count_ += yield.group_count;
    }
    return next;
  }

  /// The group as it stands, with an infinite error.
  static format::GroupRow describe(const Stage& stage, const Group& group, float& child_error) {
    std::vector<Sphere> spheres;
    uint32_t level = 0;
    child_error = 0;
    for (const uint32_t m : group.meshlets) {
      spheres.push_back(stage.origins[m].sphere);
      child_error = std::max(child_error, stage.origins[m].error);
      level = std::max(level, stage.origins[m].level);
    }
    const Sphere sphere = encloseSpheres(spheres);
    return {toFloat3(sphere.center), sphere.radius, kInfinity, level,
            static_cast<uint32_t>(group.meshlets.size())};
  }

  [[nodiscard]] GroupMesh meshOf(const Stage& stage, const Group& group, const OwnerTable& owners,
                                 Extractor& extractor, Array<uint8_t>& flags) const {
    const Meshlets& meshlets = stage.part.meshlets;
    size_t size = 0;
    for (const uint32_t m : group.meshlets) size += meshlets.corners(m).size();
    Array<uint32_t> indices(size);
    uint32_t* out = indices.data();
    for (const uint32_t m : group.meshlets) {
      const std::span vertices = meshlets.vertices(m);
      for (const uint8_t corner : meshlets.corners(m)) *out++ = vertices[corner];
    }
    const Patch& patch = stage.part.patch;
    const Array<uint64_t> keys = keysOf(stage.part, group, owners);
    for (size_t i = 0; i < keys.size(); ++i) {
      const uint32_t point = patch.point_of[group.points[i]];
      const bool open = i < group.border_count;
      const bool locked =
          owners.shared(keys[i]) ||
          (open && input_.contacts.contains(keyOf(stage.part, patch.sources[point])));
      flags[point] = locked ? kLocked : open ? kOnBorder : 0;
    }
    return extractor.extract(std::move(indices), flags);
  }

  /// The group's meshlets unchanged, over the vertices of `mesh`.
  static Stage carry(const Stage& stage, const Group& group, GroupMesh mesh) {
    Stage next = {{stage.part.mesh, std::move(mesh.patch), {}, {}}, {}};
    std::array<uint32_t, 256> vertices = {};
    const uint32_t* index = mesh.indices.data();
    for (const uint32_t m : group.meshlets) {
      const std::span corners = stage.part.meshlets.corners(m);
      for (const uint8_t corner : corners) vertices[corner] = *index++;
      next.part.meshlets.add({vertices.data(), stage.part.meshlets.descs[m].vertexCount}, corners);
      next.origins.push_back(stage.origins[m]);
    }
    return next;
  }

  /// Partitions a simplified group, and gives `row` the sphere and the error of the result.
  [[nodiscard]] Stage replace(uint32_t mesh, Simplified simpler, float child_error,
                              format::GroupRow& row) const {
    const MeshPlan& plan = input_.plans[mesh];
    // Errors add up over the levels. The least one keeps a threshold of 0 at the source.
    row.error = std::max(child_error + simpler.error, plan.record.position_step / 4) * 1.001F;
    row.radius += simpler.growth * 1.001F;
    PartitionOptions options = partitionOptionsFor(plan.record.flags, options_);
    if (options.strategy == Strategy::kScan) options.strategy = Strategy::kGrow;
    Stage next = {{mesh, std::move(simpler.mesh.patch), {}, {}}, {}};
    next.part.meshlets = partition(simpler.mesh.indices, next.part.patch.positions, options);
    next.origins.assign(next.part.meshlets.size(),
                        {{toVec(row.center), row.radius}, row.error, row.level + 1, MB_NONE});
    return next;
  }

  [[nodiscard]] Yield reduce(const Stage& stage, std::span<const Group> groups,
                             const OwnerTable& owners) const {
    const uint32_t mesh = stage.part.mesh;
    Yield yield;
    std::vector<uint32_t> stored;
    std::vector<format::GroupRow> rows;
    Extractor extractor(stage.part.patch);
    Array<uint8_t> flags(stage.part.patch.sources.size(), 0);
    for (const Group& group : groups) {
      float child_error = 0;
      format::GroupRow row = describe(stage, group, child_error);
      if (!meshes_[mesh].done) {
        GroupMesh whole = meshOf(stage, group, owners, extractor, flags);
        std::optional<Simplified> simpler = simplifyGroup(whole, input_.plans[mesh]);
        yield.next_sources.push_back(simpler ? static_cast<uint32_t>(rows.size()) : MB_NONE);
        yield.next.push_back(simpler ? replace(mesh, std::move(*simpler), child_error, row)
                                     : carry(stage, group, std::move(whole)));
        if (!simpler) continue;
      }
      stored.insert(stored.end(), group.meshlets.begin(), group.meshlets.end());
      rows.push_back(row);
    }
    yield.group_count = static_cast<uint32_t>(rows.size());
    yield.segments = encode(stage, stored, rows);
    return yield;
  }

  /// `meshlets` are those of `rows`, in order. A segment holds whole groups.
  [[nodiscard]] std::vector<Segment> encode(const Stage& stage, std::span<const uint32_t> meshlets,
                                            std::span<const format::GroupRow> rows) const {
    std::vector<Segment> segments;
    while (!rows.empty()) {
      const size_t capacity = segmentCapacity(stage.part, meshlets);
      size_t count = rows[0].meshlet_count;
      size_t row_count = 1;
      while (row_count < rows.size() && count + rows[row_count].meshlet_count <= capacity) {
        count += rows[row_count++].meshlet_count;
      }
      Segment segment =
          encodeSegment(stage.part, meshlets.first(count), input_.plans[stage.part.mesh], options_);
      segment.groups.assign(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(row_count));
      for (const uint32_t m : meshlets.first(count))
        segment.sources.push_back(stage.origins[m].source);
      segments.push_back(std::move(segment));
      meshlets = meshlets.subspan(count);
      rows = rows.subspan(row_count);
    }
    return segments;
  }

  const LodInput& input_;
  const BakeOptions& options_;
  const std::function<void(uint64_t)>& advance_;
  std::vector<MeshState> meshes_;
  std::vector<uint64_t> last_triangles_;  ///< Per mesh, in the round before.
  std::vector<Segment> segments_;
  uint32_t group_count_ = 0;
};

}  // namespace

std::vector<Segment> buildLevels(LodInput input, const BakeOptions& options,
                                 const std::function<void(uint64_t)>& advance) {
  std::erase_if(input.parts, [](const MeshletPatch& part) { return part.cull.empty(); });
  std::vector<Stage> stages(input.parts.size());
  parallelFor(stages.size(), [&](size_t s) {
    const MeshletPatch& part = stages[s].part = std::move(input.parts[s]);
    const MbMesh& mesh = input.plans[part.mesh].record;
    for (const MbCullRecord& record : part.cull) {
      const MbBounds bounds = mbUnpackBounds(record, mesh.cull_origin, mesh.cull_scale);
      stages[s].origins.push_back({{toVec(bounds.center), bounds.radius}, 0, 0, MB_NONE});
    }
  });
  return LevelBuilder(input, options, advance).build(std::move(stages));
}

}  // namespace meshbake
