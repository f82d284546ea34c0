#include "import/fbx/layers.hpp"

#include <assimp/mesh.h>

#include <algorithm>
#include <numeric>

#include "import/fbx/record_writer.hpp"
#include "import/limits.hpp"
#include "import/origin.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::fbx {
namespace {

struct LayerKind {
  std::string_view element;
  std::string_view values;
  std::string_view indices;
  size_t width;
  size_t most;
};

constexpr LayerKind kNormals = {"LayerElementNormal", "Normals", "NormalsIndex", 3, 1};
constexpr LayerKind kTangents = {"LayerElementTangent", "Tangents", "TangentsIndex", 3, 1};
constexpr LayerKind kBinormals = {"LayerElementBinormal", "Binormals", "BinormalsIndex", 3, 1};
constexpr LayerKind kUvs = {"LayerElementUV", "UV", "UVIndex", 2, AI_MAX_NUMBER_OF_TEXTURECOORDS};
constexpr LayerKind kColors = {"LayerElementColor", "Colors", "ColorIndex", 4,
                               AI_MAX_NUMBER_OF_COLOR_SETS};

/// Those that hold values, in the order of their numbers.
std::vector<const Record*> layersOf(const Record& geometry, const LayerKind& kind) {
  std::vector<const Record*> layers;
  for (const Record& child : geometry.children) {
    if (child.name == kind.element && child[kind.values].length() > 0 &&
        child["MappingInformationType"].text() != "NoMappingInformation")
      layers.push_back(&child);
  }
  std::ranges::stable_sort(layers, {}, [](const Record* layer) { return layer->value().integer; });
  return layers;
}

/// Which of the layer's values each corner has, or -1 for none. Empty if corner i has value i.
Array<int32_t> mapByCorner(Context& context, const Record& layer, const LayerKind& kind,
                           const Polygons& polygons) {
  const std::string_view mapping = layer["MappingInformationType"].text();
  const size_t value_count = layer[kind.values].length() / kind.width;
  const bool indexed = layer["ReferenceInformationType"].text() != "Direct" && layer[kind.indices];
  if (mapping == "ByPolygonVertex" && !indexed && value_count == polygons.points.size()) return {};

  Array<int32_t> indices(polygons.points.size());
  if (mapping == "ByPolygonVertex") {
    std::iota(indices.begin(), indices.end(), 0);
  } else if (mapping == "ByVertice" || mapping == "ByVertex" || mapping == "ByControlPoint") {
    std::ranges::copy(polygons.points, indices.begin());
  } else if (mapping == "ByPolygon") {
    for (size_t i = 0; i < polygons.count(); ++i)
      std::fill(indices.begin() + polygons.starts[i], indices.begin() + polygons.starts[i + 1], i);
  } else if (mapping == "AllSame") {
    std::ranges::fill(indices, 0);
  } else {
    refuse("its {} are mapped {}, which is not supported; export them by polygon vertex",
           kind.values, quote(mapping));
  }
  const auto check = [&](size_t count) {
    const int32_t greatest = std::ranges::max(indices);
    if (greatest >= static_cast<int64_t>(count))
      refuse("{} index out of range: {}, where there are {}; export the model again", kind.values,
             greatest, count);
  };
  if (indexed) {
    const Array<int32_t> table = readArray<int32_t>(context, layer[kind.indices]);
    check(table.size());
    for (int32_t& index : indices) index = std::max(table[static_cast<size_t>(index)], -1);
  }
  check(value_count);
  return indices;
}

void writeLayer(Context& context, const Record& layer, const LayerKind& kind, int32_t number,
                const Polygons& polygons, RecordWriter& out) {
  const Array<int32_t> indices = mapByCorner(context, layer, kind, polygons);
  const Record& values = layer[kind.values];
  context.charge(polygons.points.size() * kind.width * sizeof(float));
  out.open(kind.element).integer(number);
  out.open("MappingInformationType").text("ByPolygonVertex").close();
  out.open("ReferenceInformationType").text(indices.empty() ? "Direct" : "IndexToDirect").close();
  out.open(kind.values).array(readArray<float>(context, values)).close();
  if (!indices.empty()) out.open(kind.indices).array(indices).close();
  out.close();
  out.open("Layer").integer(number).open("LayerElement");
  out.open("Type").text(kind.element).close().open("TypedIndex").integer(number).close();
  out.close().close();
}

void writePositions(Context& context, const Record& geometry, Polygons& polygons,
                    RecordWriter& out) {
  const Array<double> exact = readArray<double>(context, geometry["Vertices"]);
  polygons.point_count = exact.size() / 3;
  const std::span<const double> whole(exact.data(), polygons.point_count * 3);
  polygons.origin = chooseOrigin({&whole, 1});
  Array<float> positions(whole.size());
  moveToOrigin(whole, polygons.origin, positions.data());
  out.open("Vertices").array(positions).close();
}

void writeCorners(Context& context, const Record& geometry, Polygons& polygons, RecordWriter& out) {
  // A polygon's last corner is stored with its bits inverted.
  if (geometry["PolygonVertexIndex"].length() > kMaxVertices)
    refuse("more than the limit of {} corners; split the mesh", kMaxVertices);
  Array<int32_t> corners = readArray<int32_t>(context, geometry["PolygonVertexIndex"]);
  if (corners.back() >= 0) corners.back() = ~corners.back();
  polygons.points.resize(corners.size());
  polygons.starts.reserve(corners.size() / 3 + 1);
  polygons.starts.push_back(0);
  for (uint32_t i = 0; i < corners.size(); ++i) {
    const auto point = static_cast<uint32_t>(corners[i] < 0 ? ~corners[i] : corners[i]);

    polygons.points[i] = point;
    if (corners[i] < 0) polygons.starts.push_back(i + 1);
  }
  checkIndices(polygons.points, polygons.point_count);
  out.open("PolygonVertexIndex").array(corners).close();
}

void writeGeometry(Context& context, const Record& geometry, Polygons& polygons,
                   RecordWriter& out) {
  writePositions(context, geometry, polygons, out);
  writeCorners(context, geometry, polygons, out);
  // Without normals and binormals a tangent has no sign, and Assimp would make one up.
  const bool has_frames =
      std::ranges::none_of(std::array{kNormals, kTangents, kBinormals},
                           [&](const LayerKind& kind) { return layersOf(geometry, kind).empty(); });
  for (const LayerKind* kind : {&kNormals, &kTangents, &kBinormals, &kUvs, &kColors}) {
    const std::vector<const Record*> layers = layersOf(geometry, *kind);
    const size_t kept = (kind == &kTangents || kind == &kBinormals) && !has_frames
                            ? 0
                            : std::min(layers.size(), kind->most);
    if (kind != &kBinormals) polygons.dropped_layers += layers.size() - kept;
    for (size_t i = 0; i < kept; ++i) {
      writeLayer(context, *layers[i], *kind, static_cast<int32_t>(i), polygons, out);
      if (kind == &kUvs) polygons.uv_names.push_back((*layers[i])["Name"].text());
    }
  }
}

}  // namespace

Array<uint8_t> writeGeometries(Context& context, std::span<const Geometry> geometries,
                               std::span<Polygons> polygons) {
  const auto geometry_id = [](size_t i) { return static_cast<int64_t>(2 * i + 1); };
  RecordWriter out;
  out.open("FBXHeaderExtension").open("FBXVersion").integer(7400).close().close();
  out.open("Objects");
  for (size_t i = 0; i < geometries.size(); ++i) {
    out.open("Geometry").id(geometry_id(i)).text("").text("Mesh");
    within([&] { return geometries[i].place(); },
           [&] { writeGeometry(context, *geometries[i].object->record, polygons[i], out); });
    out.close();
    out.open("Model")
        .id(geometry_id(i) + 1)
        .text(std::to_string(i))
        .text("Mesh")
        .open("Version")
        .integer(232)
        .close()
        .close();
  }
  out.close().open("Connections");
  for (size_t i = 0; i < geometries.size(); ++i) {
    out.open("C").text("OO").id(geometry_id(i) + 1).id(0).close();
    out.open("C").text("OO").id(geometry_id(i)).id(geometry_id(i) + 1).close();
  }
  return out.close().finish();
}

}  // namespace meshbake::import::fbx
