#include "reports/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/values.hpp"

namespace meshbake {

PackSummary summarize(const MbInfo& info) {
  const auto percent = [&](uint64_t count, uint32_t limit) {
    return 100.0 * count / std::max<uint64_t>(info.counts.meshlets * limit, 1);
  };
  PackSummary pack = {.bytes = info.file_bytes,
                      .triangles = info.source_triangles,
                      .vertices = info.counts.vertices,
                      .meshlets = info.counts.meshlets,
                      .meshes = info.mesh_count - info.assembly_instance_count,
                      .instances = info.instance_count,
                      .fill = percent(info.counts.triangles, info.max_triangles),
                      .vertex_fill = percent(info.counts.vertex_indices, info.max_vertices)};
  for (const MbMesh& mesh : std::span(info.meshes, info.mesh_count)) {
    pack.position_error = std::max<double>(pack.position_error, mesh.position_error);
  }
  return pack;
}

std::vector<std::string> brokenBudgets(const PackSummary& pack, const Budgets& budgets) {
  std::vector<std::string> broken;
  if (budgets.triangles && pack.triangles > *budgets.triangles) {
    broken.push_back(
        fmt::format("has {} triangles, over budget-triangles = {}; simplify it or instance repeats",
                    pack.triangles, *budgets.triangles));
  }
  if (budgets.bytes && pack.bytes > *budgets.bytes) {
    broken.push_back(fmt::format(
        "bakes to {} bytes, over budget-bytes = {}; simplify it or remove unused attributes",
        pack.bytes, *budgets.bytes));
  }
  if (budgets.fill && pack.fill < *budgets.fill) {
    broken.push_back(
        fmt::format("fills its meshlets to {:.4g}%, under budget-fill = {:g}; join small meshes, "
                    "or use fewer hard edges and UV seams",
                    pack.fill, *budgets.fill));
  }
  if (budgets.position_error && pack.position_error > *budgets.position_error) {
    broken.push_back(fmt::format(
        "has positions off by {:.4g}, over budget-position-error = {:g}; lower position-step",
        pack.position_error, *budgets.position_error));
  }
  return broken;
}

bool areUnchanged(std::span<const StampedFile> files) {
  return std::ranges::all_of(
      files, [](const StampedFile& file) { return stampOf(file.path.c_str()) == file.stamp; });
}

int Totals::exitCode() const {
  if (failed > 0) return static_cast<int>(ErrorKind::kInputOutput);
  return over_budget > 0 ? static_cast<int>(ErrorKind::kCheckFailed) : 0;
}

std::string Totals::text() const {
  std::string text =
      fmt::format("{}: {} baked", formatCount(baked + cached + over_budget + failed, "model"),
                  formatCount(baked));
  if (cached > 0) text += fmt::format(", {} cached", formatCount(cached));
  if (over_budget > 0) text += fmt::format(", {} over budget", formatCount(over_budget));
  if (failed > 0) text += fmt::format(", {} failed", formatCount(failed));
  if (warned > 0) text += fmt::format("; {} with warnings", formatCount(warned));
  return text;
}

Totals total(std::span<const Outcome> outcomes) {
  Totals totals;
  for (const Outcome& outcome : outcomes) {
    totals.baked += outcome.status == Status::kBaked;
    totals.cached += outcome.status == Status::kCached;
    totals.over_budget += outcome.status == Status::kOverBudget;
    totals.failed += outcome.status == Status::kFailed;
    totals.warned += !outcome.warnings.empty();
    if (outcome.status == Status::kFailed) continue;
    totals.triangles += outcome.pack.triangles;
    totals.meshlets += outcome.pack.meshlets;
    totals.bytes += outcome.pack.bytes;
  }
  return totals;
}

}  // namespace meshbake
