// Spheres against pyramids of depths.

// The upper word of a sample at that depth, whatever its triangle. Depths are at most 1, so the two
// highest bits of the float are 0.
uint depthKey(float depth) {
  return floatBitsToUint(depth) << 2 & frame.depth_mask;
}

uint texelOf(uvec4 level, uvec2 texel) {
  return level.x + texel.y * level.y + texel.x;
}

// The pixels whose centres a sphere may cover, and its nearest depth.
struct Footprint {
  vec2 low, high;
  float depth;
  bool is_known;  // False if it reaches the near plane.
};

Footprint footprintOf(Lens lens, uint placement, vec3 center, float radius) {
  ClipRows rows = clipRowsOf(frame.world, lens, placement);
  // Room for the rounding of a vertex's place: in mesh space, in pixels, and of its depth.
  const float kMeshSlack = 1e-6, kPixelSlack = 0.03, kDepthSlack = 1.0001;
  MbSphere sphere = posedSphere(instanceOf(frame.world, placement), center, radius);
  sphere.radius += kMeshSlack * largestOf(abs(sphere.center));
  MbScreenBox box = mbProjectSphere(sphere.center, sphere.radius, rows.x, rows.y,
                                    vec4(0, 0, 0, lens.near_distance), rows.w);
  vec2 half_size = frame.world.look.half_size;
  float depth = box.high.z * kDepthSlack;
  return Footprint(ceil((box.low.xy + 1) * half_size - (0.5 + kPixelSlack)),
                   floor((box.high.xy + 1) * half_size - (0.5 - kPixelSlack)), depth,
                   box.bounded && depth < 1);
}

bool isHidden(Address pyramid, Footprint print) {
  if (!print.is_known) return false;
  vec2 first = max(print.low, 0), last = min(print.high, vec2(frame.width, frame.height) - 1);
  if (first.x > last.x || first.y > last.y) return true;

  // Up to five texels a side fit a footprint far more closely than the usual two.
  uvec2 low = uvec2(first), high = uvec2(last);
  uint shift = max(findMSB(max(high.x - low.x, high.y - low.y)) - 1, 1);
  shift = min(shift, kPyramidLevels);
  uvec4 level = frame.levels[shift - 1];
  uint nearest = depthKey(print.depth) | ~frame.depth_mask;
  for (uint y = low.y >> shift; y <= high.y >> shift; ++y) {
    uint farthest = ~0u;
    for (uint x = low.x >> shift; x <= high.x >> shift; ++x) {
      farthest = min(farthest, Words(pyramid).at[texelOf(level, uvec2(x, y))]);
    }
    if (farthest <= nearest) return false;
  }
  return true;
}

// The early phase asks the last frame, and only puts off what that hides. So a history of any other
// picture does no harm.
bool isOccluded(uint placement, vec3 center, float radius) {
  if (frame.occludes == 0) return false;
  Lens lens = frame.world.draw;
  if (current.phase == kEarly) lens = frame.history;
  return isHidden(current.phase == kLate ? frame.early_pyramid : frame.final_pyramid,
                  footprintOf(lens, placement, center, radius));
}
