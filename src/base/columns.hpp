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
  void set(size_t i, glm::vec3 v) {
    x[i] = v.x;
    y[i] = v.y;
    z[i] = v.z;
  }
};

}  // namespace meshbake
