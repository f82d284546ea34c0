#include "info_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "advice/causes.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

/// Tells the main cause in one mesh, for next to no time.
constexpr size_t kMeshSamples = 1024;

std::string_view causeOfLowFill(const Filling& filling, const Mesh& mesh) {
  if (!kLowFill.holdsFor(filling)) return filling.leastMeshlets() < 0.5 ? "tiny mesh" : "";
  return causeName(causeOf(filling, findSplits({&mesh, 1}, {}, kMeshSamples), 0));
}

}  // namespace

void printMeshes(const PackSizes& sizes, const Scene* content, size_t limit) {
  const Pack& pack = sizes.pack();
  const std::vector<MeshSize> meshes = sizes.meshes();
  std::vector<std::string_view> materials(meshes.size());
  for (const MbInstance& instance : pack.instances()) {
    if (materials[instance.mesh].empty()) {
      materials[instance.mesh] = pack.materials()[instance.material].name;
    }
  }
  std::vector<size_t> order(pack.sourceMeshes().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t m) { return meshes[m].placedTriangles(); });
  std::vector<std::vector<std::string>> rows = {{"Mesh", "Triangles", "Instances", "Meshlets",
                                                 "Fill", "World error", "Material",
                                                 content != nullptr ? "Low fill from" : ""}};
  for (const size_t m : std::span(order).first(std::min(limit, order.size()))) {
    const MeshSize& mesh = meshes[m];
    const Filling filling = fillingOf(pack.info(), mesh);
    rows.push_back(
        {std::string(mesh.name), formatCount(mesh.triangles), formatCount(mesh.instances),
         formatCount(mesh.meshlets), fmt::format("{:.0f}%", filling.fill()),
         fmt::format("{:.2g}", mesh.world_error), std::string(materials[m]),
         std::string(content != nullptr ? causeOfLowFill(filling, content->meshes[m]) : "")});
  }
  fmt::print("\n");
  printTable(rows, 2);
  if (order.size() > limit) {
    fmt::print("and {} more, which --all shows\n", formatCount(order.size() - limit));
  }
  if (pack.instances().size() > order.size()) {
    fmt::print("{} placed in all.\n", formatCount(sizes.placedTriangles(), "triangle"));
  }
}

void printLevels(const PackSizes& sizes) {
  std::vector<std::vector<std::string>> rows = {{"Level", "Triangles", "Median error", "Half from",
                                                 "Largest error", "All from", "Drawn there"}};
  for (const LevelSize& level : sizes.levels()) {
    rows.push_back({fmt::format("{}{}", level.is_assembly ? "assembly " : "", level.level),
                    formatCount(level.triangles), errorText(level.median_error),
                    distanceText(level.median_error), errorText(level.error),
                    distanceText(level.error), formatCount(level.placed_triangles)});
  }
  if (rows.size() == 1) return;
  fmt::print("\n");
  printTable(rows);
  fmt::print(
      "Errors and distances are in world units, for one pixel of error at 1080 rows and 60 "
      "degrees.\n");
}

void printStreams(const MbInfo& info) {
  std::vector<std::vector<std::string>> rows = {{"Stream", "Bytes", "Bits per triangle", "Share"}};
  const auto add = [&](const std::string& name, uint64_t bytes) {
    rows.push_back(
        {name, formatCount(bytes),
         fmt::format("{:.2f}", 8.0 * bytes / std::max<uint64_t>(1, info.source_triangles)),
         fmt::format("{:.1f}%", 100.0 * bytes / info.file_bytes)});
  };
  uint64_t rest = info.file_bytes - info.directory_end;
  for (const MbStream& stream : std::span(info.streams, info.stream_count)) {
    if (stream.bytes > 0) add(printable(stream.name), stream.bytes);
    rest -= std::min(rest, stream.bytes);
  }
  if (rest > 0) add("page headers and padding", rest);
  add("directory", info.directory_end);
  add("total", info.file_bytes);
  fmt::print("\n");
  printTable(rows);
}

std::string errorText(double error) {
  if (error == 0) return "0";
  const double unit = std::pow(10, std::floor(std::log10(error)) - 2);
  return fmt::format("{:.3g}", std::ceil(error / unit) * unit);
}

std::string distanceText(double error) {
  const double distance = switchingDistance(error);
  if (distance < 100 || distance > 1e15) return fmt::format("{:.3g}", distance);
  return formatCount(static_cast<uint64_t>(std::round(distance)));
}

}  // namespace meshbake::cli
