#include "verify/decoded_positions.hpp"

#include "unpack/geometry.hpp"

namespace meshbake {

DecodedPositions::DecodedPositions(const Checks& checks, uint32_t mesh)
    : step_(checks.pack.meshes()[mesh].position_step),
      lossless_((checks.pack.info().flags & MB_PACK_LOSSLESS) != 0) {
  if (lossless_) return;
  const UnpackedMesh& placed = checks.unpacked.meshes[mesh];
  const auto decoded =
      std::span(checks.unpacked.positions).subspan(placed.first_vertex, placed.vertex_count);
  // A decoded position off the grid must be a source position that was kept as it is.
  std::vector<std::vector<uint64_t>> found(divideUp(decoded.size(), kCheckBlock));
  parallelBlocks(decoded.size(), kCheckBlock, [&](size_t begin, size_t end) {
    for (const MbFloat3 p : decoded.subspan(begin, end - begin)) {
      if (toDouble(snapped(p)) != toDouble(p)) found[begin / kCheckBlock].push_back(hashPoint(p));
    }
  });
  exact_ = HashSet(found);
}

}  // namespace meshbake
