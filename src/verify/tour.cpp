#include "verify/tour.hpp"

#include <algorithm>
#include <utility>

#include "base/disjoint_sets.hpp"
#include "platform/memory.hpp"

namespace meshbake {

Objects::Objects(const Pack& pack) : of(pack.meshes().size()), meshes(of.size()) {
  DisjointSets sets(of.size());
  for (uint32_t g = 0; g < pack.groups().size(); ++g)
    sets.join(pack.groups()[g].mesh, pack.groups()[pack.info().group_leads[g]].mesh);
  for (const MbInstance& instance : pack.assemblyInstances())
    sets.join(instance.mesh, pack.assemblyInstances()[0].mesh);
  for (uint32_t mesh = 0; mesh < of.size(); ++mesh) {
    of[mesh] = sets.find(mesh);
    meshes[of[mesh]].push_back(mesh);
  }
}

std::vector<uint64_t> Objects::sum(std::span<const uint64_t> needs) const {
  std::vector<uint64_t> sums(of.size());
  for (size_t mesh = 0; mesh < of.size(); ++mesh) sums[of[mesh]] += needs[mesh];
  return sums;
}

void Tour::visit(std::span<const uint64_t> needs, const std::function<void(Checks&)>& check,
                 Unpacker::Values values, bool has_assembly) const {
  if (isWhole()) return check(checks_);
  const Pack& pack = checks_.pack;
  std::vector<uint64_t> sums = objects_->sum(needs);
  std::vector<uint32_t> always;
  uint64_t room = room_;
  if (has_assembly && !pack.assemblyInstances().empty()) {
    const uint32_t assembly = objects_->of[pack.assemblyInstances()[0].mesh];
    always = objects_->meshes[assembly];
    // It is prepared anew for each part, which therefore has at least as much else.
    const uint64_t own = std::exchange(sums[assembly], 0);
    room = std::max(room, 2 * own) - own;
  }
  size_t object = 0;
  for (const size_t end : cutIntoRuns(sums, room)) {
    std::vector<uint32_t> meshes = always;
    for (; object < end; ++object) {
      const std::vector<uint32_t>& own = objects_->meshes[object];
      if (sums[object] > 0) meshes.insert(meshes.end(), own.begin(), own.end());
    }
    if (meshes.empty()) continue;
    // Each thread's heap keeps what it has freed, which would add up.
    platform::releaseFreedMemory();
    PackPart part = PackPart::ofMeshes(pack, meshes);
    const UnpackedPack unpacked = unpacker_->unpack(part, values);
    Checks checks(checks_, std::move(part), unpacked);
    check(checks);
  }
}

}  // namespace meshbake
