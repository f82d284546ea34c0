#pragma once

// Trigonometry for what goes into a pack. C libraries round theirs differently, and one library
// does so on different CPUs. These use only the operations that IEEE 754 defines exactly.

namespace meshbake {

struct Turn {
  double sine, cosine;
};

/// Nearly as precise as a double, and exact at multiples of 90 degrees.
Turn turnByDegrees(double degrees);
Turn turnByRadians(double radians);

/// In radians, within 1e-10, for a cosine from -1 to 1.
double arcCosine(double cosine);

}  // namespace meshbake
