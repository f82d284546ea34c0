#include "report_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshbake/bake.hpp"
#include "preview/thumbnail.hpp"
#include "settings/flags.hpp"
#include "unpack/sizes.hpp"
#include "unpack/sketch.hpp"

namespace meshbake::cli {
namespace {

struct ReportFile {
  std::string path;
  FileKind kind;
  std::string (*format)(const ReportContent&);
};

std::vector<ReportFile> reportFiles(const Arguments& arguments, const FileKind& json) {
  std::vector<ReportFile> files = {{arguments.text("report"), json, jsonReport},
                                   {arguments.text("junit"), junitReportKind(), junitReport},
                                   {arguments.text("html"), htmlReportKind(), htmlReport}};
  std::erase_if(files, [](const ReportFile& file) { return file.path.empty(); });
  return files;
}

}  // namespace

std::vector<Option> withReports(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"report", "FILE", "Write figures, warnings and errors as JSON", 0, "Reports"},
       {"junit", "FILE", "Write JUnit XML, with a test case per model", 0, "Reports"},
       {"html", "FILE", "Write one web page, with thumbnails and measured advice", 0, "Reports"},
       {"baseline", "FILE", "Show on that page what changed since this JSON report", 0,
        "Reports"}});
  return options;
}

Shard shardOf(const Arguments& arguments) {
  try {
    return parseShard(arguments.text("shard", "1/1"));
  } catch (const Error& error) {
    failUsage(fmt::format("--shard: {}", error.what()));
  }
}

void guardReports(const Arguments& arguments, const FileKind& json, OutputGuard& guard) {
  for (const ReportFile& file : reportFiles(arguments, json)) {
    refuseSourceName(file.path);
    guard.addOutput(file.path, file.kind);
  }
}

void failOldReports(const Arguments& arguments, const FileKind& json, std::string_view message) {
  Shard shard;
  try {
    shard = shardOf(arguments);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): that may be the very failure.
  }
  Outcome outcome;
  outcome.name =
      shard.count == 1 ? "meshbake" : fmt::format("shard {}/{}", shard.number, shard.count);
  outcome.input = outcome.output = outcome.name;
  outcome.errors = {withFlagNames(message)};
  for (const ReportFile& file : reportFiles(arguments, json)) {
    if (stampOf(file.path.c_str()).size == 0) continue;
    try {
      OutputGuard guard;
      guard.addOutput(file.path, file.kind);
      for (const std::string& operand : arguments.operands()) guard.addInput(operand);
      writeFile(file.path, asBytes(file.format({shard, {&outcome, 1}})));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run itself reports such a file.
    }
  }
}

bool asksForReports(const Arguments& arguments) {
  return !reportFiles(arguments, {}).empty();
}

std::optional<Report> readBaseline(const Arguments& arguments) {
  if (!arguments.has("baseline")) return std::nullopt;
  if (!arguments.has("html")) failUsage("--baseline goes with --html; diff compares JSON reports");
  return readJsonReport(arguments.text("baseline"));
}

void writeReports(const Arguments& arguments, const ReportContent& content) {
  for (const ReportFile& file : reportFiles(arguments, {})) {
    updateFile(file.path, asBytes(file.format(content)));
  }
}

Array<uint8_t> drawThumbnail(PackFile pack, const preview::ImageSources& images) {
  // With LOD a picture takes a few coarse pages, and otherwise all.
  constexpr uint64_t kMostDrawnBytes = 64 << 20;
  constexpr uint64_t kMostSketchTriangles = 300'000;
  if ((pack.info().flags & MB_PACK_LOD) == 0 && gpuBytes(pack.info()) > kMostDrawnBytes) {
    const Scene sketch = sketchScene(pack, 2 * kThumbnailSide, kMostSketchTriangles);
    const auto is_drawn = [&](const Instance& instance) {
      return !sketch.meshes[instance.mesh].indices.empty();
    };
    if (std::ranges::none_of(sketch.instances, is_drawn)) return {};
    BakeOptions options;
    options.lossless = true;
    pack = PackFile(bake(sketch, options).pack);
  }
  return preview::thumbnailPng(std::move(pack), kThumbnailSide, kThumbnailSide, images);
}

}  // namespace meshbake::cli
