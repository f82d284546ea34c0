// What comes out: the meshlets' quality and the pack's size.

#include <algorithm>
#include <cmath>

#include "bench.hpp"
#include "draco_peer.hpp"
#include "meshbake/figures.hpp"
#include "meshbake/import.hpp"

namespace meshbake::bench {
namespace {

using enum Better;

MbFloat3 toFloat3(const float* v) {
  return mbFloat3(v[0], v[1], v[2]);
}

Figures measureBaseline(const baseline::Model& model) {
  UnpackedPack unpacked;
  const auto count = [](const auto& items) { return static_cast<uint32_t>(items.size()); };
  for (const baseline::Mesh& mesh : model.meshes) {
    unpacked.meshes.push_back({count(unpacked.meshlets), count(mesh.meshlets),
                               count(unpacked.positions), count(mesh.vertices)});
    for (const baseline::Vertex& v : mesh.vertices) {
      unpacked.positions.push_back(toFloat3(v.position.data()));
    }
    for (const meshopt_Meshlet& m : mesh.meshlets) {
      unpacked.meshlets.push_back({m.vertex_count, m.triangle_count, 0, 0});
    }
    for (const meshopt_Bounds& b : mesh.bounds) {
      unpacked.bounds.push_back({toFloat3(b.center), b.radius, toFloat3(b.cone_apex),
                                 toFloat3(b.cone_axis), b.cone_cutoff < 1 ? b.cone_cutoff : 2});
    }
  }
  std::vector<MbInstance> instances(model.instances.size());
  for (size_t i = 0; i < instances.size(); ++i) {
    instances[i].mesh = model.instances[i].mesh;
    std::ranges::copy(model.instances[i].matrix, instances[i].matrix);
  }
  MbInfo info = {};
  info.max_vertices = baseline::kMaxVertices;
  info.max_triangles = baseline::kMaxTriangles;
  info.instances = instances.data();
  info.instance_count = count(instances);
  return measure(info, unpacked);
}

double topologyBytes(const MbInfo& info) {
  for (const MbStream& stream : std::span(info.streams, info.stream_count)) {
    if (std::string_view(stream.name) == "topology") return stream.bytes;
  }
  return NAN;
}

Table sizeTable(const std::string& title) {
  return {title,
          "Bits per triangle, at the baseline's precision; ratios are to the baseline. Draco holds "
          "no meshlets.",
          {{"Baseline", 1},
           {"meshbake", 1},
           {"Ratio", 3, kLower},
           {"`--effort max`", 3, kLower},
           {"Draco", 3, kLower},
           {"Topology bits", 2},
           {"Baseline's topology", 2},
           {"At the default step", 3, kLower}}};
}

Row sizeRow(const Model& model, const Scene& scene, const baseline::Model& theirs, bool effort) {
  const std::vector<uint8_t> file = baseline::encode(theirs);
  const double bytes = file.size();
  const double bits = 8 / triangleCount(theirs);
  BakeOptions options = optionsLike(theirs);
  const PackFile ours = bakePack(scene, options);
  const double our_bytes = ours.info().file_bytes;
  BakeOptions default_step = options;
  default_step.position_step = 0;
  options.effort = Effort::kMax;
  return {model.name,
          {bytes * bits, our_bytes * bits, our_bytes / bytes,
           effort ? bake(scene, options).pack.size() / bytes : NAN,
           effort ? DracoPeer(theirs).bytes() / bytes : NAN, topologyBytes(ours.info()) * bits,
           baseline::streamBytes(file, baseline::kIndices) * bits,
           bake(scene, default_step).pack.size() / bytes}};
}

}  // namespace

void qualitySection(Bench& bench) {
  Table table = {
      "Meshlet quality",
      "With the baseline's attributes. Each ratio is meshbake's figure over the "
      "baseline's, and cone ratios leave out models where the baseline culls under 0.1%.",
      {{"Meshlets", 0},
       {"Ratio", 3, kLower},
       {"Vertices per triangle", 3},
       {"Ratio", 3, kLower},
       {"Radius", 4},
       {"Ratio", 3, kLower},
       {"Cone-culled, %", 1},
       {"Baseline's, %", 1},
       {"Ratio", 2, kHigher}}};
  Table refined = table;
  refined.title += " with `--effort max`";
  for (const Model& model : bench.models()) {
    const baseline::Model built = baseline::build(model.path, false);
    const Figures theirs = measureBaseline(built);
    const Scene scene = importModel(model.path).scene;
    BakeOptions options = optionsLike(built);
    const auto add_row = [&](Table& to) {
      const Figures ours = measure(bakePack(scene, options));
      const double meshlets = ours.meshlets;
      to.rows.push_back(
          {model.name,
           {meshlets, meshlets / theirs.meshlets, ours.vertices_per_triangle,
            ours.vertices_per_triangle / theirs.vertices_per_triangle, ours.radius,
            ours.radius / theirs.radius, 100 * ours.cone_culled, 100 * theirs.cone_culled,
            theirs.cone_culled < 1e-3 ? NAN : ours.cone_culled / theirs.cone_culled}});
    };
    add_row(table);
    options.effort = Effort::kMax;
    if (!bench.quick) add_row(refined);
  }
  table.print();
  if (!bench.quick) refined.print();
}

void sizeSection(Bench& bench) {
  Table full = sizeTable("Size with normals and UVs");
  Table bare = sizeTable("Size of positions only");
  Table charted = full;
  Table defaults = {"Size with no options",
                    "Every attribute of the source, at the default precision.",
                    {{"Bytes", 0}, {"Bits per triangle", 1}}};
  for (const Model& model : bench.models()) {
    const Scene scene = importModel(model.path).scene;
    const baseline::Model theirs = baseline::build(model.path, false);
    charted.rows.push_back(sizeRow(model, scene, theirs, !bench.quick));
    if (optionsLike(theirs).attributes.size() == 1) {
      bare.rows.push_back(charted.rows.back());
    } else {
      full.rows.push_back(charted.rows.back());
      bare.rows.push_back(sizeRow(model, scene, baseline::build(model.path, true), !bench.quick));
    }
    const double bytes = bake(scene).pack.size();
    defaults.rows.push_back({model.name, {bytes, 8 * bytes / triangleCount(theirs)}});
  }
  for (const Table* table : {&full, &bare, &defaults}) table->print();
  bench.chart.add("Pack size (less is better)", charted, 2);
}

}  // namespace meshbake::bench
