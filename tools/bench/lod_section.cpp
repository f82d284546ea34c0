// What the LOD hierarchy costs, how true its errors are, and how many triangles a picture needs.

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "bench.hpp"
#include "meshbake/export.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"
#include "picture.hpp"
#include "plain_lod.hpp"
#include "verify/lod_errors.hpp"

namespace meshbake::bench {
namespace {

using enum Better;

/// The triangles that meshoptimizer 1.2's clusterlod.h needs at each of kPictureSizes, with its
/// defaults for 128 triangles, normals weighed at 0.5, UV seams protected and a hierarchy per
/// primitive. The version that we link lacks it, so these were measured apart.
const std::map<std::string_view, std::array<double, 3>> kClusterLod = {
    {"dutch_ship_medium.gltf", {38332, 26793, 15269}},
    {"FlightHelmet.gltf", {23608, 9847, 3408}},
    {"fishing_boat.fbx", {19307, 10241, 6733}},
    {"ngon_maze.fbx", {32764, 25123, 19924}},
    {"littlest_tokyo.glb", {78368, 55499, 30700}},
    {"old_computers.glb", {12115, 12115, 12115}},
    {"potted_plant.glb", {67804, 29865, 11109}},
    {"radial_engine.glb", {30684, 19938, 10741}},
    {"zdm2.glb", {32512, 26738, 3784}},
    {"pizza.obj", {38505, 24669, 13623}},
    {"stanford_bunny.obj", {7513, 1250, 331}},
    {"stanford_dragon.obj", {20950, 3137, 706}}};

const BakeOptions kLodOptions = {.attributes = {"position", "normal", "uv0"}, .lod = true};

Row errorRow(const Model& model, const PackFile& file) {
  constexpr uint32_t kDensity = 12;
  constexpr double kLeastRatio = 0.25;
  const UnpackedPack unpacked = unpack(file);
  Checks checks(file.pack(), unpacked);
  const ErrorRatios ratios = measureLodErrors(checks, kDensity, kLeastRatio);
  return {model.name,
          {ratios.to_source, ratios.from_source,
           static_cast<double>(placedTriangles(unpackDistant(file, kInfinity)))}};
}

Row pictureRow(const Model& model, const PackFile& file) {
  const Scene source = unpackScene(file);
  const auto peer = kClusterLod.find(model.name);
  Row row = {model.name, {}};
  double over_peer = 1;
  double over_plain = 1;
  for (size_t s = 0; s < kPictureSizes.size(); ++s) {
    const PictureJudge judge(source, kPictureSizes[s]);
    const double ours =
        judge.trianglesNeeded([&](double error) { return unpackDistant(file, error); });
    row.values.push_back(ours);
    over_peer *= peer == kClusterLod.end() ? NAN : ours / peer->second[s];
    over_plain *=
        ours / judge.trianglesNeeded([&](double error) { return simplifyPlainly(source, error); });
  }
  row.values.insert(row.values.end(), {std::cbrt(over_peer), std::cbrt(over_plain)});
  return row;
}

}  // namespace

void lodSection(Bench& bench) {
  Table errors = {"LOD: errors",
                  "The largest distance that was found over the error claimed there, with up to 92 "
                  "samples a triangle.",
                  {{"Levels to source", 2, kLower},
                   {"Source to cuts", 2, kLower},
                   {"Root triangles", 0, kLower}}};
  Table pictures = {"LOD: triangles for a picture",
                    "Triangles of the distant cut that looks near enough to the source, by the "
                    "model's size in pixels. "
                    "The ratios are means over the three sizes.",
                    {{"256", 0},
                     {"64", 0},
                     {"16", 0},
                     {"Over clusterlod.h", 2, kLower},
                     {"Over meshopt_simplify", 2, kLower}}};
  Table cost = {"LOD: time and size",
                "The whole process with `--lod`, over the baseline's without.",
                {{"ms", 0},
                 {"One thread", 2, kLower},
                 {fmt::format("{} threads", threadCount()), 2, kLower},
                 {"Size over no LOD", 2, kLower}}};
  for (const Model& model : bench.models()) {
    const Scene scene = importModel(model.path).scene;
    const PackFile file = bakePack(scene, kLodOptions);
    errors.rows.push_back(errorRow(model, file));
    pictures.rows.push_back(pictureRow(model, file));

    const Words arguments = {
        "bake",         model.path,           "-o", bench.scratch("lod.mlpk"), "--lod",
        "--attributes", "position,normal,uv0"};
    const double theirs = bench.serial(
        costOfProgram(bench.runs, Bench::baselineCommand(model.path, bench.scratch("lod.bin"))));
    const double ours = bench.serial(bench.meshbake(arguments, 1));
    const auto plain_bytes =
        static_cast<double>(bake(scene, {.attributes = kLodOptions.attributes}).pack.size());
    cost.rows.push_back(
        {model.name,
         {1000 * ours, ours / theirs, bench.meshbake(arguments, threadCount()).seconds / theirs,
          file.info().file_bytes / plain_bytes}});
  }
  errors.print();
  pictures.print();
  cost.print();
}

}  // namespace meshbake::bench
