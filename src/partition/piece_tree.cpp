#include "partition/piece_tree.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace meshbake {

PieceTree::PieceTree(std::vector<Sample> samples)
    : samples_(std::move(samples)),
      nodes_(2 * std::bit_ceil(divideUp(samples_.size(), kLeafSize))),
      leaf_of_(samples_.size()),
      present_(samples_.size(), 1) {
  build(1, 0, static_cast<uint32_t>(samples_.size()));
}

void PieceTree::build(uint32_t node, uint32_t begin, uint32_t end) {
  const std::span samples(samples_.data() + begin, end - begin);
  Box box;
  if (2 * node >= nodes_.size()) {
    for (const Sample& sample : samples) {
      box.add(sample.place);
      leaf_of_[sample.id] = node;
    }
  } else {
    const uint32_t half = (end - begin) / 2;
    splitSamples(samples, half);
    build(2 * node, begin, begin + half);
    build(2 * node + 1, begin + half, end);
    box = nodes_[size_t{2} * node].box;
    box.add(nodes_[2 * node + 1].box);
  }
  nodes_[node] = {box, begin, end, end - begin};
}

void PieceTree::remove(uint32_t id) {
  present_[id] = 0;
  for (uint32_t node = leaf_of_[id]; node > 0; node /= 2) --nodes_[node].present;
}

void PieceTree::gather(glm::vec3 place, uint32_t count, std::vector<uint32_t>& ids) {
  const auto key = [&](uint32_t node) {
    const Box& box = nodes_[node].box;
    const float gap = lengthSquared(glm::clamp(place, box.low, box.high) - place);
    return nodes_[node].present > 0 ? uint64_t{std::bit_cast<uint32_t>(gap)} << 32 | ~node
                                    : UINT64_MAX;
  };
  const auto push = [&](uint64_t entry) {
    if (entry == UINT64_MAX) return;
    queue_.push_back(entry);
    std::ranges::push_heap(queue_, std::greater());
  };
  ids.clear();
  queue_.clear();
  push(key(1));
  while (!queue_.empty() && ids.size() < count) {
    std::ranges::pop_heap(queue_, std::greater());
    uint32_t node = ~static_cast<uint32_t>(queue_.back());
    queue_.pop_back();
    while (2 * node < nodes_.size()) {
      const uint64_t left = key(2 * node);
      const uint64_t right = key(2 * node + 1);
      push(std::max(left, right));
      node = ~static_cast<uint32_t>(std::min(left, right));
    }
    size_t size = ids.size();
    ids.resize(size + kLeafSize);
    for (uint32_t i = nodes_[node].begin; i < nodes_[node].end; ++i) {
      ids[size] = samples_[i].id;
      size += present_[samples_[i].id];
    }
    ids.resize(size);
  }
}

}  // namespace meshbake
