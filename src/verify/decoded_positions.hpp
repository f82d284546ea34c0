#pragma once

#include <cmath>

#include "base/owner_table.hpp"
#include "verify/checks.hpp"

namespace meshbake {

/// Where one mesh of a pack has each of its source's positions: on its grid, or exact.
class DecodedPositions {
 public:
  DecodedPositions() = default;
  DecodedPositions(const Checks& checks, uint32_t mesh);
  /// The same again, from what exact() gave.
  DecodedPositions(const Pack& pack, uint32_t mesh, std::span<const uint64_t> exact);

  /// The hashes of the positions that are off the grid.
  [[nodiscard]] Array<uint64_t> exact() const;

  /// What a source position must decode to.
  [[nodiscard]] MbFloat3 expected(MbFloat3 p) const {
    return lossless_ || exact_.contains(hashPoint(p)) ? p : snapped(p);
  }

 private:
  [[nodiscard]] MbFloat3 snapped(MbFloat3 p) const {
    const auto snap = [this](double value) {
      return static_cast<float>(std::rint(value / step_)) * step_;
    };
    return {snap(p.x), snap(p.y), snap(p.z)};
  }

  float step_ = 1;
  bool lossless_ = false;
  std::vector<std::vector<uint64_t>> hashes_;
  HashSet exact_;
};

}  // namespace meshbake
