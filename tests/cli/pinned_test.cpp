// Any change to the bytes that a bake writes fails here. If it is meant, put in the new hashes.

#include "base/digest.hpp"
#include "cli/project.hpp"

namespace meshbake::test {

TEST_CASE_METHOD(Project, "baked packs keep their bytes") {
  struct Pinned {
    const char* model;
    Words options;
    std::string_view hash;
  };
  const std::vector<Pinned> packs = {
      {"data/sample.glb", {}, "7dcaf2065151637c19be0bf97cd494c8"},
      {"data/sample.glb", {"--lod"}, "7612bbd8585309c060e8a6523be5e249"},
      {"tests/pack/frozen/source.glb",
       {"--triangle-ids", "--compression", "none"},
       "9db6f6ed669855a8e32e6fec7943774c"},
      {"tests/pack/frozen/tangled.glb",
       {"--lossless", "--strategy", "scan"},
       "118dc88c80d179c20ce07da5588a5cc6"},
      {"tests/import/cases/fbx/dual_quaternion.fbx",
       {"--normals", "smooth"},
       "419c93a83a475a2f9d1bc66d84d5050d"},
      {"tests/import/cases/ply/face_colours.ply", {}, "616d4181fa5538f95aca1cd157a89e18"}};
  for (const auto& [model, options, hash] : packs) {
    CAPTURE(model, options);
    Words arguments = {"bake", sourcePath(model), "-o", "a.mlpk"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    expect(0, arguments);
    CHECK(hexOf(digestOf(read("a.mlpk"))) == hash);
  }
}

}  // namespace meshbake::test
