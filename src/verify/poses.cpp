#include "verify/poses.hpp"

#include <map>
#include <memory>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "unpack/geometry.hpp"

namespace meshbake {
namespace {

/// `share(mesh, vertex)` is equal all over a triangle that moves rigidly, and then 0 or 1.
template <class Share>
WideBox findDeformed(const UnpackedPack& unpacked, std::span<const uint32_t> meshes,
                     const Share& share) {
  WideBox box;
  for (const uint32_t mesh : meshes) {
    const UnpackedMesh& run = unpacked.meshes[mesh];
    std::vector<double> shares(run.vertex_count);
    for (uint32_t v = 0; v < run.vertex_count; ++v) shares[v] = share(mesh, run.first_vertex + v);
    for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
      unpacked.forEachTriangle(m, [&](uint32_t a, uint32_t b, uint32_t c) {
        const double sum = shares[a - run.first_vertex] + shares[b - run.first_vertex] +
                           shares[c - run.first_vertex];
        if (sum == 0 || sum >= 3) return;
        for (const uint32_t vertex : {a, b, c}) box.add(toDouble(unpacked.positions[vertex]));
      });
    }
  }
  return box;
}

void addMorphs(const Checks& checks, std::span<const uint32_t> meshes, std::vector<Pose>& poses) {
  const UnpackedPack& unpacked = checks.unpacked;
  const auto moves = std::make_shared<std::map<uint32_t, std::vector<MorphMoves>>>();
  size_t count = SIZE_MAX;
  for (const uint32_t mesh : meshes)
    count = std::min(count, ((*moves)[mesh] = checks.morphMoves(mesh)).size());
  for (size_t target = 0; target < count; ++target) {
    const auto move = [&unpacked, moves, target](uint32_t mesh, uint32_t vertex) {
      return moves->at(mesh)[target].at(vertex - unpacked.meshes[mesh].first_vertex);
    };
    poses.push_back({fmt::format(" under morph target {}", target),
                     [&unpacked, move](uint32_t mesh, uint32_t vertex) {
                       return toDouble(unpacked.positions[vertex]) + move(mesh, vertex);
                     },
                     findDeformed(unpacked, meshes, [&](uint32_t mesh, uint32_t vertex) {
                       return move(mesh, vertex) == glm::dvec3(0) ? 0 : 0.5;
                     })});
  }
}

void addJoints(const Checks& checks, std::span<const uint32_t> meshes, uint32_t skin,
               std::vector<Pose>& poses) {
  const UnpackedPack& unpacked = checks.unpacked;
  const std::span joints = checks.pack.joints(checks.pack.skins()[skin]);
  using Sets = std::vector<std::pair<std::span<const float>, std::span<const float>>>;
  const auto sets = std::make_shared<std::map<uint32_t, Sets>>();
  for (const uint32_t mesh : meshes) {
    Sets& own = (*sets)[mesh];
    for (uint32_t set = 0;; ++set) {
      const std::span indices = attributeValues(checks.pack, unpacked, mesh, MB_JOINTS, set);
      const std::span weights = attributeValues(checks.pack, unpacked, mesh, MB_WEIGHTS, set);
      if (indices.empty() || weights.empty()) break;
      own.emplace_back(indices, weights);
    }
  }
  const size_t first = poses.size();
  poses.resize(first + 3 * joints.size());
  parallelFor(joints.size(), [&](size_t joint) {
    const auto below = std::make_shared<std::vector<bool>>(joints.size());
    for (uint32_t j = 0; j < joints.size(); ++j) {
      for (uint32_t up = j; up != MB_NONE; up = joints[up].parent)
        (*below)[j] = (*below)[j] || up == joint;
    }
    const auto share = [&unpacked, sets, below](uint32_t mesh, uint32_t vertex) {
      double sum = 0;
      const size_t at = size_t{4} * (vertex - unpacked.meshes[mesh].first_vertex);
      for (const auto& [indices, weights] : sets->at(mesh)) {
        for (size_t k = at; k < at + 4; ++k)
          sum += (*below)[static_cast<size_t>(indices[k])] ? weights[k] : 0;
      }
      return sum;
    };
    const glm::dvec3 pivot = glm::inverse(toGlm(joints[joint].inverse_bind))[3];
    const WideBox deformed =
        std::isfinite(lengthSquared(pivot)) ? findDeformed(unpacked, meshes, share) : WideBox();
    for (int axis = 0; axis < 3; ++axis) {
      const auto place = [&unpacked, share, pivot, unit = glm::dmat3(1)[axis]](uint32_t mesh,
                                                                               uint32_t vertex) {
        const glm::dvec3 arm = toDouble(unpacked.positions[vertex]) - pivot;
        return pivot + glm::mix(arm, unit * glm::dot(unit, arm) + glm::cross(unit, arm),
                                share(mesh, vertex));
      };
      poses[first + 3 * joint + axis] = {fmt::format(" with joint \"{}\" bent", joints[joint].name),
                                         place, deformed};
    }
  });
}

}  // namespace

std::vector<Pose> findPoses(const Checks& checks, std::span<const uint32_t> meshes, uint32_t skin) {
  std::vector<Pose> poses;
  addMorphs(checks, meshes, poses);
  if (skin != MB_NONE) addJoints(checks, meshes, skin, poses);
  std::erase_if(poses, [](const Pose& pose) { return pose.deformed.low.x > pose.deformed.high.x; });
  return poses;
}

}  // namespace meshbake
