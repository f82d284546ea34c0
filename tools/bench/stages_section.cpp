// The cache optimizer and the partitioner alone, each on the input that a bake gives it.

#include <algorithm>

#include "bench.hpp"
#include "meshbake/import.hpp"
#include "order/vertex_cache.hpp"
#include "partition/partition.hpp"
#include "quantize/chunks.hpp"

namespace meshbake::bench {
namespace {

using enum Better;

/// A chunk of a welded mesh, with its vertices numbered from zero.
struct Piece {
  Array<uint32_t> indices;
  Array<glm::vec3> positions;
  bool has_cones;
};

void addPieces(const baseline::Mesh& welded, std::vector<Piece>& pieces) {
  Mesh mesh;
  mesh.indices.assign(welded.indices.begin(), welded.indices.end());
  for (const baseline::Vertex& v : welded.vertices) {
    mesh.positions.insert(mesh.positions.end(), v.position.begin(), v.position.end());
  }
  const Chunks chunks = cutIntoChunks(mesh, false);
  std::vector<std::pair<size_t, uint32_t>> numbers(mesh.vertexCount(), {SIZE_MAX, 0});  // By chunk.
  for (size_t c = 0; c < chunks.size(); ++c) {
    Piece piece = {{}, {}, welded.has_cones};
    for (size_t i = chunks.starts[c]; i < chunks.starts[c + 1]; ++i) {
      const std::span v(&mesh.indices[3 * (chunks.order.empty() ? i : chunks.order[i])], 3);
      if (v[0] == v[1] || v[1] == v[2] || v[2] == v[0]) continue;
      for (const uint32_t vertex : v) {
        if (numbers[vertex].first != c) {
          numbers[vertex] = {c, static_cast<uint32_t>(piece.positions.size())};
          const auto [x, y, z] = welded.vertices[vertex].position;
          piece.positions.emplace_back(x, y, z);
        }
        piece.indices.push_back(numbers[vertex].second);
      }
    }
    if (!piece.indices.empty()) pieces.push_back(std::move(piece));
  }
}

double cacheMisses(std::span<const uint32_t> indices, size_t vertex_count) {
  return meshopt_analyzeVertexCache(indices.data(), indices.size(), vertex_count, 16, 0, 0)
      .vertices_transformed;
}

}  // namespace

void stagesSection(Bench& bench) {
  Table table = {"Stages",
                 "From welded meshes to meshlets, on one thread, in ns per triangle. The baseline "
                 "runs `meshopt_optimizeVertexCache` and `meshopt_buildMeshlets`. "
                 "We cut meshes into chunks and partition those; only `--strategy scan` runs our "
                 "cache optimizer, which is set against theirs alone. ACMR is for a FIFO of 16.",
                 {{"Cut and partition", 0},
                  {"Speed-up", 2, kHigher},
                  {"Over `buildMeshlets` alone", 2, kHigher},
                  {"Meshlets, ratio", 3, kLower},
                  {"Cache order", 0},
                  {"Speed-up", 2, kHigher},
                  {"ACMR", 3},
                  {"Ratio", 3, kLower}}};
  for (const Model& model : bench.models()) {
    baseline::Model welded = baseline::load(model.path, false);
    std::vector<Piece> source_pieces;
    for (baseline::Mesh& mesh : welded.meshes) {
      baseline::weld(mesh);
      addPieces(mesh, source_pieces);
    }

    std::vector<baseline::Mesh> meshes;
    const double their_order =
        bench.timeSerial([&] { std::ranges::for_each(meshes, baseline::optimizeCache); },
                         [&] { meshes = welded.meshes; });
    const double their_partition =
        bench.timeSerial([&] { std::ranges::for_each(meshes, baseline::partition); });
    double their_misses = 0;
    double their_meshlets = 0;
    for (const baseline::Mesh& mesh : meshes) {
      their_misses += cacheMisses(mesh.indices, mesh.vertices.size());
      their_meshlets += mesh.meshlets.size();
    }

    const Scene scene = importModel(model.path).scene;
    const double cut = bench.timeSerial([&] {
      for (const Mesh& mesh : scene.meshes) cutIntoChunks(mesh, false);
    });
    std::vector<Piece> pieces;
    const double order = bench.timeSerial(
        [&] {
          for (Piece& p : pieces) p.indices = optimizeVertexCache(p.indices, p.positions.size());
        },
        [&] { pieces = source_pieces; });
    double meshlets = 0;
    const double split =
        cut + bench.timeSerial(
                  [&] {
                    for (const Piece& piece : source_pieces) {
                      PartitionOptions options;
                      if (!piece.has_cones) options.cone_weight = 0;
                      meshlets += partition(piece.indices, piece.positions, options).size();
                    }
                  },
                  [&] { meshlets = 0; });
    double misses = 0;
    for (const Piece& piece : pieces) misses += cacheMisses(piece.indices, piece.positions.size());

    const double triangles = triangleCount(welded);
    table.rows.push_back(
        {model.name,
         {1e9 * split / triangles, (their_order + their_partition) / split, their_partition / split,
          meshlets / their_meshlets, 1e9 * order / triangles, their_order / order,
          misses / triangles, misses / their_misses}});
  }
  table.print();
}

}  // namespace meshbake::bench
