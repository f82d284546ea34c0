#include "quantize/outline.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/disjoint_sets.hpp"
#include "base/parallel.hpp"
#include "base/repeats.hpp"
#include "mesh/grid.hpp"
#include "mesh/patch.hpp"

namespace meshbake {
namespace {

/// A square grid of n triangles has 2.8 times the root of n points around it, and a strip 30 times
/// as long as it is wide has 8 times. What has more is a web of open walls, and no tile's edge.
constexpr double kPointsPerRoot = 8;
constexpr size_t kFewPoints = 256;  ///< Allowed whatever the shape, for about a kilobyte.
constexpr size_t kTraceBlock = 1 << 18;
/// An object of several zones joins about so many points of borders at a time. Only foliage has
/// more, and a border that is cut then counts as two.
constexpr size_t kMostJoinedPoints = 1 << 19;
constexpr uint64_t kJoinBytesPerPoint = 80;

using Point = OutlineSearch::Point;
using Edge = OutlineSearch::Edge;

size_t mostPoints(const OuterObject& object) {
  return std::max(kFewPoints, static_cast<size_t>(kPointsPerRoot * std::sqrt(object.triangles)));
}

/// A point of a wall is listed by about six triangles.
size_t mostListings(const OuterObject& object) {
  return 6 * mostPoints(object);
}

/// Per side of an object's box, the hashes of positions in it.
using SidePoints = std::array<Array<uint64_t>, 6>;

Sides sidesOf(Float4 p, const Box4& box) {
  return (laneBits(p == box.low) & 0b111) | (laneBits(p == box.high) & 0b111) << 3;
}

template <class T>
void append(Array<T>& items, Array<T> more) {
  if (items.empty()) return items.swap(more);
  items.insert(items.end(), more.begin(), more.end());
}

/// What some meshes have of their object's outline.
struct Trace {
  Array<Point> points;  ///< Of borders, each once per mesh.
  Array<Edge> edges;    ///< Between those.
  /// A tile with a skirt, or a solid one, has no open border where it meets the next, but a wall.
  SidePoints walls;

  /// The edges of `more` count its own points, or if it has none, those that are here. A wall with
  /// more than `most_listings` is cut just past that.
  void add(Trace more, size_t most_listings) {
    const auto first = static_cast<uint32_t>(more.points.empty() ? 0 : points.size());
    for (Edge& edge : more.edges) edge = {first + edge[0], first + edge[1]};
    append(points, std::move(more.points));
    append(edges, std::move(more.edges));
    for (size_t side = 0; side < walls.size(); ++side) {
      Array<uint64_t>& wall = walls[side];
      if (wall.size() > most_listings) continue;
      append(wall, std::move(more.walls[side]));
      wall.resize(std::min(wall.size(), most_listings + 1));
    }
  }
};

Trace traceMesh(const Mesh& mesh, std::span<const BorderVertex> border, const OuterObject& object) {
  constexpr unsigned kBorderBit = kAllSides + 1;
  Array<uint8_t> flags(mesh.vertexCount());
  parallelBlocks(flags.size(), kTraceBlock, [&](size_t begin, size_t end) {
    const Box4 box = {toFloat4(object.box.low), toFloat4(object.box.high)};
    const Sides outer = object.outer;
    const float* const positions = mesh.positions.data();
    uint8_t* const marks = flags.data();
    for (size_t v = begin; v < end; ++v) {
      marks[v] = static_cast<uint8_t>(sidesOf(load3(positions + 3 * v), box) & outer);
    }
  });
  Array<uint32_t> points(mesh.vertexCount());
  Trace trace;
  trace.points.reserve(border.size());
  for (const BorderVertex& open : border) {
    flags[open.vertex] |= kBorderBit;
    if (open.balance == 0) {  // Only the first at a point has one.
      points[open.vertex] = points[border[open.point].vertex];
      continue;
    }
    points[open.vertex] = static_cast<uint32_t>(trace.points.size());
    trace.points.push_back({sourcePosition(mesh, open.vertex), false, open.balance});
  }
  std::vector<Trace> blocks(divideUp(mesh.triangleCount(), kTraceBlock));
  parallelBlocks(mesh.triangleCount(), kTraceBlock, [&](size_t from, size_t to) {
    Trace& block = blocks[from / kTraceBlock];
    const uint8_t* const marks = flags.data();
    const uint32_t* const first = mesh.indices.data();
    for (const uint32_t *v = first + 3 * from, *end = first + 3 * to; v != end; v += 3) {
      if ((marks[v[0]] | marks[v[1]]) == 0) continue;
      const std::array<unsigned, 3> own = {marks[v[0]], marks[v[1]], marks[v[2]]};
      for (Sides sides = own[0] & own[1] & own[2] & kAllSides; sides != 0; sides &= sides - 1) {
        for (const uint32_t corner : {v[0], v[1], v[2]})
          block.walls[std::countr_zero(sides)].push_back(
              hashPosition(sourcePosition(mesh, corner)));
      }
      for (size_t k = 0; k < 3; ++k) {
        if ((own[k] & own[(k + 1) % 3] & kBorderBit) == 0) continue;
        block.edges.push_back({points[v[k]], points[v[(k + 1) % 3]]});
      }
    }
  });
  for (Trace& block : blocks) trace.add(std::move(block), mostListings(object));
  return trace;
}

/// The points of an object's borders, and which of them are joined.
struct Borders {
  Array<Point> points;
  DisjointSets sets;
};

/// `step` is the finest of the object's.
Borders joinBorders(Array<Point> points, std::span<const Edge> edges, float step) {
  // A loop of its own, so that the table's branches wait for no division.
  const size_t count = points.size();
  Array<uint64_t> keys(count);
  for (size_t i = 0; i < count; ++i) {
    const glm::ivec3 cell = cellOf(points[i].position, step);
    keys[i] = mixHash(mixHash(mixHash(1, cell.x), cell.y), cell.z);
  }
  const int bits = static_cast<int>(std::bit_width(3 * count + 1));
  std::vector<uint32_t> table(size_t{1} << bits, MB_NONE);
  Array<uint32_t> numbers(count);
  for (uint32_t i = 0; i < count; ++i) {
    size_t slot = keys[i] >> (64 - bits);
    while (table[slot] != MB_NONE && keys[table[slot]] != keys[i]) {
      slot = (slot + 1) & (table.size() - 1);
    }
    const uint32_t first = numbers[i] = table[slot] = std::min(table[slot], i);
    if (first == i) continue;
    points[first].welded |= points[first].position != points[i].position;
    points[first].balance += std::exchange(points[i].balance, 0);
  }
  DisjointSets sets(count);
  for (const auto& [from, to] : edges) {
    if (points[numbers[from]].balance != 0 && points[numbers[to]].balance != 0)
      sets.join(numbers[from], numbers[to]);
  }
  return {std::move(points), std::move(sets)};
}

/// Keeps the borders that are wide or reach an outer side, the widest first, while points are
/// `left`.
void addBorders(const OuterObject& object, Borders borders, size_t& left, SidePoints& on_sides,
                std::vector<uint64_t>& found) {
  struct Border {
    Box4 box;
    size_t points = 0;
    bool kept = false;
  };
  std::vector<Border> whole;
  std::vector<uint32_t> border_of(borders.points.size(), MB_NONE);
  for (uint32_t i = 0; i < border_of.size(); ++i) {
    if (borders.points[i].balance == 0) continue;
    uint32_t& index = border_of[borders.sets.find(i)];
    if (index == MB_NONE) {
      index = static_cast<uint32_t>(whole.size());
      whole.emplace_back();
    }
    Border& border = whole[border_of[i] = index];
    border.box.add(toFloat4(borders.points[i].position));
    border.points += borders.points[i].welded ? 0 : 1;
  }
  const WideBox box = {object.box.low, object.box.high};
  std::vector<Border*> outer;
  for (Border& border : whole) {
    const WideBox own = {toVec(border.box.low), toVec(border.box.high)};
    if (isWide(own, box) || (sidesAt(own, box, false) & object.outer) != 0)
      outer.push_back(&border);
  }
  std::ranges::stable_sort(outer, std::greater(), [](Border* b) { return b->box.longestSide(); });
  for (Border* border : outer) {
    border->kept = border->points <= left;
    left -= border->kept ? border->points : 0;
  }
  const Box4 sides_box = {toFloat4(object.box.low), toFloat4(object.box.high)};
  for (size_t i = 0; i < border_of.size(); ++i) {
    if (border_of[i] == MB_NONE || borders.points[i].welded) continue;
    const glm::vec3 p = borders.points[i].position;
    if (whole[border_of[i]].kept) found.push_back(hashPosition(p));
    for (Sides sides = sidesOf(toFloat4(p), sides_box) & object.outer; sides != 0;
         sides &= sides - 1) {
      on_sides[std::countr_zero(sides)].push_back(hashPosition(p));
    }
  }
}

/// Takes the traces of one object, and finds its outline.
class Outliner {
 public:
  Outliner(const OuterObject& object, std::span<const float> steps)
      : object_(object),
        step_(steps[std::ranges::min(object.meshes, {}, [&](uint32_t m) { return steps[m]; })]),
        left_(mostPoints(object)) {}

  void add(Trace more) {
    if (trace_.points.size() > kMostJoinedPoints) closeBorders();
    trace_.add(std::move(more), mostListings(object_));
  }

  std::vector<uint64_t> finish() {
    closeBorders();
    for (Array<uint64_t>& points : trace_.walls) {
      if (points.size() > mostListings(object_)) continue;
      dropRepeats(points);
      if (points.size() <= mostPoints(object_))
        found_.insert(found_.end(), points.begin(), points.end());
    }
    return std::move(found_);
  }

 private:
  void closeBorders() {
    const Array<Edge> edges = std::exchange(trace_.edges, {});
    addBorders(object_, joinBorders(std::exchange(trace_.points, {}), edges, step_), left_,
               trace_.walls, found_);
  }

  const OuterObject& object_;
  float step_;
  size_t left_;
  Trace trace_;
  std::vector<uint64_t> found_;
};

}  // namespace

OutlineSearch::OutlineSearch(const Zones& zones, std::span<const uint32_t> matrix_ids,
                             std::span<const float> steps, Room room)
    : steps_(steps),
      room_(room),
      objects_(findOuterObjects(zones.scene, zones.survey, matrix_ids)),
      object_of_(zones.scene.meshes.size(), MB_NONE),
      shares_(zones.size()) {
  for (uint32_t i = 0; i < objects_.size(); ++i) {
    for (const uint32_t mesh : objects_[i].meshes) object_of_[mesh] = i;
  }
}

PositionLists OutlineSearch::within(size_t zone, const ScenePart& part,
                                    std::span<const Topology> topologies) {
  std::map<uint32_t, std::vector<uint32_t>> by_object;
  for (uint32_t m = 0; m < part.meshCount(); ++m) {
    if (const uint32_t object = object_of_[part.mesh_sources[m]]; object != MB_NONE)
      by_object[object].push_back(m);
  }
  const std::vector lists(std::move_iterator(by_object.begin()),
                          std::move_iterator(by_object.end()));
  PositionLists found(lists.size());
  std::vector<std::vector<Share>> shares(lists.size());
  parallelFor(lists.size(), [&](size_t i) {
    const OuterObject& object = objects_[lists[i].first];
    const std::vector<uint32_t>& meshes = lists[i].second;
    std::vector<Trace> traces(meshes.size());
    parallelFor(meshes.size(), [&](size_t m) {
      traces[m] = traceMesh(part.mesh(meshes[m]), topologies[meshes[m]].border, object);
    });
    Trace& all = traces[0];
    for (Trace& more : std::span(traces).subspan(1)) all.add(std::move(more), mostListings(object));
    if (meshes.size() == object.meshes.size()) {
      Outliner outliner(object, steps_);
      outliner.add(std::move(all));
      found[i] = outliner.finish();
      return;
    }
    Share& share = shares[i].emplace_back(Share{lists[i].first,
                                                {std::move(all.points), room_.shelf},
                                                {std::move(all.edges), room_.shelf},
                                                {}});
    for (size_t side = 0; side < all.walls.size(); ++side)
      share.walls[side] = {std::move(all.walls[side]), room_.shelf};
  });
  shares_[zone] = flatten(std::move(shares));
  return found;
}

PositionLists OutlineSearch::across() {
  std::vector<Share> shares = flatten(std::exchange(shares_, {}));
  std::ranges::stable_sort(shares, {}, &Share::object);
  std::vector<std::span<Share>> runs;
  for (std::span rest(shares); !rest.empty(); rest = rest.subspan(runs.back().size()))
    runs.emplace_back(std::ranges::equal_range(rest, rest[0].object, {}, &Share::object));
  PositionLists found(runs.size());
  const auto outline = [&](size_t i) {
    Outliner outliner(objects_[runs[i][0].object], steps_);
    for (Share& share : runs[i]) {
      Trace trace = {share.points.take(), share.edges.take(), {}};
      std::ranges::transform(share.walls, trace.walls.begin(), &Shelved<uint64_t>::take);
      outliner.add(std::move(trace));
    }
    found[i] = outliner.finish();
  };
  parallelFor(runs.size(), outline, room_.bytes / (kJoinBytesPerPoint * kMostJoinedPoints));
  return found;
}

}  // namespace meshbake
