// Bakes a mesh from memory, as an editor would, and a model if one is named.
#include <cstdio>
#include <meshbake/bake.hpp>
#include <meshbake/import.hpp>

int main(int argc, char** argv) try {
  meshbake::Scene scene;
  meshbake::Mesh& quad = scene.meshes.emplace_back();
  quad.positions = {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0};
  quad.indices = {0, 1, 2, 0, 2, 3};
  scene.materials.emplace_back();
  scene.instances.emplace_back();
  if (argc == 2) scene = meshbake::importModel(argv[1]).scene;

  const meshbake::BakeResult result = meshbake::bake(scene);
  std::fwrite(result.pack.data(), 1, result.pack.size(), stdout);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
