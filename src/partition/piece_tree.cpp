#include "partition/piece_tree.hpp"

#include <algorithm>
#include <utility>

namespace meshbake {
namespace {

/// A cut with under one sample in this many on a side would make the tree too deep.
constexpr size_t kMostLopsided = 8;

/// Moves the samples below their mean along the axis to the front, and returns how many. Unlike a
/// median this needs no branches; where it is lopsided the median is taken after all.
size_t splitAtMean(std::span<Sample> samples, int axis, float mean) {
  size_t count = 0;
  for (Sample& sample : samples) {
    const size_t below = sample.place[axis] < mean ? 1 : 0;
    std::swap(sample, samples[count]);
    count += below;
  }
  if (std::min(count, samples.size() - count) > samples.size() / kMostLopsided) return count;
  splitSamples(samples, samples.size() / 2, axis);
  return samples.size() / 2;
}

}  // namespace

PieceTree::PieceTree(std::vector<Sample> samples)
    : samples_(std::move(samples)),
      nodes_(1),
      leaf_of_(samples_.size()),
      present_(samples_.size(), 1) {
  nodes_.reserve(samples_.size() / 4 + 1);
  build(0, MB_NONE, 0, static_cast<uint32_t>(samples_.size()));
}

void PieceTree::build(uint32_t node, uint32_t parent, uint32_t begin, uint32_t end) {
  const std::span samples(samples_.data() + begin, end - begin);
  Box4 box;
  Float4 sum = {};
  for (const Sample& sample : samples) {
    const Float4 place = toFloat4(sample.place);
    box.add(place);
    sum += place;
  }
  const bool leaf = samples.size() <= kLeafSize;
  nodes_[node] = {box, begin, end, leaf ? end - begin : 2, parent, 0};
  if (leaf) {
    for (const Sample& sample : samples) leaf_of_[sample.id] = node;
    return;
  }
  const int axis = box.toBox().longestAxis();
  const auto middle = static_cast<uint32_t>(
      begin + splitAtMean(samples, axis, sum[axis] / static_cast<float>(samples.size())));
  const uint32_t children = nodes_[node].children = static_cast<uint32_t>(nodes_.size());
  nodes_.resize(children + 2);
  build(children, node, begin, middle);
  build(children + 1, node, middle, end);
}

void PieceTree::remove(uint32_t id) {
  present_[id] = 0;
  uint32_t node = leaf_of_[id];
  while (--nodes_[node].present == 0 && nodes_[node].parent != MB_NONE) {
    node = nodes_[node].parent;
  }
}

void PieceTree::gather(glm::vec3 place, uint32_t count, std::vector<uint32_t>& ids) {
  const Float4 from = toFloat4(place);
  const auto key = [&](uint32_t node) {
    const Box4& box = nodes_[node].box;
    const float gap = lengthSquared(min(max(from, box.low), box.high) - from);
    return nodes_[node].present > 0 ? uint64_t{std::bit_cast<uint32_t>(gap)} << 32 | ~node
                                    : UINT64_MAX;
  };
  size_t size = 0;
  ids.resize(count + kLeafSize + 1);
  queue_.assign(1, key(0));
  while (size < count) {
    // The queue stays so short that a scan beats a heap.
    const auto nearest = std::ranges::min_element(queue_);
    if (*nearest == UINT64_MAX) break;
    uint32_t node = ~static_cast<uint32_t>(std::exchange(*nearest, UINT64_MAX));
    while (nodes_[node].children != 0) {
      const uint64_t left = key(nodes_[node].children);
      const uint64_t right = key(nodes_[node].children + 1);
      queue_.push_back(std::max(left, right));
      node = ~static_cast<uint32_t>(std::min(left, right));
    }
    for (uint32_t i = nodes_[node].begin; i < nodes_[node].end; ++i) {
      ids[size] = samples_[i].id;
      size += present_[samples_[i].id];
    }
  }
  ids.resize(size);
}

}  // namespace meshbake
