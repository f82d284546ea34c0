#pragma once

// Triangles as values, for comparing what went into a bake with what came out.

#include <array>
#include <vector>

#include "meshbake/bake.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake::test {

using Point = std::array<float, 3>;
/// Rotated to the least of its three spellings.
using Triangle = std::array<Point, 3>;

/// A baked scene, opened and decoded.
struct Baked {
  PackFile file;
  UnpackedPack data;

  explicit Baked(const Scene& scene, const BakeOptions& options = {})
      : Baked(bake(scene, options).pack) {}
  explicit Baked(Array<uint8_t> pack) : file(std::move(pack)), data(unpack(file)) {}

  /// Of one mesh's level 0, in the pack's order.
  [[nodiscard]] std::vector<Triangle> triangles(uint32_t mesh = 0) const;
};

std::vector<Triangle> trianglesOf(const Mesh& mesh);

std::vector<Triangle> sorted(std::vector<Triangle> triangles);

}  // namespace meshbake::test
