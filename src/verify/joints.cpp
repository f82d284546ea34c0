// The rule of joints' bounds. Conditions are written so that NaN breaks it.

#include <algorithm>
#include <glm/glm.hpp>

#include "base/parallel.hpp"
#include "unpack/geometry.hpp"
#include "verify/checks.hpp"

namespace meshbake {
namespace {

class JointChecker {
 public:
  JointChecker(Checks& checks, uint32_t segment)
      : checks_(checks),
        segment_(checks.pack.info().segments[segment]),
        first_meshlet_(checks.unpacked.segment_meshlets[segment]),
        mesh_(checks.pack.meshes()[segment_.mesh]) {}

  void check() {
    for (const MbAttribute& a : checks_.pack.attributes(mesh_)) {
      if (a.semantic == MB_JOINTS) checkSet(a.index);
    }
  }

 private:
  void checkSet(uint32_t set) {
    const UnpackedPack& unpacked = checks_.unpacked;
    const auto joints = attributeValues(checks_.pack, unpacked, segment_.mesh, MB_JOINTS, set);
    const auto weights = attributeValues(checks_.pack, unpacked, segment_.mesh, MB_WEIGHTS, set);
    const std::vector<MorphMoves> morphs = checks_.morphMoves(segment_.mesh);
    for (uint32_t m = 0; m < segment_.meshlet_count; ++m) {
      for (const uint32_t vertex : unpacked.vertices(unpacked.meshlets[first_meshlet_ + m])) {
        const size_t v = vertex - unpacked.meshes[segment_.mesh].first_vertex;
        glm::dvec3 reach(0);
        for (const MorphMoves& morph : morphs) reach += glm::abs(morph.at(v));
        for (size_t k = 4 * v; k < 4 * v + 4; ++k) {
          if (!weights.empty() && weights[k] == 0) continue;
          const auto joint = static_cast<uint32_t>(static_cast<int64_t>(joints[k]));
          checkInfluence(m, joint, toDouble(unpacked.positions[vertex]), reach);
        }
      }
    }
  }

  void checkInfluence(uint32_t m, uint32_t joint, glm::dvec3 position, glm::dvec3 reach) {
    const uint64_t number = checks_.meshletNumber(segment_.mesh, first_meshlet_ + m);
    if (!std::ranges::binary_search(checks_.pack.meshletJoints(segment_, m), joint)) {
      checks_.report(Rule::kJointBounds, segment_.mesh, number,
                     "joint {} moves meshlet {}, which does not list it", joint, number);
    }
    const std::span all = checks_.pack.jointBounds(mesh_);
    const auto box = std::ranges::lower_bound(all, joint, {}, &MbJointBounds::joint);
    if (box != all.end() && box->joint == joint &&
        glm::all(glm::greaterThanEqual(position - reach, toDouble(box->box_min))) &&
        glm::all(glm::lessThanEqual(position + reach, toDouble(box->box_max)))) {
      return;
    }
    checks_.report(Rule::kJointBounds, segment_.mesh, number,
                   "joint {} moves a vertex at ({}, {}, {}), which its box does not hold", joint,
                   position.x, position.y, position.z);
  }

  Checks& checks_;
  const MbSegment& segment_;
  uint32_t first_meshlet_;
  const MbMesh& mesh_;
};

}  // namespace

void checkJointBounds(Checks& checks) {
  parallelFor(checks.part.segments.size(),
              [&](size_t i) { JointChecker(checks, checks.part.segments[i]).check(); });
}

}  // namespace meshbake
