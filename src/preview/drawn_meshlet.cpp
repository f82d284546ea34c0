#include "preview/drawn_meshlet.hpp"

#include <algorithm>
#include <tuple>

#include "base/matrix.hpp"
#include "base/parallel.hpp"

namespace meshbake::preview {
namespace {

/// Whether a segment's box may reach a point of the image, given from -1 to 1.
bool mayCover(const MbSegment& segment, const shared::ClipRows& rows, glm::dvec2 point) {
  const WideBox box{shared::toVec3(segment.box_min), shared::toVec3(segment.box_max)};
  WideBox offsets;
  for (int i = 0; i < 8; ++i) {
    const glm::dvec3 clip = project(rows, box.corner(i));
    offsets.add(glm::dvec3(glm::dvec2(clip) - point * clip.z, 0));
  }
  return offsets.low.x <= 0 && offsets.high.x >= 0 && offsets.low.y <= 0 && offsets.high.y >= 0;
}

}  // namespace

bool DrawnMeshlet::isDoubleSided() const {
  return (instance_->flags & shared::kDoubleSided) != 0;
}

const shading::Material& DrawnMeshlet::material() const {
  return model_->materials().records()[model_->placements()[placement].instance->material];
}

shading::MeshletFacts DrawnMeshlet::facts() const {
  const uint32_t source = meshlet_->lod.source;
  return {.id = meshlet_->id,
          .level = meshlet_->level,
          .flags = ((instance_->flags & shared::kMirrored) != 0 ? shading::kFactMirrored : 0) |
                   (instance_->uv_at != 0 ? shading::kFactHasUv : 0),
          .fill = static_cast<float>(triangleCount()) / uniforms_->max_triangles,
          .cone_cutoff = bounds().cutoff,
          .error = source == MB_NONE ? 0
                                     : static_cast<float>(
                                           model_->groups()[source].error *
                                           largestScale(model_->placements()[placement].matrix()))};
}

MbBounds DrawnMeshlet::bounds() const {
  return boundsOf(*instance_, *meshlet_);
}

glm::uvec3 DrawnMeshlet::corners(uint32_t triangle) const {
  return loadTriangle(pool_, *meshlet_, triangle);
}

glm::vec3 DrawnMeshlet::position(uint32_t vertex) const {
  const uint32_t at = findVertex(pool_, *instance_, *meshlet_, vertex);
  return project(instance_->draw, loadPosition(pool_, *instance_, at)) *
         glm::vec3(uniforms_->half_size / uniforms_->focal_length, 1) * glm::vec3(1, -1, -1);
}

shading::Vertex DrawnMeshlet::vertex(uint32_t vertex) const {
  const uint32_t at = findVertex(pool_, *instance_, *meshlet_, vertex);
  shading::Vertex result = shading::bareVertex(position(vertex));
  result.normal = loadNormal(pool_, *instance_, at);
  shared::Instance white = *instance_;
  white.color = glm::vec3(1);
  result.uv = glm::vec4(loadPaint(pool_, {.view = shared::kViewUv}, white, *meshlet_, at), 0);
  result.color = glm::vec4(loadPaint(pool_, {}, white, *meshlet_, at), 1);
  return result;
}

MeshletList::MeshletList(const Model& model, const Settings& settings,
                         std::optional<glm::uvec2> pixel)
    : model_(model), frame_(prepareFrame(model, settings)), pages_(model.info().page_count) {
  if (pixel) {
    const glm::dvec2 point =
        (glm::dvec2(*pixel) + 0.5) / glm::dvec2(frame_.uniforms.half_size) - 1.0;
    std::erase_if(frame_.stretches, [&](const Stretch& stretch) {
      const uint32_t mesh = model.placements()[stretch.instance].instance->mesh;
      const std::span segments = model.file().pack().segments(model.info().pages[stretch.page]);
      return std::ranges::none_of(segments, [&](const MbSegment& part) {
        return part.mesh == mesh && mayCover(part, frame_.instances[stretch.instance].draw, point);
      });
    });
  }
  std::vector<uint32_t> needed;
  for (const Stretch& stretch : frame_.stretches) {
    first_numbers_.push_back(std::exchange(size_, size_ + stretch.meshlet_count));
    if (!pages_[stretch.page].empty()) continue;
    pages_[stretch.page].resize(model.pageSlots(stretch.page));
    needed.push_back(stretch.page);
  }
  parallelFor(needed.size(), [&](size_t i) {
    Decoder decoder(model.file().pack());
    model.decode(decoder, needed[i], 0, pages_[needed[i]].data());
  });
}

DrawnMeshlet MeshletList::inStretch(size_t stretch, uint32_t offset) const {
  const Stretch& it = frame_.stretches[stretch];
  DrawnMeshlet drawn;
  drawn.number = first_numbers_[stretch] + offset;
  drawn.placement = it.instance;
  drawn.model_ = &model_;
  drawn.uniforms_ = &frame_.uniforms;
  drawn.instance_ = &frame_.instances[it.instance];
  drawn.meshlet_ = &pages_[it.page][it.first_meshlet + offset];
  drawn.pool_ = {reinterpret_cast<const uint32_t*>(pages_[it.page].data())};
  return drawn;
}

DrawnMeshlet MeshletList::at(uint32_t number) const {
  const auto first = std::ranges::upper_bound(first_numbers_, number) - 1;
  return inStretch(first - first_numbers_.begin(), number - *first);
}

void MeshletList::forEach(const std::function<void(const DrawnMeshlet&)>& visit) const {
  constexpr size_t kBlockMeshlets = 256;
  parallelBlocks(size_, kBlockMeshlets, [&](size_t begin, size_t end) {
    for (size_t number = begin; number < end; ++number) {
      const DrawnMeshlet it = at(number);
      if (isInCut(model_, *it.instance_, *it.meshlet_) &&
          cullVerdict(*it.instance_, *it.meshlet_, frame_.uniforms.culling) == shared::kDrawn) {
        visit(it);
      }
    }
  });
}

}  // namespace meshbake::preview
