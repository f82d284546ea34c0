// What every shader begins with. vulkan/pipelines.cpp mirrors the bindings and the constants.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(constant_id = 1) const bool kDeforms = false;
layout(constant_id = 2) const uint kFragments = 0;  // See kPlain.

#define BY_ADDRESS(alignment) layout(buffer_reference, std430, buffer_reference_align = alignment)

BY_ADDRESS(4) readonly buffer Words { uint at[]; };
BY_ADDRESS(4) buffer Results { uint at[]; };
BY_ADDRESS(4) readonly buffer WordPair { uint low, high; };
#define MB_WORDS Words
#define MB_LOAD(words, index) (words).at[index]
#define MB_LOAD_BITS loadBits

uint loadBits(Words words, uint index, uint shift) {
  WordPair pair = WordPair(uint64_t(words) + 4ul * index);
  return uint(packUint2x32(uvec2(pair.low, pair.high)) >> shift);
}

layout(binding = 2) uniform sampler2D sampled_images[];
#define SAMPLE_TEXTURE(index, uv, per_x, per_y) \
  textureGrad(sampled_images[nonuniformEXT(index)], uv, per_x, per_y)

#include "fetch.h"
#include "gpu_frame.h"

layout(binding = 0) uniform Uniforms { GpuFrame frame; };
layout(push_constant) uniform Push { Step current; };

BY_ADDRESS(16) buffer ReportAt { Report it; };
#define REPORT ReportAt(frame.report).it
#define POOL Words(frame.pool)

uint materialFlagsOf(Instance instance) {
  return frame.world.materials.at[instance.material].flags;
}

// On the cluster and indexed paths, the word at which a meshlet's plain indices begin. Each index
// is a meshlet of the page above 8 bits of vertex. See PagePool.
uint firstIndexOf(uint page, uint meshlet) {
  return page + POOL.at[page - 1 - meshlet];
}

// Blended clusters are drawn twice, and counted once.
bool isCounted() {
  return frame.counts != 0 && (current.phase != kVeiling || !hasSolids(frame.world.look.view));
}

// The place of the set bit that has `rank` set bits below it.
uint nthBit(uint bits, uint rank) {
  uint place = 0;
  [[unroll]] for (uint width = 16; width > 0; width /= 2) {
    uint lower = bitCount(bits >> place & ((1u << width) - 1));
    if (rank >= lower) {
      rank -= lower;
      place += width;
    }
  }
  return place;
}
