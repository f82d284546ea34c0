#include "quantize/precision.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/disjoint_sets.hpp"
#include "mesh/patch.hpp"
#include "meshbake/error.hpp"
#include "quantize/contacts.hpp"

namespace meshbake {
namespace {

constexpr double kStepsPerSide = 65535;  ///< At least, along the longest side of the largest mesh.
constexpr double kMaxCell = 0x1p29;      ///< Leaves room for the differences between cells.

// A triangle of fewer steps than this, or a mesh of fewer, keeps its vertices exact.
constexpr float kDetailSteps = 4;
constexpr float kSmallMeshSteps = 64;
// Where small triangles are common, a finer grid is cheaper than exact vertices: in a scene of
// kManyTriangles or more, nine in ten span at least kCommonSteps.
constexpr double kCommonSteps = 12;
constexpr uint64_t kManyTriangles = 4096;
constexpr uint64_t kSamples = 1024;

double powerOfTwoBelow(double value) {
  return std::ldexp(1.0, std::ilogb(std::clamp(value, 0x1p-120, 0x1p120)));
}

/// The world size that a tenth of the triangles are below.
double smallTriangleSize(const Scene& scene, const Survey& survey) {
  const uint64_t stride = (survey.triangles + survey.collapsed) / kSamples;
  std::vector<double> sizes;
  uint64_t next = 0;
  for (const TriangleRun& run : survey.runs) {
    for (; next < run.end - run.begin; next += stride) {
      const SourceTriangle triangle(scene.meshes[run.mesh], run.begin + next);
      if (triangle.collapsed()) continue;
      sizes.push_back(triangle.box().longestSide() * survey.meshes[run.mesh].scale);
    }
    next -= run.end - run.begin;
  }
  if (sizes.empty()) return kInfinity;
  const auto tenth = sizes.begin() + std::ssize(sizes) / 10;
  std::ranges::nth_element(sizes, tenth);
  return *tenth;
}

double chooseWorldStep(const Scene& scene, const Survey& survey) {
  double longest = 0;
  for (const MeshSurvey& mesh : survey.meshes) {
    if (mesh.triangles > 0) longest = std::max(longest, mesh.box.longestSide() * mesh.scale);
  }
  const double step = longest / kStepsPerSide;
  if (survey.triangles < kManyTriangles) return step;
  return std::min(step, smallTriangleSize(scene, survey) / kCommonSteps);
}

/// The finest step at which the mesh's cells, and its morph targets', can be numbered.
double finestStep(const Mesh& mesh, const MeshSurvey& survey) {
  float reach = largest(glm::max(-survey.box.low, survey.box.high));
  for (const Attribute& attribute : mesh.attributes) {
    if (attribute.semantic != MB_MORPH_POSITION) continue;
    for (const float value : attribute.values) reach = std::max(reach, std::abs(value));
  }
  return reach / kMaxCell;
}

/// Per mesh, one of the meshes that it shares a matrix with, directly or through others.
std::vector<uint32_t> findFamilies(const Scene& scene, std::span<const uint32_t> matrix_ids) {
  DisjointSets sets(scene.meshes.size());
  std::vector<uint32_t> first_mesh;
  for (size_t i = 0; i < matrix_ids.size(); ++i) {
    const uint32_t mesh = scene.instances[i].mesh;
    if (matrix_ids[i] == first_mesh.size()) first_mesh.push_back(mesh);
    sets.join(mesh, first_mesh[matrix_ids[i]]);
  }
  std::vector<uint32_t> families(scene.meshes.size());
  for (uint32_t mesh = 0; mesh < families.size(); ++mesh) families[mesh] = sets.find(mesh);
  return families;
}

std::vector<float> chooseSteps(const Scene& scene, const Survey& survey,
                               std::span<const uint32_t> matrix_ids, double world_step) {
  const std::vector<uint32_t> families = findFamilies(scene, matrix_ids);
  std::vector<double> scales(families.size());
  std::vector<double> finest(families.size());
  for (size_t m = 0; m < families.size(); ++m) {
    if (survey.meshes[m].triangles == 0) continue;
    const uint32_t f = families[m];
    scales[f] = std::max(scales[f], survey.meshes[m].scale);
    finest[f] = std::max(finest[f], finestStep(scene.meshes[m], survey.meshes[m]));
  }
  std::vector<float> steps;
  steps.reserve(families.size());
  for (const uint32_t f : families) {
    steps.push_back(
        static_cast<float>(powerOfTwoBelow(std::max(world_step / scales[f], 2 * finest[f]))));
  }
  return steps;
}

/// Per run, the positions of its triangles that the grid is too coarse for.
std::vector<std::vector<uint64_t>> findDetails(const Scene& scene, const Survey& survey,
                                               std::span<const float> steps) {
  std::vector<std::vector<uint64_t>> details(survey.runs.size());
  parallelFor(details.size(), [&](size_t i) {
    const TriangleRun& run = survey.runs[i];
    const float step = steps[run.mesh];
    const bool small_mesh = survey.meshes[run.mesh].box.longestSide() < kSmallMeshSteps * step;
    const float limit = small_mesh ? kInfinity : kDetailSteps * step;
    if (run.smallest >= limit) return;
    for (size_t t = run.begin; t < run.end; ++t) {
      const SourceTriangle triangle(scene.meshes[run.mesh], t);
      if (triangle.box().longestSide() >= limit || triangle.collapsed()) continue;
      for (const Float4 p : {triangle.a, triangle.b, triangle.c}) {
        details[i].push_back(hashPosition(toVec(p)));
      }
    }
  });
  return details;
}

}  // namespace

Precision choosePrecision(const Scene& scene, const Survey& survey,
                          std::span<const uint32_t> matrix_ids, const BakeOptions& options) {
  Precision precision;
  precision.world_step = chooseWorldStep(scene, survey);
  precision.all_exact = options.lossless;
  if (options.position_step > 0 && !options.lossless) {
    for (size_t m = 0; m < scene.meshes.size(); ++m) {
      if (survey.meshes[m].triangles == 0) continue;
      const double finest = finestStep(scene.meshes[m], survey.meshes[m]);
      if (options.position_step >= finest) continue;
      throw Error(ErrorKind::kUsage,
                  fmt::format("mesh '{}': --position-step {:g} is too fine for its coordinates; "
                              "use {:.2g} or more, or --lossless",
                              scene.meshes[m].name, options.position_step, finest * 1.1));
    }
    precision.steps.assign(scene.meshes.size(), options.position_step);
    return precision;
  }
  precision.steps = chooseSteps(scene, survey, matrix_ids, precision.world_step);
  if (options.lossless) return precision;

  // Grids under different matrices do not line up, so vertices that meet across them stay exact.
  auto exact = findContacts(scene, survey, matrix_ids, powerOfTwoBelow(precision.world_step));
  for (auto& list : findUnsearchedBorders(scene, survey)) exact.push_back(std::move(list));
  for (auto& list : findDetails(scene, survey, precision.steps)) exact.push_back(std::move(list));
  precision.exact = HashSet(exact);
  return precision;
}

}  // namespace meshbake
