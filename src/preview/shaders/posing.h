// A vertex on its way from a page to view space: morphed, then skinned, then placed. This file
// compiles as GLSL and as C++. preview::Posture has the weights and the joints' matrices.

#ifndef MESHBAKE_PREVIEW_POSING_H
#define MESHBAKE_PREVIEW_POSING_H

#include "meshbake/shader.h"

#ifdef __cplusplus
#include <glm/glm.hpp>
#define IN(type) const type&
namespace meshbake::preview::shading {
using glm::abs, glm::clamp, glm::exp, glm::floor, glm::fract, glm::log, glm::log2, glm::max;
using glm::floatBitsToUint, glm::min, glm::mix, glm::pow, glm::smoothstep, glm::sqrt;
using glm::uint, glm::uvec4, glm::vec2, glm::vec3, glm::vec4;
#else
#define IN(type) type
#endif

struct Vertex {
  vec3 position;
  vec3 normal;   // Zero if the mesh has none.
  vec4 tangent;  // Likewise.
  vec4 uv;       // The two sets that Material::uv_sets names.
  vec4 color;    // One if the mesh has none.
};

/// The rows of an affine matrix.
struct Affine {
  vec4 x, y, z;
};

/// With the values that stand for absent attributes.
MB_FUNCTION Vertex bareVertex(vec3 position) {
  Vertex vertex = {position, vec3(0), vec4(0), vec4(0), vec4(1)};
  return vertex;
}

MB_FUNCTION float largestOf(vec3 v) {
  return max(v.x, max(v.y, v.z));
}

/// A unit vector, or zero for zero.
MB_FUNCTION vec3 directionOf(vec3 v) {
  return v * (1.0F / sqrt(max(dot(v, v), 1e-36F)));
}

/// Adds one morph target. Give zero for what the target does not move.
MB_FUNCTION Vertex morphed(Vertex vertex, float weight, vec3 position, vec3 normal, vec3 tangent) {
  vertex.position += weight * position;
  vertex.normal += weight * normal;
  vertex.tangent += vec4(weight * tangent, 0);
  return vertex;
}

/// Linear skinning: begin with noJoints(), add each of a vertex's joints, and transform by the sum.
MB_FUNCTION Affine noJoints() {
  Affine sum = {vec4(0), vec4(0), vec4(0)};
  return sum;
}

MB_FUNCTION Affine withJoint(Affine sum, IN(Affine) joint, float weight) {
  sum.x += weight * joint.x;
  sum.y += weight * joint.y;
  sum.z += weight * joint.z;
  return sum;
}

MB_FUNCTION vec3 transformPoint(IN(Affine) matrix, vec3 position) {
  vec4 point = vec4(position, 1);
  return vec3(dot(matrix.x, point), dot(matrix.y, point), dot(matrix.z, point));
}

/// The matrix may mirror, stretch or flatten. Normal and tangent come out of unit length.
MB_FUNCTION Vertex transformed(Vertex vertex, IN(Affine) matrix) {
  vec3 reach = max(abs(vec3(matrix.x)), max(abs(vec3(matrix.y)), abs(vec3(matrix.z))));
  float shrink = 1.0F / max(largestOf(reach), 1e-36F);  // Keeps the products below in range.
  vec3 x = vec3(matrix.x) * shrink;
  vec3 y = vec3(matrix.y) * shrink;
  vec3 z = vec3(matrix.z) * shrink;
  float handedness = dot(x, cross(y, z)) < 0.0F ? -1.0F : 1.0F;
  vec3 n = vertex.normal * handedness;
  vec3 t = vec3(vertex.tangent);
  vertex.position = transformPoint(matrix, vertex.position);
  // Cofactors turn normals properly even where the matrix has no inverse.
  vertex.normal = directionOf(vec3(dot(cross(y, z), n), dot(cross(z, x), n), dot(cross(x, y), n)));
  vertex.tangent =
      vec4(directionOf(vec3(dot(x, t), dot(y, t), dot(z, t))), vertex.tangent.w * handedness);
  return vertex;
}

#ifdef __cplusplus
}  // namespace meshbake::preview::shading
#endif
#undef IN

#endif
