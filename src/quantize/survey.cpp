#include "quantize/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "format/format.hpp"
#include "mesh/patch.hpp"
#include "meshbake/error.hpp"
#include "quantize/motion.hpp"

namespace meshbake {
namespace {

constexpr size_t kRunTriangles = 16384;
constexpr uint64_t kSampledSizes = 1024;  ///< Enough to know a share of them to a hundredth.
/// Leaves room to square a distance between any two positions, and to store a radius.
constexpr float kMaxCoordinate = 1e18F;
/// Far past any that an artist sets, and small enough for the sphere's radius to stay finite.
constexpr float kMaxMorphWeight = 1e9F;

[[noreturn]] void reject(const std::string& cause) {
  throw Error(ErrorKind::kInputOutput, cause);
}

bool isAffine(const Matrix& m) {
  return std::ranges::all_of(m, [](double value) { return std::isfinite(value); }) && m[3] == 0 &&
         m[7] == 0 && m[11] == 0 && m[15] == 1;
}

void checkArrays(const Scene& scene, const Mesh& mesh) {
  if (mesh.positions.size() % 3 != 0 || mesh.indices.size() % 3 != 0) {
    rejectMesh(mesh, "its positions or its indices do not come in threes");
  }
  if (mesh.triangleCount() > kMaxMeshTriangles) {
    rejectMesh(mesh, fmt::format("it has more than {} triangles", kMaxMeshTriangles));
  }
  if (mesh.attributes.size() >= kMaxAttributes) {
    rejectMesh(mesh, fmt::format("it has more than {} attributes", kMaxAttributes));
  }
  for (const Attribute& a : mesh.attributes) {
    if (a.semantic == MB_POSITION || a.semantic > MB_CUSTOM ||
        a.values.size() != mesh.vertexCount() * mbComponentCount(a.semantic)) {
      rejectMesh(mesh, "an attribute is of no known kind or lacks a value for every vertex");
    }
    if (mbIsMorph(a.semantic) != 0 && a.index >= mesh.morph_targets.size()) {
      rejectMesh(mesh, "an attribute belongs to a morph target that the mesh does not have");
    }
    if (a.semantic == MB_CUSTOM && a.index >= scene.custom_attributes.size()) {
      rejectMesh(mesh, "it has a custom attribute that the scene does not list");
    }
  }
  if (!mesh.triangle_ids.empty() && mesh.triangle_ids.size() != mesh.triangleCount()) {
    rejectMesh(mesh, "it has ids for some of its triangles only");
  }
  for (const MorphTarget& target : mesh.morph_targets) {
    if (std::abs(target.weight) <= kMaxMorphWeight) continue;
    rejectMesh(mesh,
               fmt::format("a morph target's weight is not within {:g} of 0", kMaxMorphWeight));
  }
}

bool isNodeOrNone(const Scene& scene, uint32_t node) {
  return node == MB_NONE || node < scene.nodes.size();
}

void checkNodes(std::span<const Node> nodes) {
  if (nodes.size() > kMaxNodes) {
    reject(fmt::format("{} nodes; the limit is {}", nodes.size(), kMaxNodes));
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    const auto require = [&](bool holds, std::string_view fault) {
      if (!holds) reject(fmt::format("node '{}': {}", node.name, fault));
    };
    require(node.parent == MB_NONE || node.parent < i, "its parent does not come before it");
    require(isAffine(node.matrix), "its matrix is not finite and affine");
    require(!node.trs || compose(*node.trs) == node.matrix,
            "its matrix is not the product of its translation, rotation and scale");
  }
}

void checkMaterial(const Material& material) {
  for (const Texture& texture : material.textures) {
    const Sampler& s = texture.sampler;
    if (format::validSampler({s.wrap_u, s.wrap_v, s.mag_filter, s.min_filter})) continue;
    reject(fmt::format("material '{}': a sampler has a mode that it cannot have", material.name));
  }
}

void checkCustomAttribute(const CustomAttribute& attribute) {
  if (attribute.components >= 1 && attribute.components <= mbComponentCount(MB_CUSTOM)) return;
  reject(fmt::format("attribute '{}': it must have 1 to 4 components", attribute.name));
}

void checkSkin(const Scene& scene, const Skin& skin) {
  if (!format::jointsFormTrees(skin.joints)) {
    reject(fmt::format(
        "skin '{}': a joint's parent is missing, or its ancestors form a cycle or number over {}",
        skin.name, format::kMaxJointDepth));
  }
  for (const Joint& joint : skin.joints) {
    if (!isAffine(joint.inverse_bind) || !isAffine(joint.rest)) {
      reject(fmt::format("joint '{}': a matrix is not finite and affine", joint.name));
    }
    if (!isNodeOrNone(scene, joint.node)) {
      reject(fmt::format("joint '{}': its node does not exist", joint.name));
    }
  }
}

void surveyInstance(const Scene& scene, const Instance& instance, Survey& survey) {
  if (instance.mesh >= scene.meshes.size() || instance.material >= scene.materials.size() ||
      (instance.skin != MB_NONE && instance.skin >= scene.skins.size()) ||
      !isNodeOrNone(scene, instance.node)) {
    reject(
        fmt::format("node '{}': its mesh, material, skin or node does not exist", instance.name));
  }
  uint64_t least = 0;
  for (const CustomValue& custom : instance.custom) {
    if (custom.attribute < least || custom.attribute >= scene.custom_attributes.size() ||
        !std::ranges::all_of(custom.value, [](float value) { return std::isfinite(value); })) {
      reject(
          fmt::format("node '{}': a custom value is not finite, in order and of a listed attribute",
                      instance.name));
    }
    least = uint64_t{custom.attribute} + 1;
  }
  const Matrix& m = instance.matrix;
  if (!isAffine(m)) {
    reject(fmt::format("node '{}': its matrix is not finite and affine", instance.name));
  }
  MeshSurvey& mesh = survey.meshes[instance.mesh];
  ++mesh.instances;
  mesh.scale = std::max(mesh.scale, std::clamp(largestScale(toGlm(m)), 1e-30, 1e30));
  if (scene.materials[instance.material].double_sided) mesh.flags |= MB_MESH_DOUBLE_SIDED;
  if (instance.skin != MB_NONE) {
    mesh.joint_limit = static_cast<uint32_t>(
        std::min<size_t>(mesh.joint_limit, scene.skins[instance.skin].joints.size()));
  }
}

void surveyRun(const Mesh& mesh, std::span<const std::string> attributes, TriangleRun& run) {
  const auto indices = std::span(mesh.indices).subspan(3 * run.begin, 3 * (run.end - run.begin));
  const auto last = static_cast<uint32_t>(std::min<size_t>(mesh.vertexCount() - 1, UINT32_MAX));
  uint32_t beyond = mesh.vertexCount() == 0 ? 1 : 0;
  for (const uint32_t index : indices) beyond |= index > last ? 1 : 0;
  if (beyond != 0) {
    rejectMesh(mesh, fmt::format("index {} is out of range of its {} vertices",
                                 std::ranges::max(indices), mesh.vertexCount()));
  }
  const Motion motion(mesh, attributes);
  Box4 whole;
  float smallest = kInfinity;
  Float4 poison = {};  // Stays 0 unless a value is infinite or not a number.
  for (size_t t = run.begin; t < run.end; ++t) {
    const SourceTriangle triangle(mesh, t);
    poison += (triangle.a + triangle.b + triangle.c) * 0;
    if (triangle.collapsed()) {
      if (!motion.opens(&mesh.indices[3 * t])) {
        ++run.collapsed;
        continue;
      }
      run.opens = true;
    }
    const Box4 box = triangle.box();
    whole.add(box);
    smallest = std::min(smallest, box.longestSide());
  }
  run.box = whole.toBox();
  run.smallest = smallest;
  if (lengthSquared(poison) != 0 || largest(max(-whole.low, whole.high)) > kMaxCoordinate) {
    rejectMesh(mesh,
               fmt::format("it has a non-finite position, or one beyond {:g}", kMaxCoordinate));
  }
}

float morphReachOf(const Mesh& mesh) {
  float reach = 0;
  for (const Attribute& attribute : mesh.attributes) {
    if (attribute.semantic != MB_MORPH_POSITION) continue;
    for (const float value : attribute.values) reach = std::max(reach, std::abs(value));
  }
  return reach;
}

/// Measures the meshes, whose runs are listed and have `stored` triangles together.
void surveyMeshes(const Scene& scene, const BakeOptions& options, uint64_t room, uint64_t stored,
                  Survey& survey) {
  std::vector<uint64_t> needs;
  std::vector<uint64_t> starts = {0};  // Per mesh, among all triangles.
  for (size_t m = 0; m < scene.meshes.size(); ++m) {
    needs.push_back(scene.meshes[m].stored ? survey.meshes[m].size.bytes : 0);
    starts.push_back(starts.back() + survey.meshes[m].size.triangles);
  }
  const uint64_t stride = stored / kSampledSizes;
  survey.sampled_sizes.resize(stride == 0 ? 0 : divideUp(stored, stride));
  parallelWithin(needs, room, [&](size_t m) {
    MeshSurvey& measured = survey.meshes[m];
    if (measured.instances == 0) return;
    const LoadedMesh mesh(scene.meshes[m]);
    checkArrays(scene, *mesh);
    parallelFor(divideUp(mesh->triangleCount(), kRunTriangles), [&](size_t i) {
      surveyRun(*mesh, options.attributes, survey.runs[measured.first_run + i]);
    });
    measured.morph_reach = morphReachOf(*mesh);
    if (stride == 0) return;
    for (uint64_t i = divideUp(starts[m], stride); i * stride < starts[m + 1]; ++i) {
      const SourceTriangle triangle(*mesh, i * stride - starts[m]);
      if (!triangle.collapsed())
        survey.sampled_sizes[i] = triangle.box().longestSide() * measured.scale;
    }
  });
  std::erase(survey.sampled_sizes, 0);
}

}  // namespace

std::span<const TriangleRun> Survey::runsOf(uint32_t mesh) const {
  return std::span(runs).subspan(meshes[mesh].first_run,
                                 divideUp(meshes[mesh].size.triangles, kRunTriangles));
}

void rejectMesh(const Mesh& mesh, const std::string& cause) {
  reject(fmt::format("mesh '{}': {}", mesh.name, cause));
}

Survey surveyScene(const Scene& scene, const BakeOptions& options, uint64_t room) {
  if (scene.instances.size() > kMaxInstances) {
    reject(fmt::format("{} instances; the limit is {}", scene.instances.size(), kMaxInstances));
  }
  Survey survey;
  survey.meshes.resize(scene.meshes.size());
  checkNodes(scene.nodes);
  std::ranges::for_each(scene.materials, checkMaterial);
  std::ranges::for_each(scene.custom_attributes, checkCustomAttribute);
  for (const Skin& skin : scene.skins) checkSkin(scene, skin);
  for (const Instance& instance : scene.instances) surveyInstance(scene, instance, survey);

  uint64_t stored = 0;
  for (uint32_t m = 0; m < scene.meshes.size(); ++m) {
    MeshSurvey& mesh = survey.meshes[m];
    if (mesh.instances == 0) continue;
    mesh.size = sizeOf(scene.meshes[m]);
    mesh.first_run = survey.runs.size();
    const size_t count = mesh.size.triangles;
    stored += count;
    if (stored > kMaxTriangles)
      reject(fmt::format("more than the limit of {} triangles", kMaxTriangles));
    for (size_t begin = 0; begin < count; begin += kRunTriangles) {
      survey.runs.push_back({m, begin, std::min(count, begin + kRunTriangles), {}});
    }
  }
  surveyMeshes(scene, options, room, stored, survey);
  for (const TriangleRun& run : survey.runs) {
    survey.meshes[run.mesh].box.add(run.box);
    survey.meshes[run.mesh].triangles += run.end - run.begin - run.collapsed;
    survey.meshes[run.mesh].opens |= run.opens;
    survey.collapsed += run.collapsed;
  }
  survey.triangles = stored - survey.collapsed;
  if (survey.triangles == 0) {
    reject(stored == 0 ? "the model has no triangles"
                       : "the model has no triangles but those with two coincident corners");
  }
  return survey;
}

}  // namespace meshbake
