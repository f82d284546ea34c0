#include "pack/joint_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace meshbake {
namespace {

/// A set of joints, and its weights if the bake keeps them.
struct InfluenceSet {
  const Field* joints;
  const Field* weights;
};

std::vector<InfluenceSet> influenceSets(const VertexLayout& layout) {
  std::vector<InfluenceSet> sets;
  for (const Field& field : layout.fields) {
    if (field.stored.semantic == MB_JOINTS) sets.push_back({&field, nullptr});
    for (InfluenceSet& set : sets) {
      if (field.stored.semantic == MB_WEIGHTS && field.stored.index == set.joints->stored.index) {
        set.weights = &field;
      }
    }
  }
  return sets;
}

/// Around all the places to which morph targets take a vertex.
Box boxAround(glm::vec3 position, float reach) {
  if (reach == 0) return {position, position};
  const glm::vec3 slack = (glm::abs(position) + reach) * 0x1p-22F;  // For the sums' rounding.
  return {position - reach - slack, position + reach + slack};
}

/// The code of the nearest side that lies at `side` or beyond it, `toward` 1 or -1.
uint16_t sideCode(float mesh_min, float side, int toward) {
  const int32_t ordered = format::orderedBits(side - mesh_min) >> 16;
  for (int32_t next = ordered;; next += toward) {
    const auto code = static_cast<uint16_t>(next < 0 ? next ^ INT16_MAX : next);
    const float reached = format::jointBoundsSide(mesh_min, code);
    if (!(toward > 0 ? reached < side : reached > side)) return code;
  }
}

}  // namespace

SegmentJoints findJoints(const MeshletPatch& part, std::span<const uint32_t> chosen,
                         const MeshPlan& plan) {
  SegmentJoints found;
  const std::vector<InfluenceSet> sets = influenceSets(plan.layout);
  if (sets.empty()) return found;
  const Array<float> reaches = morphReaches(part.patch, plan.layout);
  std::vector<std::pair<uint32_t, Box>> moved;  // In one meshlet, which has few joints.
  const auto add = [&](uint32_t joint, const Box& box) {
    const auto at = std::ranges::lower_bound(moved, joint, {}, &std::pair<uint32_t, Box>::first);
    (at != moved.end() && at->first == joint ? at : moved.insert(at, {joint, box}))
        ->second.add(box);
  };
  for (const uint32_t meshlet : chosen) {
    moved.clear();
    for (const uint32_t v : part.meshlets.vertices(meshlet)) {
      const int32_t* words = part.patch.wordsOf(v).data();
      const Box box = boxAround(part.patch.positions[v], reaches.empty() ? 0 : reaches[v]);
      for (const InfluenceSet& set : sets) {
        const auto weights =
            set.weights != nullptr ? set.weights->decode(words) : std::array<float, 4>{1, 1, 1, 1};
        for (size_t k = 0; k < weights.size(); ++k) {
          if (weights[k] != 0) add(static_cast<uint32_t>(words[set.joints->offset + k]), box);
        }
      }
    }
    found.runs.push_back({static_cast<uint32_t>(moved.size())});
    uint32_t last = 0;
    for (const auto& [joint, box] : moved) {
      found.joints.push_back({joint - std::exchange(last, joint)});
      found.boxes[joint].add(box);
    }
  }
  return found;
}

std::vector<format::JointBoundsRow> jointBoundsRows(const JointBoxes& boxes, const MbMesh& mesh) {
  std::vector<format::JointBoundsRow> rows;
  uint32_t last = 0;
  for (const auto& [joint, box] : boxes) {
    format::JointBoundsRow& row = rows.emplace_back();
    row.joint_delta = joint - std::exchange(last, joint);
    for (int axis = 0; axis < 3; ++axis) {
      row.sides[axis] = sideCode(toVec(mesh.box_min)[axis], box.low[axis], -1);
      row.sides[axis + 3] = sideCode(toVec(mesh.box_min)[axis], box.high[axis], 1);
    }
  }
  return rows;
}

}  // namespace meshbake
