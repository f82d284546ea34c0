#include "import/fbx/nodes.hpp"

#include <algorithm>
#include <cmath>
#include <glm/matrix.hpp>

#include "base/angles.hpp"

namespace meshbake::import::fbx {
namespace {

/// Exact at multiples of 90 degrees, so that walls stay on their axes.
glm::dmat4 rotationAbout(int axis, double degrees) {
  const auto [sine, cosine] = turnByDegrees(degrees);
  const int a = (axis + 1) % 3;
  const int b = (axis + 2) % 3;
  glm::dmat4 matrix(1);
  matrix[a][a] = matrix[b][b] = cosine;
  matrix[a][b] = sine;
  matrix[b][a] = -sine;
  return matrix;
}

/// `order` is a RotationOrder: the axes in the order in which they are applied.
glm::dmat4 eulerMatrix(const glm::dvec3& degrees, double order = 0) {
  static constexpr auto kOrders =
      std::to_array<std::string_view>({"XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX"});
  glm::dmat4 matrix(1);
  for (const char letter : kOrders[order >= 0 && order < 6 ? static_cast<size_t>(order) : 0]) {
    const int axis = letter - 'X';
    if (degrees[axis] != 0) matrix = rotationAbout(axis, degrees[axis]) * matrix;
  }
  return matrix;
}

/// From the file's axes and unit to Y up and metres.
glm::dmat4 fileToWorld(const Document& document) {
  const Object settings = {&document.root()["GlobalSettings"]};
  const double metres = settings.number("UnitScaleFactor", 1) / 100;
  if (!(metres > 0)) refuse("its unit is {} m; set the scene's unit and export again", metres);
  glm::dmat4 matrix = scaling(glm::dvec3(0));
  int row = 0;
  int seen = 0;
  for (const std::string name : {"CoordAxis", "UpAxis", "FrontAxis"}) {
    const double axis = settings.number(name, row);
    if (axis == 0 || axis == 1 || axis == 2) {
      seen |= 1 << static_cast<int>(axis);
      matrix[static_cast<int>(axis)][row] =
          settings.number(name + "Sign", 1) < 0 ? -metres : metres;
    }
    ++row;
  }
  if (seen != 7)
    refuse("its up, front and right axes are not three different axes; set them and export again");
  return matrix;
}

/// Where a node is in the file's space.
struct Placement {
  glm::dmat4 unscaled;  ///< All but the node's own scale.
  glm::dmat4 whole;
  glm::dmat4 local = glm::dmat4(1);  ///< To its parent's space.
  bool is_product = true;            ///< Whether `whole` is its parent's times `local`.
};

/// The rotation that the FBX SDK sees in a matrix: that of the Euler angles which it reads off the
/// columns, made of unit length. It keeps the X axis even if there is shear.
glm::dmat4 rotationOf(const glm::dmat3& linear) {
  glm::dmat3 axes(unitOrZero(linear[0]), unitOrZero(linear[1]), unitOrZero(linear[2]));
  if (glm::determinant(axes) < 0) axes = -axes;
  const glm::dvec3 level(-axes[0].y, axes[0].x, 0);
  if (lengthSquared(level) < 1e-12) return axes;
  const glm::dvec3 side = glm::normalize(level);
  const glm::dvec3 up = glm::cross(axes[0], side);
  const glm::dvec2 roll = unitOrZero(glm::dvec2(axes[2].z, axes[1].z));
  return glm::dmat3(axes[0], side * roll.x + up * roll.y, up * roll.x - side * roll.y);
}

/// Whether two matrices stretch and turn alike, but for rounding.
bool isNear(const glm::dmat3& a, const glm::dmat3& b) {
  constexpr double kSquareTolerance = 1e-20;
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return lengthSquared(a[axis] - b[axis]) <= kSquareTolerance * lengthSquared(b[axis]);
  });
}

Placement place(const Object& model, const Placement& parent) {
  const bool has_rotation_space =
      model.number("RotationActive", 1) != 0 && model.number("RotationSpaceForLimitOnly", 0) == 0;
  glm::dmat4 rotation = eulerMatrix(model.vector("Lcl Rotation", 0),
                                    has_rotation_space ? model.number("RotationOrder", 0) : 0);
  if (has_rotation_space) {
    rotation = eulerMatrix(model.vector("PreRotation", 0)) * rotation *
               glm::transpose(eulerMatrix(model.vector("PostRotation", 0)));
  }
  const glm::dvec3 scale = model.vector("Lcl Scaling", 1);
  const glm::dvec3 rotation_pivot = model.vector("RotationPivot", 0);
  const glm::dvec3 scaling_pivot = model.vector("ScalingPivot", 0);
  const glm::dvec3 before_rotation =
      model.vector("ScalingOffset", 0) + scaling_pivot - scale * scaling_pivot - rotation_pivot;
  const glm::dvec3 move = model.vector("Lcl Translation", 0) + model.vector("RotationOffset", 0) +
                          rotation_pivot + glm::dvec3(rotation * glm::dvec4(before_rotation, 0));

  // 0 applies the parent's scale along the child's own axes, as 3ds Max does; 1 is the ordinary
  // product; 2 leaves out the parent's own scale, as Maya's segment scale compensation does.
  const double inherit_type = model.number("InheritType", 1);
  glm::dmat4 unscaled = (inherit_type == 2 ? parent.unscaled : parent.whole) * rotation;
  if (inherit_type == 0) {
    const glm::dmat4 turn = rotationOf(parent.whole);
    unscaled = turn * rotation * glm::transpose(turn) * parent.whole;
  }
  unscaled[3] = parent.whole * glm::dvec4(move, 1);
  Placement placement = {unscaled, unscaled * scaling(scale),
                         translation(move) * rotation * scaling(scale)};
  // Under a parent with no scale of its own, the three are one, and the plain matrix is exact.
  if (!isNear(parent.whole * placement.local, placement.whole)) {
    const glm::dmat3 linear = glm::inverse(glm::dmat3(parent.whole)) * glm::dmat3(placement.whole);
    placement.is_product = isNear(glm::dmat3(parent.whole) * linear, placement.whole);
    if (placement.is_product) placement.local = translation(move) * glm::dmat4(linear);
  }
  return placement;
}

void visit(const Document& document, uint32_t node, const Placement& parent, uint32_t depth,
           const glm::dmat4& to_world, Nodes& nodes) {
  checkNodeDepth(depth);
  const Object& model = document.objects()[node];
  const Placement placement = place(model, parent);
  nodes.order.push_back(node);
  nodes.locals[node] = depth == 1 ? to_world * placement.local : placement.local;
  // The same arithmetic as the scene's, so that a pack need not store the result.
  Matrix world = toMatrix(nodes.locals[node]);
  if (depth > 1)
    mbMultiplyMatrices(toMatrix(nodes.worlds[nodes.parents[node]]).data(), world.data(),
                       world.data());
  nodes.worlds[node] = placement.is_product ? toGlm(world) : to_world * placement.whole;
  for (const Object* child : model.sourcesOf("Model")) {
    visit(document, static_cast<uint32_t>(document.indexOf(*child)), placement, depth + 1, to_world,
          nodes);
  }
}

}  // namespace

Nodes placeNodes(const Document& document) {
  const std::vector<Object>& objects = document.objects();
  Nodes nodes = {{},
                 std::vector<uint32_t>(objects.size(), MB_NONE),
                 Array<glm::dmat4>(objects.size()),
                 Array<glm::dmat4>(objects.size())};
  std::vector<uint32_t> models;
  for (uint32_t i = 0; i < objects.size(); ++i) {
    if (objects[i].type() != "Model") continue;
    models.push_back(i);
    for (const Object* child : objects[i].sourcesOf("Model")) {
      uint32_t& parent = nodes.parents[document.indexOf(*child)];
      if (parent != MB_NONE) refuseNonTree(label("node", child->name(), document.indexOf(*child)));
      parent = i;
    }
  }
  const glm::dmat4 to_world = fileToWorld(document);
  const Placement root = {glm::dmat4(1), glm::dmat4(1)};
  for (const uint32_t model : models) {
    if (nodes.parents[model] == MB_NONE) visit(document, model, root, 1, to_world, nodes);
  }
  if (nodes.order.size() < models.size()) {
    std::ranges::sort(nodes.order);
    const uint32_t lost = *std::ranges::mismatch(models, nodes.order).in1;
    refuseNonTree(label("node", objects[lost].name(), lost));
  }
  return nodes;
}

glm::dmat4 geometricMatrix(const Object& model) {
  return translation(model.vector("GeometricTranslation", 0)) *
         eulerMatrix(model.vector("GeometricRotation", 0)) *
         scaling(model.vector("GeometricScaling", 1));
}

}  // namespace meshbake::import::fbx
