#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/process.hpp"

using namespace meshbake::test;

namespace {

/// Uses every record and function of the include, in the syntax that both languages share.
constexpr std::string_view kBody = R"(
#include "meshbake/shader.h"
uint fetch(MbMeshletDesc desc, uint page) {
  MbPackedMeshlet meshlet = mbPackedMeshlet(0u, page, mbPackedMeshletCount(0u, page) - 1u);
  MbUint3 corners = mbPackedTriangle(0u, meshlet, mbPackedLod(0u, page, 1u).group);
  MbPackedAttribute values = mbPackedAttribute(0u, meshlet, mbPackedCull(0u, page, 2u).w);
  MbFloat4 x = mbPackedValue(0u, values, corners.x, 0.5);
  MbFloat4 y = mbPackedDirection(0u, values, mbLoadTriangle(0u, page, desc, corners.y).z, 0.5);
  MbFloat4 z = mbLoadFloats(0u, mbLoadVertexIndex(0u, page, desc, corners.z, 2u), 4u);
  MbFloat4 w = mbLoadCompact(0u, mbLoadTriangleWord(0u, page, desc, 3u).x, 8u, 0.5);
  MbSphere posed = mbPoseSphere(mbPackedPosition(0u, values, corners.x, 0.5), 1.0, x, y, z);
  posed = mbMergeSpheres(posed, mbPoseSphere(posed.center, 2.0, y, z, w));
  MbScreenBox box = mbProjectSphere(posed.center, posed.radius, x, y, z, w);
  return box.bounded && mbIsInUniformCut(box.low.x, box.high.y, 0.5)
             ? mbPackedTriangleId(0u, meshlet, 0u) : mbPackedWords(0u, values, 1u).w;
}
uint decide(MbCullRecord record, MbMeshletDesc desc, MbMeshletLod lod) {
  MbFloat3 eye = mbUnpackPosition(desc.vertexBegin, desc.primBegin, mbFloat3(0, 0, 0), 0.5);
  MbBounds bounds = mbUnpackBounds(record, mbOctahedralToVector(0.25, 0.5), 0.125);
  if (mbConeCulls(bounds, eye) || mbPlaneCulls(bounds.center, bounds.radius, eye, 1)) return 0;
  return mbErrorShows(bounds.center, bounds.radius, 1, eye, 0.1, 0.01) ? fetch(desc, lod.group) : MB_NONE;
}
struct Item { MbCullRecord record; MbMeshletDesc desc; MbMeshletLod lod; uint result; MbNode node; MbGroupRecord group; };
)";

constexpr std::string_view kGlslStart = R"(#version 450
layout(binding = 1, std430) readonly buffer Pool { uint pool[]; };
#define MB_LOAD(words, index) pool[index]
)";

constexpr std::string_view kHlslStart = R"(#define MB_HLSL
ByteAddressBuffer pool : register(t1);
#define MB_LOAD(words, index) pool.Load(4 * (index))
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
  requireLinux("glslc");
  const std::string language = GENERATE("glsl", "hlsl");
  const bool is_glsl = language == "glsl";
  TempFolder folder;
  const auto source =
      folder.write("use.comp", std::string(is_glsl ? kGlslStart : kHlslStart) + std::string(kBody) +
                                   std::string(is_glsl ? kGlslMain : kHlslMain));
  const RunResult result = run({MESHBAKE_GLSLC, "-x", language, "-Werror", "-S", "-o", "-", "-I",
                                sourcePath("include"), source});
  CHECK(result.exit_code == 0);
  CHECK(result.out.find("Sqrt") != std::string::npos);
}
