#include "quantize/outline.hpp"

#include <algorithm>
#include <utility>

#include "base/box_tree.hpp"
#include "base/disjoint_sets.hpp"
#include "base/parallel.hpp"
#include "mesh/grid.hpp"
#include "mesh/patch.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {
namespace {

/// The share of a box's longest side that a border spans if it goes around a tile, even one that
/// trees overhang, or around the hole that a finer tile fills. Leaves, cuffs and the holes of a
/// scan span less.
constexpr double kWideShare = 0.4;
/// As a share of a box's longest side: nearer to a side than this is on it.
constexpr double kTouchShare = 1e-5;
/// A box that is thinner than this share of both its other sides is a slab, and no cube.
constexpr double kSlabShare = 0.9;
/// A square grid of n triangles has 2.8 times the root of n points around it, and a strip 30 times
/// as long as it is wide has 8 times. What has more is a web of open walls, and no tile's edge.
constexpr double kPointsPerRoot = 8;
constexpr size_t kFewPoints = 256;  ///< Allowed whatever the shape, for about a kilobyte.
constexpr size_t kTraceBlock = 1 << 18;

/// A bit for each side of a box: the low ones in x, y and z, and then the high ones.
using Sides = unsigned;
constexpr Sides kAllSides = 0b111111;

bool isWide(const WideBox& inner, const WideBox& box) {
  return inner.longestSide() >= kWideShare * box.longestSide();
}

/// The sides of `box` that `inner` reaches, or with `wholly`, lies in.
Sides sidesAt(const WideBox& inner, const WideBox& box, bool wholly) {
  const double near = kTouchShare * box.longestSide();
  Sides sides = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if ((wholly ? inner.high : inner.low)[axis] <= box.low[axis] + near) sides |= 1U << axis;
    if ((wholly ? inner.low : inner.high)[axis] >= box.high[axis] - near) sides |= 8U << axis;
  }
  return sides;
}

/// Those at which a tile could have a neighbour: if it is a slab, not its top or its bottom.
Sides edgeSides(const WideBox& box) {
  const glm::dvec3 size = box.high - box.low;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < kSlabShare * std::min(size[(axis + 1) % 3], size[(axis + 2) % 3])) {
      return kAllSides & ~(0b1001U << axis);
    }
  }
  return kAllSides;
}

/// The meshes whose first instances have one matrix, such as a tile's materials.
struct Object {
  const Matrix* matrix = nullptr;
  std::vector<uint32_t> meshes;
  Box box;
  uint64_t triangles = 0;
  Sides outer = 0;  ///< The sides of its box that may face another tile.

  [[nodiscard]] size_t mostPoints() const {
    return std::max(kFewPoints, static_cast<size_t>(kPointsPerRoot * std::sqrt(triangles)));
  }
};

/// From world space to one that is turned like the object, so that a turned model's box is tight.
glm::dmat4 frameOf(const Object& object) {
  glm::dmat3 axes(toGlm(*object.matrix));
  for (int k = 0; k < 3; ++k) axes[k] = unitOrZero(axes[k]);
  return glm::determinant(axes) == 0 ? glm::dmat4(1) : glm::dmat4(glm::transpose(axes));
}

void findOuterSides(const Scene& scene, std::span<const uint32_t> object_of,
                    std::vector<Object>& objects) {
  const glm::dmat4 frame = frameOf(*std::ranges::max_element(objects, {}, [](const Object& o) {
    return o.box.longestSide() * largestScale(toGlm(*o.matrix));
  }));
  const auto for_each_placed = [&](const auto& visit) {
    for (const Instance& instance : scene.instances) {
      if (object_of[instance.mesh] == MB_NONE) continue;
      Object& object = objects[object_of[instance.mesh]];
      if (object.meshes[0] == instance.mesh)
        visit(object, toMatrix(frame * toGlm(instance.matrix)));
    }
  };
  WideBox model;
  for_each_placed([&](Object& object, const Matrix& m) { model.add(placedBox(object.box, m)); });
  for_each_placed([&](Object& object, const Matrix& m) {
    const WideBox placed = placedBox(object.box, m);
    if (isWide(placed, model)) {
      object.outer |= edgeSides({object.box.low, object.box.high});
      return;
    }
    if ((sidesAt(placed, model, false) & edgeSides(model)) == 0) return;
    for (int side = 0; side < 6; ++side) {
      Box flat = object.box;
      flat.low[side % 3] = flat.high[side % 3] = (side < 3 ? flat.low : flat.high)[side % 3];
      if ((sidesAt(placedBox(flat, m), model, true) & edgeSides(model)) != 0)
        object.outer |= 1U << side;
    }
  });
}

std::vector<Object> findOuterObjects(const Scene& scene, const Survey& survey,
                                     std::span<const uint32_t> matrix_ids) {
  std::vector<Object> objects;
  std::vector<uint32_t> object_of_matrix(matrix_ids.size(), MB_NONE);
  std::vector<uint32_t> object_of(scene.meshes.size(), MB_NONE);
  for (size_t i = 0; i < matrix_ids.size(); ++i) {
    const uint32_t mesh = scene.instances[i].mesh;
    if (survey.meshes[mesh].triangles == 0 || object_of[mesh] != MB_NONE) continue;
    uint32_t& index = object_of_matrix[matrix_ids[i]];
    if (index == MB_NONE) {
      index = static_cast<uint32_t>(objects.size());
      objects.emplace_back().matrix = &scene.instances[i].matrix;
    }
    Object& object = objects[object_of[mesh] = index];
    object.meshes.push_back(mesh);
    object.box.add(survey.meshes[mesh].box);
    object.triangles += survey.meshes[mesh].triangles;
  }
  findOuterSides(scene, object_of, objects);
  std::erase_if(objects, [](const Object& object) { return object.outer == 0; });
  return objects;
}

/// Per side of an object's box, the hashes of positions in it.
using SidePoints = std::array<std::vector<uint64_t>, 6>;

Sides sidesOf(Float4 p, const Box4& box) {
  return (laneBits(p == box.low) & 0b111) | (laneBits(p == box.high) & 0b111) << 3;
}

/// What one mesh has of its object's outline.
struct MeshOutline {
  std::span<const BorderVertex> border;
  std::vector<std::array<uint32_t, 2>> edges;  ///< Between places in `border`.
  std::array<std::vector<uint32_t>, 6> sides;  ///< Per side of the box, the triangles in it.
};

MeshOutline traceMesh(const Mesh& mesh, std::span<const BorderVertex> border,
                      const Object& object) {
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
  for (const BorderVertex& open : border) {
    flags[open.vertex] |= kBorderBit;
    points[open.vertex] = open.point;
  }
  std::vector<MeshOutline> blocks(divideUp(mesh.triangleCount(), kTraceBlock));
  parallelBlocks(mesh.triangleCount(), kTraceBlock, [&](size_t from, size_t to) {
    MeshOutline& block = blocks[from / kTraceBlock];
    const uint8_t* const marks = flags.data();
    const uint32_t* const first = mesh.indices.data();
    for (const uint32_t *v = first + 3 * from, *end = first + 3 * to; v != end; v += 3) {
      if ((marks[v[0]] | marks[v[1]]) == 0) continue;
      const std::array<unsigned, 3> own = {marks[v[0]], marks[v[1]], marks[v[2]]};
      for (Sides sides = own[0] & own[1] & own[2] & kAllSides; sides != 0; sides &= sides - 1) {
        block.sides[std::countr_zero(sides)].push_back(static_cast<uint32_t>((v - first) / 3));
      }
      for (size_t k = 0; k < 3; ++k) {
        if ((own[k] & own[(k + 1) % 3] & kBorderBit) == 0) continue;
        block.edges.push_back({points[v[k]], points[v[(k + 1) % 3]]});
      }
    }
  });
  MeshOutline outline = std::move(blocks[0]);
  outline.border = border;
  const auto append = [](auto& to, const auto& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  for (const MeshOutline& block : std::span(blocks).subspan(1)) {
    append(outline.edges, block.edges);
    for (size_t side = 0; side < 6; ++side) append(outline.sides[side], block.sides[side]);
  }
  return outline;
}

struct BorderPoint {
  glm::vec3 position;
  /// Whether the grid welds it to another, as along a seam whose sides differ by rounding.
  bool welded;
  uint64_t balance;  ///< Zero where meshes close each other.
};

/// The points of an object's borders, and which of them are joined.
struct Borders {
  Array<BorderPoint> points;
  DisjointSets sets;
};

Borders joinBorders(const Scene& scene, const Object& object, std::span<const MeshOutline> outlines,
                    std::span<const float> steps) {
  size_t count = 0;
  for (const MeshOutline& outline : outlines) count += outline.border.size();
  const float step =
      steps[std::ranges::min(object.meshes, {}, [&](uint32_t m) { return steps[m]; })];
  // Loops of their own, so that the table's branches wait for no cache miss or division.
  Array<BorderPoint> points(count);
  Array<uint64_t> keys(count);
  Array<uint32_t> places(count);  // In the borders, one after the other.
  size_t firsts = 0;
  uint32_t place = 0;
  for (size_t m = 0; m < outlines.size(); ++m) {
    for (const BorderVertex& open : outlines[m].border) {
      const glm::vec3 p = sourcePosition(scene.meshes[object.meshes[m]], open.vertex);
      points[firsts] = {p, false, open.balance};
      places[firsts] = place++;
      firsts += open.balance != 0 ? 1 : 0;  // Only the first at a point has one.
    }
  }
  for (size_t i = 0; i < firsts; ++i) {
    const glm::ivec3 cell = cellOf(points[i].position, step);
    keys[i] = mixHash(mixHash(mixHash(1, cell.x), cell.y), cell.z);
  }
  const int bits = static_cast<int>(std::bit_width(3 * firsts + 1));
  std::vector<uint32_t> table(size_t{1} << bits, MB_NONE);
  Array<uint32_t> numbers(count);
  for (uint32_t i = 0; i < firsts; ++i) {
    size_t slot = keys[i] >> (64 - bits);
    while (table[slot] != MB_NONE && keys[table[slot]] != keys[i]) {
      slot = (slot + 1) & (table.size() - 1);
    }
    const uint32_t first = numbers[places[i]] = table[slot] = std::min(table[slot], i);
    if (first == i) continue;
    points[first].welded |= points[first].position != points[i].position;
    points[first].balance += std::exchange(points[i].balance, 0);
  }
  points.resize(firsts);
  DisjointSets sets(points.size());
  const uint32_t* number = numbers.data();
  for (const MeshOutline& outline : outlines) {
    for (const auto& [from, to] : outline.edges) {
      if (points[number[from]].balance != 0 && points[number[to]].balance != 0) {
        sets.join(number[from], number[to]);
      }
    }
    number += outline.border.size();
  }
  return {std::move(points), std::move(sets)};
}

/// Keeps the borders that are wide or reach an outer side, the widest first.
void addBorders(const Object& object, Borders borders, SidePoints& on_sides,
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
  size_t left = object.mostPoints();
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

/// A tile with a skirt, or a solid one, has no open border where it meets the next, but a wall.
void addWalls(const Scene& scene, const Object& object, std::span<const MeshOutline> outlines,
              SidePoints& on_sides) {
  for (size_t side = 0; side < 6; ++side) {
    for (size_t m = 0; m < outlines.size(); ++m) {
      for (const uint32_t triangle : outlines[m].sides[side]) {
        const SourceTriangle t(scene.meshes[object.meshes[m]], triangle);
        for (const Float4 p : {t.a, t.b, t.c}) on_sides[side].push_back(hashPosition(toVec(p)));
      }
    }
  }
}

void addSides(const Object& object, SidePoints& on_sides, std::vector<uint64_t>& found) {
  for (size_t side = 0; side < 6; ++side) {
    std::vector<uint64_t>& points = on_sides[side];
    // A point of a wall is listed by about six triangles.
    if (points.size() > 6 * object.mostPoints()) continue;
    std::ranges::sort(points);
    points.erase(std::ranges::unique(points).begin(), points.end());
    if (points.size() <= object.mostPoints())
      found.insert(found.end(), points.begin(), points.end());
  }
}

}  // namespace

std::vector<std::vector<uint64_t>> findOutline(const Scene& scene, const Survey& survey,
                                               std::span<const Topology> topologies,
                                               std::span<const uint32_t> matrix_ids,
                                               std::span<const float> steps) {
  const std::vector<Object> objects = findOuterObjects(scene, survey, matrix_ids);
  std::vector<std::vector<uint64_t>> found(objects.size());
  parallelFor(objects.size(), [&](size_t i) {
    const Object& object = objects[i];
    std::vector<MeshOutline> outlines(object.meshes.size());
    parallelFor(outlines.size(), [&](size_t m) {
      outlines[m] =
          traceMesh(scene.meshes[object.meshes[m]], topologies[object.meshes[m]].border, object);
    });
    SidePoints on_sides;
    addBorders(object, joinBorders(scene, object, outlines, steps), on_sides, found[i]);
    addWalls(scene, object, outlines, on_sides);
    addSides(object, on_sides, found[i]);
  });
  return found;
}

}  // namespace meshbake
