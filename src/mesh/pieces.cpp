// Vertices are labelled with sets. Most triangles then find one label at their corners, and need no
// search for the root of a set.

#include "mesh/pieces.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace meshbake {

uint32_t Pieces::Sets::root(uint32_t set) {
  while (all[set].parent != set) set = all[set].parent = all[all[set].parent].parent;
  return set;
}

uint32_t Pieces::Sets::join(uint32_t a, uint32_t b) {
  if (a == 0 || b == 0 || a == b) return a | b;
  const auto [low, high] = std::minmax({root(a), root(b)});
  all[low].start = std::min(all[low].start, all[high].start);
  return all[high].parent = low;
}

inline uint32_t Pieces::Sets::add(uint32_t triangle, const uint32_t* corners, uint32_t* labels) {
  const uint32_t a = all[labels[corners[0]]].parent;
  const uint32_t b = all[labels[corners[1]]].parent;
  const uint32_t c = all[labels[corners[2]]].parent;
  uint32_t set = a | b | c;
  if (set == 0) {
    set = static_cast<uint32_t>(all.size());
    all.push_back({triangle, set});
  } else if (std::min(a - 1, std::min(b - 1, c - 1)) + 1 != set) {
    // The least label other than 0 is not all of them together, so they differ.
    set = join(join(a, b), c);
  }
  for (const uint32_t vertex : {corners[0], corners[1], corners[2]}) labels[vertex] = set;
  return set;
}

Pieces::Pieces(const Mesh& mesh, std::span<const Slice> slices) : labels_(mesh.vertexCount()) {
  uint32_t* const labels = labels_.data();
  const uint32_t* const indices = mesh.indices.data();
  std::vector<Sets> of_slices(slices.size());
  std::vector<std::vector<uint32_t>> between(slices.size());  // By the slice of their first corner.
  parallelFor(slices.size(), [&](size_t s) {
    const VertexRange own = slices[s].vertices;
    std::fill_n(labels + own.first, own.count, 0);
    Sets sets;
    for (const std::span stretch : slices[s].stretches) {
      auto triangle = static_cast<uint32_t>((stretch.data() - indices) / 3);
      for (const uint32_t *v = stretch.data(), *end = v + stretch.size(); v != end;
           v += 3, ++triangle) {
        if (!own.holds(v[0])) continue;
        if (own.holds(v[1]) && own.holds(v[2])) {
          sets.add(triangle, v, labels);
        } else {
          between[s].push_back(triangle);
        }
      }
    }
    of_slices[s] = std::move(sets);
  });

  sets_ = std::move(of_slices[0]);
  std::vector<uint32_t> offsets(slices.size());
  for (size_t s = 1; s < slices.size(); ++s) {
    offsets[s] = static_cast<uint32_t>(sets_.all.size() - 1);
    for (const auto [start, parent] : std::span(of_slices[s].all).subspan(1))
      sets_.all.push_back({start, parent + offsets[s]});
  }
  parallelFor(slices.size() - 1, [&](size_t i) {
    const VertexRange own = slices[i + 1].vertices;
    for (uint32_t& label : std::span(labels + own.first, own.count))
      label += label != 0 ? offsets[i + 1] : 0;
  });
  for (const uint32_t triangle : flatten(std::move(between))) {
    const uint32_t set = sets_.root(sets_.add(triangle, indices + size_t{3} * triangle, labels));
    sets_.all[set].start = std::min(sets_.all[set].start, triangle);
  }
}

std::vector<uint32_t> Pieces::starts() const {
  std::vector<uint32_t> starts;
  for (uint32_t set = 1; set < sets_.all.size(); ++set) {
    if (sets_.all[set].parent == set) starts.push_back(sets_.all[set].start);
  }
  if (!std::ranges::is_sorted(starts)) std::ranges::sort(starts);
  return starts;
}

}  // namespace meshbake
