#include "import/fbx/layers.hpp"

#include <algorithm>

#include "import/fbx/arrays.hpp"
#include "import/limits.hpp"
#include "import/origin.hpp"
#include "import/vectors.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::fbx {
namespace {

struct LayerKind {
  std::string_view element;
  std::string_view values;
  std::string_view indices;
  MbSemantic semantic;
  size_t width;
  size_t most;
};

/// As many UV and colour sets as engines take.
constexpr size_t kMostSets = 8;

constexpr LayerKind kNormals = {"LayerElementNormal", "Normals", "NormalsIndex", MB_NORMAL, 3, 1};
constexpr LayerKind kUvs = {"LayerElementUV", "UV", "UVIndex", MB_UV, 2, kMostSets};
constexpr LayerKind kColors = {"LayerElementColor", "Colors", "ColorIndex", MB_COLOR, 4, kMostSets};
constexpr LayerKind kTangents = {
    "LayerElementTangent", "Tangents", "TangentsIndex", MB_TANGENT, 3, 1};
constexpr LayerKind kBinormals = {
    "LayerElementBinormal", "Binormals", "BinormalsIndex", MB_TANGENT, 3, 1};

/// Those that hold values, in the order of their numbers.
std::vector<const Record*> layersOf(const Record& geometry, const LayerKind& kind) {
  std::vector<const Record*> layers;
  for (const Record& child : geometry.children()) {
    if (child.name == kind.element && child[kind.values].length() > 0 &&
        child["MappingInformationType"].text() != "NoMappingInformation")
      layers.push_back(&child);
  }
  std::ranges::stable_sort(layers, {}, [](const Record* layer) { return layer->integer(); });
  return layers;
}

/// A layer of the file, on its way to being one of the mesh.
struct LayerSource {
  const LayerKind* kind;
  const Record* record;
  uint32_t number;
  bool is_streamed = false;  ///< Its values are read only as the corners take them.
  Array<float> values = {};
  Array<uint32_t> table = {};  ///< If indexed, the value of each thing that is mapped.

  [[nodiscard]] bool isIndexed() const {
    return (*record)["ReferenceInformationType"].text() != "Direct" && (*record)[kind->indices];
  }

  [[nodiscard]] std::string_view mapping() const {
    return (*record)["MappingInformationType"].text();
  }

  void checkIndex(size_t greatest, size_t count) const {
    if (greatest >= count) {
      refuse("{} index out of range: {}, where there are {}; export the model again", kind->values,
             greatest, count);
    }
  }

  /// Checks the table. A negative index stands for no value, and gets one that does no harm.
  void checkTable() {
    const size_t count = values.size() / kind->width;
    if (areBelow(table, count)) return;
    for (uint32_t& index : table) {
      if (index <= INT32_MAX) checkIndex(index, count);
      index = std::min(index, static_cast<uint32_t>(count));
    }
    values.resize(count * kind->width);
    values.resize((count + 1) * kind->width, kind->semantic == MB_COLOR ? 1.0F : 0.0F);
  }
};

std::vector<LayerSource> chooseLayers(const Context& context, const Record& geometry,
                                      Surface& surface) {
  // Without normals and binormals a tangent has no sign.
  const bool has_frames =
      std::ranges::none_of(std::array{kTangents, kBinormals, kNormals},
                           [&](const LayerKind& kind) { return layersOf(geometry, kind).empty(); });
  std::vector<LayerSource> chosen;
  for (const LayerKind* kind : {&kNormals, &kUvs, &kColors, &kTangents, &kBinormals}) {
    const std::vector<const Record*> layers = layersOf(geometry, *kind);
    const size_t kept =
        kind->semantic == MB_TANGENT && !has_frames ? 0 : std::min(layers.size(), kind->most);
    if (kind != &kBinormals) surface.dropped_layers += layers.size() - kept;
    for (uint32_t i = 0; i < kept; ++i) {
      LayerSource& source = chosen.emplace_back(kind, layers[i], i);
      const Record& values = (*layers[i])[kind->values];
      source.is_streamed = isHuge(context, values) && !source.isIndexed() &&
                           source.mapping() == "ByPolygonVertex" &&
                           values.length() == kind->width * geometry["PolygonVertexIndex"].length();
      if (kind == &kUvs) surface.uv_names.push_back((*layers[i])["Name"].text());
    }
  }
  for (const std::string_view other :
       {"LayerElementUserData", "LayerElementVertexCrease", "LayerElementEdgeCrease"}) {
    surface.dropped_layers +=
        static_cast<size_t>(std::ranges::count(geometry.children(), other, &Record::name));
  }
  return chosen;
}

Layer mapLayer(Context& context, LayerSource source, const Polygons& polygons) {
  const LayerKind& kind = *source.kind;
  const std::string_view mapping = source.mapping();
  const Record& values = (*source.record)[kind.values];
  const bool indexed = source.isIndexed();
  const size_t count = indexed ? source.table.size() : values.length() / kind.width;
  context.charge(polygons.corners.size() * kind.width * sizeof(float));
  if (indexed) source.checkTable();
  Layer layer = {{kind.semantic, source.number, std::move(source.values)}, kind.width};

  if (mapping == "ByPolygonVertex") {
    source.checkIndex(polygons.corners.size() - 1, count);
    layer.indices = std::move(source.table);
    if (source.is_streamed) layer.read = streamArray<float>(context, values);
  } else if (mapping == "ByVertice" || mapping == "ByVertex" || mapping == "ByControlPoint") {
    source.checkIndex(rangeOf(polygons.corners).greatest, count);
    layer.by_point = true;
    if (indexed) layer.attribute.values = gather(layer.attribute.values, kind.width, source.table);
  } else if (mapping == "ByPolygon" || mapping == "AllSame") {
    layer.indices =
        mapping == "AllSame" ? Array<uint32_t>(polygons.corners.size(), 0) : polygons.owners();
    source.checkIndex(layer.indices.back(), count);
    if (indexed) {
      for (uint32_t& index : layer.indices) index = source.table[index];
    }
  } else {
    refuse("its {} are mapped {}, which is not supported; export them by polygon vertex",
           kind.values, quote(mapping));
  }
  return layer;
}

void readPositions(Context& context, const Record& geometry, Surface& surface) {
  const Array<double> exact = readArray<double>(context, geometry["Vertices"]);
  surface.point_count = exact.size() / 3;
  surface.mesh.positions = narrowPositions({exact.data(), surface.point_count * 3}, surface.origin);
}

void readPolygons(Context& context, const Record& geometry, Polygons& polygons) {
  // A polygon's last corner is stored with its bits inverted.
  Array<uint32_t>& corners = polygons.corners =
      readArray<uint32_t>(context, geometry["PolygonVertexIndex"]);
  const auto is_last = [](uint32_t corner) { return corner > INT32_MAX; };
  if (!is_last(corners.back())) corners.back() = ~corners.back();
  polygons.starts.resize(static_cast<size_t>(std::ranges::count_if(corners, is_last)) + 1);
  uint32_t* next_start = &polygons.starts[1];
  for (uint32_t i = 0; i < corners.size(); ++i) {
    *next_start = i + 1;
    next_start += is_last(corners[i]) ? 1 : 0;
  }
  for (uint32_t& corner : corners) corner = is_last(corner) ? ~corner : corner;
}

/// Makes the mesh's last two attributes, tangents and binormals, into tangents with a sign.
void signTangents(Mesh& mesh) {
  const Array<float> binormals = std::move(mesh.attributes.back().values);
  mesh.attributes.pop_back();
  const Array<float> tangents =
      std::exchange(mesh.attributes.back().values, Array<float>(mesh.vertexCount() * 4));
  const float* normals = findAttribute(mesh, MB_NORMAL)->values.data();
  float* out = mesh.attributes.back().values.data();
  parallelBlocks(mesh.vertexCount(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      storeSignedTangent(vectorAt(normals, i), vectorAt(tangents.data(), i),
                         vectorAt(binormals.data(), i), out + 4 * i);
    }
  });
}

}  // namespace

SurfaceCost costOfSurface(const Context& context, const Record& geometry) {
  // Beside its position, a vertex has its point and the vertex before it there.
  constexpr uint64_t kVertexWords = 5;
  const uint64_t corners = geometry["PolygonVertexIndex"].length();
  const uint64_t points = geometry["Vertices"].length() / 3;
  if (corners > kMaxVertices)
    refuse("more than the limit of {} corners; split the mesh", kMaxVertices);
  SurfaceCost cost = {.fixed_bytes = 6 * corners + 3 * sizeof(double) * points,
                      .vertex_bytes = kVertexWords * sizeof(float),
                      .least_vertices = std::min(points, corners),
                      .most_vertices = corners};
  Surface ignored;
  for (const LayerSource& source : chooseLayers(context, geometry, ignored)) {
    cost.vertex_bytes += source.kind->width * sizeof(float);
    if (source.is_streamed) continue;
    cost.fixed_bytes += bytesOfArray(context, (*source.record)[source.kind->values]) +
                        bytesOfArray(context, (*source.record)[source.kind->indices]);
  }
  return cost;
}

Surface readSurface(Context& context, const Record& geometry) {
  Surface surface;
  std::vector<LayerSource> sources = chooseLayers(context, geometry, surface);
  // Inflating is most of the work, and each array is one stream.
  const auto decode = [&](size_t job) {
    if (job == sources.size()) return readPositions(context, geometry, surface);
    if (job > sources.size()) return readPolygons(context, geometry, surface.polygons);
    LayerSource& source = sources[job];
    if (source.is_streamed) return;
    source.values = readArray<float>(context, (*source.record)[source.kind->values]);
    if (source.isIndexed())
      source.table = readArray<uint32_t>(context, (*source.record)[source.kind->indices]);
  };
  const size_t jobs = sources.size() + 2;
  const bool is_small = geometry["PolygonVertexIndex"].length() < kBlockItems / 8;
  parallelBlocks(jobs, is_small ? jobs : 1, [&](size_t begin, size_t end) {
    for (size_t job = begin; job < end; ++job) decode(job);
  });
  checkIndices(surface.polygons.corners, surface.point_count);

  std::vector<Layer> layers;
  layers.reserve(sources.size());
  for (LayerSource& source : sources)
    layers.push_back(mapLayer(context, std::move(source), surface.polygons));
  surface.points = applyLayers(surface.mesh, surface.polygons, std::move(layers));
  for (Attribute& attribute : surface.mesh.attributes) {
    if (attribute.semantic == MB_UV) flipV(attribute.values);
  }
  if (findAttribute(surface.mesh, MB_TANGENT) != nullptr) signTangents(surface.mesh);
  return surface;
}

Array<int32_t> readPerPolygon(Context& context, const Record& layer, std::string_view name,
                              size_t count) {
  const std::string_view mapping = layer["MappingInformationType"].text();
  if (mapping != "ByPolygon" && mapping != "AllSame") return {};
  Array<int32_t> values = readArray<int32_t>(context, layer[name]);
  if (values.empty()) return {};
  if (mapping == "AllSame") values.resize(1);
  values.resize(count, int32_t{values.back()});
  return values;
}

}  // namespace meshbake::import::fbx
