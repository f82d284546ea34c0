#pragma once

// The triangles that an assembly starts from.

#include <unordered_map>

#include "lod/assembly.hpp"
#include "lod/cuts.hpp"
#include "lod/refit.hpp"

namespace meshbake::lod {

/// A cut of an object, to be copied into a cell.
struct Copy {
  const ObjectCuts::Cut* cut;
  glm::dmat4 matrix;  ///< To the assembly's space.
  const uint32_t* looks;
  float error;  ///< Beyond the cut's, in the assembly's space.
};

/// Gives pinned points that nearly meet one position, so that their objects weld.
class Contacts {
 public:
  Contacts(std::span<const std::vector<Copy>> cells, double reach);

  /// Of a place that the constructor saw.
  [[nodiscard]] glm::vec3 positionOf(glm::dvec3 place) const { return *find(place); }
  /// The most that it moves a point.
  [[nodiscard]] float shift() const { return static_cast<float>(3 * cell_); }

 private:
  [[nodiscard]] const glm::vec3* find(glm::dvec3 place) const;

  double cell_;
  std::unordered_map<uint64_t, std::pair<uint64_t, glm::vec3>> known_;  ///< With their order.
};

/// Welds the copies into one mesh of the assembly.
Rebuilt mergeCopies(std::span<const Copy> copies, std::span<const Object> objects,
                    const Object& assembly, const Contacts& contacts);

/// Removes the connected parts that cannot be reached from outside the mesh through an opening
/// wider than `error`, or than what it returns if that is more.
float dropEnclosedParts(Rebuilt& mesh, const Object& assembly, float error);

}  // namespace meshbake::lod
