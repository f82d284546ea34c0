#include "reports/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/values.hpp"
#include "unpack/sizes.hpp"

namespace meshbake {

PackSummary summarize(const MbInfo& info, uint64_t placed_triangles) {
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
                      .vertex_fill = percent(info.counts.vertex_indices, info.max_vertices),
                      .gpu_bytes = gpuBytes(info),
                      .placed_triangles = placed_triangles};
  const std::vector<double> scales = meshScales(info);
  for (uint32_t m = 0; m < info.mesh_count; ++m) {
    const double error = info.meshes[m].position_error;
    pack.position_error = std::max(pack.position_error, error);
    pack.world_error = std::max(pack.world_error, error * scales[m]);
  }
  std::vector<bool> is_used(info.material_count);
  for (const MbInstance& instance : std::span(info.instances, info.instance_count)) {
    is_used[instance.material] = true;
  }
  pack.materials = static_cast<uint64_t>(std::ranges::count(is_used, true));
  return pack;
}

std::vector<std::string> idleNodeWarnings(std::span<const Outcome> outcomes) {
  std::map<std::string_view, uint64_t> totals;
  for (const Outcome& outcome : outcomes) {
    for (const auto& [pattern, matches] : outcome.skip_nodes) totals[pattern] += matches;
  }
  std::vector<std::string> warnings;
  for (const auto& [pattern, matches] : totals) {
    if (matches == 0) warnings.push_back(fmt::format("skip-nodes: {} matches no node", pattern));
  }
  return warnings;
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
    totals.placed_triangles += outcome.pack.placed_triangles;
    totals.bytes += outcome.pack.bytes;
    totals.gpu_bytes += outcome.pack.gpu_bytes;
  }
  return totals;
}

}  // namespace meshbake
