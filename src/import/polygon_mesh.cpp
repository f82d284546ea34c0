#include "import/polygon_mesh.hpp"

#include <bit>
#include <cstring>
#include <map>

#include "base/geometry.hpp"
#include "import/polygon.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace {

/// Reads a layer's values by corner, as bits.
class CornerValues {
 public:
  explicit CornerValues(const Layer& layer)
      : values_(layer.attribute.values.data()),
        indices_(layer.indices.empty() ? nullptr : layer.indices.data()),
        width_(layer.width) {}

  /// The first two floats and the last two, which between them are all.
  std::pair<uint64_t, uint64_t> operator[](size_t corner) const {
    const float* value = values_ + (indices_ != nullptr ? indices_[corner] : corner) * width_;
    std::pair<uint64_t, uint64_t> bits;
    std::memcpy(&bits.first, value, sizeof(uint64_t));
    std::memcpy(&bits.second, value + width_ - 2, sizeof(uint64_t));
    return bits;
  }

 private:
  const float* values_;
  const uint32_t* indices_;
  size_t width_;
};

/// Merges the corners of a point that agree in every layer. See mergeCorners().
Array<uint32_t> mergeByPoint(std::span<const uint32_t> points, size_t point_count,
                             std::span<const CornerValues> layers, std::span<uint32_t> vertices) {
  // Few points have more than four different corners.
  constexpr int kWayBits = 2;
  const int way_bits = layers.empty() ? 0 : kWayBits;
  Array<uint8_t> ways(points.size());
  parallelBlocks(ways.size(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t corner = begin; corner < end; ++corner) {
      uint64_t hash = 0;
      for (const CornerValues& layer : layers) hash = mixHash(hash, layer[corner].first);
      ways[corner] = static_cast<uint8_t>(hash >> (64 - kWayBits));
    }
  });
  return mergeCorners(
      vertices, point_count << way_bits,
      [&](uint32_t corner) { return (size_t{points[corner]} << way_bits) + ways[corner]; },
      [&](uint32_t a, uint32_t b) {
        uint64_t difference = 0;
        for (const CornerValues& layer : layers)
          difference |= (layer[a].first ^ layer[b].first) | (layer[a].second ^ layer[b].second);
        return difference == 0;
      });
}

Array<uint32_t> lookUp(std::span<const uint32_t> table, std::span<const uint32_t> keys) {
  Array<uint32_t> found(keys.size());
  parallelBlocks(keys.size(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) found[i] = table[keys[i]];
  });
  return found;
}

size_t trianglesOf(const Polygons& polygons, size_t i) {
  return std::max<size_t>(polygons.sizeOf(i), 2) - 2;
}

/// The indices of all triangles. It may take the polygons' corners.
Array<uint32_t> triangulateAll(const float* positions, Polygons& polygons) {
  // Some tens of microseconds of work, even if all are quads.
  constexpr size_t kTaskTriangles = 4096;
  if (polygons.corners.size() == 3 * polygons.count() && polygons.lineCount() == 0)
    return std::move(polygons.corners);
  struct Cut {
    size_t polygon;
    size_t triangle;
  };
  std::vector<Cut> cuts = {{0, 0}};
  size_t triangles = 0;
  for (size_t i = 0; i < polygons.count(); ++i) {
    triangles += trianglesOf(polygons, i);
    if (triangles - cuts.back().triangle >= kTaskTriangles || i + 1 == polygons.count())
      cuts.push_back({i + 1, triangles});
  }
  Array<uint32_t> indices(3 * triangles);
  parallelFor(cuts.size() - 1, [&](size_t task) {
    Triangulator triangulator;
    uint32_t* out = indices.data() + 3 * cuts[task].triangle;
    for (size_t i = cuts[task].polygon; i < cuts[task + 1].polygon; ++i) {
      if (polygons.sizeOf(i) < 3) continue;
      const std::span vertices(&polygons.corners[polygons.starts[i]], polygons.sizeOf(i));
      for (const uint32_t corner : triangulator.triangulate(positions, vertices))
        *out++ = vertices[corner];
    }
  });
  return indices;
}

}  // namespace

size_t Polygons::lineCount() const {
  size_t lines = 0;
  for (size_t i = 0; i < count(); ++i) lines += sizeOf(i) < 3 ? 1 : 0;
  return lines;
}

Array<uint32_t> Polygons::owners() const {
  Array<uint32_t> found(corners.size());
  parallelBlocks(count(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i)
      std::fill_n(found.data() + starts[i], sizeOf(i), static_cast<uint32_t>(i));
  });
  return found;
}

Array<uint32_t> applyLayers(Mesh& mesh, Polygons& polygons, std::vector<Layer> layers) {
  std::vector<CornerValues> by_corner;
  for (const Layer& layer : layers) {
    if (!layer.by_point) by_corner.emplace_back(layer);
  }
  Array<uint32_t> vertices(polygons.corners.size());
  const Array<uint32_t> first_corners =
      mergeByPoint(polygons.corners, mesh.vertexCount(), by_corner, vertices);
  Array<uint32_t> points = lookUp(polygons.corners, first_corners);
  polygons.corners = std::move(vertices);
  gatherVertices(mesh, points, mesh);
  for (Layer& layer : layers) {
    Array<float>& values = layer.attribute.values;
    if (layer.by_point || layer.indices.empty()) {
      values = gather(values, layer.width, layer.by_point ? points : first_corners);
    } else {
      values = gather(values, layer.width, lookUp(layer.indices, first_corners));
    }
    mesh.attributes.push_back(std::move(layer.attribute));
  }
  return points;
}

std::vector<Part> makeParts(Context& context, Mesh whole, Polygons polygons,
                            std::span<const int32_t> slots,
                            std::span<const int32_t> smoothing_groups) {
  Array<uint32_t> indices = triangulateAll(whole.positions.data(), polygons);
  if (indices.empty()) return {};
  const bool one_slot = std::ranges::adjacent_find(slots, std::not_equal_to()) == slots.end();
  const bool marks_quads = context.needsQuads();

  std::map<int32_t, Part> by_slot;
  const auto part_of = [&](size_t polygon) {
    const int32_t slot = slots.empty() ? 0 : slots[polygon];
    return &by_slot.try_emplace(slot, Part{slot, {}, {}}).first->second;
  };
  Part* part = one_slot ? part_of(0) : nullptr;
  if (!one_slot || marks_quads || !smoothing_groups.empty()) {
    const uint32_t* next = indices.data();
    for (size_t i = 0; i < polygons.count(); ++i) {
      const size_t count = trianglesOf(polygons, i);
      if (count == 0) continue;
      if (!one_slot && (part == nullptr || part->slot != slots[i])) part = part_of(i);
      Array<uint32_t>& groups = part->faces.smoothing_groups;
      Array<uint8_t>& quad_starts = part->faces.quad_starts;
      for (size_t k = 0; k < count; ++k, next += 3) {
        if (!smoothing_groups.empty()) groups.push_back(static_cast<uint32_t>(smoothing_groups[i]));
        if (marks_quads) quad_starts.push_back(count == 2 && k == 0 ? 1 : 0);
        if (!one_slot) part->mesh.indices.insert(part->mesh.indices.end(), next, next + 3);
      }
    }
  }

  std::vector<Part> parts;
  parts.reserve(by_slot.size());
  for (auto& [slot, found] : by_slot) parts.push_back(std::move(found));
  if (one_slot) {
    parts[0].mesh = std::move(whole);
    parts[0].mesh.indices = std::move(indices);
    return parts;
  }
  parallelFor(parts.size(), [&](size_t i) {
    Mesh& mesh = parts[i].mesh;
    const Array<uint32_t> picked = compactIndices(mesh.indices);
    context.charge(picked.size() * whole.attributes.size() * 3 * sizeof(float));
    mesh.name = whole.name;
    mesh.morph_targets = whole.morph_targets;
    gatherVertices(whole, picked, mesh);
  });
  return parts;
}

uint32_t addPart(Context& context, Part& part) {
  std::vector<Mesh>& meshes = context.model.scene.meshes;
  meshes.push_back(std::move(part.mesh));
  context.faces.push_back(std::move(part.faces));
  return static_cast<uint32_t>(meshes.size() - 1);
}

void flipV(std::span<float> uvs) {
  for (size_t i = 1; i < uvs.size(); i += 2) uvs[i] = 1 - uvs[i];
}

}  // namespace meshbake::import
