#include "preview/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

static_assert(static_cast<uint32_t>(View::kLevel) == shared::kViewLevel);

constexpr size_t kInstanceBlock = 128;

/// A camera made ready for many instances.
struct Lens {
  glm::dmat3 axes;
  glm::dvec3 eye;
  glm::dvec2 scale;  ///< From view space to clip space, whose y points down.
  double near_distance;

  Lens(const Camera& camera, Size size)
      : axes(camera.axes()),
        eye(camera.eye()),
        scale(2 * focalLength(size) / glm::dvec2(size.width, -1.0 * size.height)),
        near_distance(camera.nearDistance()) {}

  [[nodiscard]] shared::ClipRows rows(const glm::dmat4& matrix) const {
    const auto row = [&](const glm::dvec3& axis) {
      return glm::vec4(axis * glm::dmat3(matrix), dot(axis, glm::dvec3(matrix[3]) - eye));
    };
    return {row(axes[0] * scale.x), row(axes[1] * scale.y), row(-axes[2])};
  }
};

/// `threshold` is that of mbErrorShows() for a matrix that scales evenly; negative for full detail.
shared::Instance viewInstance(const Model& model, const Placement& placement, const Lens& draw,
                              const Lens& cull, double threshold) {
  shared::Instance result = model.meshFields(placement.instance->mesh);
  const glm::dmat4 matrix = placement.matrix();
  result.draw = draw.rows(matrix);
  result.cull = cull.rows(matrix);
  result.flags |= placement.sides;
  const float* color = model.info().materials[placement.instance->material].base_color;
  result.color = clamp(glm::vec3(color[0], color[1], color[2]), 0.0F, 1.0F);

  // Cofactors turn normals properly even where the matrix flattens the mesh and has no inverse.
  const glm::dmat3 linear(matrix);
  const glm::dmat3 cofactors(cross(linear[1], linear[2]), cross(linear[2], linear[0]),
                             cross(linear[0], linear[1]));
  const glm::dvec3 scales(length(linear[0]), length(linear[1]), length(linear[2]));
  const double largest = std::max({scales.x, scales.y, scales.z, 1e-100});
  const double sign = (placement.sides & shared::kMirrored) != 0 ? -1 : 1;
  const glm::dmat3 normals = transpose(draw.axes) * cofactors * (sign / (largest * largest));
  result.normal_x = normals[0];
  result.normal_y = normals[1];
  result.normal_z = normals[2];

  const glm::dvec3 eye =
      (cull.eye - glm::dvec3(matrix[3])) * cofactors / dot(linear[0], cofactors[0]);
  const bool has_eye = length(eye) < 1e18;  // Its square must fit a float.
  if (has_eye) result.eye = mbFloat3(eye.x, eye.y, eye.z);
  if (!has_eye) result.flags |= shared::kSingular;

  // At worst, the error lies along the most stretched axis and the distance along the least.
  const double evenness = std::min({scales.x, scales.y, scales.z}) / largest;
  result.lod_threshold = has_eye && threshold > 0 ? threshold * evenness : -1;
  result.lod_near = std::clamp(cull.near_distance / largest, 1e-30, 1e30);
  return result;
}

/// An instance's view as the reader takes it. A GPU may round otherwise, so the reader finds a
/// little too much.
struct ReaderView {
  std::array<glm::vec4, 4> planes;
  MbView view;

  ReaderView(const shared::Instance& instance, bool culls) {
    constexpr float kSlack = 0.999F;
    const auto& [x, y, w] = instance.cull;
    planes = {w + x, w - x, w + y, w - y};
    view = {instance.eye, instance.lod_near, instance.lod_threshold * kSlack, &planes[0].x,
            culls ? 4U : 0U};
  }
  ReaderView(const ReaderView&) = delete;
};

/// The assembly's placements, and those that it does not stand for. `view_of` takes a placement.
template <class ViewOf>
std::vector<uint32_t> choosePlacements(const Model& model, bool culls, const ViewOf& view_of) {
  const MbInfo& info = model.info();
  std::vector<uint32_t> chosen(info.cell_count == 0 ? model.placements().size() : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  std::vector<uint32_t> instances(info.cell_count == 0 ? 0 : info.instance_count);
  for (uint32_t copy = 0; copy < model.copies() && info.cell_count > 0; ++copy) {
    const auto first = static_cast<uint32_t>(model.placements().size() / model.copies() * copy);
    for (uint32_t i = 0; i < info.assembly_instance_count; ++i) chosen.push_back(first + i);
    const ReaderView view(view_of(model.placements()[first]), culls);
    const uint32_t count = mbSelectInstances(model.file().pack().get(), &view.view, nullptr,
                                             instances.data(), info.instance_count);
    for (const uint32_t instance : std::span(instances).first(count)) {
      if (model.placementOf(instance) != MB_NONE)
        chosen.push_back(first + model.placementOf(instance));
    }
  }
  return chosen;
}

class StretchFinder {
 public:
  StretchFinder(const Model& model, bool culls, std::vector<Stretch>& out)
      : model_(model), culls_(culls), out_(out) {}

  /// Returns how many meshlets it added.
  uint64_t add(uint32_t index, const shared::Instance& instance) {
    const MbInfo& info = model_.info();
    const uint32_t mesh = model_.placements()[index].instance->mesh;
    uint64_t meshlets = 0;
    const auto append = [&](const auto& part) {
      meshlets += part.meshlet_count;
      Stretch* last = out_.empty() ? nullptr : &out_.back();
      if (last != nullptr && last->instance == index && last->page == part.page &&
          last->first_meshlet + last->meshlet_count == part.first_meshlet) {
        last->meshlet_count += part.meshlet_count;
      } else {
        out_.push_back({index, part.page, part.first_meshlet, part.meshlet_count});
      }
    };
    if (model_.hasLod()) {
      for (const uint32_t group : selectGroups(mesh, instance)) append(info.groups[group]);
    } else {
      const MbMesh& entry = info.meshes[mesh];
      for (uint32_t i = 0; i < entry.segment_count; ++i) {
        append(info.segments[info.segment_refs[entry.first_segment_ref + i]]);
      }
    }
    return meshlets;
  }

 private:
  std::span<const uint32_t> selectGroups(uint32_t mesh, const shared::Instance& instance) {
    const ReaderView view(instance, culls_);
    const auto select = [&] {
      return mbSelectGroups(model_.file().pack().get(), mesh, &view.view, groups_.data(),
                            groups_.size());
    };
    const uint32_t count = select();
    if (count > groups_.size()) {
      groups_.resize(2 * count);
      select();
    }
    std::sort(groups_.begin(), groups_.begin() + count);
    return {groups_.data(), count};
  }

  const Model& model_;
  bool culls_;
  std::vector<Stretch>& out_;
  std::vector<uint32_t> groups_ = std::vector<uint32_t>(256);
};

/// The chosen placements, by their sides and then near to far, which spares the shading of
/// what is hidden.
std::vector<uint32_t> drawingOrder(const Model& model, std::span<const uint32_t> chosen,
                                   const Camera& camera) {
  // A counting sort on a float's exponent and three more bits: steps of about 9% in distance.
  constexpr uint32_t kDistanceBits = 11;
  static_assert((shared::kMirrored | shared::kDoubleSided) / shared::kMirrored == 3);
  const glm::dvec3 eye = camera.eye();
  const auto key = [&](const Placement& placement) {
    const auto gap = std::bit_cast<uint32_t>(static_cast<float>(distance(placement.center, eye)));
    return placement.sides / shared::kMirrored << kDistanceBits | gap << 1 >> (32 - kDistanceBits);
  };
  std::vector<uint32_t> next(4 << kDistanceBits);
  for (const uint32_t i : chosen) next[key(model.placements()[i])] += 1;
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  std::vector<uint32_t> order(chosen.size());
  for (const uint32_t i : chosen) order[next[key(model.placements()[i])]++] = i;
  return order;
}

shared::Uniforms uniformsOf(const Model& model, const Settings& settings) {
  const Camera& camera = settings.camera;
  const glm::dvec2 cosine = cos(glm::dvec2(camera.yaw, -camera.pitch) / 2.0);
  const glm::dvec2 sine = sin(glm::dvec2(camera.yaw, -camera.pitch) / 2.0);
  return {.view_to_world = glm::vec4(cosine.x * sine.y, sine.x * cosine.y, -sine.x * sine.y,
                                     cosine.x * cosine.y),
          .half_size = glm::vec2(settings.size.width, settings.size.height) / 2.0F,
          .focal_length = static_cast<float>(focalLength(settings.size)),
          .near_distance = static_cast<float>(camera.nearDistance()),
          .view = static_cast<uint32_t>(settings.view),
          .culling = (settings.culling.frustum ? shared::kCullFrustum : 0) |
                     (settings.culling.cone ? shared::kCullCone : 0),
          .max_triangles = model.info().max_triangles,
          .coarse_depth = settings.coarse_shading
                              ? static_cast<float>(settings.frozen.value_or(camera).distance)
                              : std::numeric_limits<float>::max()};
}

}  // namespace

Frame prepareFrame(const Model& model, const Settings& settings) {
  const Lens draw(settings.camera, settings.size);
  const Lens cull(settings.frozen.value_or(settings.camera), settings.size);
  const double threshold = settings.pixel_error / focalLength(settings.size);
  const std::span placements = model.placements();
  const auto view_of = [&](const Placement& p) {
    return viewInstance(model, p, draw, cull, threshold);
  };
  const std::vector<uint32_t> order = drawingOrder(
      model, choosePlacements(model, settings.culling.frustum, view_of), settings.camera);

  Frame frame{.uniforms = uniformsOf(model, settings)};
  frame.instances.resize(placements.size());
  std::vector<std::vector<Stretch>> found(divideUp(order.size(), kInstanceBlock));
  std::atomic<uint64_t> meshlets = 0;
  parallelBlocks(order.size(), kInstanceBlock, [&](size_t begin, size_t end) {
    StretchFinder finder(model, settings.culling.frustum, found[begin / kInstanceBlock]);
    uint64_t added = 0;
    for (size_t i = begin; i < end && meshlets + added <= kMaxFrameMeshlets; ++i) {
      const uint32_t index = order[i];
      frame.instances[index] = view_of(placements[index]);
      added += finder.add(index, frame.instances[index]);
    }
    meshlets += added;
  });
  if (meshlets > kMaxFrameMeshlets) {
    throw Error(ErrorKind::kUsage,
                fmt::format("{}: more than {} meshlets in one picture; {}", model.file().name(),
                            kMaxFrameMeshlets,
                            model.hasLod() ? "raise preview::Settings::pixel_error"
                                           : "bake it with BakeOptions::lod"));
  }

  std::vector<uint8_t> needed(model.info().page_count);
  for (const std::vector<Stretch>& block : found) {
    frame.stretches.insert(frame.stretches.end(), block.begin(), block.end());
    for (const Stretch& stretch : block) needed[stretch.page] = 1;
  }
  for (uint32_t page = 0; page < needed.size(); ++page) {
    if (needed[page] == 0) continue;
    frame.pages.push_back(page);
    frame.page_slots += model.pageSlots(page);
  }
  return frame;
}

bool isInCut(const Model& model, const shared::Instance& instance, const shared::Meshlet& meshlet) {
  const auto shows = [&](uint32_t group) { return errorShows(instance, model.groups()[group]); };
  return !model.hasLod() || (shows(meshlet.lod.group) &&
                             (meshlet.lod.source == MB_NONE || !shows(meshlet.lod.source)));
}

}  // namespace meshbake::preview
