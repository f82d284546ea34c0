#pragma once

#include "lod/shape.hpp"

namespace meshbake::lod {

/// A sum of squares of linear functions of a point's offset from some origin (Garland and Heckbert,
/// "Surface Simplification Using Quadric Error Metrics", 1997): x'Ax + 2b'x + c. Each point is the
/// origin of its own, which is what lets floats tell small errors apart.
struct Quadric {
  Float4 x = {}, y = {}, z = {};  ///< The rows of A. Their fourth components mean nothing.
  Float4 b = {};                  ///< With c as its fourth component.

  /// Adds the square of the function whose gradient and value at the origin are in `f`.
  void add(Float4 f, float weight) {
    const Float4 scaled = f * weight;
    x += f * scaled[0];
    y += f * scaled[1];
    z += f * scaled[2];
    b += f * scaled[3];
  }
  /// The same for a function that is zero at the origin.
  void addSlope(Float4 gradient, float weight) {
    const Float4 scaled = gradient * weight;
    x += gradient * scaled[0];
    y += gradient * scaled[1];
    z += gradient * scaled[2];
  }
  void add(const Quadric& other) {
    x += other.x;
    y += other.y;
    z += other.z;
    b += other.b;
  }

  [[nodiscard]] Float4 times(Float4 v) const { return x * v[0] + y * v[1] + z * v[2]; }
  [[nodiscard]] float at(Float4 offset) const { return dot(times(offset) + b + b, offset) + b[3]; }

  /// The same function, with its origin moved by `offset`.
  [[nodiscard]] Quadric movedBy(Float4 offset) const {
    Float4 slope = times(offset) + b;
    slope[3] = dot(slope + b, offset) + b[3];
    return {x, y, z, slope};
  }

  /// Where it is least. Along a direction in which it hardly changes, that is at `near`.
  [[nodiscard]] Float4 lowest(Float4 near) const {
    constexpr float kPull = 2e-4F;  // Of the trace: well above the rounding of A's determinant.
    const float scale = 1 / (x[0] + y[1] + z[2] + 1e-30F);
    const Float4 u = x * scale + Float4{kPull, 0, 0, 0};
    const Float4 v = y * scale + Float4{0, kPull, 0, 0};
    const Float4 w = z * scale + Float4{0, 0, kPull, 0};
    const Float4 slope = (times(near) + b) * scale;
    const Float4 vw = cross(v, w);
    const float determinant = dot(u, vw);
    if (!(determinant > kPull * kPull / 4)) return near;
    Float4 step = (vw * slope[0] + cross(w, u) * slope[1] + cross(u, v) * slope[2]) / determinant;
    step[3] = 0;
    return near - step;
  }
};

}  // namespace meshbake::lod
