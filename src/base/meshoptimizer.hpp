#pragma once

// meshoptimizer, and all that differs where it is older than 1.0, as in the cross-built
// meshbake.exe. What that cannot serve is refused, so that any pack that is made is the same as
// elsewhere.

#include <meshoptimizer.h>

namespace meshbake {
inline constexpr bool kHasSpatialStrategy = MESHOPTIMIZER_VERSION >= 1000;
}

#if MESHOPTIMIZER_VERSION < 1000

#include <cstdint>
#include <string>
#include <vector>

#include "meshbake/error.hpp"

namespace meshbake {

[[noreturn]] inline void needNewMeshoptimizer(const std::string& feature, const char* remedy) {
  throw Error(ErrorKind::kUsage, feature + " needs meshoptimizer 1.0, which this build lacks; " +
                                     remedy + ", or bake on Linux");
}

size_t meshopt_partitionClusters(const auto&... /*arguments*/) {
  needNewMeshoptimizer("BakeOptions::lod", "leave it out");
}

size_t meshopt_buildMeshletsSpatial(const auto&... /*arguments*/) {
  needNewMeshoptimizer("the spatial BakeOptions::strategy", "choose another");
}

inline void meshopt_decodeFilterColor(void* /*data*/, size_t /*count*/, size_t /*stride*/) {
  needNewMeshoptimizer("the COLOR filter of KHR_meshopt_compression", "export without it");
}

inline int meshopt_decodeVertexBuffer(void* out, size_t count, size_t stride, const uint8_t* data,
                                      size_t size) {
  constexpr uint8_t kVersion1 = 0xA1;
  if (size > 0 && data[0] == kVersion1) {
    needNewMeshoptimizer("the vertex codec of KHR_meshopt_compression",
                         "export with EXT_meshopt_compression");
  }
  return ::meshopt_decodeVertexBuffer(out, count, stride, data, size);
}

/// For each vertex, the first at its position.
inline void meshopt_generatePositionRemap(uint32_t* remap, const float* positions, size_t count,
                                          size_t stride) {
  std::vector<float> keys(3 * count);
  // The sum turns -0 into 0.
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = positions[i / 3 * stride / sizeof(float) + i % 3] + 0.0F;
  meshopt_generateVertexRemap(remap, nullptr, count, keys.data(), count, 3 * sizeof(float));
  std::vector<uint32_t> firsts;
  for (uint32_t vertex = 0; vertex < count; ++vertex) {
    if (remap[vertex] == firsts.size()) firsts.push_back(vertex);
    remap[vertex] = firsts[remap[vertex]];
  }
}

}  // namespace meshbake

#endif
