#include "meshbake/bake.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/shapes.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {

TEST_CASE("a lossless bake gives back every triangle of every kind of surface") {
  const std::array meshes = {
      torus(60, 40), torus(200, 100, true),   flatShaded(torus(150, 80)), leaves(900, 0.1F),
      fan(3000),     shuffled(terrain(50), 1)};
  const Mesh& mesh = meshes.at(GENERATE(0, 1, 2, 3, 4, 5));
  BakeOptions options;
  options.lossless = true;
  options.strategy = GENERATE(Strategy::kGrow, Strategy::kScan, Strategy::kSpatial);
  options.lod = GENERATE(false, true);
  options.keep_order = GENERATE(false, true);
  options.compression = GENERATE(Compression::kZstd, Compression::kNone);
  CAPTURE(mesh.name, mesh.triangleCount(), options.strategy, options.lod);
  CHECK((sorted(Baked(sceneOf({mesh}), options).triangles()) == sorted(trianglesOf(mesh))));
}

}  // namespace meshbake::test
