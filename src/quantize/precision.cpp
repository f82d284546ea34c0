#include "quantize/precision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/disjoint_sets.hpp"
#include "mesh/patch.hpp"
#include "meshbake/error.hpp"
#include "quantize/contacts.hpp"
#include "quantize/layers.hpp"
#include "quantize/outline.hpp"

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

/// A triangle of fewer steps keeps its vertices exact, since rounding could fold it over.
constexpr float kDetailSteps = 4;
/// So does a mesh of fewer, which is one so far from its origin that kMaxCell limits its grid.
constexpr float kSmallMeshSteps = 64;
/// Where small triangles are common, a finer grid is cheaper than exact vertices: in a scene of
/// kManyTriangles or more, all but one in kRareShare span at least this many steps.
constexpr double kCommonSteps = 12;
constexpr ptrdiff_t kRareShare = 10;
constexpr uint64_t kManyTriangles = 4096;  ///< With fewer, exact vertices cost a few kilobytes.
constexpr uint64_t kSamples = 1024;        ///< Enough to know that share to a hundredth.

/// Steps stay this far inside the range of normal floats, so that cells times steps are floats too.
constexpr double kLeastStep = 0x1p-120;
/// The finest step that an error suggests is this much too coarse, since it is printed to two
/// digits.
constexpr double kSuggestionMargin = 1.1;

double powerOfTwoBelow(double value) {
  return std::ldexp(1.0, std::ilogb(std::clamp(value, kLeastStep, 1 / kLeastStep)));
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
  const auto tenth = sizes.begin() + std::ssize(sizes) / kRareShare;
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
    finest[group] = std::max(finest[group], finestStep(scene.meshes[m], mesh));
  }
  std::vector<float> steps(families.size());
  for (size_t m = 0; m < steps.size(); ++m) {
    steps[m] =
        static_cast<float>(powerOfTwoBelow(std::max(wanted[group_of(m)], 2 * finest[group_of(m)])));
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

/// Finds the positions that the grids would do harm to.
void keepExact(const Scene& scene, const Survey& survey, std::span<const uint32_t> matrix_ids,
               Precision& precision) {
  const std::span<const float> steps = precision.steps;
  const std::vector<uint32_t> grid_ids = findGridIds(scene, matrix_ids, steps);
  std::vector<Topology> topologies;
  std::optional<TriangleIndex> index;
  std::optional<std::vector<uint64_t>> layers;
  std::vector<std::vector<uint64_t>> exact, details, outline, borders;
  // Parts of a large mesh's topology take one thread, so the rest runs beside them.
  runTogether({[&] { topologies = findTopologies(scene, survey); },
               [&] { index.emplace(scene, survey, grid_ids, steps); },
               [&] {
                 exact =
                     findContacts(scene, survey, grid_ids, powerOfTwoBelow(precision.world_step));
               },
               [&] { details = findDetails(scene, survey, steps); }});
  runTogether(
      {[&] { outline = findOutline(scene, survey, topologies, matrix_ids, steps); },
       [&] { layers = findCloseLayers(scene, survey, topologies, *index, grid_ids, steps); },
       [&] { borders = findUnsearchedBorders(scene, survey, topologies); }});
  if (!layers) {
    precision.all_exact = precision.any_exact = true;
    return;
  }
  exact.push_back(std::move(*layers));
  for (auto* lists : {&details, &outline, &borders}) {
    std::ranges::move(*lists, std::back_inserter(exact));
  }
  precision.any_exact = !std::ranges::all_of(exact, &std::vector<uint64_t>::empty);
  precision.exact = HashSet(exact);
}

}  // namespace

Precision choosePrecision(const Scene& scene, const Survey& survey,
                          std::span<const uint32_t> matrix_ids, const BakeOptions& options) {
  Precision precision;
  precision.world_step = chooseWorldStep(scene, survey);
  precision.all_exact = precision.any_exact = options.lossless;
  if (options.position_step > 0 && !options.lossless) {
    for (size_t m = 0; m < scene.meshes.size(); ++m) {
      if (survey.meshes[m].triangles == 0) continue;
      const double finest = finestStep(scene.meshes[m], survey.meshes[m]);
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
  if (options.lossless) return precision;

  keepExact(scene, survey, matrix_ids, precision);
  return precision;
}

}  // namespace meshbake
