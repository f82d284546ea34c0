#include "verify/decoded_positions.hpp"

#include "unpack/geometry.hpp"

namespace meshbake {

DecodedPositions::DecodedPositions(const Pack& pack, uint32_t mesh, std::span<const uint64_t> exact)
    : step_(pack.meshes()[mesh].position_step),
      lossless_((pack.info().flags & MB_PACK_LOSSLESS) != 0) {
  if (exact.empty()) return;
  hashes_.emplace_back(exact.begin(), exact.end());
  exact_ = HashSet(hashes_);
}

DecodedPositions::DecodedPositions(const Checks& checks, uint32_t mesh)
    : DecodedPositions(checks.pack, mesh, {}) {
  if (lossless_) return;
  const UnpackedMesh& placed = checks.unpacked.meshes[mesh];
  const auto decoded =
      std::span(checks.unpacked.positions).subspan(placed.first_vertex, placed.vertex_count);
  // A decoded position off the grid must be a source position that was kept as it is.
  hashes_.resize(divideUp(decoded.size(), kCheckBlock));
  parallelBlocks(decoded.size(), kCheckBlock, [&](size_t begin, size_t end) {
    for (const MbFloat3 p : decoded.subspan(begin, end - begin)) {
      if (toDouble(snapped(p)) != toDouble(p)) hashes_[begin / kCheckBlock].push_back(hashPoint(p));
    }
  });
  exact_ = HashSet(hashes_);
}

Array<uint64_t> DecodedPositions::exact() const {
  Array<uint64_t> all;
  for (const std::vector<uint64_t>& some : hashes_) all.insert(all.end(), some.begin(), some.end());
  return all;
}

}  // namespace meshbake
