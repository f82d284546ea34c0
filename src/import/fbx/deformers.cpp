#include "import/fbx/deformers.hpp"

#include <cmath>
#include <numeric>

#include "import/fbx/arrays.hpp"
#include "import/limits.hpp"
#include "import/skinning.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::fbx {
namespace {

/// Calls visit(control point, values) for each entry of a list that gives some of the points
/// `width` values each.
template <class Visit>
void forEachListed(Context& context, const Record& record, std::string_view name,
                   std::string_view values_name, size_t width, size_t point_count,
                   const Visit& visit) {
  const Array<int32_t> indices = readArray<int32_t>(context, record["Indexes"]);
  const Array<float> values = readArray<float>(context, record[values_name]);
  if (values.size() != indices.size() * width)
    refuse("deformer {} has lists of unequal length; export the model again", quote(name));
  for (size_t i = 0; i < indices.size(); ++i) {
    // Exporters leave entries behind for points that were deleted.
    if (const auto point = static_cast<size_t>(indices[i]); point < point_count)
      visit(point, &values[i * width]);
  }
}

glm::dmat4 bindMatrix(Context& context, const Object& cluster) {
  const Array<double> values = readArray<double>(context, (*cluster.record)["Transform"]);
  Matrix matrix = kIdentity;
  if (values.size() != matrix.size() && (*cluster.record)["Indexes"].length() > 0)
    refuse("deformer {} has no bind matrix; bind the skin and export again", quote(cluster.name()));
  if (values.size() == matrix.size()) std::ranges::copy(values, matrix.begin());
  return toGlm(matrix);
}

void addMorphTarget(Context& context, const Record& shape, std::string name, double percent,
                    size_t point_count, std::span<const uint32_t> points, Mesh& mesh) {
  const auto target = static_cast<uint32_t>(mesh.morph_targets.size());
  Array<float> offsets;
  for (const auto& [semantic, list] :
       {std::pair(MB_MORPH_POSITION, "Vertices"), std::pair(MB_MORPH_NORMAL, "Normals")}) {
    const bool is_normal = semantic == MB_MORPH_NORMAL;
    if (is_normal && (shape[list].length() == 0 || findAttribute(mesh, MB_NORMAL) == nullptr))
      continue;
    offsets.assign(point_count * 3, 0);
    forEachListed(
        context, shape, name, list, 3, point_count,
        [&](size_t point, const float* offset) { std::copy_n(offset, 3, &offsets[point * 3]); });
    // Most exporters write zeros for the normals.
    if (is_normal && std::ranges::all_of(offsets, [](float value) { return value == 0; })) continue;
    context.charge(std::max(point_count, points.size()) * 3 * sizeof(float));
    mesh.attributes.push_back({semantic, target, gather(offsets, 3, points)});
    checkAttributeCount(mesh.attributes.size() + 1);
  }
  mesh.morph_targets.push_back(
      {std::move(name), std::abs(percent) < 1e30 ? static_cast<float>(percent / 100) : 0});
}

/// A skin of the type Blend gives each point its share of dual quaternions. The greater part wins.
void readSkinningType(Context& context, const Record& skin, size_t point_count, Binding& binding) {
  const std::string_view type = skin["SkinningType"].text();
  binding.dual_quaternion |= type == "DualQuaternion";
  if (type != "Blend") return;
  const Array<double> shares = readArray<double>(context, skin["BlendWeights"]);
  const double mean =
      std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(point_count);
  binding.dual_quaternion |= mean > 0.5;
  binding.mixes_methods |= mean > 0 && mean < 1;
}

}  // namespace

uint64_t deformerBytes(const Object& geometry) {
  // Four joints and weights, three times over.
  constexpr uint64_t kSkinBytes = 3 * sizeof(float) * 8;
  auto targets = static_cast<uint64_t>(
      std::ranges::count(geometry.record->children(), "Shape", &Record::name));
  for (const Object* deformer : geometry.sourcesOf("Deformer", "BlendShape"))
    targets += deformer->sources.size();
  return targets * 3 * sizeof(float) +
         (geometry.sourcesOf("Deformer", "Skin").empty() ? 0 : kSkinBytes);
}

Binding addSkin(Context& context, const Object& geometry, size_t point_count,
                std::span<const uint32_t> points, Mesh& mesh) {
  Binding binding;
  std::vector<Cluster>& clusters = binding.clusters;
  const std::vector<const Object*> skins = geometry.sourcesOf("Deformer", "Skin");
  if (skins.empty()) return binding;
  context.charge((point_count + points.size()) * 16 * sizeof(float));
  Influences influences(point_count);
  std::vector<uint32_t> weight_counts(point_count);
  for (const Object* skin : skins) {
    readSkinningType(context, *skin->record, point_count, binding);
    for (const Object* cluster : skin->sourcesOf("Deformer", "Cluster")) {
      const std::vector<const Object*> nodes = cluster->sourcesOf("Model");
      if (nodes.empty()) continue;
      forEachListed(context, *cluster->record, cluster->name(), "Weights", 1, point_count,
                    [&](size_t point, const float* weight) {
                      if (!(*weight > 0 && *weight < 1e30F)) return;
                      influences.add(point, static_cast<float>(clusters.size()), *weight);
                      if (++weight_counts[point] == Influences::kMost + 1) ++binding.crowded_points;
                    });
      clusters.push_back({nodes[0], bindMatrix(context, *cluster)});
    }
  }
  if (clusters.empty()) return binding;
  const size_t own_node = clusters.size();
  for (const uint32_t point : points) {
    if (weight_counts[point] > 0) continue;
    weight_counts[point] = 1;
    influences.add(point, static_cast<float>(own_node), 1);
    clusters.resize(own_node + 1, {nullptr, glm::dmat4(1)});
  }
  if (clusters.size() > UINT16_MAX)
    refuse("more than the limit of {} joints; split the mesh", UINT16_MAX);
  Mesh by_point;
  influences.store(by_point);
  for (const Attribute& attribute : by_point.attributes) {
    mesh.attributes.push_back(
        {attribute.semantic, attribute.index, gather(attribute.values, 4, points)});
  }
  return binding;
}

size_t addBlendShapes(Context& context, const Object& geometry, size_t point_count,
                      std::span<const uint32_t> points, Mesh& mesh) {
  size_t left_out = 0;
  for (const Object* deformer : geometry.sourcesOf("Deformer", "BlendShape")) {
    for (const Object* channel : deformer->sourcesOf("Deformer", "BlendShapeChannel")) {
      const std::vector<const Object*> shapes = channel->sourcesOf("Geometry", "Shape");
      if (shapes.empty()) continue;
      left_out += shapes.size() - 1;
      const double percent =
          channel->number("DeformPercent", (*channel->record)["DeformPercent"].number());
      addMorphTarget(context, *shapes.back()->record, channel->name(), percent, point_count, points,
                     mesh);
    }
  }
  if (!mesh.morph_targets.empty()) return left_out;
  // FBX 7.0 and 7.1 keep the shapes inside the geometry.
  for (const Record& shape : geometry.record->children()) {
    if (shape.name != "Shape") continue;
    addMorphTarget(context, shape, std::string(shortName(shape.text())),
                   geometry.number(shape.text(), 0), point_count, points, mesh);
  }
  return left_out;
}

}  // namespace meshbake::import::fbx
