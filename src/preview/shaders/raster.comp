#version 460

// The compute rasterizer: a workgroup for each small cluster, and a lane for each triangle. It
// follows the hardware's rules, in integers: corners on a grid, and top and left edges included.

#include "bindings.glsl"
#include "fragments.glsl"

layout(constant_id = 3) const uint kMaxVertices = 64;
layout(constant_id = 4) const uint kMaxTriangles = 64;

// With 64, two subgroups repeat a cluster's set-up. Sharing 32 between clusters gains nothing.
const uint kLanes = 32;
layout(local_size_x = kLanes) in;

const int kStep = int(kSubpixels);

// All lanes share a triangle that covers more pixels than this, or one lane would hold them up.
const int kMostAlone = 32;
const uint kSharedWidth = 4;     // They then step through it in blocks that are this wide.
const int kWidestUnclipped = 4;  // Finding where a longer row is covered beats testing its pixels.

shared uint entries[kMaxVertices];  // Vertices in one place share an entry of the next two.
shared ivec2 places[kMaxVertices];  // Pixels' centres lie on multiples of kStep.
shared float depths[kMaxVertices];
shared uint shared_triangles[kMaxTriangles];
shared uint shared_count;

// A triangle as three edge functions, which are at least 0 where it covers a pixel.
struct Setup {
  ivec2 low, size;  // Of its box, in pixels.
  ivec3 edges;      // At `low`.
  ivec3 per_x, per_y;
  ivec3 bias;    // 1 for each edge that does not own the pixels on it.
  vec3 weights;  // From the edge functions to depth.
  int area;      // Twice its area, in squared steps.
};

bool setUp(Fetcher from, uint triangle, out Setup it) {
  uvec3 corners = fetchCorners(from, triangle);
  corners = uvec3(entries[corners.x], entries[corners.y], entries[corners.z]);
  ivec2 a = places[corners.x], b = places[corners.y], c = places[corners.z];
  int shift = findMSB(kStep);
  it.low = max((min(a, min(b, c)) + kStep - 1) >> shift, 0);
  it.size = min(max(a, max(b, c)) >> shift, ivec2(frame.width, frame.height) - 1) - it.low + 1;
  if (it.size.x <= 0 || it.size.y <= 0) return false;
  int area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  bool is_back = (area > 0) != ((from.instance.flags & kClockwise) != 0);
  if (area == 0 || (is_back && (from.instance.flags & kDoubleSided) == 0)) return false;

  // Each edge is opposite a corner.
  int turn = area > 0 ? 1 : -1;
  ivec3 x = ivec3(b.x, c.x, a.x), y = ivec3(b.y, c.y, a.y);
  ivec3 dx = (x.yzx - x) * turn, dy = (y.yzx - y) * turn;
  it.bias = ivec3(greaterThan(dy, ivec3(0))) |
            (ivec3(equal(dy, ivec3(0))) & ivec3(lessThan(dx, ivec3(0))));
  it.edges = dx * (it.low.y * kStep - y) - dy * (it.low.x * kStep - x) - it.bias;
  it.per_x = -dy * kStep;
  it.per_y = dx * kStep;
  it.area = area * turn;
  it.weights = vec3(depths[corners.x], depths[corners.y], depths[corners.z]) / float(it.area);
  return true;
}

// The first and last column in which a row may be covered.
ivec2 spanOf(Setup it, ivec3 row) {
  if (it.size.x <= kWidestUnclipped) return ivec2(0, it.size.x - 1);
  vec3 crossing = -vec3(row) / vec3(it.per_x | ivec3(equal(it.per_x, ivec3(0))));
  float first = largestOf(mix(vec3(0), crossing, greaterThan(it.per_x, ivec3(0))));
  float last = -largestOf(-mix(vec3(it.size.x), crossing, lessThan(it.per_x, ivec3(0))));
  const float kRounding = 0.01;
  return ivec2(clamp(vec2(ceil(first - kRounding), floor(last + kRounding)), vec2(0, -1),
                     vec2(it.size.x, it.size.x - 1)));
}

void scan(uint64_t name, Setup it, ivec2 start, ivec2 stride) {
  for (int y = start.y; y < it.size.y; y += stride.y) {
    ivec3 row = it.edges + y * it.per_y;
    ivec2 span = spanOf(it, row);
    for (int x = span.x + start.x; x <= span.y; x += stride.x) {
      ivec3 edges = row + x * it.per_x;
      if ((edges.x | edges.y | edges.z) < 0) continue;
      cover(it.low + ivec2(x, y), sampleOf(preciseDot(vec3(edges + it.bias), it.weights), name));
    }
  }
}

void place(uint entry, vec3 point) {
  places[entry] = ivec2(snapped(point)) - kStep / 2;
  depths[entry] = frame.world.draw.near_distance / -point.z;
}

void placeVertices(Fetcher from) {
  uint lane = gl_LocalInvocationIndex;
  if (kDeforms && isDeformed(from)) {
    for (uint i = lane; i < from.meshlet.vertexCount; i += kLanes) {
      entries[i] = i;
      place(i, fetchPosition(frame.world, from, i));
    }
    return;
  }
  for (uint i = lane; i < from.meshlet.vertexCount; i += kLanes) {
    entries[i] = mbPackedEntry(POOL, from.positions, i);
  }
  for (uint i = lane; i < from.positions.stored; i += kLanes) {
    vec3 position = mbPackedEntryPosition(POOL, from.positions, i, from.mesh.position_step);
    place(i, placed(from.to_view, position));
  }
}

void draw(Cluster cluster) {
  Fetcher from = fetcherOf(frame.world, POOL, cluster);
  uint lane = gl_LocalInvocationIndex;
  uint triangles = from.meshlet.primCount;
  if (lane == 0) shared_count = 0;
  placeVertices(from);
  barrier();

  uint64_t name = nameOf(cluster);
  uint culled = 0;
  for (uint i = lane; i < triangles; i += kLanes) {
    Setup it;
    if (!setUp(from, i, it)) {
      culled += 1;
    } else if (it.area > 2 * kMostAlone * kStep * kStep) {
      shared_triangles[atomicAdd(shared_count, 1)] = i;
    } else {
      scan(name + i, it, ivec2(0), ivec2(1));
    }
  }
  if (isCounted() && (frame.world.culling & kCullTriangles) != 0) {
    atomicAdd(REPORT.single_triangles, uint64_t(culled));
  }
  barrier();

  for (uint i = 0; i < shared_count; ++i) {
    uint index = min(shared_triangles[i], triangles - 1);  // For lavapipe: see main().
    Setup it;
    setUp(from, index, it);
    scan(name + index, it, ivec2(lane % kSharedWidth, lane / kSharedWidth),
         ivec2(kSharedWidth, kLanes / kSharedWidth));
  }
  barrier();
}

void main() {
  uint next = gl_WorkGroupID.x, count = countOf(current.index);
  if (next >= count) return;
  // The test comes last, since lavapipe makes a loop's uniform loads once more after its exit.
  do {
    draw(clusterAt(current.index, next));
  } while ((next += gl_NumWorkGroups.x) < count);
}
