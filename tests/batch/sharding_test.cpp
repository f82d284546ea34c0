#include "batch/sharding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <ranges>

#include "base/record.hpp"
#include "cli/project.hpp"
#include "import/estimate.hpp"

namespace meshbake::test {
namespace {

using Library = std::vector<WeightedModel>;

/// Sizes are about log-normal: half of them lie between 10,000 and 90,000 triangles.
WeightedModel randomModel(std::mt19937_64& random) {
  double normal = -6;
  for (int i = 0; i < 12; ++i) normal += static_cast<double>(random() >> 11) * 0x1p-53;
  return {digestOf(record(random())), 1000 + static_cast<uint64_t>(3e4 * std::exp(1.6 * normal))};
}

/// The heaviest shard, over what no division can go below.
double imbalance(const Library& models, const std::vector<uint32_t>& shards, uint32_t count) {
  std::vector<double> loads(count);
  for (size_t i = 0; i < models.size(); ++i) loads.at(shards[i]) += models[i].weight;
  const double mean = std::accumulate(loads.begin(), loads.end(), 0.0) / count;
  return std::ranges::max(loads) /
         std::max<double>(mean, std::ranges::max(models, {}, &WeightedModel::weight).weight);
}

/// Of the models that both have, at their start.
double shareMoved(const std::vector<uint32_t>& before, const std::vector<uint32_t>& after) {
  const size_t count = std::min(before.size(), after.size());
  double moved = 0;
  for (size_t i = 0; i < count; ++i) moved += before[i] != after[i] ? 1 : 0;
  return moved / count;
}

Words modelsOf(const Project& project, const std::string& report) {
  const auto json = nlohmann::json::parse(project.read(report));
  Words names;
  for (const auto& model : json["models"]) names.push_back(model["name"]);
  return names;
}

}  // namespace

// With -s it prints the figures of docs/pipelines.md.
TEST_CASE("shards are balanced by weight, and few models move") {
  const auto [size, count, most_moved] =
      GENERATE(table<size_t, uint32_t, double>({{60, 4, 0.06}, {500, 16, 0.02}, {2000, 8, 0.005}}));
  constexpr int kLibraries = 40;
  std::mt19937_64 random(size);
  double mean_imbalance = 0;
  double worst_imbalance = 0;
  double moved_by_adding = 0;
  double moved_by_editing = 0;
  for (int trial = 0; trial < kLibraries; ++trial) {
    Library models(size);
    std::ranges::generate(models, [&] { return randomModel(random); });
    const std::vector<uint32_t> shards = assignShards(models, count);
    mean_imbalance += imbalance(models, shards, count) / kLibraries;
    worst_imbalance = std::max(worst_imbalance, imbalance(models, shards, count));
    for (size_t i = 0; i < 10; ++i) {
      Library changed = models;
      changed[i].weight += changed[i].weight / 10;
      moved_by_editing += shareMoved(shards, assignShards(changed, count)) / (10 * kLibraries);
      changed = models;
      changed.push_back(randomModel(random));
      moved_by_adding += shareMoved(shards, assignShards(changed, count)) / (10 * kLibraries);
    }
  }
  CAPTURE(size, count);
  CHECK(mean_imbalance < 1.15);
  CHECK(worst_imbalance < 1.35);
  CHECK(moved_by_adding < most_moved);
  CHECK(moved_by_editing < most_moved / 2);
}

TEST_CASE("a huge model has a shard to itself, and its growth moves nothing") {
  std::mt19937_64 random(1);
  Library models(300);
  std::ranges::generate(models, [&] { return randomModel(random); });
  models[7].weight = 100'000'000;
  const std::vector<uint32_t> shards = assignShards(models, 4);
  CHECK(std::ranges::count(shards, shards[7]) == 1);
  models[7].weight = uint64_t{1} << 43;
  CHECK(assignShards(models, 4) == shards);

  std::ranges::reverse(models);
  CHECK(std::ranges::equal(assignShards(models, 4), shards | std::views::reverse));
  std::vector<uint32_t> apart = assignShards(models, 300);
  std::ranges::sort(apart);
  CHECK(std::ranges::adjacent_find(apart) == apart.end());
  CHECK(assignShards({}, 3).empty());
}

TEST_CASE_METHOD(Project, "a glTF weighs what it says, wherever its data is") {
  const auto estimate = [&](const std::string& name, const std::string& text) {
    write(name, text);
    return import::estimateTriangles(*this / name);
  };
  const std::string counts = R"("accessors": [{"count": 30}, {"count": 6000}], "meshes": [
    {"primitives": [{"attributes": {"POSITION": 0}}, {"attributes": {"POSITION": 0}, "indices": 1}]}])";
  CHECK(estimate("a.gltf", "{" + counts + "}") == 2010);
  CHECK(estimate("b.gltf", "{" + counts) == 0);
  const std::string embedded = fmt::format(R"({{{}, "uri": "{:A<4800000}"}})", counts, "");
  CHECK(estimate("c.gltf", embedded) / 100 == 1000);
  CHECK(estimate("d.obj", std::string(4800, '\n')) == 100);
  CHECK(import::estimateTriangles(*this / "missing.glb") == 0);
}

TEST_CASE_METHOD(Project, "shards agree from any checkout, and merge tells when they do not") {
  writeAssets(12);
  write("assets/huge.obj", gridObj(150));
  write("assets/excluded.obj", gridObj(200));
  shell(0, R"(
    cp -r assets copy
    for i in 1 2; do meshbake bake assets --exclude excluded.obj --shard $i/3 --report $i.json; done
    rm copy/excluded.obj
    meshbake bake $PWD/copy -o elsewhere --shard 3/3 --report 3.json)");
  CHECK(expect(0, {"merge", "1.json", "2.json", "3.json"}).out == "13 models: 13 baked\n");
  CHECK(std::ranges::count_if(Words{"1.json", "2.json", "3.json"}, [&](const std::string& report) {
          return modelsOf(*this, report) == Words{"huge.obj"};
        }) == 1);

  shell(0, "for i in 1 2 3; do meshbake bake assets -o all --shard $i/3 --report b$i.json; done");
  CHECK(expect(0, {"merge", "1.json", "2.json", "3.json", "b1.json", "b2.json", "b3.json"}).out ==
        "27 models: 27 baked\n");
  CHECK_THAT(expect(1, {"merge", "1.json", "2.json", "b3.json"}).err,
             ContainsSubstring("1.json and b3.json: these shards divided the models differently"));
}

TEST_CASE_METHOD(Project,
                 "a shard with a folder of its own warns of packs that it has handed over") {
  writeAssets(12);
  const std::string bake =
      "for i in 1 2; do meshbake bake assets --prune --shard $i/2 -o ${FOLDER:-part$i}; done";
  CHECK(shell(0, bake + "; FOLDER=shared; " + bake).err.empty());
  write("assets/huge.obj", gridObj(150));
  CHECK_THAT(shell(0, bake).err, ContainsSubstring("now baked by another shard"));
  CHECK(shell(0, "FOLDER=shared; " + bake).err.empty());
  CHECK(fileNames("shared").size() == 13);
}

}  // namespace meshbake::test
