#include "quantize/outer_objects.hpp"

#include <algorithm>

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

/// From world space to one that is turned like the object, so that a turned model's box is tight.
glm::dmat4 frameOf(const OuterObject& object) {
  glm::dmat3 axes(toGlm(*object.matrix));
  for (int k = 0; k < 3; ++k) axes[k] = unitOrZero(axes[k]);
  return glm::determinant(axes) == 0 ? glm::dmat4(1) : glm::dmat4(glm::transpose(axes));
}

void findOuterSides(const Scene& scene, std::span<const uint32_t> object_of,
                    std::vector<OuterObject>& objects) {
  const glm::dmat4 frame = frameOf(*std::ranges::max_element(objects, {}, [](const OuterObject& o) {
    return o.box.longestSide() * largestScale(toGlm(*o.matrix));
  }));
  const auto for_each_placed = [&](const auto& visit) {
    for (const Instance& instance : scene.instances) {
      if (object_of[instance.mesh] == MB_NONE) continue;
      OuterObject& object = objects[object_of[instance.mesh]];
      if (object.meshes[0] == instance.mesh)
        visit(object, toMatrix(frame * toGlm(instance.matrix)));
    }
  };
  WideBox model;
  for_each_placed(
      [&](OuterObject& object, const Matrix& m) { model.add(placedBox(object.box, m)); });
  for_each_placed([&](OuterObject& object, const Matrix& m) {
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

}  // namespace

bool isWide(const WideBox& inner, const WideBox& box) {
  return inner.longestSide() >= kWideShare * box.longestSide();
}

Sides sidesAt(const WideBox& inner, const WideBox& box, bool wholly) {
  const double near = kTouchShare * box.longestSide();
  Sides sides = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if ((wholly ? inner.high : inner.low)[axis] <= box.low[axis] + near) sides |= 1U << axis;
    if ((wholly ? inner.low : inner.high)[axis] >= box.high[axis] - near) sides |= 8U << axis;
  }
  return sides;
}

std::vector<OuterObject> findOuterObjects(const Scene& scene, const Survey& survey,
                                          std::span<const uint32_t> matrix_ids) {
  std::vector<OuterObject> objects;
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
    OuterObject& object = objects[object_of[mesh] = index];
    object.meshes.push_back(mesh);
    object.box.add(survey.meshes[mesh].box);
    object.triangles += survey.meshes[mesh].triangles;
  }
  findOuterSides(scene, object_of, objects);
  std::erase_if(objects, [](const OuterObject& object) { return object.outer == 0; });
  return objects;
}

}  // namespace meshbake
