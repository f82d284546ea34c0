#include "lod/group_mesh.hpp"

#include <algorithm>

#include "base/renumber.hpp"
#include "format/format.hpp"

namespace meshbake::lod {
namespace {

/// No more triangles are compared at an edge, so that a book of pages takes linear time.
constexpr int kMostAtEdge = 16;

uint64_t motionHash(const VertexLayout& layout, const int32_t* words) {
  uint64_t hash = 0;
  for (const Field& field : layout.fields) {
    if (!isMotion(field)) continue;
    for (uint32_t k = 0; k < format::wordCount(field.stored); ++k) {
      hash = mixHash(hash + 1, static_cast<uint32_t>(words[field.offset + k]));
    }
  }
  return hash;
}

/// The edges of a shape, chained by their two points.
class EdgeTable {
 public:
  explicit EdgeTable(const Shape& shape)
      : shape_(shape),
        shift_(32 - static_cast<int>(std::bit_width(shape.corners.size()))),
        heads_(size_t{1} << (32 - shift_), MB_NONE),
        earlier_(shape.corners.size()) {}

  void add(uint32_t corner) { earlier_[corner] = std::exchange(head(corner), corner); }

  /// Calls visit(other) for edges that were added and may join the same points.
  template <class Visit>
  void forEachAlike(uint32_t corner, const Visit& visit) {
    uint32_t other = head(corner);
    for (int n = 0; other != MB_NONE && n < kMostAtEdge; ++n, other = earlier_[other]) visit(other);
  }

 private:
  uint32_t& head(uint32_t corner) {
    const uint32_t a = shape_.corners[corner];
    const uint32_t b = shape_.corners[nextCorner(corner)];
    // Points are numbered as they are met, so neighbours in this table are used together.
    return heads_[(std::max(a, b) * 8 + (std::min(a, b) * 0x9E3779B1U >> 29) +
                   (std::min(a, b) >> 5) * 8) &
                  (UINT32_MAX >> shift_)];
  }

  const Shape& shape_;
  int shift_;
  Array<uint32_t> heads_, earlier_;
};

/// Pairs each edge with the opposite one whose triangle faces most nearly the same way.
void findTwins(GroupMesh& mesh) {
  Shape& shape = mesh.shape;
  const uint32_t* points = shape.corners.data();
  shape.twins.assign(shape.corners.size(), MB_NONE);
  uint32_t* twins = shape.twins.data();
  EdgeTable table(shape);
  // A surface has two triangles to a point. With many more, it is there several times.
  const bool stacked = shape.triangleCount() > 3 * shape.points.size();
  for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
    const uint32_t* v = &mesh.vertex_of[size_t{4} * t];
    if (stacked) {
      table.forEachAlike(4 * t, [&](uint32_t other) {
        if (mesh.vertex_of[other] == v[0] && mesh.vertex_of[nextCorner(other)] == v[1] &&
            mesh.vertex_of[previousCorner(other)] == v[2]) {
          shape.alive[t] = 0, mesh.repeats[t] = 1;
        }
      });
    }
    if (shape.alive[t] == 0) continue;
    for (uint32_t c = 4 * t; c < 4 * t + 3; ++c) {
      const auto cosine = [&](uint32_t a, uint32_t b) {
        return dot(mesh.normals[a / 4], mesh.normals[b / 4]);
      };
      const uint32_t to = points[nextCorner(c)];
      uint32_t best = MB_NONE;
      table.forEachAlike(c, [&](uint32_t other) {
        if (points[other] != to || points[nextCorner(other)] != points[c]) return;
        if (twins[other] != MB_NONE && cosine(other, twins[other]) >= cosine(other, c)) return;
        if (best == MB_NONE || cosine(other, c) > cosine(best, c)) best = other;
      });
      table.add(c);
      if (best == MB_NONE) continue;
      if (twins[best] != MB_NONE) twins[twins[best]] = MB_NONE;
      twins[best] = c, twins[c] = best;
    }
  }
}

void markRims(GroupMesh& mesh) {
  Shape& shape = mesh.shape;
  for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
    for (uint32_t c = 4 * t; c < 4 * t + 3 && shape.alive[t] != 0; ++c) {
      const uint32_t twin = shape.twins[c];
      if (twin != MB_NONE && dot(mesh.normals[t], mesh.normals[twin / 4]) >= kFoldCosine) continue;
      for (const uint32_t point : {shape.corners[c], shape.corners[nextCorner(c)]}) {
        mesh.flags[point] |= kOnRim | (mesh.history[point].pin != Pin::kNone ? kLocked : 0);
      }
    }
  }
}

void listVertices(const LevelPatch& level, std::span<const uint32_t> meshlets, GroupMesh& mesh) {
  Array<uint32_t> lists;
  for (const uint32_t m : meshlets) {
    lists.insert(lists.end(), level.meshlets.vertices(m).begin(), level.meshlets.vertices(m).end());
    mesh.members.resize(mesh.members.size() + level.meshlets.descs[m].primCount,
                        level.clusters[m].member);
  }
  mesh.patch_vertices = renumber(lists, level.patch.vertexCount());
  mesh.vertex_members.resize(mesh.patch_vertices.size());
  mesh.vertex_of.resize(4 * mesh.members.size());
  uint32_t* out = mesh.vertex_of.data();
  const uint32_t* ids = lists.data();
  for (const uint32_t m : meshlets) {
    const std::span corners = level.meshlets.corners(m);
    for (size_t i = 0; i < corners.size(); i += 3, out += 4) {
      out[0] = out[3] = ids[corners[i]], out[1] = ids[corners[i + 1]], out[2] = ids[corners[i + 2]];
    }
    for (uint32_t i = 0; i < level.meshlets.descs[m].vertexCount; ++i)
      mesh.vertex_members[*ids++] = level.clusters[m].member;
  }
}

void findPoints(const LevelPatch& level, std::span<const uint8_t> shared, GroupMesh& mesh) {
  const Patch& patch = level.patch;
  const size_t count = mesh.patch_vertices.size();
  Box4 box;
  for (const uint32_t vertex : mesh.patch_vertices) box.add(toFloat4(patch.positions[vertex]));
  mesh.space = {box.center(),
                std::ldexp(1.0F, -std::ilogb(std::max(box.longestSide(), 1e-30F)) - 1)};

  const int shift = 64 - static_cast<int>(std::bit_width(2 * count));
  Array<uint32_t> table(size_t{1} << (64 - shift), MB_NONE);
  Array<uint64_t> keys(count);
  mesh.vertex_points.resize(count);
  mesh.siblings.resize(count);
  mesh.stretches.resize(count);
  mesh.shape.points.reserve(count);
  mesh.history.reserve(count);
  const bool moves = mesh.object->moves();
  for (uint32_t v = 0; v < count; ++v) {
    const glm::vec3 position = patch.positions[mesh.patch_vertices[v]];
    const uint32_t patch_point = patch.point_of[mesh.patch_vertices[v]];
    uint64_t key = hashPosition(position);
    if (moves) key = mixHash(key, motionHash(mesh.layoutOf(v), mesh.words(v)));
    size_t slot = key >> shift;
    while (table[slot] != MB_NONE &&
           (keys[table[slot]] != key || mesh.position(table[slot]) != position)) {
      slot = (slot + 1) & (table.size() - 1);
    }
    mesh.stretches[v] =
        std::min(level.stretches[mesh.patch_vertices[v]] * mesh.space.scale, kLongestUvUnit);
    PointHistory history = level.history[patch_point];
    history.error *= mesh.space.scale;
    history.room *= mesh.space.scale;
    if (table[slot] == MB_NONE) {
      keys[mesh.flags.size()] = key;
      table[slot] = static_cast<uint32_t>(mesh.flags.size());
      mesh.shape.points.push_back(mesh.space.toGroup(position));
      mesh.last_vertices.push_back(MB_NONE);
      mesh.flags.push_back(0);
      mesh.history.push_back(history);
    }
    const uint32_t point = mesh.vertex_points[v] = table[slot];
    mesh.siblings[v] = std::exchange(mesh.last_vertices[point], v);
    mesh.flags[point] |= shared[patch_point] != 0 ? kLocked : 0;
    mesh.history[point].merge(history);
  }
}

/// Points at one place that move apart, such as closed lips, must not part at rest.
void pinSplitPoints(GroupMesh& mesh) {
  std::vector<std::pair<uint64_t, uint32_t>> places(mesh.flags.size());
  for (uint32_t p = 0; p < places.size(); ++p) places[p] = {hashPosition(mesh.position(p)), p};
  std::ranges::sort(places);
  for (size_t i = 1; i < places.size(); ++i) {
    if (places[i].first != places[i - 1].first) continue;
    mesh.history[places[i].second].pin = mesh.history[places[i - 1].second].pin = Pin::kAnchor;
  }
}

}  // namespace

GroupMesh readGroup(const Object& object, const LevelPatch& level, std::span<const uint8_t> shared,
                    std::span<const uint32_t> meshlets) {
  GroupMesh mesh = {};
  mesh.object = &object;
  mesh.patch = &level.patch;
  listVertices(level, meshlets, mesh);
  findPoints(level, shared, mesh);
  if (object.moves()) pinSplitPoints(mesh);

  Shape& shape = mesh.shape;
  shape.corners.resize(mesh.vertex_of.size());
  for (size_t c = 0; c < shape.corners.size(); ++c)
    shape.corners[c] = mesh.vertex_points[mesh.vertex_of[c]];
  shape.alive.resize(mesh.members.size());
  mesh.repeats.assign(mesh.members.size(), 0);
  mesh.normals.resize(mesh.members.size());
  for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
    const uint32_t* p = &shape.corners[size_t{4} * t];
    shape.alive[t] = static_cast<uint8_t>(p[0] != p[1] && p[1] != p[2] && p[2] != p[0]);
    const Float4 normal = shape.normal(t);
    const float size = length(normal);
    mesh.normals[t] = size > 1e-18F ? normal / size : Float4{};
    mesh.normals[t][3] = size / 2;
  }
  findTwins(mesh);
  markRims(mesh);
  return mesh;
}

}  // namespace meshbake::lod
