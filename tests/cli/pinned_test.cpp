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
      {"data/sample.glb", {}, "90bd6c435f9d3f9efde911c08518d283"},
      {"data/sample.glb", {"--lod"}, "778160bed37d922a1ea59f9c8909ea66"},
      {"tests/pack/frozen/source.glb",
       {"--triangle-ids", "--compression", "none"},
       "2aef6167f67ae1ca9bf8d2acbfefba71"},
      {"tests/pack/frozen/tangled.glb",
       {"--lossless", "--strategy", "scan"},
       "95e5af0df8743ced279f0600d59899af"},
      {"tests/import/cases/fbx/dual_quaternion.fbx",
       {"--normals", "smooth"},
       "be150400549e1211f53987793ad07de6"},
      {"tests/import/cases/ply/face_colours.ply", {}, "7dbdbe4b0398f3dd9daeffc88a880c75"}};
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
