#include "preview/drawn_meshlet.hpp"

#include <algorithm>
#include <utility>

#include "base/parallel.hpp"

namespace meshbake::preview {
namespace {

/// Whether a stretch may reach a point of the image, given from -1 to 1.
bool mayCover(const shared::World& world, const Stretch& stretch, glm::vec2 point) {
  const auto [x, y, w] = clipRowsOf(world, world.draw, stretch.placement);
  const MbGroupRecord& group = world.groups.at[stretch.group];
  const MbSphere sphere =
      posedSphere(instanceOf(world, stretch.placement), group.center, group.radius);
  return std::ranges::none_of(
      std::array{x - point.x * w, point.x * w - x, y - point.y * w, point.y * w - y},
      [&](glm::vec4 plane) { return shared::planeCulls(sphere, plane); });
}

}  // namespace

shading::Vertex DrawnMeshlet::vertex(uint32_t vertex) const {
  return fetchVertex(*world_, from_, vertex);
}

shading::Triangle DrawnMeshlet::triangle(uint32_t triangle) const {
  return fetchTriangle(*world_, from_, triangle);
}

MeshletList::MeshletList(const Model& model, const Settings& settings,
                         std::optional<glm::uvec2> pixel)
    : tables_(model, settings.pose, settings.hidden), pages_(model.info().page_count) {
  tables_.link(world_, [](auto records) { return records.data(); });
  aim(world_, model, settings);
  stretches_ = findStretches(model, world_);
  if (pixel) {
    const glm::vec2 point = (glm::vec2(*pixel) + 0.5F) / world_.look.half_size - 1.0F;
    std::erase_if(stretches_, [&](const Stretch& it) { return !mayCover(world_, it, point); });
  }
  std::vector<uint32_t> needed;
  std::vector<bool> is_needed(pages_.size());
  for (const Stretch& stretch : stretches_) {
    const MbGroupRecord& group = world_.groups.at[stretch.group];
    first_numbers_.push_back(std::exchange(size_, size_ + meshletCountOf(group)));
    if (!is_needed[group.page]) needed.push_back(group.page);
    is_needed[group.page] = true;
  }
  model.decodeEach(needed,
                   [&](size_t i, Array<uint32_t> words) { pages_[needed[i]] = std::move(words); });
}

DrawnMeshlet MeshletList::inStretch(size_t stretch, uint32_t offset) const {
  const auto [placement, index] = stretches_[stretch];
  const MbGroupRecord& group = world_.groups.at[index];
  DrawnMeshlet drawn;
  drawn.number = first_numbers_[stretch] + offset;
  drawn.placement = placement;
  drawn.world_ = &world_;
  drawn.cluster_ = {.placement = placement, .meshlet = firstMeshletOf(group) + offset};
  drawn.id_ = world_.group_facts.at[index].first_id + offset;
  drawn.from_ = fetcherOf(world_, pages_[group.page].data(), drawn.cluster_);
  return drawn;
}

DrawnMeshlet MeshletList::at(uint32_t number) const {
  const auto first = std::ranges::upper_bound(first_numbers_, number) - 1;
  return inStretch(first - first_numbers_.begin(), number - *first);
}

void MeshletList::forEach(const std::function<void(const DrawnMeshlet&)>& visit) const {
  constexpr size_t kBlockStretches = 4;
  parallelBlocks(stretches_.size(), kBlockStretches, [&](size_t begin, size_t end) {
    for (size_t stretch = begin; stretch < end; ++stretch) {
      const uint32_t placement = stretches_[stretch].placement;
      const MbGroupRecord& group = world_.groups.at[stretches_[stretch].group];
      const shared::Sight sight = sightOf(world_, placement);
      const uint32_t* const page = pages_[group.page].data();
      for (uint32_t offset = 0; offset < meshletCountOf(group); ++offset) {
        const shared::Cluster cluster = {.placement = placement,
                                         .meshlet = firstMeshletOf(group) + offset};
        const uint32_t source = sourceOf(world_, page, cluster);
        if ((source == MB_NONE || !groupShows(sight, world_.groups.at[source])) &&
            cullVerdict(sight, boundsOf(world_, page, cluster)) == shared::kDrawn) {
          visit(inStretch(stretch, offset));
        }
      }
    }
  });
}

}  // namespace meshbake::preview
