#include "lod/refit.hpp"

#include <algorithm>
#include <numeric>

#include "format/format.hpp"
#include "mesh/welder.hpp"

namespace meshbake::lod {
namespace {

/// Per vertex of a triangle that is left, the point that it is at now; MB_NONE for the others.
Array<uint32_t> pointsAfter(const GroupMesh& mesh, const Shape& after) {
  Array<uint32_t> points(mesh.patch_vertices.size(), MB_NONE);
  for (uint32_t t = 0; t < after.triangleCount(); ++t) {
    for (uint32_t c = 4 * t; c < 4 * t + 3 && after.alive[t] != 0; ++c)
      points[mesh.vertex_of[c]] = after.corners[c];
  }
  return points;
}

Float4 tidy(Layer::Kind kind, Float4 fitted, Float4 original) {
  if (kind == Layer::Kind::kNormal)
    return dot(fitted, original) > 0.1F ? unitOrZero(fitted) : original;
  if (kind == Layer::Kind::kColor)
    return min(max(fitted, min(original, Float4{})), max(original, Float4{1, 1, 1, 1}));
  constexpr Float4 kMost = {kFarthestUv, kFarthestUv, kFarthestUv, kFarthestUv};
  return max(min(fitted, kMost), -kMost);
}

void copyField(const Field& from, const int32_t* from_words, const Field& to, int32_t* to_words) {
  if (from.step == to.step) {
    std::copy_n(from_words + from.offset, format::wordCount(to.stored), to_words + to.offset);
  } else {
    to.encode(from.decode(from_words), to_words);
  }
}

/// Gives a vertex the fields that belong to its point, from a vertex that began there.
void copyMotion(const GroupMesh& mesh, uint32_t from, const VertexLayout& layout, int32_t* words) {
  auto source = mesh.layoutOf(from).fields.begin();
  for (const Field& field : layout.fields) {
    if (!isMotion(field)) continue;
    while (!isMotion(*source)) ++source;
    copyField(*source++, mesh.words(from), field, words);
  }
}

/// Turns the tangent to be at right angles to the normal again.
void straightenTangent(const VertexLayout& layout, int32_t* words) {
  if (layout.fields.size() < 2 || layout.fields[0].stored.semantic != MB_NORMAL ||
      layout.fields[1].stored.semantic != MB_TANGENT) {
    return;
  }
  const Float4 normal = load3(layout.fields[0].decode(words).data());
  const auto tangent = std::bit_cast<Float4>(layout.fields[1].decode(words));
  Float4 straight = unitOrZero(tangent - normal * dot(normal, tangent));
  if (lengthSquared(straight) == 0) return;
  straight = unitOrZero(Float4{straight[0], straight[1], straight[2], 0});
  straight[3] = tangent[3];
  layout.fields[1].encode(std::bit_cast<std::array<float, 4>>(straight), words);
}

}  // namespace

Refit::Refit(const GroupMesh& mesh, const Collapsed& after, Layer& layer)
    : layer_(&layer),
      values_(mesh.patch_vertices.size(), Float4{}),
      exact_(values_.size(), MB_NONE) {
  const Array<uint32_t> points = pointsAfter(mesh, after.shape);
  for (uint32_t v = 0; v < values_.size(); ++v) {
    const uint32_t point = points[v];
    const Field* field = layer.field(mesh.vertex_members[v]);
    if (point == MB_NONE || field == nullptr) continue;
    const uint32_t wedge = layer.wedge(v);
    // Other groups have a locked point's values too.
    if (mesh.vertex_points[wedge] == point && after.moved[point] == 0 &&
        (!layer.wasJoined(wedge) || (mesh.flags[point] & kLocked) != 0)) {
      exact_[v] = wedge;
      values_[v] = layer.value(wedge);
      continue;
    }
    values_[v] = tidy(kind(), layer.fit(wedge, after.shape.points[point]), layer.value(wedge));
    if (kind() != Layer::Kind::kUv) continue;
    Field alone = *field;
    alone.offset = 0;
    std::array<int32_t, 4> words = {};
    alone.encode(std::bit_cast<std::array<float, 4>>(values_[v]), words.data());
    values_[v] = std::bit_cast<Float4>(alone.decode(words.data()));
  }
}

void Refit::store(const GroupMesh& mesh, uint32_t vertex, int32_t* words) const {
  const Field* field = layer_->field(mesh.vertex_members[vertex]);
  if (field == nullptr) return;
  const uint32_t exact = exact_[vertex];
  if (exact == MB_NONE)
    return field->encode(std::bit_cast<std::array<float, 4>>(values_[vertex]), words);
  copyField(*layer_->field(mesh.vertex_members[exact]), mesh.words(exact), *field, words);
}

namespace {

class Rebuilder {
 public:
  Rebuilder(const GroupMesh& mesh, const Collapsed& after, std::span<const Refit> refits)
      : mesh_(mesh),
        after_(after),
        refits_(refits),
        layout_(mesh.object->layout()),
        welder_(mesh.patch_vertices.size(), layout_, false),
        ids_(mesh.patch_vertices.size(), MB_NONE),
        latest_(mesh.flags.size(), MB_NONE),
        earlier_(ids_.size()),
        words_(layout_.stride) {}

  Rebuilt run(std::span<const TriangleBounds> bounds) {
    // First the vertices that began at their point, so that the others take after them.
    const Array<uint32_t> points = pointsAfter(mesh_, after_.shape);
    for (const bool native : {true, false}) {
      for (uint32_t v = 0; v < points.size(); ++v) {
        if (points[v] != MB_NONE && (points[v] == mesh_.vertex_points[v]) == native)
          addVertex(v, points[v]);
      }
    }
    Rebuilt out = {welder_.finish(), {}, {}, {}, {}};
    out.history.resize(out.patch.sources.size());

    out.stretches.resize(out.patch.vertexCount(), 0);
    std::vector<uint32_t> order;
    for (uint32_t t = 0; t < after_.shape.triangleCount(); ++t) {
      if (after_.shape.alive[t] != 0) order.push_back(t);
    }
    if (mesh_.object->members.size() > 1)
      std::ranges::stable_sort(order, {}, [&](uint32_t t) { return mesh_.members[t]; });
    out.indices.reserve(3 * order.size());
    for (const uint32_t t : order) {
      std::array<uint32_t, 3> vertices = {};
      for (uint32_t k = 0; k < 3; ++k) {
        vertices[k] = ids_[mesh_.vertex_of[4 * t + k]];
        out.stretches[vertices[k]] =
            std::max(out.stretches[vertices[k]], bounds[t].stretch / mesh_.space.scale);
        const PointHistory& old = mesh_.history[after_.shape.corners[4 * t + k]];
        const bool locked = (mesh_.flags[after_.shape.corners[4 * t + k]] & kLocked) != 0;
        out.history[out.patch.point_of[vertices[k]]].merge(
            {bounds[t].error / mesh_.space.scale,
             after_.rooms[after_.shape.corners[4 * t + k]] / mesh_.space.scale,
             locked ? old.pin : Pin::kNone});
      }
      out.add(mesh_.members[t], vertices);
    }
    return out;
  }

 private:
  /// Whether two vertices at a point differ only in what is not refitted, and not in handedness.
  [[nodiscard]] bool alike(uint32_t a, uint32_t b) const {
    if (mesh_.vertex_members[a] != mesh_.vertex_members[b]) return false;
    for (const Field& field : mesh_.layoutOf(a).fields) {
      if (field.stored.semantic == MB_TANGENT &&
          field.decode(mesh_.words(a))[3] != field.decode(mesh_.words(b))[3])
        return false;
    }
    return std::ranges::all_of(refits_, [&](const Refit& refit) { return refit.same(a, b); });
  }

  void addVertex(uint32_t v, uint32_t point) {
    const bool native = point == mesh_.vertex_points[v];
    constexpr int kMostCompared = 16;
    uint32_t other = native ? MB_NONE : latest_[point];
    for (int n = 0; other != MB_NONE && n < kMostCompared; ++n, other = earlier_[other]) {
      if (!alike(v, other)) continue;
      ids_[v] = ids_[other];
      return;
    }
    earlier_[v] = std::exchange(latest_[point], v);
    std::copy_n(mesh_.words(v), words_.size(), words_.data());
    const VertexLayout& layout = mesh_.layoutOf(v);
    const int32_t normal_before = words_.empty() ? 0 : words_[0];
    for (const Refit& refit : refits_) refit.store(mesh_, v, words_.data());
    if (!words_.empty() && (words_[0] != normal_before || !native))
      straightenTangent(layout, words_.data());
    if (!native && mesh_.object->moves()) {
      const uint32_t model = mesh_.last_vertices[point];
      copyMotion(mesh_, model, layout, words_.data());
      if (layout_.tagged) words_.back() = mesh_.words(model)[words_.size() - 1];
    }
    const glm::vec3 position =
        after_.moved[point] != 0 ? after_.positions[point] : mesh_.position(point);
    // Points that only rounding joins stay two if they move apart.
    const Patch& patch = *mesh_.patch;
    const glm::vec3 source =
        mesh_.object->moves()
            ? patch.sources[patch.point_of[mesh_.patch_vertices[mesh_.last_vertices[point]]]]
            : position;
    ids_[v] = welder_.add(source, words_.data(), [&] { return position; });
  }

  const GroupMesh& mesh_;
  const Collapsed& after_;
  std::span<const Refit> refits_;
  VertexLayout layout_;
  Welder welder_;
  Array<uint32_t> ids_;      ///< Per vertex, in the new patch.
  Array<uint32_t> latest_;   ///< Per point, a vertex that was added there.
  Array<uint32_t> earlier_;  ///< Per such vertex, the one before it.
  std::vector<int32_t> words_;
};

}  // namespace

Rebuilt rebuild(const GroupMesh& mesh, const Collapsed& after, std::span<const Refit> refits,
                std::span<const TriangleBounds> bounds) {
  return Rebuilder(mesh, after, refits).run(bounds);
}

}  // namespace meshbake::lod
