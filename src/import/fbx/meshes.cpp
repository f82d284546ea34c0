#include "import/fbx/meshes.hpp"

#include "import/fbx/layers.hpp"
#include "import/room.hpp"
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
  const auto within_mesh = [&](size_t i, const auto& body) {
    return within([&] { return "mesh " + quote(geometries[i].name); }, body);
  };
  std::vector<uint64_t> needs;
  std::vector<SourceSize> most_sizes;
  std::pair<uint64_t, size_t> largest;  // The least that it needs, and which it is.
  for (size_t i = 0; i < geometries.size(); ++i) {
    const Object& object = *geometries[i].object;
    const SurfaceCost cost = within_mesh(i, [&] { return costOfSurface(context, *object.record); });
    const uint64_t vertex_bytes = cost.vertex_bytes + deformerBytes(object);
    largest = std::max(largest, {cost.fixed_bytes + cost.least_vertices * vertex_bytes, i});
    needs.push_back(cost.fixed_bytes + cost.most_vertices * vertex_bytes);
    // A surface has up to two triangles to a point, and a soup one to three corners.
    const uint64_t triangles =
        std::clamp(2 * cost.least_vertices, cost.most_vertices / 3, cost.most_vertices);
    most_sizes.push_back(sizeWith(triangles, cost.most_vertices, vertex_bytes));
  }
  if (geometries.empty()) return shapes;
  requireRoom(context, largest.first, "mesh " + quote(geometries[largest.second].name),
              [&] { return most_sizes; });
  parallelWithin(needs, context.workingRoom(), [&](size_t i) {
    shapes[i] = within_mesh(i, [&] { return readShape(context, geometries[i]); });
    if (shapes.size() == 1 && shapes[0].parts.size() == 1) return;
    for (Part& part : shapes[i].parts) context.setAside(part.mesh, part.faces);
  });
  return shapes;
}

}  // namespace meshbake::import::fbx
