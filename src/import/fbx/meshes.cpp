#include "import/fbx/meshes.hpp"

#include <numeric>

#include "import/fbx/layers.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::fbx {
namespace {

Shape readShape(Context& context, const Geometry& geometry) {
  const Record& record = *geometry.object->record;
  Surface surface = readSurface(context, record);
  Mesh& mesh = surface.mesh;
  mesh.name = geometry.name;
  Shape shape;
  shape.origin = surface.origin;
  shape.uv_names = std::move(surface.uv_names);
  shape.dropped_layers = surface.dropped_layers;
  shape.dropped_lines = surface.polygons.lineCount();
  shape.binding = addSkin(context, *geometry.object, surface.point_count, surface.points, mesh);
  shape.dropped_in_betweens =
      addBlendShapes(context, *geometry.object, surface.point_count, surface.points, mesh);

  surface.points = Array<uint32_t>();

  const size_t count = surface.polygons.count();
  const Array<int32_t> slots =
      readPerPolygon(context, record["LayerElementMaterial"], "Materials", count);
  const ImportOptions& options = context.options;
  const bool may_smooth = options.normals == NormalMode::kSmooth ||
                          (options.tangents && findAttribute(mesh, MB_NORMAL) == nullptr);
  const Array<int32_t> groups =
      may_smooth ? readPerPolygon(context, record["LayerElementSmoothing"], "Smoothing", count)
                 : Array<int32_t>();
  shape.parts = makeParts(context, std::move(mesh), std::move(surface.polygons), slots, groups);
  return shape;
}

}  // namespace

std::vector<Shape> readShapes(Context& context, std::span<const Geometry> geometries) {
  std::vector<Shape> shapes(geometries.size());
  // Largest first, so that the cores finish together.
  std::vector<size_t> order(geometries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return geometries[i].corners; });
  parallelFor(order.size(), [&](size_t turn) {
    const size_t i = order[turn];
    shapes[i] = within([&] { return "mesh " + quote(geometries[i].name); },
                       [&] { return readShape(context, geometries[i]); });
  });
  return shapes;
}

}  // namespace meshbake::import::fbx
