#include "quantize/matrix_ids.hpp"

#include <bit>

#include "base/geometry.hpp"

namespace meshbake {

std::vector<uint32_t> findMatrixIds(const Scene& scene) {
  const size_t count = scene.instances.size();
  const int bits = static_cast<int>(std::bit_width(2 * count + 1));
  std::vector<uint32_t> table(size_t{1} << bits, MB_NONE);
  std::vector<uint32_t> matrix_ids(count);
  uint32_t matrix_count = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const Matrix& matrix = scene.instances[i].matrix;
    uint64_t hash = 1;
    for (const double value : matrix) hash = mixHash(hash, std::bit_cast<uint64_t>(value + 0.0));
    size_t slot = hash >> (64 - bits);
    while (table[slot] != MB_NONE && scene.instances[table[slot]].matrix != matrix) {
      slot = (slot + 1) & (table.size() - 1);
    }
    if (table[slot] == MB_NONE) table[slot] = i;
    matrix_ids[i] = table[slot] == i ? matrix_count++ : matrix_ids[table[slot]];
  }
  return matrix_ids;
}

std::vector<uint32_t> findGridIds(const Scene& scene, std::span<const uint32_t> matrix_ids,
                                  std::span<const float> steps) {
  // The grids under one matrix are a list, which is short since steps are powers of two.
  struct Grid {
    float step;
    uint32_t next;
  };
  std::vector<Grid> grids;
  std::vector<uint32_t> heads(matrix_ids.size(), MB_NONE);
  std::vector<uint32_t> grid_ids(matrix_ids.size());
  for (size_t i = 0; i < grid_ids.size(); ++i) {
    const float step = steps[scene.instances[i].mesh];
    uint32_t& head = heads[matrix_ids[i]];
    uint32_t id = head;
    while (id != MB_NONE && grids[id].step != step) id = grids[id].next;
    if (id == MB_NONE) {
      grids.push_back({step, head});
      id = head = static_cast<uint32_t>(grids.size() - 1);
    }
    grid_ids[i] = id;
  }
  return grid_ids;
}

}  // namespace meshbake
