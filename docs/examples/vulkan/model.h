// A pack on the GPU: a view of each instance, and the pages that these need in a pool of slots.
#pragma once

#include <meshbake/reader.h>

#include "gpu.h"

// An instance and its mesh, with all in the mesh's space. model.glsl has the same.
typedef struct Instance {
  float x[4], y[4], w[4];  // Rows of the matrix to clip space.
  MbFloat3 eye, color, cull_origin;
  float cull_scale, position_step;
  float normal_step;  // Negative if it has no normals.
  float near_distance, threshold;
} Instance;

// The first of a program's push constants, as in model.glsl.
typedef struct Scene {
  VkDeviceAddress pool, groups, instances;
  VkDeviceAddress places;  // Per page, the word of the pool at which it begins, or MB_NONE.
  MbFloat3 eye;
  float near_distance;
} Scene;

typedef struct Model {
  MbPack* pack;
  const MbInfo* info;
  Scene scene;
  Instance* instances;     // One for each of the pack's.
  const uint32_t** pages;  // Where each lies in the pool, or null.
  uint32_t loaded_pages;
} Model;

// From the arguments PACK PICTURE [DISTANCE [SLOTS]]. The eye looks along -Z at the middle of the
// model's box, from DISTANCE times half its diagonal. With `culls`, what is out of view is not
// loaded.
Model loadModel(Gpu* gpu, int argc, char** argv, bool culls);

// `planes` has room for the four sides of the view, or is null for none.
MbView viewOf(const Instance* instance, float* planes);
