// The manual's example that poses a scene.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"
#include "inspect/staged_scene.hpp"
#include "meshbake/bake.hpp"
#include "support/process.hpp"

namespace meshbake::test {

TEST_CASE("The example turns the wheels with their car, and moves a body's boxes with its hip",
          "[unsanitized]") {
  using Catch::Matchers::ContainsSubstring;
  const TempFolder folder;
  writeFile(folder / "a.mlpk", bake(stagedScene()).pack);
  REQUIRE(run({MESHBAKE_C_COMPILER, "-std=c11", "-Wall", "-Wextra", "-Werror", "-I",
               sourcePath("include"), sourcePath("docs/examples/pose_scene.c"),
               std::string(MESHBAKE_BINARY_DIR "/src/libmeshbake_reader.a"), "-lzstd", "-lm", "-o",
               folder / "pose"})
              .exit_code == 0);
  const auto turned = [&](uint32_t node) {
    const RunResult result =
        run({folder / "pose", folder / "a.mlpk", std::to_string(node), "0", "0", "1", "0"});
    CHECK(result.exit_code == 0);
    return result.out;
  };
  const auto body = [](const std::string& out) { return out.substr(out.find("meshlet within")); };
  const std::string rest = turned(kSocket);
  CHECK_THAT(rest, ContainsSubstring("instance 1 at 1000000.66 2.00 1.08") &&
                       !ContainsSubstring("instance 11 "));
  CHECK_THAT(turned(kCar), ContainsSubstring("instance 1 at 999998.10 2.00 3.00"));
  CHECK(body(turned(kCar)) == body(rest));
  CHECK(body(turned(kHip)) != body(rest));
}

}  // namespace meshbake::test
