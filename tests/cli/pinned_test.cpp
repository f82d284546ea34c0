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
      {"data/sample.glb", {}, "5b2c30176db420f9f7af33cb106a7a31"},
      {"data/sample.glb", {"--lod"}, "e251fd4239bcd9116d8ce37a1bddf156"},
      {"tests/pack/frozen/source.glb",
       {"--triangle-ids", "--compression", "none"},
       "92852b7bda35622a7d9025969df2d1f8"},
      {"tests/pack/frozen/tangled.glb",
       {"--lossless", "--strategy", "scan"},
       "26f92c3c59f2d6e9890d380403f1d123"},
      {"tests/import/cases/fbx/dual_quaternion.fbx",
       {"--normals", "smooth"},
       "5ccef156e52259ed43dd46f90f8a1f6d"},
      {"tests/import/cases/ply/face_colours.ply", {}, "541212272f4afb6dd01b00756cc6183c"}};
  for (const auto& [model, options, hash] : packs) {
    CAPTURE(model, options);
    Words arguments = {"bake", sourcePath(model), "-o", "a.mlpk"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    expect(0, arguments);
    CHECK(hexOf(digestOf(read("a.mlpk"))) == hash);
  }
}

}  // namespace meshbake::test
