#pragma once

#include <functional>
#include <span>
#include <vector>

#include "quantize/topology.hpp"

namespace meshbake {

/// Per instance, a number that it shares with those that have the same matrix; numbered from 0 in
/// order of first use.
std::vector<uint32_t> findMatrixIds(const Scene& scene);

/// The same for the instances that have the same matrix and step, whose grids therefore line up.
/// `steps` has one per mesh.
std::vector<uint32_t> findGridIds(const Scene& scene, std::span<const uint32_t> matrix_ids,
                                  std::span<const float> steps);

/// Takes a mesh and one of its positions, and gives the position to compare.
using Rounding = std::function<glm::vec3(uint32_t, glm::vec3)>;

/// Per mesh, the hashPosition() of each vertex that some instance puts within about `reach`, in
/// world units, of a vertex of an instance with another owner. `owners` has one per instance.
/// Once a scene places over 4 times the vertices that it stores, and over a million, each mesh
/// takes part through its first instances only.
std::vector<std::vector<uint64_t>> findContacts(const Scene& scene, const Survey& survey,
                                                std::span<const uint32_t> owners, double reach,
                                                const Rounding& round = {});

/// For each mesh with an instance that findContacts() leaves out, the hashPosition() of every
/// vertex on an open border: wherever a crack could open unseen.
std::vector<std::vector<uint64_t>> findUnsearchedBorders(const Scene& scene, const Survey& survey,
                                                         std::span<const Topology> topologies);

}  // namespace meshbake
