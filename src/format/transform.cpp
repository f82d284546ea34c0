// The arithmetic of the node tree. The baker and the reader must agree on it to the bit, since a
// pack stores no matrix that follows from it.

#include <algorithm>
#include <array>
#include <cmath>

#include "meshbake/reader.h"

void mbComposeMatrix(const double translation[3], const double rotation[4], const double scale[3],
                     double out[16]) {
  const double* q = rotation;
  const double length = std::sqrt((q[3] * q[3] + q[0] * q[0]) + (q[1] * q[1] + q[2] * q[2]));
  const double inverse = length > 0 ? 1 / length : 0;
  const double x = q[0] * inverse;
  const double y = q[1] * inverse;
  const double z = q[2] * inverse;
  const double w = q[3] * inverse;
  const std::array<std::array<double, 3>, 3> axes = {
      {{1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)},
       {2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)},
       {2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)}}};
  for (size_t column = 0; column < 3; ++column) {
    for (size_t row = 0; row < 3; ++row) out[4 * column + row] = axes[column][row] * scale[column];
    out[4 * column + 3] = 0;
    out[12 + column] = translation[column];
  }
  out[15] = 1;
}

void mbMultiplyMatrices(const double left[16], const double right[16], double out[16]) {
  std::array<double, 16> product;
  for (size_t i = 0; i < product.size(); ++i) {
    const double* row = left + i % 4;
    const double* column = right + i / 4 * 4;
    product[i] = row[0] * column[0] + row[4] * column[1] + row[8] * column[2] + row[12] * column[3];
  }
  std::ranges::copy(product, out);
}
