#include "import/obj/meshes.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "import/polygon_mesh.hpp"
#include "import/room.hpp"
#include "import/shading.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::obj {
namespace {

/// The faces of one mesh.
struct Outlines {
  std::array<Array<uint32_t>, kListCount> corners;  ///< Indices into Lists; empty if not used.
  Array<uint32_t> starts;                           ///< As in Polygons; empty if all are triangles.
  Array<int32_t> smoothing_groups;                  ///< Per face, or empty.
};

/// How many different smoothing groups the file has, counting no further than 2.
int countSmoothingGroups(std::span<const Block> blocks) {
  uint32_t first = 0;
  for (const Block& block : blocks) {
    for (const SmoothingChange& change : block.smoothing) {
      if (first == 0) first = change.group;
      if (change.group != 0 && change.group != first) return 2;
    }
  }
  return first == 0 ? 0 : 1;
}

/// Adds what `values_of(list, list of its indices)` makes of each list that the mesh uses.
template <class ValuesOf>
void addLists(Mesh& mesh, const Lists& lists, std::array<bool, kListCount> used,
              const ValuesOf& values_of) {
  mesh.positions = values_of(kPositions, kPositions);
  if (used[kNormals]) mesh.attributes.push_back({MB_NORMAL, 0, values_of(kNormals, kNormals)});
  if (used[kUvs]) mesh.attributes.push_back({MB_UV, 0, values_of(kUvs, kUvs)});
  if (lists.hasColors()) mesh.attributes.push_back({MB_COLOR, 0, values_of(kColors, kPositions)});
}

/// A file with one mesh and one index per corner, as scans are, is already in shape.
bool adoptLists(Mesh& mesh, Lists& lists, Outlines& outlines) {
  const auto& corners = outlines.corners;
  std::atomic<bool> alike = true;
  for (const List list : {kUvs, kNormals}) {
    if (!corners[list].empty() && lists.count(list) != lists.count(kPositions)) return false;
    parallelBlocks(corners[list].size(), 8 * kBlockItems, [&](size_t begin, size_t end) {
      if (alike &&
          std::memcmp(&corners[list][begin], &corners[kPositions][begin], (end - begin) * 4) != 0)
        alike = false;
    });
  }
  if (!alike) return false;
  addLists(mesh, lists, {true, !corners[kUvs].empty(), !corners[kNormals].empty()},
           [&](List list, List /*indexed_as*/) { return lists.take(list); });
  mesh.indices = std::move(outlines.corners[kPositions]);
  return true;
}

/// Makes a vertex of each combination of position, UV and normal, and an index of each corner.
void mergeVertices(Mesh& mesh, const Lists& lists, const Outlines& outlines) {
  const size_t count = outlines.corners[kPositions].size();
  // A list that is not used stands in as the positions again, which spares the loops a test.
  std::array<const uint32_t*, kListCount> corners = {};
  std::array<bool, kListCount> used = {};
  const uint32_t* keys = nullptr;  // The list with the most entries tells vertices apart best.
  IndexRange key_range;
  for (size_t list = 0; list < kListCount; ++list) {
    corners[list] = outlines.corners[kPositions].data();
    if (outlines.corners[list].empty()) continue;
    const IndexRange range = rangeOf(outlines.corners[list]);
    used[list] = range.least < lists.count(list);
    if (used[list]) corners[list] = outlines.corners[list].data();
    if (list == kPositions || (range.size() > key_range.size() && range.size() <= count &&
                               range.greatest < lists.count(list))) {
      keys = corners[list];
      key_range = range;
    }
  }
  const auto [v, vt, vn] = corners;
  const size_t ways = (used[kUvs] || used[kNormals]) && key_range.size() * 4 <= count ? 4 : 1;
  const size_t mask = std::bit_ceil(count) - 1;
  mesh.indices.resize(count);
  const Array<uint32_t> first_corners = mergeCorners(
      mesh.indices, std::min(key_range.size() * ways, mask + 1),
      [=](uint32_t i) {
        return ((keys[i] - key_range.least) * ways +
                ((v[i] + vt[i] * 3 + vn[i] * 5) * 0x9E3779B1U >> 30 & (ways - 1))) &
               mask;
      },
      [=](uint32_t a, uint32_t b) {
        return ((v[a] ^ v[b]) | (vt[a] ^ vt[b]) | (vn[a] ^ vn[b])) == 0;
      });

  Array<uint32_t> from(first_corners.size());
  addLists(mesh, lists, used, [&](List list, List indexed_as) {
    parallelBlocks(from.size(), kBlockItems, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) from[i] = corners[indexed_as][first_corners[i]];
    });
    return lists.gather(list, from);
  });
}

class MeshBuilder {
 public:
  MeshBuilder(Context& context, ParsedFile& parsed, Lists& lists, std::span<const MeshPlan> plans)
      : context_(context),
        meshes_(context.model.scene.meshes),
        parsed_(parsed),
        lists_(lists),
        plans_(plans) {
    findUsedLists();
    findSmoothing();
  }

  void buildAll() {
    std::vector<uint64_t> needs;
    needs.reserve(plans_.size());
    for (const MeshPlan& plan : plans_)
      needs.push_back(bytesToBuild(plan, true, plan.size.corners));
    checkMemory(static_cast<size_t>(std::ranges::max_element(needs) - needs.begin()),
                plans_.size() > 1);
    std::vector<Outlines> ahead(parsed_.is_shelved ? 0 : plans_.size());
    if (!parsed_.is_shelved) {
      // So that the blocks are gone before the meshes come. Giving back gigabytes takes a while.
      lists_.join();
      parallelFor(ahead.size(), [&](size_t i) { ahead[i] = readOutlines(plans_[i]); });
      parallelFor(parsed_.storage.size(), [&](size_t i) { parsed_.storage[i] = Array<uint8_t>(); });
    }
    context_.faces.resize(plans_.size());
    parallelWithin(needs, context_.workingRoom(), [&](size_t i) {
      build(i, ahead.empty() ? readOutlines(plans_[i]) : std::move(ahead[i]));
      if (plans_.size() > 1) context_.setAside(meshes_[i], context_.faces[i]);
    });
  }

 private:
  void findUsedLists() {
    for (const List list : {kUvs, kNormals}) {
      const bool is_named = std::ranges::any_of(
          parsed_.blocks, [&](const Block& block) { return !block.corners[list].empty(); });
      used_[list] = is_named && lists_.count(list) > 0;
      if (is_named && !used_[list]) {
        context_.warn("faces refer to {0}, but the file has no {0}",
                      list == kUvs ? "UVs" : "normals");
      }
    }
  }

  void findSmoothing() {
    const int group_count = countSmoothingGroups(parsed_.blocks);
    const ImportOptions& options = context_.options;
    // With no normals in the file, the hard edges between groups would be lost.
    groups_are_shading_ =
        group_count > 1 && options.normals == NormalMode::kKeep && !used_[kNormals];
    if (group_count == 0 || !(groups_are_shading_ || options.normals == NormalMode::kSmooth ||
                              options.tangents || used_[kNormals]))
      return;
    first_groups_ = {0};
    for (const Block& block : parsed_.blocks) {
      first_groups_.push_back(block.smoothing.empty() ? first_groups_.back()
                                                      : block.smoothing.back().group);
    }
  }

  [[nodiscard]] uint64_t vertexWords() const {
    return 3 + (used_[kUvs] ? 2 : 0) + (used_[kNormals] ? 3 : 0) + (lists_.hasColors() ? 4 : 0);
  }

  /// About the most that is in memory for a mesh at once, if it has so many vertices.
  [[nodiscard]] uint64_t bytesToBuild(const MeshPlan& plan, bool merges, uint64_t vertices) const {
    constexpr uint64_t kMergingWords = 3;
    constexpr uint64_t kShadingWords = 10;
    const uint64_t per_corner =
        std::max(std::ranges::count(used_, true) + (merges ? kMergingWords : 0),
                 groups_are_shading_ ? kShadingWords : 0);
    const uint64_t triangulated =
        plan.size.areTriangles() ? 0 : uint64_t{3} * plan.size.triangles();
    return 4 * (per_corner * plan.size.corners + vertexWords() * vertices + triangulated);
  }

  void checkMemory(size_t mesh, bool merges) const {
    // A closed surface has two triangles to a vertex, and others have fewer.
    const uint64_t bytes =
        bytesToBuild(plans_[mesh], merges,
                     std::min(plans_[mesh].size.triangles() / 2, lists_.count(kPositions)));
    requireRoom(context_, bytes, label("mesh", meshes_[mesh].name, mesh), [&] {
      const bool may_split = used_[kUvs] || used_[kNormals] || groups_are_shading_;
      std::vector<SourceSize> sizes;
      sizes.reserve(plans_.size());
      for (const MeshPlan& plan : plans_) {
        const uint64_t corners = plan.size.corners;
        sizes.push_back(
            sizeWith(plan.size.triangles(),
                     may_split ? corners : std::min<uint64_t>(corners, lists_.count(kPositions)),
                     sizeof(float) * (vertexWords() + (groups_are_shading_ ? 3 : 0))));
      }
      return sizes;
    });
  }

  /// Turns one list's references in a run into indices.
  void resolve(const Run& run, size_t list, uint32_t* out) const {
    const Held<uint32_t>& held = parsed_.blocks[run.block].corners[list];
    const uint32_t count = lists_.count(list);
    if (held.empty()) return std::fill(out, out + run.size.corners, count);
    Array<uint32_t> buffer;
    const std::span<const uint32_t> references =
        held.view(run.before.corners, run.size.corners, buffer);
    const uint32_t relative_shift = lists_.start(run.block, list) - kRelative;
    const auto index_of = [&](uint32_t reference) {
      return reference + (reference >= kLeastRelative ? relative_shift : UINT32_MAX);
    };
    const auto is_bad = [&](uint32_t reference) {
      return static_cast<int>(reference != 0) & static_cast<int>(index_of(reference) >= count);
    };
    int any_bad = 0;
    for (size_t i = 0; i < references.size(); ++i) {
      any_bad |= is_bad(references[i]);
      out[i] = references[i] == 0 ? count : index_of(references[i]);
    }
    if (any_bad == 0) return;
    static constexpr std::array<std::string_view, kListCount> kNames = {"vertex", "UV", "normal"};
    const auto bad = std::ranges::find_if(references, is_bad);
    refuse(
        "{}: {} index out of range: {}, where the file has {}; it may be truncated, so export or "
        "copy it again",
        lineOfCorner(context_.file, run.block,
                     run.before.corners + static_cast<size_t>(bad - references.begin())),
        kNames[list], *bad >= kLeastRelative ? "one before the first" : std::to_string(*bad),
        count);
  }

  void readGroups(const Run& run, int32_t* out) const {
    const std::vector<SmoothingChange>& changes = parsed_.blocks[run.block].smoothing;
    auto next = std::ranges::upper_bound(changes, run.before.faces, {}, &SmoothingChange::face);
    uint32_t group = next == changes.begin() ? first_groups_[run.block] : next[-1].group;
    for (uint32_t i = 0; i < run.size.faces; ++i) {
      for (; next != changes.end() && next->face <= run.before.faces + i; ++next)
        group = next->group;
      out[i] = static_cast<int32_t>(group);
    }
  }

  /// Gives, for each face, how many corners the mesh has up to its end.
  void readEnds(const Run& run, std::span<uint32_t> out) const {
    if (run.size.areTriangles()) {
      std::ranges::fill(out, 3);
    } else {
      parsed_.blocks[run.block].face_sizes.copy(run.before.faces, out);
    }
    std::inclusive_scan(out.begin(), out.end(), out.begin(), std::plus(),
                        run.before_in_mesh.corners);
  }

  [[nodiscard]] Outlines readOutlines(const MeshPlan& plan) const {
    Outlines outlines;
    for (size_t list = 0; list < kListCount; ++list)
      outlines.corners[list].resize(used_[list] ? plan.size.corners : 0);
    if (!plan.size.areTriangles()) {
      outlines.starts.resize(size_t{plan.size.faces} + 1);
      outlines.starts[0] = 0;
    }
    outlines.smoothing_groups.resize(first_groups_.empty() ? 0 : plan.size.faces);
    const size_t runs_per_task = divideUp(plan.runs.size() * kBlockItems, plan.size.corners);
    parallelBlocks(plan.runs.size(), runs_per_task, [&](size_t begin, size_t end) {
      for (const Run& run : std::span(plan.runs).subspan(begin, end - begin)) {
        const auto [face, corner] = run.before_in_mesh;
        for (size_t list = 0; list < kListCount; ++list) {
          if (used_[list]) resolve(run, list, &outlines.corners[list][corner]);
        }
        if (!outlines.starts.empty()) readEnds(run, {&outlines.starts[face + 1], run.size.faces});
        if (!first_groups_.empty()) readGroups(run, &outlines.smoothing_groups[face]);
      }
    });
    return outlines;
  }

  void build(size_t index, Outlines outlines) {
    Mesh& mesh = meshes_[index];
    Faces& faces = context_.faces[index];
    if (plans_.size() > 1 || !adoptLists(mesh, lists_, outlines)) {
      if (plans_.size() == 1) checkMemory(index, true);
      mergeVertices(mesh, lists_, outlines);
    }
    outlines.corners = {};
    const std::span<const int32_t> groups = outlines.smoothing_groups;
    if (outlines.starts.empty()) {
      faces.smoothing_groups.assign(groups.begin(), groups.end());
    } else {
      Polygons polygons = {std::move(mesh.indices), std::move(outlines.starts)};
      const std::string name = mesh.name;
      std::vector<Part> parts = within(
          [&] { return label("mesh", name, index); },
          [&] { return makeParts(context_, std::move(mesh), std::move(polygons), {}, groups); });
      mesh = std::move(parts[0].mesh);
      faces = std::move(parts[0].faces);
    }
    if (groups_are_shading_) fillNormals(mesh, {.groups = faces.smoothing_groups});
  }

  Context& context_;
  std::vector<Mesh>& meshes_;
  ParsedFile& parsed_;
  Lists& lists_;
  std::span<const MeshPlan> plans_;
  std::array<bool, kListCount> used_ = {true};  ///< By any face of the file.
  bool groups_are_shading_ = false;
  std::vector<uint32_t> first_groups_;  ///< Of each block; empty if groups do not matter.
};

}  // namespace

void buildMeshes(Context& context, ParsedFile& parsed, Lists& lists,
                 std::span<const MeshPlan> plans) {
  if (!plans.empty()) MeshBuilder(context, parsed, lists, plans).buildAll();
}

}  // namespace meshbake::import::obj
