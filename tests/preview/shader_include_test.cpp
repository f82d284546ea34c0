#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/process.hpp"

using namespace meshbake::test;

namespace {

/// Uses every record and function of the include, in the syntax that both languages share.
constexpr std::string_view kBody = R"(
#include "meshbake/shader.h"
uint decide(MbCullRecord record, MbMeshletDesc desc, MbMeshletLod lod) {
  MbFloat3 eye = mbUnpackPosition(desc.vertexBegin, desc.primBegin, mbFloat3(0, 0, 0), 0.5);
  MbBounds bounds = mbUnpackBounds(record, mbOctahedralToVector(0.25, 0.5), 0.125);
  if (mbConeCulls(bounds, eye) || mbPlaneCulls(bounds.center, bounds.radius, eye, 1)) return 0;
  return mbErrorShows(bounds.center, bounds.radius, 1, eye, 0.1, 0.01) ? lod.group : MB_NONE;
}
struct Item { MbCullRecord record; MbMeshletDesc desc; MbMeshletLod lod; uint result; };
)";

constexpr std::string_view kGlslMain = R"(
layout(binding = 0, std430) buffer Items { Item items[]; };
void main() { items[0].result = decide(items[0].record, items[0].desc, items[0].lod); }
)";

constexpr std::string_view kHlslMain = R"(
RWStructuredBuffer<Item> items : register(u0);
[numthreads(1, 1, 1)]
void main() { items[0].result = decide(items[0].record, items[0].desc, items[0].lod); }
)";

}  // namespace

TEST_CASE("The shader include compiles as GLSL and as HLSL") {
  const std::string language = GENERATE("glsl", "hlsl");
  const bool is_glsl = language == "glsl";
  TempFolder folder;
  const auto source =
      folder.write("use.comp", (is_glsl ? "#version 450" : "#define MB_HLSL") + std::string(kBody) +
                                   std::string(is_glsl ? kGlslMain : kHlslMain));
  const RunResult result = run({MESHBAKE_GLSLC, "-x", language, "-Werror", "-S", "-o", "-", "-I",
                                sourcePath("include"), source});
  CHECK(result.exit_code == 0);
  CHECK(result.out.find("Sqrt") != std::string::npos);
}
