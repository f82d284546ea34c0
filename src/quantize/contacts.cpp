#include "quantize/contacts.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/matrix.hpp"
#include "base/owner_table.hpp"
#include "mesh/patch.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {
namespace {

constexpr size_t kBlockVertices = 16384;  ///< Per task, so that their cells stay in the cache.
// The vertices that the search places: this many times those stored, which keeps its time within
// that of the rest of a bake, or else as many as take some tens of milliseconds.
constexpr uint64_t kPlacedPerStored = 4;
constexpr uint64_t kFreelyPlacedVertices = uint64_t{1} << 20;
constexpr size_t kPrefetchCells = 16;  ///< Far enough ahead to hide a cache miss.
/// Vertices that meet differ by rounding, so one this near to a cell's side claims both cells.
constexpr double kCellMargin = 1.0 / 32;

/// Vertices of an instance.
struct Block {
  uint32_t instance;
  size_t begin, end;
  Array<uint32_t> vertices = {};  ///< Those that take part.
  /// A cell for each of those, and then the other cells that some vertices are near.
  Array<uint64_t> cells = {};
};

/// The instances that take part.
std::vector<uint32_t> chooseInstances(const Scene& scene, const Survey& survey) {
  std::vector<uint64_t> counts(scene.meshes.size());
  for (const Instance& instance : scene.instances) ++counts[instance.mesh];
  const auto placed = [&](uint64_t cap) {
    uint64_t vertices = 0;
    for (size_t m = 0; m < counts.size(); ++m) {
      vertices += std::min(counts[m], cap) * scene.meshes[m].vertexCount();
    }
    return vertices;
  };
  const uint64_t budget = std::max(kPlacedPerStored * placed(1), kFreelyPlacedVertices);
  uint64_t cap = std::ranges::max(counts);
  while (placed(cap) > budget) cap = cap * 3 / 4;

  std::ranges::fill(counts, 0);
  std::vector<uint32_t> chosen;
  for (uint32_t i = 0; i < scene.instances.size(); ++i) {
    const uint32_t mesh = scene.instances[i].mesh;
    if (survey.meshes[mesh].triangles > 0 && counts[mesh]++ < cap) chosen.push_back(i);
  }
  return chosen;
}

/// A grid in world space whose cells are centred on the multiples of their size.
class WorldGrid {
 public:
  WorldGrid(const Matrix& m, double cell_size) : columns_(toGlm(m) / cell_size) {}

  /// Fills a block with those of its `used` vertices that lie in `region`, which is in cells. The
  /// loops have next to no branches, since nothing about a vertex can be predicted.
  void list(const Mesh& mesh, const uint8_t* used, const WideBox& region, Block& block) const {
    const size_t size = block.end - block.begin;
    Array<uint32_t> vertices(size + 1);
    Array<uint32_t> outer(size + 1);
    size_t count = 0;
    size_t outer_count = 0;
    const glm::dvec3 middle = region.center();
    const glm::dvec3 half = (region.high - region.low) / 2.0;
    for (size_t v = block.begin; v < block.end; ++v) {
      vertices[count] = static_cast<uint32_t>(v);
      count += used[v] & (largest(magnitudes(place(mesh, v) - middle) - half) <= 0 ? 1U : 0U);
    }
    vertices.resize(count);
    Array<uint64_t> cells;
    cells.reserve(count + count / 3);
    cells.resize(count);
    for (size_t i = 0; i < count; ++i) {
      const glm::dvec3 own = place(mesh, vertices[i]);
      cells[i] = hash(own + kRounder);
      outer[outer_count] = vertices[i];
      outer_count += largest(magnitudes(offsetInCell(own))) > kInner ? 1 : 0;
    }
    for (size_t i = 0; i < outer_count; ++i) addCellsBeside(place(mesh, outer[i]), cells);
    block.vertices = std::move(vertices);
    block.cells = std::move(cells);
  }

 private:
  /// Adding this rounds to a whole number, which then lies in the low bits.
  static constexpr double kRounder = 0x1.8p52;
  static constexpr double kInner = 0.5 - kCellMargin;

  [[nodiscard]] glm::dvec3 place(const Mesh& mesh, size_t vertex) const {
    const glm::dvec3 p = sourcePosition(mesh, vertex);
    return columns_[0] * p.x + columns_[1] * p.y + columns_[2] * p.z + columns_[3];
  }

  static glm::dvec3 offsetInCell(const glm::dvec3& place) {
    return place - (place + kRounder - kRounder);
  }

  /// Of a place plus kRounder, moved by whole cells.
  static uint64_t hash(const glm::dvec3& cell, glm::ivec3 move = {}) {
    const auto bits = [&](int axis) { return std::bit_cast<uint64_t>(cell[axis]) + move[axis]; };
    return mixHash(mixHash(mixHash(1, bits(0)), bits(1)), bits(2));
  }

  /// Appends the cells beside its own that a place is within the margin of.
  static void addCellsBeside(const glm::dvec3& place, Array<uint64_t>& cells) {
    const glm::dvec3 offset = offsetInCell(place);
    const auto side = [](double by) { return int{by > kInner} - int{by < -kInner}; };
    const glm::ivec3 sides(side(offset.x), side(offset.y), side(offset.z));
    const int near = (sides.x & 1) | (sides.y & 1) << 1 | (sides.z & 1) << 2;
    for (int axes = near; axes != 0; axes = (axes - 1) & near) {
      cells.push_back(
          hash(place + kRounder, sides * glm::ivec3(axes & 1, axes >> 1 & 1, axes >> 2)));
    }
  }

  glm::dmat4x3 columns_;
};

/// A bit per hash, which rules out most cells that no block of `claimers` has.
class CellFilter {
 public:
  CellFilter(std::span<const Block> claimers, size_t claims)
      : shift_(64 - static_cast<int>(std::bit_width(kBitsPerClaim * claims + 64))),
        words_(size_t{1} << (58 - shift_), 0) {
    for (const Block& block : claimers) {
      for (const uint64_t cell : block.cells) words_[cell >> shift_ >> 6] |= bitOf(cell);
    }
  }

  void narrow(Block& block) const {
    size_t count = 0;
    const auto keep = [&](uint64_t cell) {
      block.cells[count] = cell;
      count += (words_[cell >> shift_ >> 6] & bitOf(cell)) != 0 ? 1 : 0;
    };
    const size_t own = block.vertices.size();
    for (size_t i = 0; i < own; ++i) {
      block.vertices[count] = block.vertices[i];
      keep(block.cells[i]);
    }
    block.vertices.resize(count);
    for (size_t i = own; i < block.cells.size(); ++i) keep(block.cells[i]);
    block.cells.resize(count);
    block.vertices.shrink_to_fit();
    block.cells.shrink_to_fit();
  }

 private:
  static constexpr size_t kBitsPerClaim = 16;

  [[nodiscard]] uint64_t bitOf(uint64_t cell) const { return uint64_t{1} << (cell >> shift_ & 63); }

  int shift_;
  Array<uint64_t> words_;
};

/// In cells, where the blocks' vertices could meet another: two in one cell are under two apart.
WideBox regionOf(const Scene& scene, const Survey& survey, std::span<const Block> blocks,
                 double cell_size, const Rounding& round) {
  WideBox around;
  for (const Block& block : blocks) {
    const Instance& instance = scene.instances[block.instance];
    Box box = survey.meshes[instance.mesh].box;
    // A step that the user gives may move a vertex by many cells.
    if (round) box.add(Box{round(instance.mesh, box.low), round(instance.mesh, box.high)});
    around.add(placedBox(box, instance.matrix));
  }
  return {around.low / cell_size - 2.0, around.high / cell_size + 2.0};
}

std::vector<Mesh> roundPositions(const Scene& scene, const Rounding& round) {
  std::vector<Mesh> meshes(scene.meshes.size());
  parallelFor(meshes.size(), [&](size_t m) {
    meshes[m].positions.resize(scene.meshes[m].positions.size());
    parallelBlocks(meshes[m].vertexCount(), kBlockVertices, [&](size_t begin, size_t end) {
      for (size_t v = begin; v < end; ++v) {
        const glm::vec3 p = round(static_cast<uint32_t>(m), sourcePosition(scene.meshes[m], v));
        std::copy_n(&p.x, 3, &meshes[m].positions[3 * v]);
      }
    });
  });
  return meshes;
}

/// Primitives often share one array of vertices, of which each uses a part.
std::vector<std::vector<uint8_t>> findUsedVertices(const Scene& scene, const Survey& survey) {
  std::vector<std::vector<uint8_t>> used(scene.meshes.size());
  for (const TriangleRun& run : survey.runs)
    used[run.mesh].resize(scene.meshes[run.mesh].vertexCount());
  parallelFor(survey.runs.size(), [&](size_t r) {
    const TriangleRun& run = survey.runs[r];
    uint8_t* flags = used[run.mesh].data();
    for (const uint32_t v : std::span(scene.meshes[run.mesh].indices)
                                .subspan(3 * run.begin, 3 * (run.end - run.begin))) {
      std::atomic_ref(flags[v]).store(1, std::memory_order_relaxed);
    }
  });
  return used;
}

}  // namespace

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

std::vector<std::vector<uint64_t>> findContacts(const Scene& scene, const Survey& survey,
                                                std::span<const uint32_t> owners, double reach,
                                                const Rounding& round) {
  std::vector<std::vector<uint64_t>> contacts(scene.meshes.size());
  if (std::ranges::adjacent_find(owners, std::not_equal_to()) == owners.end()) return contacts;

  std::vector<Block> blocks;
  std::vector<uint64_t> owned(std::ranges::max(owners) + size_t{1});
  for (const uint32_t instance : chooseInstances(scene, survey)) {
    const size_t count = scene.meshes[scene.instances[instance].mesh].vertexCount();
    owned[owners[instance]] += count;
    for (size_t begin = 0; begin < count; begin += kBlockVertices) {
      blocks.push_back({instance, begin, std::min(count, begin + kBlockVertices)});
    }
  }
  // One owner often has most of the vertices. It claims only where another may have.
  const auto main_owner = static_cast<uint32_t>(std::ranges::max_element(owned) - owned.begin());
  const auto others_end = std::stable_partition(blocks.begin(), blocks.end(), [&](const Block& b) {
    return owners[b.instance] != main_owner;
  });
  const std::span others(blocks.begin(), others_end);
  const std::span mains(others_end, blocks.end());
  if (others.empty()) return contacts;

  const auto used = findUsedVertices(scene, survey);
  const std::vector<Mesh> rounded = round ? roundPositions(scene, round) : std::vector<Mesh>();
  const WideBox region = regionOf(scene, survey, others, reach, round);
  const auto list_cells = [&](Block& block) {
    const Instance& instance = scene.instances[block.instance];
    WorldGrid(instance.matrix, reach)
        .list((round ? rounded : scene.meshes)[instance.mesh], used[instance.mesh].data(), region,
              block);
  };
  const auto count_cells = [](std::span<const Block> some) {
    size_t count = 0;
    for (const Block& block : some) count += block.cells.size();
    return count;
  };
  parallelFor(others.size(), [&](size_t b) { list_cells(others[b]); });
  const CellFilter filter(others, count_cells(others));
  parallelFor(mains.size(), [&](size_t b) {
    list_cells(mains[b]);
    filter.narrow(mains[b]);
  });
  OwnerTable table(count_cells(blocks));
  const auto cell_of = [&](const Block& block, size_t i) {
    table.prefetch(block.cells[std::min(i + kPrefetchCells, block.cells.size() - 1)]);
    return block.cells[i];
  };
  parallelFor(blocks.size(), [&](size_t b) {
    const uint32_t owner = owners[blocks[b].instance];
    for (size_t i = 0; i < blocks[b].cells.size(); ++i) table.claim(cell_of(blocks[b], i), owner);
  });
  std::vector<std::vector<uint64_t>> found(blocks.size());
  parallelFor(blocks.size(), [&](size_t b) {
    const Block& block = blocks[b];
    const Mesh& mesh = scene.meshes[scene.instances[block.instance].mesh];
    for (size_t i = 0; i < block.vertices.size(); ++i) {
      if (table.shared(cell_of(block, i))) {
        found[b].push_back(hashPosition(sourcePosition(mesh, block.vertices[i])));
      }
    }
  });

  for (size_t b = 0; b < blocks.size(); ++b) {
    std::vector<uint64_t>& list = contacts[scene.instances[blocks[b].instance].mesh];
    list.insert(list.end(), found[b].begin(), found[b].end());
  }
  return contacts;
}

std::vector<std::vector<uint64_t>> findUnsearchedBorders(const Scene& scene, const Survey& survey,
                                                         std::span<const Topology> topologies) {
  std::vector<uint32_t> unsearched(scene.meshes.size());
  for (const Instance& instance : scene.instances) ++unsearched[instance.mesh];
  for (const uint32_t i : chooseInstances(scene, survey)) --unsearched[scene.instances[i].mesh];
  std::vector<std::vector<uint64_t>> borders(scene.meshes.size());
  parallelFor(borders.size(), [&](size_t m) {
    if (unsearched[m] == 0) return;
    for (const BorderVertex& open : topologies[m].border) {
      borders[m].push_back(hashPosition(sourcePosition(scene.meshes[m], open.vertex)));
    }
  });
  return borders;
}

}  // namespace meshbake
