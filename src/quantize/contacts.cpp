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

  [[nodiscard]] glm::dvec3 place(glm::dvec3 p) const {
    return columns_[0] * p.x + columns_[1] * p.y + columns_[2] * p.z + columns_[3];
  }

  /// Adding this rounds to a whole number, which then lies in the low bits.
  static glm::dvec3 cell(glm::dvec3 place) { return place + 0x1.8p52; }

  static uint64_t hash(glm::dvec3 cell) {
    const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
    return mixHash(mixHash(mixHash(1, bits(cell.x)), bits(cell.y)), bits(cell.z));
  }

 private:
  glm::dmat4x3 columns_;
};

/// Appends the cells beside its own that a place is within the margin of.
void addCellsBeside(glm::dvec3 place, glm::dvec3 own, std::vector<uint64_t>& cells) {
  const glm::dvec3 offset = place - (own - WorldGrid::cell(glm::dvec3(0)));
  const glm::dvec3 reach = glm::abs(offset);
  if (!(largest(reach) > 0.5 - kCellMargin)) return;
  unsigned near = 0;
  for (int axis = 0; axis < 3; ++axis) near |= reach[axis] > 0.5 - kCellMargin ? 1U << axis : 0;
  for (unsigned axes = near; axes != 0; axes = (axes - 1) & near) {
    cells.push_back(
        WorldGrid::hash(own + glm::sign(offset) * glm::dvec3(axes & 1, axes >> 1 & 1, axes >> 2)));
  }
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
                                                std::span<const uint32_t> owners, double reach) {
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
  // One owner often has most of the vertices. It goes last, and claims only where another has.
  const auto main_owner = static_cast<uint32_t>(std::ranges::max_element(owned) - owned.begin());
  const auto others_end = std::stable_partition(blocks.begin(), blocks.end(), [&](const Block& b) {
    return owners[b.instance] != main_owner;
  });
  const std::span others(blocks.begin(), others_end);
  const std::span mains(others_end, blocks.end());
  if (others.empty()) return contacts;

  const auto used = findUsedVertices(scene, survey);
  const auto list_cells = [&](Block& block, const auto& is_near, const auto& wanted) {
    const Instance& instance = scene.instances[block.instance];
    const Mesh& mesh = scene.meshes[instance.mesh];
    const WorldGrid grid(instance.matrix, reach);
    const uint8_t* flags = used[instance.mesh].data();
    std::vector<uint64_t> beside;
    for (size_t v = block.begin; v < block.end; ++v) {
      if (flags[v] == 0) continue;
      const glm::dvec3 place = grid.place(sourcePosition(mesh, v));
      if (!is_near(place)) continue;
      const glm::dvec3 cell = WorldGrid::cell(place);
      addCellsBeside(place, cell, beside);
      if (const uint64_t hash = WorldGrid::hash(cell); wanted(hash)) {
        block.cells.push_back(hash);
        block.vertices.push_back(static_cast<uint32_t>(v));
      }
    }
    std::ranges::copy_if(beside, std::back_inserter(block.cells), wanted);
  };
  parallelFor(others.size(), [&](size_t b) {
    others[b].cells.reserve((others[b].end - others[b].begin) * 5 / 4);
    others[b].vertices.reserve(others[b].end - others[b].begin);
    const auto all = [](const auto& /*place_or_cell*/) { return true; };
    list_cells(others[b], all, all);
  });
  size_t claims = 0;
  for (const Block& block : others) claims += block.cells.size();
  OwnerTable table(claims);
  const auto cell_of = [&](const Block& block, size_t i) {
    table.prefetch(block.cells[std::min(i + kPrefetchCells, block.cells.size() - 1)]);
    return block.cells[i];
  };
  const auto claim = [&](std::span<Block> some) {
    parallelFor(some.size(), [&](size_t b) {
      const uint32_t owner = owners[some[b].instance];
      for (size_t i = 0; i < some[b].cells.size(); ++i) table.claim(cell_of(some[b], i), owner);
    });
  };
  claim(others);
  WideBox around;
  for (const Block& block : others) {
    const Instance& instance = scene.instances[block.instance];
    around.add(placedBox(survey.meshes[instance.mesh].box, instance.matrix));
  }
  // In cells. Two vertices that claim one cell are less than two apart.
  const glm::dvec3 middle = around.center() / reach;
  const glm::dvec3 half = (around.high - around.low) / (2 * reach) + 2.0;
  parallelFor(mains.size(), [&](size_t b) {
    list_cells(
        mains[b], [&](glm::dvec3 place) { return largest(glm::abs(place - middle) - half) <= 0; },
        [&](uint64_t cell) { return table.contains(cell); });
  });
  claim(mains);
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
