#include "lod/cell_mesh.hpp"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "base/disjoint_sets.hpp"
#include "base/matrix.hpp"
#include "lod/enclosure.hpp"
#include "mesh/grid.hpp"
#include "mesh/welder.hpp"

namespace meshbake::lod {
namespace {

uint64_t hashCell(glm::dvec3 cell) {
  uint64_t hash = 1;
  for (int axis = 0; axis < 3; ++axis)
    hash = scatter(hash ^ std::bit_cast<uint64_t>(cell[axis] + 0.0));
  return hash;
}

glm::dvec3 placeOf(const Copy& copy, glm::vec3 position) {
  return copy.matrix * glm::dvec4(position, 1);
}

/// Turns a vertex's normal and tangent with its copy.
void turnDirections(const VertexLayout& layout, const glm::dmat3& linear, int32_t* words) {
  const glm::dmat3 cofactors(glm::cross(linear[1], linear[2]), glm::cross(linear[2], linear[0]),
                             glm::cross(linear[0], linear[1]));
  const float sign = glm::dot(linear[0], cofactors[0]) < 0 ? -1 : 1;
  for (const Field& field : layout.fields) {
    if (field.stored.semantic > MB_TANGENT) break;
    const auto [x, y, z, w] = field.decode(words);
    const glm::vec3 turned = unitOrZero(field.stored.semantic == MB_NORMAL
                                            ? cofactors * glm::dvec3(x, y, z) * double{sign}
                                            : linear * glm::dvec3(x, y, z));
    field.encode({turned.x, turned.y, turned.z, w * sign}, words);
  }
}

class Merger {
 public:
  Merger(size_t most_vertices, const Object& assembly, const Contacts& contacts)
      : assembly_(assembly),
        contacts_(contacts),
        welder_(most_vertices, assembly.layout(), false),
        member_word_(assembly.memberWord()),
        words_(assembly.layout().stride) {}

  void add(const Copy& copy, const Object& object) {
    const bool mirrored = glm::determinant(glm::dmat3(copy.matrix)) < 0;
    const bool turned = glm::dmat3(copy.matrix) != glm::dmat3(std::abs(copy.matrix[0][0]));
    const auto scale = static_cast<float>(largestScale(copy.matrix));
    std::array<uint32_t, 256> ids = {};
    for (const auto& [level, m] : copy.cut->meshlets) {
      const uint32_t member = level->clusters[m].member;
      const uint32_t look = copy.looks[member];
      const VertexLayout& layout = object.members[member].layout;
      uint32_t* id = ids.data();
      for (const uint32_t v : level->meshlets.vertices(m)) {
        std::ranges::fill(words_, 0);
        std::copy_n(level->patch.wordsOf(v).data(), layout.stride, words_.data());
        if (assembly_.members.size() > 1) words_[member_word_] = static_cast<int32_t>(look);
        if (turned) turnDirections(layout, glm::dmat3(copy.matrix), words_.data());
        PointHistory history = level->history[level->patch.point_of[v]];
        const glm::dvec3 place = placeOf(copy, level->patch.positions[v]);
        // A pinned point must also meet the instances of other cells, so it stays off the grid.
        const glm::vec3 position = history.pin != Pin::kNone ? contacts_.positionOf(place)
                                                             : snapToGrid(place, assembly_.step);
        history.error = history.error * scale + copy.error + 2 * assembly_.step + contacts_.shift();
        history.room *= scale;
        *id++ = addVertex(position, history, level->stretches[v] * scale);
      }
      const std::span corners = level->meshlets.corners(m);
      for (size_t i = 0; i < corners.size(); i += 3) {
        triangles_.push_back({look,
                              {ids[corners[i]], ids[corners[i + (mirrored ? 2 : 1)]],
                               ids[corners[i + (mirrored ? 1 : 2)]]}});
      }
    }
  }

  Rebuilt finish() {
    reviveSpecks();
    Rebuilt out = {welder_.finish(), std::move(history_), std::move(stretches_), {}, {}};
    std::ranges::stable_sort(triangles_, {}, &Triangle::look);
    for (const Triangle& triangle : triangles_) out.add(triangle.look, triangle.vertices);
    return out;
  }

 private:
  struct Triangle {
    uint32_t look;
    std::array<uint32_t, 3> vertices;
  };

  /// A part that is thinner than the grid would vanish unmeasured, so it becomes one step wide.
  void reviveSpecks() {
    const Patch& patch = welder_.patch();
    // The edges, and the points, that flattened triangles have and others do not.
    std::unordered_set<uint64_t> bare;
    const auto key = [&](const Triangle& t, int k, int l) {
      const auto [low, high] =
          std::minmax(patch.point_of[t.vertices[k]], patch.point_of[t.vertices[l]]);
      return uint64_t{low} << 32 | high;
    };
    const auto remnant = [&](const Triangle& t) -> std::optional<uint64_t> {
      for (int k = 0; k < 3; ++k) {
        if (key(t, k, (k + 1) % 3) == key(t, k, k)) return key(t, k, (k + 2) % 3);
      }
      return std::nullopt;
    };
    for (const Triangle& triangle : triangles_) {
      if (const auto left = remnant(triangle)) bare.insert(*left);
    }
    for (const Triangle& triangle : triangles_) {
      if (bare.empty() || remnant(triangle)) continue;
      for (int k = 0; k < 3; ++k)
        bare.erase(key(triangle, k, k)), bare.erase(key(triangle, k, (k + 1) % 3));
    }
    for (Triangle& triangle : triangles_) {
      if (const auto left = remnant(triangle); !left || bare.erase(*left) == 0) continue;
      for (int k = 1; k < 3; ++k) {
        const uint32_t old = triangle.vertices[k];
        const glm::vec3 position = patch.positions[old] + glm::mat3(assembly_.step)[k];
        std::ranges::copy(patch.wordsOf(old), words_.begin());
        triangle.vertices[k] = addVertex(position, history_[patch.point_of[old]], stretches_[old]);
      }
    }
  }

  /// With `words_`.
  uint32_t addVertex(glm::vec3 position, PointHistory history, float stretch) {
    const uint32_t id = welder_.add(position, words_.data(), [&] { return position; });
    const uint32_t point = welder_.patch().point_of[id];
    if (id == stretches_.size()) stretches_.push_back(0);
    stretches_[id] = std::max(stretches_[id], stretch);
    if (point == history_.size()) history_.push_back(history);
    history_[point].merge(history);
    return id;
  }

  const Object& assembly_;
  const Contacts& contacts_;
  Welder welder_;
  uint32_t member_word_;
  std::vector<int32_t> words_;
  std::vector<PointHistory> history_;
  Array<float> stretches_;
  std::vector<Triangle> triangles_;
};

}  // namespace

Contacts::Contacts(std::span<const std::vector<Copy>> cells, double reach) : cell_(reach / 8) {
  for (const std::vector<Copy>& copies : cells) {
    for (const Copy& copy : copies) {
      for (const auto& [level, m] : copy.cut->meshlets) {
        for (const uint32_t v : level->meshlets.vertices(m)) {
          if (level->history[level->patch.point_of[v]].pin == Pin::kNone) continue;
          const glm::dvec3 place = placeOf(copy, level->patch.positions[v]);
          if (find(place) == nullptr)
            known_[hashCell(glm::round(place / cell_))] = {known_.size(), place};
        }
      }
    }
  }
}

/// The earliest in the place's cell, or in one that is within a quarter of a cell.
const glm::vec3* Contacts::find(glm::dvec3 place) const {
  const glm::dvec3 low = glm::round(place / cell_ - 0.25);
  const glm::dvec3 high = glm::round(place / cell_ + 0.25);
  const std::pair<uint64_t, glm::vec3>* best = nullptr;
  for (int corner = 0; corner < 8; ++corner) {
    const glm::dvec3 cell = WideBox{low, high}.corner(corner);
    if (static_cast<int>(cell.x != low.x) + 2 * static_cast<int>(cell.y != low.y) +
            4 * static_cast<int>(cell.z != low.z) !=
        corner)
      continue;
    const auto found = known_.find(hashCell(cell));
    if (found != known_.end() && (best == nullptr || found->second.first < best->first))
      best = &found->second;
  }
  return best == nullptr ? nullptr : &best->second;
}

Rebuilt mergeCopies(std::span<const Copy> copies, std::span<const Object> objects,
                    const Object& assembly, const Contacts& contacts) {
  size_t most_vertices = 0;
  for (const Copy& copy : copies) {
    for (const auto& [level, m] : copy.cut->meshlets)
      most_vertices +=
          level->meshlets.descs[m].vertexCount + 2 * level->meshlets.descs[m].primCount;
  }
  Merger merger(most_vertices, assembly, contacts);
  for (const Copy& copy : copies) merger.add(copy, objects[copy.cut->meshlets[0].level->object]);
  return merger.finish();
}

float dropEnclosedParts(Rebuilt& mesh, const Object& assembly, float error) {
  const Patch& patch = mesh.patch;
  DisjointSets parts(patch.sources.size());
  for (size_t i = 0; i < mesh.indices.size(); ++i) {
    parts.join(patch.point_of[mesh.indices[i]], patch.point_of[mesh.indices[i - i % 3]]);
  }
  size_t part_count = 0;
  for (uint32_t point = 0; point < patch.sources.size(); ++point)
    part_count += parts.find(point) == point ? 1 : 0;
  if (part_count < 2) return error;

  std::vector<Blocks> blocks;
  for (const auto& [look, end] : mesh.runs) {
    const Member& member = assembly.members[look];
    blocks.resize(end / 3, !member.opaque     ? Blocks::kNever
                           : member.two_sided ? Blocks::kBothSides
                                              : Blocks::kFront);
  }
  const OpenAir air(patch.positions, mesh.indices, blocks, error / 2);
  std::vector<bool> seen(patch.sources.size());
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    const uint32_t part = parts.find(patch.point_of[mesh.indices[i]]);
    if (seen[part]) continue;
    Box box;
    for (size_t k = 0; k < 3; ++k) box.add(patch.positions[mesh.indices[i + k]]);
    seen[part] = air.touches(box);
  }
  const Array<uint32_t> indices = std::exchange(mesh.indices, {});
  size_t i = 0;
  for (const auto& [look, end] : std::exchange(mesh.runs, {})) {
    for (; i < end; i += 3) {
      if (seen[parts.find(patch.point_of[indices[i]])])
        mesh.add(look, {indices[i], indices[i + 1], indices[i + 2]});
    }
  }
  return mesh.indices.size() < indices.size() ? air.narrowestOpening() : error;
}

}  // namespace meshbake::lod
