// What passes from the vertex or mesh shader to the fragment shader. Each number that a vertex
// outputs leaves room for fewer meshlets in flight, so the build defines VARYINGS as one of these:
#define FLAT_PAINT 0    // The normal, and a colour for the whole triangle in one word.
#define SMOOTH_PAINT 1  // The normal and what loadPaint() gives, for vertex colours and UVs.
#define BARYCENTRIC 2   // Only where to fetch them: the vertex, its instance and its meshlet.

#if VARYINGS == FLAT_PAINT
#define PAINT flat uint
uint encodePaint(vec3 color) {
  return packUnorm4x8(vec4(sqrt(color), 0));
}
vec3 decodePaint(uint word) {
  vec3 root = unpackUnorm4x8(word).rgb;
  return root * root;
}
#else
#define PAINT vec3
#define encodePaint(paint) (paint)
#define decodePaint(paint) (paint)
#endif
