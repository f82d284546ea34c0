#include "report_options.hpp"

#include <fmt/format.h>

#include "preview/thumbnail.hpp"
#include "reports/report.hpp"

namespace meshbake::cli {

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

void writeReports(const Arguments& arguments, std::span<const Outcome> outcomes) {
  const auto write = [&](std::string_view option, auto* format, auto... more) {
    if (arguments.has(option))
      updateFile(arguments.text(option), asBytes(format(outcomes, more...)));
  };
  write("report", jsonReport, shardOf(arguments));
  write("junit", junitReport);
  write("html", htmlReport);
}

Array<uint8_t> drawThumbnail(std::span<const uint8_t> pack) {
  return preview::thumbnailPng(pack, 96, 96);
}

}  // namespace meshbake::cli
