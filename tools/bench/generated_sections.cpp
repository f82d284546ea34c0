// Whole processes on generated inputs: awkward, many, and large ones. These need no models.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "bench.hpp"
#include "generate.hpp"
#include "import/colors.hpp"
#include "large_scene.hpp"
#include "meshbake/error.hpp"
#include "meshbake/threads.hpp"
#include "model_files.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::bench {
namespace {

using enum Better;

constexpr size_t kMillion = 1'000'000;

/// A generated mesh in the scratch folder, where it replaces the last one of its format.
struct Input {
  Input(const Bench& bench, Mesh mesh, const std::string& format)
      : triangles(mesh.triangleCount()),
        path(bench.scratch("generated." + format)),
        pack(bench.scratch("generated.mlpk")) {
    writeModel(std::move(mesh), path);
  }

  [[nodiscard]] Words bake(bool lod) const {
    Words words = {"bake", path, "-o", pack};
    if (lod) words.emplace_back("--lod");
    return words;
  }

  double triangles;
  std::string path, pack;
};

/// A torus with those of its normals, UVs and colours that are `wanted`.
Mesh torusWith(size_t triangles, std::span<const MbSemantic> wanted) {
  const auto side = std::max<uint32_t>(3, std::lround(std::sqrt(triangles / 2.0)));
  Mesh mesh = torus(side, side, true);
  Array<float> colors(4 * mesh.vertexCount(), 1);
  for (size_t i = 0; i < mesh.positions.size(); ++i)
    colors[i / 3 * 4 + i % 3] = std::round(128 + 127 * std::sin(40 * mesh.positions[i])) / 255;
  mesh.attributes.push_back({MB_COLOR, 0, std::move(colors)});
  std::erase_if(mesh.attributes, [&](const Attribute& attribute) {
    return std::ranges::count(wanted, attribute.semantic) == 0;
  });
  return mesh;
}

}  // namespace

void formatsSection(Bench& bench) {
  struct Kind {
    std::string name, format;
    std::vector<MbSemantic> attributes;
  };
  const size_t triangles = bench.scaled(10 * kMillion);
  const unsigned threads = threadCount();
  Table table = {"Formats",
                 fmt::format("One mesh of {} triangles in a binary file, beside a GLB of the same "
                             "mesh, with no options, on {} threads. Processor time in ns and peak "
                             "memory in bytes, per triangle.",
                             triangles, threads),
                 {{"Time", 0}, {"GLB's", 0}, {"Ratio", 2}, {"Memory", 0}, {"GLB's", 0}}};
  table.first_column = "Input";
  for (const Kind& kind : {Kind{"PLY", "ply", {}},
                           {"PLY with normals and colours", "ply", {MB_NORMAL, MB_COLOR}},
                           {"STL", "stl", {}},
                           {"STL with facet normals", "stl", {MB_NORMAL}},
                           {"FBX", "fbx", {}},
                           {"FBX with normals and UVs", "fbx", {MB_NORMAL, MB_UV}}}) {
    if (!bench.wants(kind.name)) continue;
    Mesh mesh = kind.attributes.empty() ? scanLike(triangles)
                : kind.format == "stl"  ? flatShaded(scanLike(triangles))
                                        : torusWith(triangles, kind.attributes);
    const auto measure = [&](const std::string& format) {
      const Input input(bench, mesh, format);
      const Cost cost = bench.meshbake(input.bake(false), threads);
      std::filesystem::remove(input.path);
      if (PackFile(input.pack).info().counts.triangles != mesh.triangleCount())
        throw Error(ErrorKind::kCheckFailed, kind.name + ": the pack lacks triangles");
      return std::pair(1e9 * cost.cpu_seconds / input.triangles, cost.peak_bytes / input.triangles);
    };
    const auto [time, memory] = measure(kind.format);
    for (Attribute& attribute : mesh.attributes) {
      if (attribute.semantic == MB_COLOR) import::srgbToLinear(attribute.values);
    }
    const auto [glb_time, glb_memory] = measure("glb");
    table.rows.push_back({kind.name, {time, glb_time, time / glb_time, memory, glb_memory}});
  }
  table.print();
}

void memorySection(Bench& bench) {
  constexpr uint64_t kBytesPerTriangle = 10;
  constexpr uint64_t kMostMegabytes = 16'000;
  const std::string model = bench.scratch("large.gltf");
  const std::string pack = bench.scratch("large.mlpk");
  const size_t meshes = bench.scaled(160);
  const uint64_t triangles = writeLargeScene(meshes, model);
  const std::string budget = fmt::format(
      "{}MB", std::min((kBytesPerTriangle * triangles + kMillion / 2) / kMillion, kMostMegabytes));
  Table table = {"Memory",
                 fmt::format("{} triangles in {} meshes with normals and UVs, baked with `--lod`, "
                             "on {} threads and under `--memory {}`; one run.",
                             triangles, meshes, threadCount(), budget),
                 {{"Seconds", 1}, {"Peak MB", 0}}};
  table.first_column = "Command";
  const auto measure = [&](const std::string& name, Words words, bool is_bounded) {
    if (!table.rows.empty() && !bench.wants(name)) return;
    if (is_bounded) words.insert(words.end(), {"--memory", budget});
    const Cost cost = bench.meshbake(words, threadCount(), 1);
    table.rows.push_back({name, {cost.seconds, cost.peak_bytes / kMillion}});
  };
  measure("`bake`", {"bake", model, "--lod", "-o", pack}, true);
  measure("`bake`, with the default budget", {"bake", model, "--lod", "-o", pack}, false);
  measure("`info`", {"info", pack}, true);
  measure("`verify`", {"verify", pack}, true);
  measure("`verify --source`", {"verify", pack, "--source", model}, true);
  measure("`unpack --raw`", {"unpack", pack, "--raw", bench.scratch("raw")}, true);
  table.print();
}

void awkwardSection(Bench& bench) {
  const size_t triangles = bench.scaled(kMillion);
  Table table = {"Awkward inputs",
                 fmt::format("{} triangles each, from GLB, with `-j1`.", triangles),
                 {{"ns per triangle", 0},
                  {"Of the first", 2, kLower},
                  {"With `--lod`", 0},
                  {"Of the first", 2, kLower},
                  {"Triangles per meshlet", 1}}};
  table.first_column = "Input";
  for (const Generator& generator : awkwardInputs()) {
    const bool first = table.rows.empty();
    if (!first && !bench.wants(generator.name)) continue;
    const Input input(bench, generator.make(triangles), "glb");
    const auto cost = [&](bool lod) {
      return 1e9 * bench.serial(bench.meshbake(input.bake(lod), 1)) / input.triangles;
    };
    const double lod = bench.quick ? NAN : cost(true);
    const double plain = cost(false);
    table.rows.push_back({std::string(generator.name),
                          {plain, first ? 1 : plain / table.rows[0].values[0], lod,
                           first ? 1 : lod / table.rows[0].values[2],
                           input.triangles / PackFile(input.pack).info().counts.meshlets}});
  }
  table.print();
}

void objectsSection(Bench& bench) {
  Table table = {"Many objects",
                 "Objects of 18 triangles, each with a mesh of its own, with `-j1`.",
                 {{"OBJ, ms", 0}, {"µs per object", 1}, {"GLB, ms", 0}, {"µs per object", 1}}};
  table.first_column = "Objects";
  for (const size_t full_count : {2'000, 20'000, 200'000}) {
    const size_t count = bench.scaled(full_count);
    const Scene scene = manyObjects(count);
    Row& row = table.rows.emplace_back(Row{std::to_string(count), {}});
    for (const std::string& model : {bench.scratch("objects.obj"), bench.scratch("objects.glb")}) {
      writeModel(scene, model);
      const double seconds =
          bench.serial(bench.meshbake({"bake", model, "-o", bench.scratch("out.mlpk")}, 1));
      row.values.insert(row.values.end(), {1e3 * seconds, 1e6 * seconds / count});
    }
  }
  table.print();
}

void scaleSection(Bench& bench) {
  const unsigned threads = threadCount();
  Table table = {"Large meshes",
                 fmt::format("One scan-like mesh from GLB on {} threads. Time in ns and peak "
                             "memory in bytes, per triangle.",
                             threads),
                 {{"Time", 0},
                  {"Growth", 2},
                  {"Memory", 0},
                  {"Time, `--lod`", 0},
                  {"Growth", 2},
                  {"Memory, `--lod`", 0},
                  {"Time, `verify --source`", 0},
                  {"Memory, `verify --source`", 0}}};
  table.first_column = "Triangles";
  for (const size_t millions : {1, 10, 100}) {
    const Input input(bench, scanLike(bench.scaled(millions * kMillion)), "glb");
    const int runs = millions == 1 ? bench.runs : 1;
    Row& row = table.rows.emplace_back(Row{fmt::format("{}", input.triangles), {}});
    const auto add = [&](const Words& words, bool with_growth) {
      const Cost cost = bench.meshbake(words, threads, runs);
      const size_t column = row.values.size();
      row.values.push_back(1e9 * cost.seconds / input.triangles);
      if (with_growth) row.values.push_back(row.values[column] / table.rows[0].values[column]);
      row.values.push_back(cost.peak_bytes / input.triangles);
    };
    add(input.bake(false), true);
    const std::string plain_pack = bench.scratch("plain.mlpk");
    std::filesystem::rename(input.pack, plain_pack);
    add(input.bake(true), true);
    add({"verify", plain_pack, "--source", input.path}, false);
  }
  table.print();
}

void threadsSection(Bench& bench) {
  const size_t triangles = bench.scaled(20 * kMillion);
  Table table = {
      "Threads",
      fmt::format("One scan-like mesh of {} triangles, reading and writing included.", triangles),
      {}};
  table.first_column = "Threads";
  std::vector<unsigned> counts;
  for (unsigned count = 1; count < threadCount(); count *= 2) counts.push_back(count);
  counts.push_back(threadCount());
  for (const unsigned count : counts) table.rows.push_back({std::to_string(count), {}});
  const Input obj(bench, scanLike(triangles), "obj");
  const Input glb(bench, scanLike(triangles), "glb");
  for (const auto& [title, words] : {std::pair("OBJ", obj.bake(false)),
                                     {"GLB", glb.bake(false)},
                                     {"GLB with `--lod`", glb.bake(true)}}) {
    const size_t column = table.columns.size();
    table.columns.insert(table.columns.end(), {{fmt::format("{}, s", title), 2}, {"Speed-up", 1}});
    for (size_t r = 0; r < counts.size(); ++r) {
      std::vector<double>& values = table.rows[r].values;
      values.push_back(bench.meshbake(words, counts[r], r == 0 ? 1 : bench.runs).seconds);
      values.push_back(table.rows[0].values[column] / values[column]);
    }
  }
  table.print();
}

void batchSection(Bench& bench) {
  const std::filesystem::path assets = bench.scratch("assets");
  const std::filesystem::path theirs = bench.scratch("baseline");
  std::filesystem::create_directories(theirs);
  std::vector<std::filesystem::path> models(bench.scaled(10'000));
  for (size_t i = 0; i < models.size(); ++i) {
    models[i] = assets / fmt::format("set{}/model{}.{}", i / 100, i, i % 2 == 0 ? "obj" : "glb");
    std::filesystem::create_directories(models[i].parent_path());
  }
  parallelFor(models.size(), [&](size_t i) {
    Mesh mesh = scanLike(size_t{18} << (i % 9));
    for (float& value : mesh.positions) value *= 1 + 1e-3F * i;  // No two files are the same.
    writeModel(std::move(mesh), models[i]);
  });

  const unsigned threads = threadCount();
  const double baseline =
      costOf(1, [&] {
        parallelFor(models.size(), [&](size_t i) {
          runProgram(Bench::baselineCommand(models[i], theirs / models[i].stem()));
        });
      }).seconds;
  const Words words = {
      "bake", assets, "-o", bench.scratch("packs"), "--cache", bench.scratch("cache")};
  const double cold = bench.meshbake(words, threads, 1).seconds;
  const double unchanged = bench.meshbake(words, threads).seconds;
  const std::string pack = bench.scratch("out.mlpk");
  const double tiny = bench.meshbake({"bake", models[0], "-o", pack}, threads, 20).seconds;
  const double their_tiny = costOfProgram(20, Bench::baselineCommand(models[0], pack)).seconds;
  Table{"Batch",
        fmt::format("{} OBJ and GLB models of 18 to 4,608 triangles, with a cache. The baseline "
                    "runs once per file, {} at a time.",
                    models.size(), threads),
        {{"Baseline, ms", 1}, {"meshbake, ms", 1}, {"Speed-up", 2}, {"Of the cold time, %", 1}},
        {{"Cold", {1e3 * baseline, 1e3 * cold, baseline / cold, NAN}},
         {"Nothing changed", {NAN, 1e3 * unchanged, NAN, 100 * unchanged / cold}},
         {"One tiny model", {1e3 * their_tiny, 1e3 * tiny, their_tiny / tiny, NAN}}},
        "Run"}
      .print();
}

}  // namespace meshbake::bench
