#pragma once

#include <span>
#include <vector>

#include "lod/regroup.hpp"

namespace meshbake::lod {

/// The cuts of one object at any error, in its own units.
class ObjectCuts {
 public:
  void add(const LevelPatch& level, std::span<const Group> groups);

  /// The coarsest that claims no more than `error`.
  struct Cut {
    std::vector<MeshletRef> meshlets;
    uint64_t triangles = 0;
    float error = 0;     ///< What it claims.
    uint32_t level = 0;  ///< The highest of its meshlets'.
  };
  [[nodiscard]] Cut cut(float error) const;

 private:
  struct Entry {
    MeshletRef meshlet;
    float own, parent;
    uint32_t level;
  };
  std::vector<Entry> entries_;
};

}  // namespace meshbake::lod
