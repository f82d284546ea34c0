// Turns the parsed blocks of an OBJ file into meshes: one per object, group and material.

#include <bit>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "import/formats.hpp"
#include "import/limits.hpp"
#include "import/materials.hpp"
#include "import/obj/lists.hpp"
#include "import/obj/mtl.hpp"
#include "import/placing.hpp"
#include "import/polygon.hpp"
#include "import/shading.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace obj {
namespace {

/// Consecutive triangles of a block that belong to one mesh.
struct Run {
  uint32_t count;
  uint32_t mesh;
  size_t place;  ///< Of the first, within the mesh.
};

/// Where the file's triangles go, once they are sorted by mesh.
struct Layout {
  std::vector<std::vector<Run>> runs;  ///< Per block.
  std::vector<size_t> starts;          ///< Of each mesh, and the total.
};

/// The triangles of all meshes, one mesh after another.
struct Triangles {
  std::array<Array<uint32_t>, kListCount> corners;  ///< Indices into Lists; empty if not used.
  Faces faces;
};

/// Follows the o, g and usemtl statements, and adds the meshes, instances and materials they name.
class Planner {
 public:
  Planner(Scene& scene, std::array<double, 3> origin) : scene_(scene), origin_(origin) {}

  Layout plan(std::span<const Block> blocks, std::vector<std::string>& libraries) {
    Layout layout;
    size_t statement_count = 0;
    for (const Block& block : blocks) statement_count += block.statements.size();
    meshes_.reserve(statement_count);
    for (const Block& block : blocks) {
      std::vector<Run>& runs = layout.runs.emplace_back();
      uint32_t done = 0;
      const auto run_to = [&](uint32_t triangle) {
        if (triangle == done) return;
        if (mesh_ == MB_NONE) findMesh();
        runs.push_back({triangle - done, mesh_, sizes_[mesh_]});
        sizes_[mesh_] += triangle - done;
        done = triangle;
      };
      for (const Statement& statement : block.statements) {
        run_to(statement.triangle);
        if (statement.kind == Statement::kLibrary) {
          libraries.push_back(statement.text);
        } else {
          apply(statement);
        }
      }
      run_to(block.triangle_count);
    }
    layout.starts.resize(sizes_.size() + 1);
    std::partial_sum(sizes_.begin(), sizes_.end(), layout.starts.begin() + 1);
    checkTriangleCount(layout.starts.back());
    addToScene();
    return layout;
  }

 private:
  /// Names by Statement::Kind: the object, the group and the material.
  using Key = std::array<std::string_view, 3>;
  struct KeyHash {
    size_t operator()(const Key& key) const {
      const std::hash<std::string_view> hash;
      return hash(key[0]) + 3 * hash(key[1]) + 5 * hash(key[2]);
    }
  };

  void apply(const Statement& statement) {
    const std::string_view name = shortName(statement.text);
    key_[statement.kind] = name;
    if (statement.kind == Statement::kObject ||
        (statement.kind == Statement::kGroup && name == "default"))
      key_[Statement::kGroup] = {};
    if (statement.kind == Statement::kMaterial && (name.empty() || name == "(null)"))
      key_[Statement::kMaterial] = kDefaultMaterial;
    mesh_ = MB_NONE;
  }

  void findMesh() {
    const auto [entry, added] = meshes_.try_emplace(key_, static_cast<uint32_t>(keys_.size()));
    mesh_ = entry->second;
    if (!added) return;
    keys_.push_back(&entry->first);
    sizes_.push_back(0);
    checkInstanceCount(keys_.size());
  }

  void addToScene() {
    std::unordered_map<std::string_view, uint32_t> materials;
    // By name: the node, and how many meshes it has.
    std::unordered_map<std::string_view, std::pair<uint32_t, uint32_t>> objects;
    scene_.meshes.resize(keys_.size());
    scene_.instances.reserve(keys_.size());
    for (uint32_t i = 0; i < keys_.size(); ++i) {
      const auto& [object, group, material] = *keys_[i];
      const auto [entry, added] =
          materials.try_emplace(material, static_cast<uint32_t>(materials.size()));
      if (added) scene_.materials.emplace_back().name = material;
      scene_.meshes[i].name = group.empty() ? object : group;
      const std::string_view name = object.empty() ? group : object;
      auto& [node, primitives] = objects[name];
      if (primitives == 0) node = addObject(scene_, name, origin_);
      placeInObject(scene_, node, primitives++, i, entry->second);
    }
  }

  Scene& scene_;
  std::array<double, 3> origin_;
  Key key_ = {"", "", kDefaultMaterial};
  uint32_t mesh_ = MB_NONE;
  std::unordered_map<Key, uint32_t, KeyHash> meshes_;
  std::vector<const Key*> keys_;
  std::vector<size_t> sizes_;
};

/// Turns one list's references in a block into indices.
void resolve(const Context& context, const Block& block, size_t block_index, const Lists& lists,
             size_t list, uint32_t* out) {
  const std::span<const uint32_t> references = block.corners[list];
  const uint32_t count = lists.count(list);
  if (references.empty()) std::fill_n(out, block.corners[kPositions].size(), count);
  const uint32_t relative_shift = lists.starts[block_index][list] - kRelative;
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
      lineOfCorner(context.file, block_index, static_cast<size_t>(bad - references.begin())),
      kNames[list], *bad >= kLeastRelative ? "one before the first" : std::to_string(*bad), count);
}

/// The corners of the block's faces, three per triangle.
Array<uint32_t> triangulateBlock(const Context& context, const Block& block, size_t block_index,
                                 const float* positions, std::span<const uint32_t> vertices) {
  Array<uint32_t> order(size_t{block.triangle_count} * 3);
  uint32_t* out = order.data();
  uint32_t first = 0;
  Triangulator triangulator;
  within([&] { return lineOfCorner(context.file, block_index, first); },
         [&] {
           for (const uint32_t size : block.face_sizes) {
             for (const uint32_t corner :
                  triangulator.triangulate(positions, vertices.subspan(first, size)))
               *out++ = first + corner;
             first += size;
           }
         });
  return order;
}

/// Copies a block's items, `width` per triangle, to their meshes. item(i) gives the i-th.
template <class T, class Item>
void distribute(const Layout& layout, size_t block_index, size_t width, Array<T>& out,
                const Item& item) {
  size_t from = 0;
  for (const Run& run : layout.runs[block_index]) {
    T* to = &out[(layout.starts[run.mesh] + run.place) * width];
    for (size_t i = 0; i < run.count * width; ++i) to[i] = item(from + i);
    from += run.count * width;
  }
}

Triangles sortTriangles(Context& context, std::span<const Block> blocks, const Lists& lists,
                        const Layout& layout) {
  Triangles triangles;
  for (size_t list = 0; list < kListCount; ++list) {
    if (std::ranges::all_of(blocks,
                            [&](const Block& block) { return block.corners[list].empty(); }))
      continue;
    if (list == kPositions || lists.count(list) > 0) {
      triangles.corners[list].resize(layout.starts.back() * 3);
    } else {
      context.warn("faces refer to {0}, but the file has no {0}", list == kUvs ? "UVs" : "normals");
    }
  }
  parallelFor(blocks.size(), [&](size_t i) {
    const Block& block = blocks[i];
    const std::vector<Run>& runs = layout.runs[i];
    Array<uint32_t> indices;
    Array<uint32_t> order;
    for (size_t list = 0; list < kListCount && !runs.empty(); ++list) {
      Array<uint32_t>& out = triangles.corners[list];
      if (out.empty()) continue;
      if (block.face_sizes.empty() && runs.size() == 1) {
        resolve(context, block, i, lists, list,
                &out[(layout.starts[runs[0].mesh] + runs[0].place) * 3]);
        continue;
      }
      indices.resize(block.corners[kPositions].size());
      resolve(context, block, i, lists, list, indices.data());
      if (block.face_sizes.empty()) {
        distribute(layout, i, 3, out, [&](size_t corner) { return indices[corner]; });
        continue;
      }
      if (list == kPositions)
        order = triangulateBlock(context, block, i, lists.values[list].data(), indices);
      distribute(layout, i, 3, out, [&](size_t corner) { return indices[order[corner]]; });
    }
  });
  return triangles;
}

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

Array<uint32_t> sortSmoothingGroups(std::span<const Block> blocks, const Layout& layout) {
  std::vector<uint32_t> initial = {0};
  for (const Block& block : blocks)
    initial.push_back(block.smoothing.empty() ? initial.back() : block.smoothing.back().group);
  Array<uint32_t> groups(layout.starts.back());
  parallelFor(blocks.size(), [&](size_t i) {
    uint32_t group = initial[i];
    auto change = blocks[i].smoothing.begin();
    distribute(layout, i, 1, groups, [&](size_t triangle) {
      for (; change != blocks[i].smoothing.end() && change->triangle <= triangle; ++change)
        group = change->group;
      return group;
    });
  });
  return groups;
}

Array<uint8_t> sortQuadStarts(std::span<const Block> blocks, const Layout& layout) {
  Array<uint8_t> starts(layout.starts.back());
  parallelFor(blocks.size(), [&](size_t i) {
    Array<uint8_t> in_block(blocks[i].triangle_count, 0);
    size_t triangle = 0;
    for (const uint32_t size : blocks[i].face_sizes) {
      in_block[triangle] = size == 4 ? 1 : 0;
      triangle += size - 2;
    }
    distribute(layout, i, 1, starts, [&](size_t at) { return in_block[at]; });
  });
  return starts;
}

/// Adds what `values_of(list, values, width)` makes of each list that the mesh uses.
template <class ValuesOf>
void addLists(Mesh& mesh, Lists& lists, std::array<bool, kListCount> used,
              const ValuesOf& values_of) {
  const auto add = [&](MbSemantic semantic, List list, Array<float>& values) {
    mesh.attributes.push_back({semantic, 0, values_of(list, values, mbComponentCount(semantic))});
  };
  mesh.positions = values_of(kPositions, lists.values[kPositions], 3);
  if (used[kNormals]) add(MB_NORMAL, kNormals, lists.values[kNormals]);
  if (used[kUvs]) add(MB_UV, kUvs, lists.values[kUvs]);
  if (!lists.colors.empty()) add(MB_COLOR, kPositions, lists.colors);
}

/// A file with one mesh and one index per corner, as scans are, is already in shape.
bool adoptLists(Mesh& mesh, Lists& lists, Triangles& triangles) {
  const auto& corners = triangles.corners;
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
           [&](List list, Array<float>& values, size_t width) {
             values.resize(lists.count(list) * width);
             return std::move(values);
           });
  mesh.indices = std::move(triangles.corners[kPositions]);
  return true;
}

/// Makes a vertex of each combination of position, UV and normal.
void buildMesh(Mesh& mesh, Lists& lists, const Triangles& triangles, size_t first, size_t count) {
  // A list that is not used stands in as the positions again, which spares the loops a test.
  std::array<const uint32_t*, kListCount> corners = {};
  std::array<bool, kListCount> used = {};
  const uint32_t* keys = nullptr;  // The list with the most entries tells vertices apart best.
  IndexRange key_range;
  for (size_t list = 0; list < kListCount; ++list) {
    corners[list] = &triangles.corners[kPositions][first];
    if (triangles.corners[list].empty()) continue;
    const IndexRange range = rangeOf({&triangles.corners[list][first], count});
    used[list] = range.least < lists.count(list);
    if (used[list]) corners[list] = &triangles.corners[list][first];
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
  addLists(mesh, lists, used, [&](List list, const Array<float>& values, size_t width) {
    parallelBlocks(from.size(), kBlockItems, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) from[i] = corners[list][first_corners[i]];
    });
    return gather(values, width, from);
  });
}

void reportSkipped(Context& context, std::span<const Block> blocks, const Lists& lists) {
  const auto total = [&](uint32_t Block::* field) {
    return std::accumulate(blocks.begin(), blocks.end(), uint64_t{0},
                           [&](uint64_t sum, const Block& block) { return sum + block.*field; });
  };
  context.leaveOut(total(&Block::line_count), "line");
  context.leaveOut(total(&Block::point_count), "point");
  context.leaveOut(total(&Block::curve_count), "free-form shape");
  const auto odd =
      std::ranges::find_if(blocks, [](const Block& block) { return !block.unknown_word.empty(); });
  if (odd == blocks.end()) return;
  const std::string line = lineAt(context.file, odd->unknown_offset);
  if (lists.count(kPositions) == 0) {
    refuse(
        "not an OBJ file: it has no vertices, and {} begins with {}; export or download it again",
        line, quote(odd->unknown_word));
  }
  context.warn("{}: skipped the unknown statement {}, and any others", line,
               quote(odd->unknown_word));
}

}  // namespace
}  // namespace obj

void readObj(Context& context) {
  using namespace obj;
  refuseWideText(readHead(context.file));
  Scene& scene = context.model.scene;
  ParsedFile parsed = parse(context.file);
  Lists lists = joinLists(parsed.blocks);
  reportSkipped(context, parsed.blocks, lists);

  std::vector<std::string> libraries;
  const Layout layout = Planner(scene, lists.origin).plan(parsed.blocks, libraries);
  loadMaterials(context, libraries);

  Triangles triangles = sortTriangles(context, parsed.blocks, lists, layout);
  const int group_count = countSmoothingGroups(parsed.blocks);
  const ImportOptions& options = context.options;
  // With no normals in the file, the hard edges between groups would be lost.
  const bool groups_are_shading = group_count > 1 && options.normals == NormalMode::kKeep &&
                                  triangles.corners[kNormals].empty();
  if (group_count > 0 && (groups_are_shading || options.normals == NormalMode::kSmooth ||
                          options.tangents || !triangles.corners[kNormals].empty())) {
    triangles.faces.smoothing_groups = sortSmoothingGroups(parsed.blocks, layout);
  }
  if (options.tangents) triangles.faces.quad_starts = sortQuadStarts(parsed.blocks, layout);
  context.faces.resize(scene.meshes.size());
  // Giving back gigabytes takes a while.
  parallelFor(parsed.storage.size(), [&](size_t i) { parsed.storage[i] = Array<uint8_t>(); });
  parsed = {};

  const bool adopted = scene.meshes.size() == 1 && adoptLists(scene.meshes[0], lists, triangles);
  parallelFor(scene.meshes.size(), [&](size_t i) {
    const size_t first = layout.starts[i];
    const size_t count = layout.starts[i + 1] - first;
    if (!adopted) buildMesh(scene.meshes[i], lists, triangles, first * 3, count * 3);
    const auto share = [&]<class T>(Array<T>& all) {
      if (scene.meshes.size() == 1) return std::move(all);
      return all.empty() ? Array<T>() : Array<T>(&all[first], &all[first] + count);
    };
    Faces& faces = context.faces[i];
    faces = {share(triangles.faces.smoothing_groups), share(triangles.faces.quad_starts)};
    if (groups_are_shading) fillNormals(scene.meshes[i], {.groups = faces.smoothing_groups});
  });
}

}  // namespace meshbake::import
