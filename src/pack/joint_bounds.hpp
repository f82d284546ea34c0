#pragma once

// Which joints move which meshlets, and the part of a mesh that each moves.

#include <map>
#include <span>
#include <vector>

#include "format/format.hpp"
#include "mesh/meshlet_patch.hpp"

namespace meshbake {

using JointBoxes = std::map<uint32_t, Box>;

struct SegmentJoints {
  std::vector<format::JointRunRow> runs;  ///< Per meshlet.
  std::vector<format::MeshletJointRow> joints;
  JointBoxes boxes;
};

/// Of the meshlets `chosen`. Empty unless the mesh is skinned.
SegmentJoints findJoints(const MeshletPatch& part, std::span<const uint32_t> chosen,
                         const MeshPlan& plan);

/// The rows of a mesh, whose boxes hold those given.
std::vector<format::JointBoundsRow> jointBoundsRows(const JointBoxes& boxes, const MbMesh& mesh);

}  // namespace meshbake
