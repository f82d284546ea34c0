#pragma once

#include <vector>

#include "baseline/baseline.hpp"

namespace meshbake::bench {

/// A model in Draco at its encoder's default level, with the baseline's attributes and precision.
/// It holds no meshlets.
class DracoPeer {
 public:
  explicit DracoPeer(const baseline::Model& model);

  [[nodiscard]] double bytes() const;
  /// To indices and quantized attributes.
  void decode() const;

 private:
  std::vector<std::vector<char>> meshes_;
};

}  // namespace meshbake::bench
