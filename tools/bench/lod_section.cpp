// What the LOD hierarchy costs, how far it reduces, and how honest its errors are.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench.hpp"
#include "meshbake/export.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"
#include "surface_distance.hpp"
#include "unpack/geometry.hpp"

namespace meshbake::bench {
namespace {

using enum Better;

Surface surfaceOf(const UnpackedPack& unpacked, std::span<const uint32_t> meshlets) {
  std::vector<Triangle> triangles;
  for (const uint32_t m : meshlets) {
    const MbMeshletDesc& meshlet = unpacked.meshlets[m];
    for (uint32_t i = 0; i < 3 * meshlet.primCount; ++i) {
      if (i % 3 == 0) triangles.emplace_back();
      triangles.back()[i % 3] = toDouble(unpacked.positions[unpacked.corner(meshlet, i)]);
    }
  }
  return Surface(std::move(triangles));
}

/// Sampled distances over the claimed error, for cuts of the largest mesh: the mean and the largest
/// from a cut to the source, then the largest the other way.
std::vector<double> errorRatios(const Pack& pack, const UnpackedPack& unpacked) {
  constexpr size_t kSamples = 20'000;
  const auto largest = std::ranges::max_element(unpacked.meshes, {}, &UnpackedMesh::meshlet_count);
  const auto mesh = static_cast<uint32_t>(largest - unpacked.meshes.begin());
  std::vector<float> errors;
  for (const MbGroup& group : pack.groups()) {
    if (group.mesh == mesh && group.error > 0 && std::isfinite(group.error)) {
      errors.push_back(group.error);
    }
  }
  if (errors.empty()) return {NAN, NAN, NAN};
  std::ranges::sort(errors, std::greater());
  const Surface source = surfaceOf(unpacked, selectMeshlets(pack, unpacked, mesh, std::nullopt));
  std::vector<double> ratios(3);
  double count = 0;
  for (size_t coarser = errors.size() / 2; true; coarser /= 4) {
    const float claimed = errors[coarser];
    const Surface cut = surfaceOf(unpacked, selectMeshlets(pack, unpacked, mesh, claimed));
    for (const double distance : cut.sampleDistances(source, kSamples)) {
      ratios[0] += distance / claimed;
      ratios[1] = std::max(ratios[1], distance / claimed);
      count += 1;
    }
    for (const double distance : source.sampleDistances(cut, kSamples)) {
      ratios[2] = std::max(ratios[2], distance / claimed);
    }
    if (coarser == 0) break;
  }
  ratios[0] /= count;
  return ratios;
}

Row shapeRow(const Model& model, const PackFile& file) {
  const UnpackedPack unpacked = unpack(file);
  double root_triangles = 0;
  double root_meshlets = 0;
  double levels = 0;
  for (size_t m = 0; m < unpacked.lod.size(); ++m) {
    const LodRecord record = lodRecord(file.pack(), unpacked.lod[m]);
    levels = std::max(levels, record.level + 1.0);
    if (std::isfinite(record.parent.error)) continue;
    root_triangles += unpacked.meshlets[m].primCount;
    root_meshlets += 1;
  }
  const MbInfo& info = file.info();
  const double source = info.source_triangles;
  Row row = {model.name,
             {levels, info.counts.triangles / source, 100 * root_triangles / source,
              root_meshlets / info.mesh_count}};
  for (const double ratio : errorRatios(file.pack(), unpacked)) row.values.push_back(ratio);
  return row;
}

}  // namespace

void lodSection(Bench& bench) {
  const std::string many = fmt::format("on {} threads", threadCount());
  Table cost = {"LOD: time and size",
                "Times are over that of `meshopt_buildMeshlets`. A bake goes from meshes in memory "
                "to a compressed pack; \"added\" is what `--lod` adds to it.",
                {{"Bake, ns per triangle", 0},
                 {"Bake", 2, kLower},
                 {"Added", 2, kLower},
                 {"Bake " + many, 2, kLower},
                 {"Added " + many, 2, kLower},
                 {"Size over no LOD", 2, kLower},
                 {"Bytes per source triangle", 1, kLower}}};
  Table shape = {"LOD: reduction and error",
                 "Distances are sampled on cuts of the largest mesh, from fine to the root, and "
                 "divided by the error that the cut claims.",
                 {{"Levels", 0},
                  {"All triangles over the source's", 2, kLower},
                  {"Root triangles, %", 2, kLower},
                  {"Root meshlets per mesh", 1, kLower},
                  {"Cut to source, mean", 2, kLower},
                  {"Cut to source, largest", 2, kLower},
                  {"Source to cut, largest", 2, kLower}}};
  for (const Model& model : bench.models()) {
    baseline::Model built = baseline::build(model.path, false);
    const double theirs =
        bench.timeSerial([&] { std::ranges::for_each(built.meshes, baseline::partition); });
    const Scene scene = importModel(model.path).scene;
    BakeOptions options = optionsLike(built);
    Array<uint8_t> pack;
    const auto run = [&] { pack = bake(scene, options).pack; };
    const double plain = bench.timeSerial(run);
    const double plain_parallel = costOf(bench.runs, run).seconds;
    const double plain_bytes = pack.size();
    options.lod = true;
    const double lod = bench.timeSerial(run);
    const double lod_parallel = costOf(bench.runs, run).seconds;
    const double triangles = triangleCount(built);
    cost.rows.push_back({model.name,
                         {1e9 * lod / triangles, lod / theirs, (lod - plain) / theirs,
                          lod_parallel / theirs, (lod_parallel - plain_parallel) / theirs,
                          pack.size() / plain_bytes, pack.size() / triangles}});
    shape.rows.push_back(shapeRow(model, PackFile(std::move(pack))));
  }
  cost.print();
  shape.print();
}

}  // namespace meshbake::bench
