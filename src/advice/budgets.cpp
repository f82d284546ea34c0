#include "advice/budgets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "advice/causes.hpp"
#include "base/values.hpp"
#include "unpack/sizes.hpp"

namespace meshbake {
namespace {

/// So many fit in a line of a log.
constexpr size_t kNamed = 3;

/// Names the meshes and materials that count most against a budget.
class Culprits {
 public:
  explicit Culprits(const PackFile& pack) : file_(pack) {}

  std::string meshes(const std::function<double(const MeshSize&)>& weight,
                     const std::function<std::string(const MeshSize&)>& figure) {
    decode();
    std::vector<MeshSize> worst = meshes_;
    std::erase_if(worst, [](const MeshSize& mesh) { return mesh.instances == 0; });
    std::ranges::stable_sort(worst, std::greater(), weight);
    std::vector<std::string> names;
    for (const MeshSize& mesh : std::span(worst).first(std::min(kNamed, worst.size()))) {
      names.push_back(fmt::format("'{}' ({})", mesh.name, figure(mesh)));
    }
    return fmt::format("worst: {}", fmt::join(names, ", "));
  }

  /// By the meshlets that they would save if they were filled as a smooth surface is.
  std::string emptiestMeshes() {
    const auto filling = [&](const MeshSize& mesh) { return fillingOf(file_.info(), mesh); };
    return meshes(
        [&](const MeshSize& mesh) { return mesh.meshlets - filling(mesh).leastMeshlets(); },
        [&](const MeshSize& mesh) {
          return fmt::format("{:.0f}% in {}", filling(mesh).fill(),
                             formatCount(mesh.meshlets, "meshlet"));
        });
  }

  std::string rarestMaterials() {
    decode();
    const Pack& pack = file_.pack();
    std::vector<std::pair<uint64_t, std::string_view>> uses;
    for (const MbMaterial& material : pack.materials()) uses.emplace_back(0, material.name);
    for (const MbInstance& instance : pack.instances()) {
      uses[instance.material].first += meshes_[instance.mesh].triangles;
    }
    std::erase_if(uses, [](const auto& use) { return use.first == 0; });
    std::ranges::sort(uses);
    std::vector<std::string> names;
    for (const auto& [triangles, name] : std::span(uses).first(std::min(kNamed, uses.size()))) {
      names.push_back(fmt::format("'{}' ({})", name, formatCount(triangles, "triangle")));
    }
    return fmt::format("least used: {}", fmt::join(names, ", "));
  }

 private:
  void decode() {
    if (meshes_.empty()) meshes_ = PackSizes(file_).meshes();
  }

  const PackFile& file_;
  std::vector<MeshSize> meshes_;
};

}  // namespace

std::vector<std::string> brokenBudgets(const PackSummary& summary, const PackFile& pack,
                                       const Budgets& budgets) {
  Culprits culprits(pack);
  const auto largest = [&](double MeshSize::* bytes) {
    return culprits.meshes(bytes, [&](const MeshSize& mesh) {
      return "about " + formatBytes(static_cast<uint64_t>(mesh.*bytes));
    });
  };
  const auto farthest = [&](double MeshSize::* error) {
    return culprits.meshes(
        error, [&](const MeshSize& mesh) { return fmt::format("{:.4g}", mesh.*error); });
  };
  const auto exceeds = [](auto value, auto limit) { return limit && value > *limit; };
  std::vector<std::string> broken;
  if (exceeds(summary.triangles, budgets.triangles)) {
    broken.push_back(fmt::format(
        "has {} triangles, over budget-triangles = {}; simplify it or instance repeats; {}",
        summary.triangles, *budgets.triangles,
        culprits.meshes(&MeshSize::triangles,
                        [](const MeshSize& mesh) { return formatCount(mesh.triangles); })));
  }
  if (exceeds(summary.placed_triangles, budgets.placed_triangles)) {
    broken.push_back(fmt::format(
        "places {} triangles, over budget-placed-triangles = {}; simplify it or place fewer; {}",
        summary.placed_triangles, *budgets.placed_triangles,
        culprits.meshes(&MeshSize::placedTriangles, [](const MeshSize& mesh) {
          return fmt::format("{} x {}", formatCount(mesh.instances), formatCount(mesh.triangles));
        })));
  }
  if (exceeds(summary.materials, budgets.materials)) {
    broken.push_back(fmt::format("uses {}, over budget-materials = {}; merge some; {}",
                                 formatCount(summary.materials, "material"), *budgets.materials,
                                 culprits.rarestMaterials()));
  }
  if (exceeds(summary.gpu_bytes, budgets.gpu_bytes)) {
    broken.push_back(
        fmt::format("takes {} bytes on the GPU, over budget-gpu-bytes = {}; simplify it or remove "
                    "unused attributes; {}",
                    summary.gpu_bytes, *budgets.gpu_bytes, largest(&MeshSize::gpu_bytes)));
  }
  if (exceeds(summary.bytes, budgets.bytes)) {
    broken.push_back(fmt::format(
        "bakes to {} bytes, over budget-bytes = {}; simplify it or remove unused attributes; {}",
        summary.bytes, *budgets.bytes, largest(&MeshSize::bytes)));
  }
  if (budgets.fill && summary.fill < *budgets.fill) {
    broken.push_back(
        fmt::format("fills its meshlets to {:.4g}%, under budget-fill = {:g}; meshbake info finds "
                    "the cause and the remedy; {}",
                    summary.fill, *budgets.fill, culprits.emptiestMeshes()));
  }
  if (exceeds(summary.position_error, budgets.position_error)) {
    broken.push_back(fmt::format(
        "has positions off by {:.4g}, over budget-position-error = {:g}; lower position-step; {}",
        summary.position_error, *budgets.position_error, farthest(&MeshSize::position_error)));
  }
  if (exceeds(summary.world_error, budgets.world_error)) {
    broken.push_back(
        fmt::format("has positions off by {:.4g} in the world, over budget-world-error = {:g}; "
                    "lower position-step; {}",
                    summary.world_error, *budgets.world_error, farthest(&MeshSize::world_error)));
  }
  return broken;
}

}  // namespace meshbake
