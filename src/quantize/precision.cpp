#include "quantize/precision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/disjoint_sets.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

/// At least, along the longest side of the largest mesh: 16 bits, as other packers give.
constexpr double kStepsPerSide = 65535;
/// A mesh this many times the size of the next is no measure for the smaller ones. Between the
/// parts of one model the ratio is less, in all but one of the benchmark's models.
constexpr double kSizeGap = 4;
/// At least, along the longest side of any mesh. It adds 0.1% to the benchmark's bytes, and four
/// times as many would add 0.4%.
constexpr double kLeastStepsPerSide = 4096;
constexpr double kMaxCell = 0x1p29;  ///< Leaves room for the differences between cells.

/// Where small triangles are common, a finer grid is cheaper than exact vertices: in a scene of
/// kManyTriangles or more, all but one in kRareShare span at least this many steps.
constexpr double kCommonSteps = 12;
constexpr ptrdiff_t kRareShare = 10;
constexpr uint64_t kManyTriangles = 4096;  ///< With fewer, exact vertices cost a few kilobytes.

/// Steps stay this far inside the range of normal floats, so that cells times steps are floats too.
constexpr double kLeastStep = 0x1p-120;
/// The finest step that an error suggests is this much too coarse, since it is printed to two
/// digits.
constexpr double kSuggestionMargin = 1.1;

double powerOfTwoBelow(double value) {
  return std::ldexp(1.0, std::ilogb(std::clamp(value, kLeastStep, 1 / kLeastStep)));
}

/// The world size that a tenth of the triangles are below.
double smallTriangleSize(std::vector<double> sizes) {
  if (sizes.empty()) return kInfinity;
  const auto tenth = sizes.begin() + std::ssize(sizes) / kRareShare;
  std::ranges::nth_element(sizes, tenth);
  return *tenth;
}

double chooseWorldStep(const Survey& survey) {
  double longest = 0;
  for (const MeshSurvey& mesh : survey.meshes) {
    if (mesh.triangles > 0) longest = std::max(longest, mesh.box.longestSide() * mesh.scale);
  }
  const double step = longest / kStepsPerSide;
  if (survey.triangles < kManyTriangles) return step;
  return std::min(step, smallTriangleSize(survey.sampled_sizes) / kCommonSteps);
}

/// The finest step at which the mesh's cells, and its morph targets', can be numbered.
double finestStep(const MeshSurvey& mesh) {
  return std::max(largest(glm::max(-mesh.box.low, mesh.box.high)), mesh.morph_reach) / kMaxCell;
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

/// Per mesh, the world size of the largest that it reaches through meshes of ever greater size,
/// each at most kSizeGap times the one before.
std::vector<double> findPeerSizes(const Survey& survey) {
  const auto size_of = [&](uint32_t m) {
    return survey.meshes[m].box.longestSide() * survey.meshes[m].scale;
  };
  std::vector<uint32_t> order;
  for (uint32_t m = 0; m < survey.meshes.size(); ++m) {
    if (survey.meshes[m].triangles > 0) order.push_back(m);
  }
  std::ranges::sort(order, std::greater(), size_of);
  std::vector<double> sizes(survey.meshes.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const bool apart = i == 0 || size_of(order[i - 1]) > kSizeGap * size_of(order[i]);
    sizes[order[i]] = apart ? size_of(order[i]) : sizes[order[i - 1]];
  }
  return sizes;
}

std::vector<float> chooseSteps(const Scene& scene, const Survey& survey,
                               std::span<const uint32_t> matrix_ids, double world_step) {
  const std::vector<uint32_t> families = findFamilies(scene, matrix_ids);
  const std::vector<double> peer_sizes = findPeerSizes(survey);
  std::vector<double> scales(families.size());
  for (size_t m = 0; m < families.size(); ++m) {
    if (survey.meshes[m].triangles == 0) continue;
    scales[families[m]] = std::max(scales[families[m]], survey.meshes[m].scale);
  }
  // Meshes that morph together must round their targets alike, or their seams would open.
  const auto group_of = [&](size_t m) {
    return scene.meshes[m].morph_targets.empty() ? m : families.size() + families[m];
  };
  std::vector<double> wanted(2 * families.size(), kInfinity);
  std::vector<double> finest(wanted.size());
  for (size_t m = 0; m < families.size(); ++m) {
    const MeshSurvey& mesh = survey.meshes[m];
    if (mesh.triangles == 0) continue;
    const size_t group = group_of(m);
    wanted[group] = std::min({wanted[group], world_step / scales[families[m]],
                              peer_sizes[m] / kStepsPerSide / mesh.scale,
                              mesh.box.longestSide() / kLeastStepsPerSide});
    finest[group] = std::max(finest[group], finestStep(mesh));
  }
  std::vector<float> steps(families.size());
  for (size_t m = 0; m < steps.size(); ++m) {
    steps[m] =
        static_cast<float>(powerOfTwoBelow(std::max(wanted[group_of(m)], 2 * finest[group_of(m)])));
  }
  return steps;
}

}  // namespace

Precision choosePrecision(const Scene& scene, const Survey& survey,
                          std::span<const uint32_t> matrix_ids, const BakeOptions& options) {
  Precision precision;
  precision.world_step = chooseWorldStep(survey);
  precision.contact_step = powerOfTwoBelow(precision.world_step);
  precision.all_exact = precision.any_exact = options.lossless;
  if (options.position_step > 0 && !options.lossless) {
    for (size_t m = 0; m < scene.meshes.size(); ++m) {
      if (survey.meshes[m].triangles == 0) continue;
      const double finest = finestStep(survey.meshes[m]);
      if (options.position_step >= finest) continue;
      throw Error(
          ErrorKind::kUsage,
          fmt::format("mesh '{}': a position step of {:g} is too fine for its coordinates; "
                      "use {:.2g} or more, or a lossless bake",
                      scene.meshes[m].name, options.position_step, finest * kSuggestionMargin));
    }
    precision.steps.assign(scene.meshes.size(), options.position_step);
    return precision;
  }
  precision.steps = chooseSteps(scene, survey, matrix_ids, precision.world_step);
  precision.needs_search = !options.lossless;
  return precision;
}

}  // namespace meshbake
