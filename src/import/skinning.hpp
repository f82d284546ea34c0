#pragma once

#include <span>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake::import {

/// Up to eight joints and weights per vertex, heaviest first.
class Influences {
 public:
  static constexpr size_t kMost = 8;

  explicit Influences(size_t vertex_count) : slots_(vertex_count) {}

  /// Keeps the weight if it is positive and among the vertex's eight heaviest.
  void add(size_t vertex, float joint, float weight);

  /// Adds one set of joints and weights to the mesh, or two if any vertex needs them. The weights
  /// that are kept sum to one.
  void store(Mesh& mesh) const;

 private:
  struct Slot {
    float joint = 0;
    float weight = 0;
  };
  std::vector<std::array<Slot, kMost>> slots_;
};

/// Leaves the mesh with matching sets of joints and weights, numbered from 0 and at most two, in
/// which no weight is negative, each vertex has some, and a joint with no weight is 0.
void tidyInfluences(Mesh& mesh);

/// Per mesh, the joint count of the smallest skin that an instance gives it, or UINT32_MAX.
std::vector<uint32_t> findJointLimits(const Scene& scene);

/// Refuses a mesh that uses a joint past the limit.
void checkJoints(const Mesh& mesh, uint32_t limit);

/// Joint::parent for each of the nodes `joints`, given each node's parent or MB_NONE.
std::vector<uint32_t> jointParents(std::span<const uint32_t> joints,
                                   std::span<const uint32_t> node_parents);

/// Where the skin's root joint puts the mesh: in the bind pose, where all joints put it.
Matrix bindPlacement(const Skin& skin);

}  // namespace meshbake::import
