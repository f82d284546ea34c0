#include "import/polygon_mesh.hpp"

#include <cstring>
#include <map>

#include "base/renumber.hpp"
#include "import/polygon.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace {

/// A layer's values for some corners, and for the vertices so far.
struct LayerView {
  const float* values;
  const uint32_t* indices;  ///< Null if corner i has value i.
  float* kept;
  size_t width;

  /// The first two floats and the last two, which between them are all.
  using Bits = std::array<uint64_t, 2>;

  [[nodiscard]] Bits load(const float* value) const {
    Bits bits = {};
    std::memcpy(bits.data(), value, sizeof(uint64_t));
    std::memcpy(&bits[1], value + width - 2, sizeof(uint64_t));
    return bits;
  }
  [[nodiscard]] Bits ofCorner(size_t corner) const {
    return load(values + (indices != nullptr ? indices[corner] : corner) * width);
  }
  [[nodiscard]] uint64_t difference(size_t corner, size_t vertex) const {
    const Bits given = ofCorner(corner);
    const Bits known = load(kept + vertex * width);
    return (given[0] ^ known[0]) | (given[1] ^ known[1]);
  }
  void keep(size_t corner, size_t vertex) const {
    const Bits bits = ofCorner(corner);
    std::memcpy(kept + vertex * width, bits.data(), sizeof(uint64_t));
    std::memcpy(kept + vertex * width + width - 2, &bits[1], sizeof(uint64_t));
  }
};

/// Makes one vertex of the corners of a point that agree in every layer, in order of first use. It
/// sees each corner once, so the corners' values need never be in memory together.
class PointSplitter {
 public:
  PointSplitter(size_t point_count, std::vector<Layer*> layers)
      : layers_(std::move(layers)), kept_(layers_.size()), latest_(point_count, MB_NONE) {}

  /// Turns each corner's point into its vertex, and leaves each layer with a value per vertex.
  /// Returns the point of each vertex.
  Array<uint32_t> split(std::span<uint32_t> corners) {
    const bool reads =
        std::ranges::any_of(layers_, [](const Layer* layer) { return !!layer->read; });
    constexpr size_t kReadCorners = 4 * kBlockItems;
    for (size_t first = 0; first < corners.size();) {
      const size_t end = reads ? std::min(first + kReadCorners, corners.size()) : corners.size();
      if (reads) readValues(end - first);
      for (size_t done = first; done < end;) {
        if (count_ == points_.size()) grow(done, corners.size());
        // No corner makes more than one vertex.
        const size_t count = std::min(end - done, points_.size() - count_);
        add(corners.subspan(done, count), done, done - first);
        done += count;
      }
      first = end;
    }
    resize(count_);
    for (size_t i = 0; i < layers_.size(); ++i) {
      layers_[i]->attribute.values = std::move(kept_[i]);
      layers_[i]->indices = Array<uint32_t>();
    }
    return std::move(points_);
  }

 private:
  /// A corner is compared with so many of its point's vertices. bake() welds what that misses.
  static constexpr int kMostTries = 8;

  void readValues(size_t corner_count) {
    parallelFor(layers_.size(), [&](size_t i) {
      Layer& layer = *layers_[i];
      if (!layer.read) return;
      layer.attribute.values.resize(corner_count * layer.width);
      layer.read(layer.attribute.values);
    });
  }

  void resize(size_t count) {
    const auto fit = [&](auto& array, size_t width) {
      array.reserve(count * width);
      array.resize(count * width);
    };
    fit(points_, 1);
    fit(earlier_, 1);
    for (size_t i = 0; i < layers_.size(); ++i) fit(kept_[i], layers_[i]->width);
  }

  /// Makes room for a half more vertices than the corners so far foretell.
  void grow(size_t corners_done, size_t corner_count) {
    const uint64_t expected =
        corners_done == 0 ? latest_.size() : uint64_t{count_} * corner_count / corners_done;
    resize(std::min<uint64_t>(expected + expected / 2 + 16, corner_count));
  }

  /// The corners begin at `first` of all, and at `first_read` of those that were read last.
  void add(std::span<uint32_t> corners, size_t first, size_t first_read) {
    std::vector<LayerView> views;
    views.reserve(layers_.size());
    for (size_t i = 0; i < layers_.size(); ++i) {
      const Layer& layer = *layers_[i];
      const bool indexed = !layer.indices.empty();
      const size_t skipped = indexed ? 0 : layer.read ? first_read : first;
      views.push_back({layer.attribute.values.data() + skipped * layer.width,
                       indexed ? &layer.indices[first] : nullptr, kept_[i].data(), layer.width});
    }
    // The usual cases are faster with their views in registers.
    if (views.size() == 1) return addWith(std::array{views[0]}, corners);
    if (views.size() == 2) return addWith(std::array{views[0], views[1]}, corners);
    addWith(std::span<const LayerView>(views), corners);
  }

  template <class Views>
  void addWith(const Views views, std::span<uint32_t> corners) {
    uint32_t* const latest = latest_.data();
    uint32_t* const earlier = earlier_.data();
    uint32_t* const points = points_.data();
    uint32_t count = count_;
    for (size_t corner = 0; corner < corners.size(); ++corner) {
      const uint32_t point = corners[corner];
      uint32_t vertex = latest[point];
      for (int tries = 1; vertex != MB_NONE; ++tries) {
        uint64_t difference = 0;
        for (const LayerView& view : views) difference |= view.difference(corner, vertex);
        if (difference == 0) break;
        vertex = tries < kMostTries ? earlier[vertex] : MB_NONE;
      }
      if (vertex == MB_NONE) {
        vertex = count++;
        points[vertex] = point;
        earlier[vertex] = std::exchange(latest[point], vertex);
        for (const LayerView& view : views) view.keep(corner, vertex);
      }
      corners[corner] = vertex;
    }
    count_ = count;
  }

  std::vector<Layer*> layers_;
  std::vector<Array<float>> kept_;  ///< Per layer, the vertices' values.
  Array<uint32_t> latest_;          ///< Per point, the last vertex that was made of it.
  Array<uint32_t> earlier_;         ///< Per vertex, the one before it of the same point.
  Array<uint32_t> points_;
  uint32_t count_ = 0;
};

size_t trianglesOf(const Polygons& polygons, size_t i) {
  return std::max<size_t>(polygons.sizeOf(i), 2) - 2;
}

/// The indices of all triangles. It takes the polygons' corners.
Array<uint32_t> triangulateAll(const float* positions, Polygons& polygons) {
  // Some tens of microseconds of work, even if all are quads.
  constexpr size_t kTaskTriangles = 4096;
  if (polygons.corners.size() == 3 * polygons.count() && polygons.lineCount() == 0)
    return std::move(polygons.corners);
  struct Task {
    size_t begin, end;  ///< Polygons.
    size_t first_triangle, triangles;
  };
  std::vector<Task> tasks;
  size_t triangles = 0;
  for (size_t i = 0; i < polygons.count(); triangles += tasks.back().triangles) {
    Task task = {i, i, triangles, 0};
    for (; i < polygons.count() && task.triangles < kTaskTriangles; task.end = ++i)
      task.triangles += trianglesOf(polygons, i);
    tasks.push_back(task);
  }
  // A huge polygon must not come last.
  std::ranges::stable_sort(tasks, std::greater(),
                           [](const Task& task) { return task.triangles / kTaskTriangles; });
  const Array<uint32_t> corners = std::move(polygons.corners);
  Array<uint32_t> indices(3 * triangles);
  parallelFor(tasks.size(), [&](size_t task) {
    Triangulator triangulator;
    uint32_t* out = indices.data() + 3 * tasks[task].first_triangle;
    for (size_t i = tasks[task].begin; i < tasks[task].end; ++i) {
      if (polygons.sizeOf(i) < 3) continue;
      const std::span vertices(&corners[polygons.starts[i]], polygons.sizeOf(i));
      for (const uint32_t corner : triangulator.triangulate(positions, vertices))
        *out++ = vertices[corner];
    }
  });
  return indices;
}

/// Calls visit(slot, first polygon, end, triangles) for each run of polygons that share a slot and
/// have triangles.
template <class Visit>
void forEachRun(const Polygons& polygons, std::span<const int32_t> slots, const Visit& visit) {
  const auto slot_of = [&](size_t i) { return slots.empty() ? 0 : slots[i]; };
  for (size_t begin = 0, end = 0; begin < polygons.count(); begin = end) {
    size_t triangles = 0;
    for (; end < polygons.count() && slot_of(end) == slot_of(begin); ++end)
      triangles += trianglesOf(polygons, end);
    if (triangles > 0) visit(slot_of(begin), begin, end, triangles);
  }
}

/// How many triangles each slot gets, if any.
std::map<int32_t, size_t> countTriangles(const Polygons& polygons, std::span<const int32_t> slots) {
  std::map<int32_t, size_t> counts;
  forEachRun(polygons, slots,
             [&](int32_t slot, size_t /*begin*/, size_t /*end*/, size_t triangles) {
               counts[slot] += triangles;
             });
  return counts;
}

/// Gives each part the vertices of `whole` that it uses.
void shareVertices(Context& context, const Mesh& whole, std::span<Part> parts) {
  std::vector<Array<uint32_t>> picked;
  picked.reserve(parts.size());
  for (Part& part : parts) {
    picked.push_back(renumber(part.mesh.indices, whole.vertexCount()));
    picked.back().shrink_to_fit();
    context.charge(picked.back().size() * whole.attributes.size() * 3 * sizeof(float));
  }
  parallelFor(parts.size(), [&](size_t i) {
    Mesh& mesh = parts[i].mesh;
    mesh.name = whole.name;
    mesh.morph_targets = whole.morph_targets;
    gatherVertices(whole, picked[i], mesh);
  });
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
  std::vector<Layer*> by_corner;
  for (Layer& layer : layers) {
    if (!layer.by_point) by_corner.push_back(&layer);
  }
  Array<uint32_t> points = PointSplitter(mesh.vertexCount(), by_corner).split(polygons.corners);
  gatherVertices(mesh, points, mesh);
  for (Layer& layer : layers) {
    Array<float>& values = layer.attribute.values;
    if (layer.by_point) values = gather(values, layer.width, points);
    mesh.attributes.push_back(std::move(layer.attribute));
  }
  return points;
}

std::vector<Part> makeParts(Context& context, Mesh whole, Polygons polygons,
                            std::span<const int32_t> slots,
                            std::span<const int32_t> smoothing_groups) {
  Array<uint32_t> indices = triangulateAll(whole.positions.data(), polygons);
  if (indices.empty()) return {};
  const bool marks_quads = context.needsQuads();
  std::vector<Part> parts;
  if (std::ranges::adjacent_find(slots, std::not_equal_to()) == slots.end()) {
    parts.push_back({slots.empty() ? 0 : slots[0], {}, {}});
  } else {
    for (const auto& [slot, triangles] : countTriangles(polygons, slots))
      parts.emplace_back(slot).mesh.indices.reserve(3 * triangles);
  }
  const bool divides = parts.size() > 1;

  const uint32_t* next = indices.data();
  const auto add_run = [&](int32_t slot, size_t begin, size_t end, size_t triangles) {
    Part& part = *std::ranges::lower_bound(parts, slot, {}, &Part::slot);
    if (divides) part.mesh.indices.insert(part.mesh.indices.end(), next, next + 3 * triangles);
    next += 3 * triangles;
    Array<uint32_t>& groups = part.faces.smoothing_groups;
    Array<uint8_t>& quad_starts = part.faces.quad_starts;
    for (size_t i = begin; i < end && (marks_quads || !smoothing_groups.empty()); ++i) {
      for (size_t k = 0, count = trianglesOf(polygons, i); k < count; ++k) {
        if (!smoothing_groups.empty()) groups.push_back(static_cast<uint32_t>(smoothing_groups[i]));
        if (marks_quads) quad_starts.push_back(count == 2 && k == 0 ? 1 : 0);
      }
    }
  };
  if (divides || marks_quads || !smoothing_groups.empty()) forEachRun(polygons, slots, add_run);

  if (divides) {
    indices = Array<uint32_t>();
    shareVertices(context, whole, parts);
  } else {
    parts[0].mesh = std::move(whole);
    parts[0].mesh.indices = std::move(indices);
  }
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
