// How fast real models go through the commands and the importers.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/printable.hpp"
#include "bench.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::bench {

using enum Better;

void timeSection(Bench& bench) {
  const unsigned threads = threadCount();
  const std::string all = fmt::format("`-j{}`", threads);
  Table table = {"Whole bake",
                 "The whole process, from source file to pack on disk, with the baseline's "
                 "attributes and precision. The last column has no options.",
                 {{"Baseline, ms", 0},
                  {"`-j1`, ms", 0},
                  {"Speed-up", 2, kHigher},
                  {all + ", ms", 0},
                  {"Speed-up", 2, kHigher},
                  {"Peak MB", 0},
                  {"Of the baseline's", 2, kLower},
                  {"Speed-up of defaults, `-j1`", 2, kHigher}}};
  const std::string pack = bench.scratch("out.mlpk");
  for (const Model& model : bench.models()) {
    BakeOptions options;
    try {
      options = optionsLike(baseline::load(model.path, false));
      importModel(model.path);
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "left out: {}\n", printable(error.what()));
      continue;
    }
    const Words words = {"bake",
                         model.path,
                         "-o",
                         pack,
                         "--attributes",
                         fmt::format("{}", fmt::join(options.attributes, ",")),
                         "--position-step",
                         fmt::format("{}", options.position_step)};
    // The programs take turns, so that a drift of the machine is the same for all. Each finds no
    // pack, since meshbake would not write one that is there already.
    std::array<Cost, 4> costs;
    for (int run = 0; run < bench.runs; ++run) {
      const auto note = [&](size_t program, const Cost& cost) {
        costs[program] = run == 0 ? cost : leastOf(costs[program], cost);
        std::filesystem::remove(pack);
      };
      note(0, costOfProgram(1, Bench::baselineCommand(model.path, pack)));
      note(1, bench.meshbake(words, 1, 1));
      note(2, bench.meshbake(words, threads, 1));
      note(3, bench.meshbake({"bake", model.path, "-o", pack}, 1, 1));
    }
    const Cost& base = costs[0];
    const Cost& many = costs[2];
    const double theirs = bench.serial(base);
    const double one = bench.serial(costs[1]);
    const double defaults = bench.serial(costs[3]);
    table.rows.push_back(
        {model.name,
         {1e3 * theirs, 1e3 * one, theirs / one, 1e3 * many.seconds, theirs / many.seconds,
          many.peak_bytes / 1e6, many.peak_bytes / base.peak_bytes, theirs / defaults},
         model.format});
  }
  table.print();
  bench.chart.add("Speed on one thread", table, 2);
  bench.chart.add(fmt::format("Speed on {} threads", threads), table, 4);
}

void importSection(Bench& bench) {
  Table table = {"Import",
                 "Assimp's `ReadFile` with triangulation, against our import of every attribute.",
                 {{"Assimp, ms", 1},
                  {"One thread, ms", 1},
                  {"Speed-up", 2, kHigher},
                  {fmt::format("{} threads, ms", threadCount()), 1},
                  {"Speed-up", 2, kHigher}}};
  for (const Model& model : bench.models()) {
    const double theirs = bench.timeSerial([&] { baseline::readOnly(model.path); });
    const double one = bench.timeSerial([&] { importModel(model.path); });
    const double many = costOf(bench.runs, [&] { importModel(model.path); }).seconds;
    table.rows.push_back({model.name,
                          {1e3 * theirs, 1e3 * one, theirs / one, 1e3 * many, theirs / many},
                          model.format});
  }
  table.print();
}

void paceSection(Bench& bench) {
  Table table = {"The other commands",
                 "Whole processes on all cores, as a share of the bake's time.",
                 {{"`bake`, ms", 0},
                  {"`verify`", 2, kLower},
                  {"`verify --source`", 2, kLower},
                  {"`unpack --raw`", 2, kLower},
                  {"`unpack -o`", 2, kLower},
                  {"`info`", 2, kLower},
                  {"`preview -o`", 2, kLower}}};
  const std::string pack = bench.scratch("out.mlpk");
  for (const Model& model : bench.models()) {
    const double bake = bench.meshbake({"bake", model.path, "-o", pack}, threadCount()).seconds;
    Row& row = table.rows.emplace_back(Row{model.name, {1e3 * bake}});
    for (const Words& words :
         std::vector<Words>{{"verify", pack},
                            {"verify", pack, "--source", model.path},
                            {"unpack", pack, "--raw", bench.scratch("raw")},
                            {"unpack", pack, "-o", bench.scratch("out.glb")},
                            {"info", pack},
                            {"preview", pack, "-o", bench.scratch("out.png")}}) {
      row.values.push_back(bench.meshbake(words, threadCount()).seconds / bake);
    }
  }
  table.print();
}

}  // namespace meshbake::bench
