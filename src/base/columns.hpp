#pragma once

#include <array>

#include "base/geometry.hpp"

namespace meshbake {

/// Vector loops take this many items at a time, so columns are read up to a multiple of it.
inline constexpr uint32_t kColumnStride = 8;

template <size_t kCapacity>
struct alignas(32) Column : std::array<float, kCapacity + kColumnStride> {};

/// Vectors stored component by component.
template <size_t kCapacity>
struct Columns {
  Column<kCapacity> x, y, z;

  [[nodiscard]] glm::vec3 operator[](size_t i) const { return {x[i], y[i], z[i]}; }
  /// From a glm::vec3 or a Float4.
  template <class Vector>
  void set(size_t i, const Vector& v) {
    x[i] = v[0];
    y[i] = v[1];
    z[i] = v[2];
  }
};

}  // namespace meshbake
