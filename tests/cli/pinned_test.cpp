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
      {"data/sample.glb", {}, "b0a79dd72cda7e87302a29e511ab4b10"},
      {"data/sample.glb", {"--lod"}, "6722661fef87f988d76b029af9e98e75"},
      {"tests/pack/frozen/source.glb",
       {"--triangle-ids", "--compression", "none"},
       "9db6f6ed669855a8e32e6fec7943774c"},
      {"tests/pack/frozen/tangled.glb",
       {"--lossless", "--strategy", "scan"},
       "72bc4c56607aa86ae10a015495a75d11"},
      {"tests/import/cases/fbx/dual_quaternion.fbx",
       {"--normals", "smooth"},
       "caa71b5e50df7c572d9cac022e23f281"},
      {"tests/import/cases/ply/face_colours.ply", {}, "651c77a08b9bc23d2d4faea4ed7f680f"}};
  for (const auto& [model, options, hash] : packs) {
    CAPTURE(model, options);
    if (kIsWindows && options == Words{"--lod"}) continue;  // Its meshoptimizer may be too old.
    Words arguments = {"bake", sourcePath(model), "-o", "a.mlpk"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    expect(0, arguments);
    CHECK(hexOf(digestOf(read("a.mlpk"))) == hash);
  }
}

}  // namespace meshbake::test
