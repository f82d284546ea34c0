#include "preview/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

/// Interleaves the attributes that the preview shows, each compact if its values allow.
struct VertexLayout {
  shared::Instance fields{};
  std::vector<MbAttributeBuffer> buffers;
  std::vector<uint32_t> offsets;  ///< In words, for each buffer.

  explicit VertexLayout(std::span<const MbAttribute> attributes) {
    for (const MbAttribute& attribute : attributes) {
      if (attribute.index != 0) continue;
      if (attribute.semantic == MB_POSITION) {
        add(attribute, shared::kFloatPosition);
      } else if (attribute.semantic == MB_NORMAL) {
        fields.normal_at = add(attribute, shared::kFloatNormal);
        fields.normal_step = attribute.step;
      } else if (attribute.semantic == MB_UV) {
        fields.uv_at = add(attribute, shared::kFloatUv);
        fields.uv_step = attribute.step;
      } else if (attribute.semantic == MB_COLOR) {
        fields.color_at = add(attribute, shared::kFloatColor);
        fields.color_step = attribute.step;
      }
    }
  }

  uint32_t add(const MbAttribute& attribute, uint32_t float_flag) {
    const bool compact = attribute.compact_bytes != 0;
    buffers.push_back(
        {.semantic = attribute.semantic, .format = compact ? MB_FORMAT_COMPACT : MB_FORMAT_FLOAT});
    offsets.push_back(fields.stride);
    fields.flags |= compact ? 0 : float_flag;
    fields.stride += compact ? attribute.compact_bytes / 4
                             : mbComponentCount(static_cast<MbSemantic>(attribute.semantic));
    return offsets.back();
  }
};

/// Where a page's arrays begin, in words from its start.
struct PageLayout {
  uint32_t vertex_indices, triangles, indices, vertices, end;

  PageLayout(const MbCounts& counts, uint32_t stride)
      : vertex_indices(counts.meshlets * kSlotWords),
        triangles(vertex_indices + divideUp(counts.vertex_indices, 2)),
        indices(triangles + counts.triangle_bytes / 4),
        vertices(indices + counts.triangles * 3),
        // One more vertex leaves room to move the first to a multiple of the stride.
        end(vertices + (counts.vertices + 1) * stride) {}
};

}  // namespace

glm::dmat4 Placement::matrix() const {
  glm::dmat4 result = toGlm(instance->matrix);
  result[3] += glm::dvec4(offset, 0);
  return result;
}

Model::Model(PackFile file, uint32_t copies, std::shared_ptr<const Materials> materials)
    : file_(std::move(file)),
      materials_(materials ? std::move(materials) : std::make_shared<Materials>(file_.pack())),
      copies_(copies) {
  const Pack& pack = file_.pack();
  for (const MbMesh& mesh : pack.meshes()) {
    shared::Instance fields = VertexLayout(pack.attributes(mesh)).fields;
    fields.cull_origin = mesh.cull_origin;
    fields.cull_scale = mesh.cull_scale;
    fields.grid_origin = mesh.grid_origin;
    fields.position_step = mesh.position_step;
    meshes_.push_back(fields);
    has_colors_ |= fields.color_at != 0;
  }
  for (const MbGroup& group : pack.groups()) {
    // Vulkan lets a shader assume that no number is infinite.
    groups_.push_back({.center = group.center,
                       .radius = group.radius,
                       .error = std::min(group.error, std::numeric_limits<float>::max())});
  }
  place(copies);
}

void Model::addPlacement(const MbInstance& instance, WideBox& box) {
  const bool mirrored = (instance.flags & MB_INSTANCE_MIRRORED) != 0;
  const bool double_sided = info().materials[instance.material].double_sided != 0;
  Placement placement = {
      .instance = &instance,
      .offset = glm::dvec3(0),
      .sides = (mirrored ? shared::kMirrored : 0) | (double_sided ? shared::kDoubleSided : 0)};
  const MbMesh& mesh = info().meshes[instance.mesh];
  const WideBox local{shared::toVec3(mesh.box_min), shared::toVec3(mesh.box_max)};
  const glm::dmat4 matrix = placement.matrix();
  for (int i = 0; i < 8; ++i) box.add(matrix * glm::dvec4(local.corner(i), 1));
  placement.center = matrix * glm::dvec4(local.center(), 1);
  placements_.push_back(placement);
}

void Model::place(uint32_t copies) {
  const auto is_shown = [](const MbInstance& i) { return (i.flags & MB_INSTANCE_HIDDEN) == 0; };
  const auto shown =
      static_cast<uint64_t>(std::ranges::count_if(file_.pack().instances(), is_shown));
  const uint64_t count = copies * shown;
  if (copies == 0 || count > kMaxPlacements) {
    throw Error(ErrorKind::kUsage, fmt::format("{}: {} instances to draw, where 1 to {} can be",
                                               file_.name(), count, kMaxPlacements));
  }
  placements_.reserve(count + size_t{copies} * info().assembly_instance_count);
  WideBox unused;
  for (const MbInstance& instance : file_.pack().assemblyInstances())
    addPlacement(instance, unused);
  for (const MbInstance& instance : file_.pack().instances()) {
    placement_of_.push_back(is_shown(instance) ? placements_.size() : MB_NONE);
    if (!is_shown(instance)) continue;
    addPlacement(instance, box_);
  }

  if (shown == 0) box_ = {glm::dvec3(-1), glm::dvec3(1)};  // Something for the camera to frame.
  const size_t each = placements_.size();
  const WideBox one = box_;
  const double spacing = 1.1 * std::max(one.high.x - one.low.x, one.high.z - one.low.z);
  const auto columns = static_cast<uint32_t>(std::ceil(std::sqrt(copies)));
  for (uint32_t copy = 1; copy < copies; ++copy) {
    const glm::dvec3 offset = glm::dvec3(glm::uvec3(copy % columns, 0, copy / columns)) * spacing;
    box_.add(one.high + offset);
    for (size_t i = 0; i < each; ++i) {
      const Placement& first = placements_[i];
      placements_.push_back({first.instance, offset, first.center + offset, first.sides});
    }
  }
}

uint32_t Model::pageSlots(uint32_t page) const {
  const MbPage& entry = info().pages[page];
  const uint32_t stride = meshes_[info().segments[entry.first_segment].mesh].stride;
  return divideUp(PageLayout(entry.counts, stride).end, kSlotWords);
}

uint64_t Model::totalSlots() const {
  uint64_t slots = 0;
  for (uint32_t page = 0; page < info().page_count; ++page) slots += pageSlots(page);
  return slots;
}

void Model::decode(Decoder& decoder, uint32_t page, uint32_t first_slot,
                   shared::Meshlet* out) const {
  const MbPage& entry = info().pages[page];
  VertexLayout vertex(file_.pack().attributes(entry));
  const uint32_t stride = vertex.fields.stride;
  const PageLayout layout(entry.counts, stride);
  const uint32_t first_word = first_slot * kSlotWords;
  const uint32_t vertex_offset = divideUp(first_word + layout.vertices, stride);

  auto* const words = reinterpret_cast<uint32_t*>(out);
  for (size_t i = 0; i < vertex.buffers.size(); ++i) {
    vertex.buffers[i].stride = stride * 4;
    vertex.buffers[i].data = words + (vertex_offset * stride - first_word) + vertex.offsets[i];
  }
  const auto count = static_cast<uint32_t>(entry.counts.meshlets);
  Array<MbMeshletDesc> descs(count);
  Array<MbCullRecord> cull(count);
  std::vector<MbMeshletLod> lod(count, {MB_NONE, MB_NONE});
  const MbPageBuffers buffers = {.meshlets = descs.data(),
                                 .cull = cull.data(),
                                 .lod = lod.data(),
                                 .vertex_indices = words + layout.vertex_indices,
                                 .vertex_index_bytes = 2,
                                 .triangles = words + layout.triangles,
                                 .triangle_format = MB_TRIANGLES_BYTES,
                                 .indices = words + layout.indices,
                                 .attributes = vertex.buffers.data(),
                                 .attribute_count = static_cast<uint32_t>(vertex.buffers.size()),
                                 .base_vertex_index = (first_word + layout.vertex_indices) * 2,
                                 .base_triangle_byte = (first_word + layout.triangles) * 4};
  Array<uint8_t> scratch;
  file_.check(decoder.decode(page, file_.pageBytes(page, scratch), buffers), page);

  Array<MbIndexedDraw> draws(count);
  mbClusterDraws(descs.data(), count, first_word + layout.indices, 0, draws.data(), nullptr);
  for (uint32_t i = 0; i < count; ++i) {
    out[i] = {.cull = cull[i],
              .desc = descs[i],
              .first_index = draws[i].first_index,
              .vertex_offset = vertex_offset,
              .lod = lod[i],
              .id = static_cast<uint32_t>(entry.before.meshlets + i),
              .level = lod[i].source == MB_NONE ? 0 : info().groups[lod[i].source].level + 1};
  }
}

}  // namespace meshbake::preview
