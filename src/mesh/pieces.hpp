#pragma once

#include <span>
#include <vector>

#include "mesh/slices.hpp"

namespace meshbake {

/// The sets of a mesh's triangles that shared vertices connect. They do not depend on the slices.
class Pieces {
 public:
  Pieces() = default;
  Pieces(const Mesh& mesh, std::span<const Slice> slices);

  /// Joins those of two vertices.
  void join(uint32_t a, uint32_t b) { sets_.join(labels_[a], labels_[b]); }

  /// The first triangle of each, in ascending order.
  [[nodiscard]] std::vector<uint32_t> starts() const;

 private:
  /// Numbered from 1. The lowest stands for those that it has joined.
  struct Sets {
    struct Set {
      uint32_t start, parent;
    };
    std::vector<Set> all = {{0, 0}};

    uint32_t root(uint32_t set);
    /// Either may be 0, for none.
    uint32_t join(uint32_t a, uint32_t b);
    /// Returns the label that it gives the triangle's `corners`.
    uint32_t add(uint32_t triangle, const uint32_t* corners, uint32_t* labels);
  };

  Sets sets_;
  Array<uint32_t> labels_;  ///< Per vertex, a set, or 0 if no triangle has it.
};

}  // namespace meshbake
