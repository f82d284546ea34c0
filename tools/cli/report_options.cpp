#include "report_options.hpp"

#include <fmt/format.h>

#include "preview/thumbnail.hpp"
#include "reports/report.hpp"
#include "settings/flags.hpp"

namespace meshbake::cli {
namespace {

struct ReportFile {
  std::string path;
  FileKind kind;
  std::function<std::string(std::span<const Outcome>, Shard)> format;
};

std::vector<ReportFile> reportFiles(const Arguments& arguments, const FileKind& json) {
  std::vector<ReportFile> files = {
      {arguments.text("report"), json, jsonReport},
      {arguments.text("junit"), junitReportKind(),
       [](auto all, Shard) { return junitReport(all); }},
      {arguments.text("html"), htmlReportKind(), [](auto all, Shard) { return htmlReport(all); }}};
  std::erase_if(files, [](const ReportFile& file) { return file.path.empty(); });
  return files;
}

}  // namespace

std::vector<Option> withReports(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"report", "FILE", "Write figures, warnings and errors as JSON", 0, "Reports"},
                  {"junit", "FILE", "Write JUnit XML, with a test case per model", 0, "Reports"},
                  {"html", "FILE", "Write one web page, with thumbnails", 0, "Reports"}});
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
  outcome.input = outcome.output = fmt::format("shard {}/{}", shard.number, shard.count);
  if (shard.count == 1) outcome.input = outcome.output = "meshbake";
  outcome.errors = {withFlagNames(message)};
  for (const ReportFile& file : reportFiles(arguments, json)) {
    if (stampOf(file.path.c_str()).size == 0) continue;
    try {
      OutputGuard guard;
      guard.addOutput(file.path, file.kind);
      for (const std::string& operand : arguments.operands()) guard.addInput(operand);
      writeFile(file.path, asBytes(file.format({&outcome, 1}, shard)));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run itself reports such a file.
    }
  }
}

bool asksForReports(const Arguments& arguments) {
  return !reportFiles(arguments, {}).empty();
}

void writeReports(const Arguments& arguments, std::span<const Outcome> outcomes) {
  for (const ReportFile& file : reportFiles(arguments, {})) {
    updateFile(file.path, asBytes(file.format(outcomes, shardOf(arguments))));
  }
}

Array<uint8_t> drawThumbnail(std::span<const uint8_t> pack, const preview::ImageSources& images) {
  return preview::thumbnailPng(pack, 96, 96, images);
}

}  // namespace meshbake::cli
