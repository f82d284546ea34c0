// Within a zone, vertices claim cells in one table. Between zones the claims wait in buckets, and
// are joined a bucket at a time.

#include "quantize/contacts.hpp"

#include <algorithm>

#include "base/repeats.hpp"
#include "quantize/world_cells.hpp"

namespace meshbake {
namespace {

constexpr size_t kBlockVertices = 16384;  ///< Per task, so that their cells stay in the cache.
// The vertices that the search places: this many times those stored, which keeps its time within
// that of the rest of a bake, or else as many as take some tens of milliseconds.
constexpr uint64_t kPlacedPerStored = 4;
constexpr uint64_t kFreelyPlacedVertices = uint64_t{1} << 20;
constexpr size_t kPrefetchCells = 16;  ///< Far enough ahead to hide a cache miss.
/// Two vertices in one cell are under this many cells apart.
constexpr double kCellsApart = 2;
/// Beside a mesh's own runs. In a denser crowd the whole instance counts as near to others.
constexpr size_t kMostNeighbours = 64;
/// The bits of a hash that OwnerTable ignores.
constexpr int kOwnerBits = 24;
constexpr uint64_t kOwnerMask = (uint64_t{1} << kOwnerBits) - 1;
constexpr uint64_t kJoinBytesPerClaim = 32;

uint64_t chooseCap(const Survey& survey) {
  const auto placed = [&](uint64_t cap) {
    uint64_t vertices = 0;
    for (const MeshSurvey& mesh : survey.meshes)
      vertices += std::min<uint64_t>(mesh.instances, cap) * mesh.size.vertices;
    return vertices;
  };
  const uint64_t budget = std::max(kPlacedPerStored * placed(1), kFreelyPlacedVertices);
  uint64_t cap = std::ranges::max(survey.meshes, {}, &MeshSurvey::instances).instances;
  while (placed(cap) > budget) cap = cap * 3 / 4;
  return cap;
}

bool hasOneOwner(std::span<const uint32_t> owners) {
  return std::ranges::adjacent_find(owners, std::not_equal_to()) == owners.end();
}

void addBlocks(const ScenePart& part, uint32_t instance, std::vector<CellBlock>& blocks) {
  const size_t count = part.meshOf(instance).vertexCount();
  for (size_t begin = 0; begin < count; begin += kBlockVertices)
    blocks.push_back({instance, begin, std::min(count, begin + kBlockVertices)});
}

size_t countCells(std::span<const CellBlock> blocks) {
  size_t count = 0;
  for (const CellBlock& block : blocks) count += block.cells.size();
  return count;
}

/// Fills the blocks of a part.
class CellLister {
 public:
  CellLister(const ScenePart& part, double reach, const Rounding& round)
      : part_(part), reach_(reach), used_(part.meshCount()), rounded_(round ? used_.size() : 0) {
    markUsed();
    parallelFor(rounded_.size(), [&](size_t m) {
      rounded_[m].positions.resize(part.mesh(m).positions.size());
      parallelBlocks(rounded_[m].vertexCount(), kBlockVertices, [&](size_t begin, size_t end) {
        for (size_t v = begin; v < end; ++v) {
          const glm::vec3 p = round(part.mesh_sources[m], sourcePosition(part.mesh(m), v));
          std::copy_n(&p.x, 3, &rounded_[m].positions[3 * v]);
        }
      });
    });
  }

  /// `region` is in cells.
  void list(CellBlock& block, const WideBox& region) const {
    const auto& [m, matrix] = part_.instances[block.instance];
    WorldGrid(matrix, reach_)
        .list(rounded_.empty() ? part_.mesh(m) : rounded_[m], used_[m].data(), region, block);
  }

 private:
  /// Primitives often share one array of vertices, of which each uses a part.
  void markUsed() {
    for (size_t m = 0; m < used_.size(); ++m) used_[m].resize(part_.mesh(m).vertexCount());
    parallelFor(part_.runs.size(), [&](size_t r) {
      const TriangleRun& run = part_.runs[r];
      uint8_t* flags = used_[run.mesh].data();
      for (const uint32_t v : std::span(part_.mesh(run.mesh).indices)
                                  .subspan(3 * run.begin, 3 * (run.end - run.begin))) {
        std::atomic_ref(flags[v]).store(1, std::memory_order_relaxed);
      }
    });
  }

  const ScenePart& part_;
  double reach_;
  std::vector<std::vector<uint8_t>> used_;
  std::vector<Mesh> rounded_;
};

/// Adds the vertices for which is_shared(block, its place there) holds.
template <class IsShared>
void addShared(const ScenePart& part, std::span<const CellBlock> blocks, const IsShared& is_shared,
               PositionLists& found) {
  PositionLists lists(blocks.size());
  parallelFor(blocks.size(), [&](size_t b) {
    const CellBlock& block = blocks[b];
    const Mesh& mesh = part.meshOf(block.instance);
    for (size_t i = 0; i < block.vertices.size(); ++i) {
      if (is_shared(block, i))
        lists[b].push_back(hashPosition(sourcePosition(mesh, block.vertices[i])));
    }
  });
  for (size_t b = 0; b < blocks.size(); ++b) {
    std::vector<uint64_t>& list = found[part.instances[blocks[b].instance].mesh];
    list.insert(list.end(), lists[b].begin(), lists[b].end());
  }
}

}  // namespace

ContactSearch::ContactSearch(const Zones& zones, const Neighbours& neighbours,
                             std::vector<uint32_t> owners, double reach, Rounding round)
    : zones_(zones),
      neighbours_(neighbours),
      owners_(std::move(owners)),
      reach_(reach),
      round_(std::move(round)),
      cap_(chooseCap(zones.survey)),
      regions_(zones.size()),
      meets_(zones.size()) {
  if (zones.size() == 1 || hasOneOwner(owners_)) return;
  claims_.resize(zones.size());
  parallelFor(zones.size(), [&](size_t zone) { regions_[zone] = findRegions(zone); });
}

WideBox ContactSearch::boxOf(uint32_t instance) const {
  const Instance& placed = zones_.scene.instances[instance];
  const WideBox box = placedBox(zones_.survey.meshes[placed.mesh].box, placed.matrix);
  // The reach of layers is more than any rounding.
  const double margin = round_ ? neighbours_.reachOf(instance) : 0;
  return {box.low - margin, box.high + margin};
}

std::vector<uint32_t> ContactSearch::chooseInstances(std::span<const uint32_t> sources) const {
  const MeshUses uses(zones_.scene, sources);
  std::vector<uint32_t> counts(uses.meshes.size());
  std::vector<uint32_t> chosen;
  for (uint32_t i = 0; i < sources.size(); ++i) {
    if (counts[uses.places[i]]++ < cap_) chosen.push_back(i);
  }
  return chosen;
}

void ContactSearch::within(const ScenePart& zone, PositionLists& found) const {
  const std::vector<uint32_t> owners = zone.perInstance(owners_);
  if (hasOneOwner(owners)) return;
  std::vector<CellBlock> blocks;
  std::vector<uint64_t> owned(owners.size());
  for (const uint32_t instance : chooseInstances(zone.instance_sources)) {
    owned[owners[instance]] += zone.meshOf(instance).vertexCount();
    addBlocks(zone, instance, blocks);
  }
  // One owner often has most of the vertices. It claims only where another may have.
  const auto main_owner = static_cast<uint32_t>(std::ranges::max_element(owned) - owned.begin());
  const std::span mains = std::ranges::stable_partition(
      blocks, [&](const CellBlock& b) { return owners[b.instance] != main_owner; });
  const std::span others = std::span(blocks).first(blocks.size() - mains.size());
  if (others.empty()) return;

  WideBox around;
  for (const CellBlock& block : others) around.add(boxOf(zone.instance_sources[block.instance]));
  const WideBox region = {around.low / reach_ - kCellsApart, around.high / reach_ + kCellsApart};
  const CellLister lister(zone, reach_, round_);
  parallelFor(others.size(), [&](size_t b) { lister.list(others[b], region); });
  const CellFilter filter(others, countCells(others));
  parallelFor(mains.size(), [&](size_t b) {
    lister.list(mains[b], region);
    filter.narrow(mains[b]);
  });
  OwnerTable table(countCells(blocks));
  const auto cell_of = [&](const CellBlock& block, size_t i) {
    table.prefetch(block.cells[std::min(i + kPrefetchCells, block.cells.size() - 1)]);
    return block.cells[i];
  };
  parallelFor(blocks.size(), [&](size_t b) {
    const uint32_t owner = owners[blocks[b].instance];
    for (size_t i = 0; i < blocks[b].cells.size(); ++i) table.claim(cell_of(blocks[b], i), owner);
  });
  addShared(
      zone, blocks, [&](const CellBlock& b, size_t i) { return table.shared(cell_of(b, i)); },
      found);
}

std::vector<ContactSearch::Region> ContactSearch::findRegions(size_t zone) const {
  std::vector<Region> regions;
  for (const uint32_t i : chooseInstances(zones_[zone].instances)) {
    const uint32_t source = zones_[zone].instances[i];
    const WideBox tight = boxOf(source);
    const WideBox own = {tight.low - kCellsApart * reach_, tight.high + kCellsApart * reach_};
    size_t left =
        kMostNeighbours + zones_.survey.runsOf(zones_.scene.instances[source].mesh).size();
    WideBox near;
    uint64_t work = 0;
    const bool is_sparse = neighbours_.search(own, work, [&](uint32_t other, const WideBox& box) {
      if (zones_.ofInstance(other) != zone && owners_[other] != owners_[source]) near.add(box);
      return --left > 0;
    });
    if (!is_sparse) near = own;
    if (near.low.x > near.high.x) continue;
    regions.push_back({i, {near.low / reach_ - kCellsApart, near.high / reach_ + kCellsApart}});
  }
  return regions;
}

std::vector<CellBlock> ContactSearch::listRegions(size_t zone, const ScenePart& part) const {
  std::vector<CellBlock> blocks;
  std::vector<const WideBox*> boxes;
  for (const Region& region : regions_[zone]) {
    addBlocks(part, region.instance, blocks);
    boxes.resize(blocks.size(), &region.cells);
  }
  const CellLister lister(part, reach_, round_);
  parallelFor(blocks.size(), [&](size_t b) { lister.list(blocks[b], *boxes[b]); });
  return blocks;
}

void ContactSearch::claim(size_t zone, const ScenePart& part, Shelf* shelf) {
  if (!reachesOut(zone)) return;
  const std::vector<CellBlock> blocks = listRegions(zone, part);
  const auto bucket_of = [](uint64_t cell) { return (cell >> kOwnerBits) % kBuckets; };
  std::array<size_t, kBuckets> counts = {};
  for (const CellBlock& block : blocks) {
    for (const uint64_t cell : block.cells) ++counts[bucket_of(cell)];
  }
  std::array<Array<uint64_t>, kBuckets> buckets;
  for (size_t b = 0; b < kBuckets; ++b) buckets[b].reserve(counts[b]);
  for (const CellBlock& block : blocks) {
    const uint32_t owner = owners_[part.instance_sources[block.instance]];
    for (const uint64_t cell : block.cells)
      buckets[bucket_of(cell)].push_back((cell & ~kOwnerMask) | owner);
  }
  for (size_t b = 0; b < kBuckets; ++b) claims_[zone][b] = {std::move(buckets[b]), shelf};
}

void ContactSearch::join(uint64_t room) {
  if (claims_.empty()) return;
  std::vector<uint64_t> needs(kBuckets);
  for (const auto& buckets : claims_) {
    for (size_t b = 0; b < kBuckets; ++b) needs[b] += kJoinBytesPerClaim * buckets[b].size();
  }
  PositionLists shared(kBuckets);
  parallelWithin(needs, room, [&](size_t b) {
    OwnerTable table(needs[b] / kJoinBytesPerClaim);
    std::vector<Array<uint64_t>> claims(claims_.size());
    const auto cell_of = [&](size_t zone, size_t i) {
      table.prefetch(claims[zone][std::min(i + kPrefetchCells, claims[zone].size() - 1)]);
      return claims[zone][i];
    };
    for (size_t zone = 0; zone < claims.size(); ++zone) {
      claims[zone] = claims_[zone][b].take();
      for (size_t i = 0; i < claims[zone].size(); ++i)
        table.claim(cell_of(zone, i), claims[zone][i] & kOwnerMask);
    }
    for (size_t zone = 0; zone < claims.size(); ++zone) {
      for (size_t i = 0; i < claims[zone].size(); ++i) {
        if (!table.shared(cell_of(zone, i))) continue;
        shared[b].push_back(claims[zone][i] & ~kOwnerMask);
        std::atomic_ref(meets_[zone]).store(1, std::memory_order_relaxed);
      }
    }
    dropRepeats(shared[b]);
  });
  claims_.clear();
  shared_ = HashSet(shared);
}

void ContactSearch::across(size_t zone, const ScenePart& part, PositionLists& found) const {
  if (!meetsOthers(zone)) return;
  addShared(
      part, listRegions(zone, part),
      [&](const CellBlock& block, size_t i) { return shared_.contains(block.cells[i]); }, found);
}

}  // namespace meshbake
