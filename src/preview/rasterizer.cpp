// Triangles are rasterized in homogeneous coordinates, so none needs clipping: Olano and Greer,
// "Triangle Scan Conversion using 2D Homogeneous Coordinates", 1997.

#include "preview/rasterizer.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <mutex>

#include "base/parallel.hpp"
#include "preview/frame.hpp"

namespace meshbake::preview {
namespace {

using glm::dvec2;
using glm::dvec3;
using glm::vec3;

constexpr size_t kMaxMeshletVertices = 256;

/// Pixels from `first` to `last`, both included.
struct Rectangle {
  dvec2 first, last;
};

/// A pixel that a triangle covers.
struct Fragment {
  uint32_t x, y;
  float inverse_w;  ///< Larger is nearer.
  vec3 weights;     ///< Of the triangle's corners.
  glm::vec2 slope;  ///< Of inverse_w, per pixel.
  bool is_front;
};

/// A meshlet of an instance, in its decoded page.
struct MeshletRef {
  uint32_t instance_index;
  const shared::Instance& instance;
  const shared::Meshlet& meshlet;
  shared::Words pool;
};

/// Corners are (x * w, y * w, w), with x and y in pixels.
using Corners = std::array<dvec3, 3>;

/// The pixels whose centres may lie in the part of a triangle that is beyond the near plane.
Rectangle pixelBounds(const Corners& corners, double near_distance, const Rectangle& window) {
  WideBox box;
  for (int i = 0; i < 3; ++i) {
    const dvec3& from = corners[i];
    const dvec3& to = corners[(i + 1) % 3];
    if (from.z >= near_distance) box.add(from * (1 / from.z));
    if ((from.z < near_distance) != (to.z < near_distance)) {
      box.add(mix(from, to, (near_distance - from.z) / (to.z - from.z)) / near_distance);
    }
  }
  return {max(ceil(dvec2(box.low) - 0.5), window.first),
          min(floor(dvec2(box.high) - 0.5), window.last)};
}

template <class Visit>
void scanTriangle(const Corners& corners, uint32_t flags, double near_distance,
                  const Rectangle& window, const Visit& visit) {
  // Neighbours get exactly opposite numbers for their shared edge, so no pixel falls between them.
  std::array edges = {cross(corners[1], corners[2]), cross(corners[2], corners[0]),
                      cross(corners[0], corners[1])};
  const double volume = dot(edges[0], corners[0]);
  const bool is_front = (volume < 0) != ((flags & shared::kMirrored) != 0);
  if (!std::isnormal(volume) || (!is_front && (flags & shared::kDoubleSided) == 0)) return;
  const Rectangle bounds = pixelBounds(corners, near_distance, window);
  if (!(bounds.first.x <= bounds.last.x && bounds.first.y <= bounds.last.y)) return;

  for (dvec3& edge : edges) edge *= volume < 0 ? -1.0 : 1.0;
  const double scale = 1 / std::abs(volume);
  const glm::vec2 slope = (edges[0] + edges[1] + edges[2]) * scale;
  const dvec3 per_x(edges[0].x, edges[1].x, edges[2].x);
  for (auto y = static_cast<uint32_t>(bounds.first.y); y <= bounds.last.y; ++y) {
    // Narrowing each row keeps long, thin triangles cheap.
    dvec3 row;
    double first = bounds.first.x;
    double last = bounds.last.x;
    for (int i = 0; i < 3; ++i) {
      row[i] = edges[i].y * (y + 0.5) + edges[i].z;
      if (per_x[i] > 0) first = std::max(first, -row[i] / per_x[i] - 1);
      if (per_x[i] < 0) last = std::min(last, -row[i] / per_x[i]);
    }
    if (first > last) continue;
    for (auto x = static_cast<uint32_t>(first); x <= last; ++x) {
      const dvec3 sides = per_x * (x + 0.5) + row;
      const double sum = sides.x + sides.y + sides.z;
      if (sides.x < 0 || sides.y < 0 || sides.z < 0 || sum * scale * near_distance > 1) continue;
      if (sum > 0) visit({x, y, static_cast<float>(sum * scale), sides / sum, slope, is_front});
    }
  }
}

/// Calls visit(fragment, where the triangle's vertices begin) for all of a meshlet's fragments.
template <class Visit>
void scanMeshlet(const shared::Uniforms& uniforms, const MeshletRef& ref, const Rectangle& window,
                 const Visit& visit) {
  std::array<uint32_t, kMaxMeshletVertices> vertices;
  std::array<dvec3, kMaxMeshletVertices> points;
  for (uint32_t i = 0; i < ref.meshlet.desc.vertexCount; ++i) {
    vertices[i] = findVertex(ref.pool, ref.instance, ref.meshlet, i);
    const dvec3 clip =
        project(ref.instance.draw, loadPosition(ref.pool, ref.instance, vertices[i]));
    points[i] = dvec3((dvec2(clip) + clip.z) * dvec2(uniforms.half_size), clip.z);
  }
  for (uint32_t i = 0; i < ref.meshlet.desc.primCount; ++i) {
    const glm::uvec3 local = loadTriangle(ref.pool, ref.meshlet, i);
    const glm::uvec3 at(vertices[local.x], vertices[local.y], vertices[local.z]);
    scanTriangle({points[local.x], points[local.y], points[local.z]}, ref.instance.flags,
                 uniforms.near_distance, window,
                 [&](const Fragment& fragment) { visit(fragment, at); });
  }
}

/// Calls visit(MeshletRef) on any thread for each meshlet that is drawn. A page is in memory only
/// while it is drawn.
template <class Visit>
void forEachMeshlet(const Model& model, Frame& frame, const Visit& visit) {
  std::ranges::sort(frame.stretches, {}, &Stretch::page);
  parallelFor(frame.pages.size(), [&](size_t index) {
    const uint32_t page = frame.pages[index];
    const auto stretches = std::ranges::equal_range(frame.stretches, page, {}, &Stretch::page);
    if (stretches.empty()) return;
    Array<shared::Meshlet> slots(model.pageSlots(page));
    Decoder decoder(model.file().pack());
    model.decode(decoder, page, 0, slots.data());
    const shared::Words pool = {reinterpret_cast<const uint32_t*>(slots.data())};
    parallelBlocks(stretches.size(), 4, [&](size_t begin, size_t end) {
      for (const Stretch& stretch : std::span(stretches).subspan(begin, end - begin)) {
        const shared::Instance& instance = frame.instances[stretch.instance];
        for (const shared::Meshlet& meshlet :
             std::span(slots).subspan(stretch.first_meshlet, stretch.meshlet_count)) {
          if (isInCut(model, instance, meshlet) &&
              cullVerdict(instance, meshlet, frame.uniforms.culling) == shared::kDrawn) {
            visit(MeshletRef{stretch.instance, instance, meshlet, pool});
          }
        }
      }
    });
  });
}

Pixel shadeFragment(const shared::Uniforms& uniforms, const MeshletRef& ref,
                    const Fragment& fragment, glm::uvec3 vertices) {
  vec3 normal(0);
  vec3 paint(0);
  for (int i = 0; i < 3; ++i) {
    normal += fragment.weights[i] * loadNormal(ref.pool, ref.instance, vertices[i]);
    paint +=
        fragment.weights[i] * loadPaint(ref.pool, uniforms, ref.instance, ref.meshlet, vertices[i]);
  }
  if (!fragment.is_front) normal = -normal;
  if (normal == vec3(0)) {
    normal = faceNormal(uniforms, glm::vec2(fragment.x, fragment.y) + 0.5F, fragment.inverse_w,
                        fragment.slope);
  }
  const vec3 color = shade(uniforms, normal, paint);
  const auto level = [](float value) {
    return static_cast<uint8_t>(value > 0 ? std::min(value, 1.0F) * 255 + 0.5F : 0);
  };
  return {level(color.r), level(color.g), level(color.b), 255};
}

/// Whether a segment's box may reach a point of the image, given from -1 to 1.
bool mayCover(const MbSegment& segment, const shared::ClipRows& rows, dvec2 point) {
  const WideBox box{shared::toVec3(segment.box_min), shared::toVec3(segment.box_max)};
  WideBox offsets;
  for (int i = 0; i < 8; ++i) {
    const dvec3 clip = project(rows, box.corner(i));
    offsets.add(dvec3(dvec2(clip) - point * clip.z, 0));
  }
  return offsets.low.x <= 0 && offsets.high.x >= 0 && offsets.low.y <= 0 && offsets.high.y >= 0;
}

}  // namespace

Image rasterize(const Model& model, const Settings& settings) {
  Frame frame = prepareFrame(model, settings);
  Image image(settings.size);
  const Rectangle window = {dvec2(0), dvec2(image.size.width - 1, image.size.height - 1)};

  // Depth above colour in one word: the largest wins, in whatever order the threads come.
  Array<uint64_t> samples(image.pixels.size(), std::bit_cast<uint32_t>(kBackground));
  forEachMeshlet(model, frame, [&](const MeshletRef& ref) {
    scanMeshlet(frame.uniforms, ref, window, [&](const Fragment& fragment, glm::uvec3 vertices) {
      const std::atomic_ref sample(samples[size_t{fragment.y} * image.size.width + fragment.x]);
      const uint64_t depth = std::bit_cast<uint32_t>(fragment.inverse_w);
      uint64_t old = sample.load(std::memory_order_relaxed);
      if (depth < old >> 32) return;
      const uint64_t ours = depth << 32 | std::bit_cast<uint32_t>(shadeFragment(
                                              frame.uniforms, ref, fragment, vertices));
      while (ours > old && !sample.compare_exchange_weak(old, ours, std::memory_order_relaxed)) {
      }
    });
  });
  std::ranges::transform(samples, image.pixels.begin(), [](uint64_t sample) {
    return std::bit_cast<Pixel>(static_cast<uint32_t>(sample));
  });
  return image;
}

std::optional<PickedMeshlet> pick(const Model& model, const Settings& settings, uint32_t x,
                                  uint32_t y) {
  Frame frame = prepareFrame(model, settings);
  const dvec2 pixel(x, y);
  const dvec2 point = (pixel + 0.5) / dvec2(frame.uniforms.half_size) - 1.0;
  std::erase_if(frame.stretches, [&](const Stretch& stretch) {
    const uint32_t mesh = model.placements()[stretch.instance].instance->mesh;
    return std::ranges::none_of(
        model.file().pack().segments(model.info().pages[stretch.page]), [&](const MbSegment& part) {
          return part.mesh == mesh && mayCover(part, frame.instances[stretch.instance].draw, point);
        });
  });

  std::mutex mutex;
  float nearest = 0;
  std::optional<PickedMeshlet> picked;
  forEachMeshlet(model, frame, [&](const MeshletRef& ref) {
    scanMeshlet(frame.uniforms, ref, {pixel, pixel}, [&](const Fragment& fragment, glm::uvec3) {
      const std::scoped_lock lock(mutex);
      if (fragment.inverse_w <= nearest) return;
      nearest = fragment.inverse_w;
      picked = {model.placements()[ref.instance_index], ref.meshlet,
                boundsOf(ref.instance, ref.meshlet)};
    });
  });
  return picked;
}

}  // namespace meshbake::preview
