#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cxxopts.hpp>
#include <fstream>

#include "base/files.hpp"
#include "base/printable.hpp"
#include "bench.hpp"
#include "meshbake/error.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::bench {
namespace {

struct Section {
  std::string_view name;
  void (*run)(Bench&);
  std::string_view summary;
};

constexpr std::array<Section, 15> kSections = {{
    {"time", timeSection, "the whole bake and its memory, against the baseline"},
    {"quality", qualitySection, "meshlets, radii and cones"},
    {"size", sizeSection, "bits per triangle, beside the baseline and Draco"},
    {"decode", decodeSection, "time from pack bytes to GPU-ready buffers, and their size"},
    {"import", importSection, "the importers against Assimp"},
    {"stages", stagesSection, "the cache optimizer and the partitioner against meshoptimizer"},
    {"lod", lodSection, "time, size, reduction and error of the hierarchy"},
    {"pace", paceSection, "verify, unpack, info and preview against the bake"},
    {"awkward", awkwardSection, "generated: soup, a fan, leaf cards, an outlier and more"},
    {"formats", formatsSection, "generated: 10 million triangles as PLY, STL and FBX, against GLB"},
    {"objects", objectsSection, "generated: up to 200,000 small objects"},
    {"batch", batchSection, "generated: 10,000 small models, cold and unchanged"},
    {"threads", threadsSection, "generated: 20 million triangles on 1 to all cores"},
    {"scale", scaleSection, "generated: 1, 10 and 100 million triangles; needs 16 GB"},
    {"memory", memorySection, "generated: 20 million triangles in 160 meshes, under --memory"},
}};

std::string processorName() {
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "an unnamed processor";
}

std::vector<Section> chooseSections(const Words& names) {
  if (names.empty()) return {kSections.begin(), kSections.end()};
  std::vector<Section> chosen;
  for (const std::string& name : names) {
    const auto section = std::ranges::find(kSections, name, &Section::name);
    if (section == kSections.end()) {
      throw Error(ErrorKind::kUsage, "no section is called " + name + "; see --help");
    }
    chosen.push_back(*section);
  }
  return chosen;
}

void run(int argc, char** argv) {
  Bench bench;
  Words names;
  std::string folder;
  std::string chart;
  cxxopts::Options options("meshbake-bench", "Measures meshbake beside its peers, as Markdown.");
  options.positional_help("[FOLDER]").set_width(100);
  options.add_options(
      "",
      {{"folder", "", cxxopts::value(folder)->default_value("../shared/corpus/bench")},
       {"s,sections", "The sections to run (default: all)", cxxopts::value(names), "A,B"},
       {"only", "Only inputs whose name holds one of these", cxxopts::value(bench.filters), "A,B"},
       {"runs", "Take the best of so many", cxxopts::value(bench.runs)->default_value("3"), "N"},
       {"scale", "Multiply the size of generated inputs", cxxopts::value(bench.scale), "F"},
       {"cpu-time", "On a busy machine: time single threads by the processor's clock",
        cxxopts::value(bench.cpu_time)},
       {"quick", "Leave out Draco, --effort max and LOD of awkward inputs",
        cxxopts::value(bench.quick)},
       {"chart", "Draw the time and size sections", cxxopts::value(chart), "FILE.svg"},
       {"h,help", "Show this"}});
  options.parse_positional("folder");
  const cxxopts::ParseResult parsed = options.parse(argc, argv);
  if (parsed.count("help") != 0) {
    fmt::print("{}\nSections:\n", options.help());
    for (const Section& section : kSections)
      fmt::print("  {:9}{}\n", section.name, section.summary);
    return;
  }
  if (!parsed.unmatched().empty()) throw Error(ErrorKind::kUsage, "give one folder; see --help");
  bench.folder = folder;
  const std::vector<Section> sections = chooseSections(names);
  fmt::print("meshbake {} on {} threads of {}; the best of {} runs.\n", version(), threadCount(),
             processorName(), bench.runs);
  for (const Section& section : sections) section.run(bench);
  if (chart.empty()) return;
  if (bench.chart.panels.empty()) {
    throw Error(ErrorKind::kUsage, "--chart needs the time or the size section");
  }
  const std::string svg = bench.chart.svg();
  writeFile(chart, std::span(reinterpret_cast<const uint8_t*>(svg.data()), svg.size()));
}

}  // namespace
}  // namespace meshbake::bench

int main(int argc, char** argv) try {
  if (argc > 2 && argv[1] == meshbake::bench::kLaunchArgument) {
    meshbake::bench::launchAndReport({argv + 2, argv + argc});
  } else {
    meshbake::bench::run(argc, argv);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "meshbake-bench: %s\n", meshbake::printable(error.what()).c_str());
  return 1;
}
