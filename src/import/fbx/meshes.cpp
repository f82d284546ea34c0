#include "import/fbx/meshes.hpp"
#include <assimp/scene.h>
#include <bit>
#include <map>

#include "import/assimp/assimp.hpp"
#include "import/polygon.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::fbx {
namespace {

/// Geometries go to Assimp in batches of about this many corners, whose data stays in cache.
constexpr size_t kBatchCorners = 8192;
/// What a geometry costs Assimp before its first corner.
constexpr size_t kCornersPerGeometry = 64;

/// Merges the corners of a control point that agree in every layer. See mergeCorners().
Array<uint32_t> mergeByPoint(const aiMesh& source, const Polygons& polygons,
                             std::span<uint32_t> vertices) {
  const std::vector<Channel> channels = channelsOf(source);
  Array<uint32_t> hashes(vertices.size(), 0);
  parallelBlocks(hashes.size(), kBlockItems, [&](size_t begin, size_t end) {
    for (const Channel& channel : channels) {
      for (size_t i = begin; i < end; ++i) {
        const float* value = channel.values + i * channel.stride;
        hashes[i] = (std::rotl(hashes[i], 5) + std::bit_cast<uint32_t>(value[0]) +
                     3 * std::bit_cast<uint32_t>(value[1])) *
                    0x9E3779B1U;
      }
    }
  });
  constexpr size_t kWays = 4;
  return mergeCorners(
      vertices, polygons.point_count * kWays,
      [&](uint32_t i) { return polygons.points[i] * kWays + (hashes[i] >> 30); },
      [&](size_t a, size_t b) {
        uint32_t difference = 0;
        for (const Channel& channel : channels) {
          for (size_t k = 0; k < channel.stride; ++k) {
            difference |= std::bit_cast<uint32_t>(channel.values[a * channel.stride + k]) ^
                          std::bit_cast<uint32_t>(channel.values[b * channel.stride + k]);
          }
        }
        return difference == 0;
      });
}

/// A layer with one number per polygon, or empty if it is mapped in another way.
Array<int32_t> perPolygon(Context& context, const Record& layer, std::string_view name,
                          size_t count) {
  const std::string_view mapping = layer["MappingInformationType"].text();
  if (mapping != "ByPolygon" && mapping != "AllSame") return {};
  Array<int32_t> values = readArray<int32_t>(context, layer[name]);
  if (values.empty()) return {};
  if (mapping == "AllSame") values.resize(1);
  values.resize(count, int32_t{values.back()});
  return values;
}

std::vector<Part> splitBySlot(Context& context, const Record& geometry, const Polygons& polygons,
                              Mesh whole) {
  const Array<int32_t> slots =
      perPolygon(context, geometry["LayerElementMaterial"], "Materials", polygons.count());
  const ImportOptions& options = context.options;
  const bool may_smooth = options.normals == NormalMode::kSmooth ||
                          (options.tangents && findAttribute(whole, MB_NORMAL) == nullptr);
  const Array<int32_t> groups = may_smooth ? perPolygon(context, geometry["LayerElementSmoothing"],
                                                        "Smoothing", polygons.count())
                                           : Array<int32_t>();
  const bool one_slot = std::ranges::adjacent_find(slots, std::not_equal_to()) == slots.end();

  std::map<int32_t, Part> by_slot;
  const uint32_t* next = whole.indices.data();
  Part* part = nullptr;
  for (size_t i = 0; i < polygons.count(); ++i) {
    const size_t size = polygons.starts[i + 1] - polygons.starts[i];
    if (size < 3) continue;
    const int32_t slot = slots.empty() ? 0 : slots[i];
    if (part == nullptr || part->slot != slot)
      part = &by_slot.try_emplace(slot, Part{slot, {}, {}}).first->second;
    if (!groups.empty())
      part->smoothing_groups.insert(part->smoothing_groups.end(), size - 2,
                                    static_cast<uint32_t>(groups[i]));
    if (!one_slot) part->mesh.indices.insert(part->mesh.indices.end(), next, next + 3 * (size - 2));
    next += 3 * (size - 2);
  }

  std::vector<Part> parts;
  parts.reserve(by_slot.size());
  for (auto& [slot, found] : by_slot) parts.push_back(std::move(found));
  if (one_slot && !parts.empty()) {
    parts[0].mesh = std::move(whole);
    return parts;
  }
  parallelFor(parts.size(), [&](size_t i) {
    Mesh& mesh = parts[i].mesh;
    const Array<uint32_t> picked = compactIndices(mesh.indices);
    context.charge(picked.size() * whole.attributes.size() * 3 * sizeof(float));
    mesh.name = whole.name;
    mesh.morph_targets = whole.morph_targets;
    gatherVertices(whole, picked, mesh);
  });
  return parts;
}

Shape makeShape(Context& context, const Geometry& geometry, Polygons& polygons,
                const aiMesh& source) {
  Array<uint32_t> vertices(polygons.points.size());
  Array<uint32_t> picked = mergeByPoint(source, polygons, vertices);
  Mesh mesh = copyVertices(source, picked);
  mesh.name = geometry.name;
  Shape shape;
  shape.origin = polygons.origin;
  shape.uv_names = std::move(polygons.uv_names);
  shape.dropped_layers = polygons.dropped_layers;
  shape.dropped_lines = triangulateMesh(mesh, vertices, polygons.starts);

  for (uint32_t& corner : picked) corner = polygons.points[corner];
  shape.clusters = addSkin(context, *geometry.object, polygons.point_count, picked, mesh);
  shape.dropped_in_betweens =
      addBlendShapes(context, *geometry.object, polygons.point_count, picked, mesh);
  shape.parts = splitBySlot(context, *geometry.object->record, polygons, std::move(mesh));
  return shape;
}

void readBatch(Context& context, std::span<const Geometry> geometries, std::span<Shape> shapes) {
  std::vector<Polygons> polygons(geometries.size());
  const AssimpScene scene(writeGeometries(context, geometries, polygons), "fbx");
  for (size_t i = 0; i < geometries.size(); ++i) {
    // Assimp skips, with no error, an object that it cannot read.
    if (i >= scene->mRootNode->mNumChildren || scene->mRootNode->mChildren[i]->mNumMeshes != 1) {
      refuse("{}: its data is damaged; export or copy the file again", geometries[i].place());
    }
    const aiMesh& source = *scene->mMeshes[scene->mRootNode->mChildren[i]->mMeshes[0]];
    shapes[i] = within([&] { return geometries[i].place(); },
                       [&] { return makeShape(context, geometries[i], polygons[i], source); });
  }
}

}  // namespace

std::vector<Shape> readShapes(Context& context, std::span<const Geometry> geometries) {
  std::vector<size_t> starts = {0};
  size_t corners = 0;
  for (size_t i = 0; i < geometries.size(); ++i) {
    corners += kCornersPerGeometry + (*geometries[i].object->record)["PolygonVertexIndex"].length();
    if (corners < kBatchCorners && i + 1 < geometries.size()) continue;
    starts.push_back(i + 1);
    corners = 0;
  }
  std::vector<Shape> shapes(geometries.size());
  parallelFor(starts.size() - 1, [&](size_t i) {
    readBatch(context, geometries.subspan(starts[i], starts[i + 1] - starts[i]),
              std::span(shapes).subspan(starts[i]));
  });
  return shapes;
}

}  // namespace meshbake::import::fbx
