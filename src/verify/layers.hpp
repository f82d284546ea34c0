#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/box_tree.hpp"
#include "verify/decoded_positions.hpp"
#include "verify/tour.hpp"

namespace meshbake {

/// Checks that close layers of the source keep their gaps: first it takes the triangles to measure
/// from each mesh, and then it searches the meshes for what lies near those.
class LayerChecker {
 public:
  /// `numbers` has, for each mesh of the source, its index in the pack or MB_NONE.
  LayerChecker(Checks& checks, const Scene& source, std::span<const uint32_t> numbers,
               Stash& stash);

  /// A step that the user gave is the user's choice, and a lossless pack moves nothing.
  static bool appliesTo(const MbInfo& info);
  /// About what it takes for a mesh, beside the mesh's arrays.
  static uint64_t bytesFor(const SourceSize& mesh);

  /// For each mesh of the source that the pack has, on any thread.
  void choose(uint32_t index, const Mesh& mesh, const DecodedPositions& decoded);
  /// Searches as many meshes at a time as fit in `room`.
  void finish(uint64_t room);

  /// A triangle, in the source and as decoded.
  struct Corners {
    std::array<MbFloat3, 3> source, decoded;
  };

 private:
  /// What the check keeps of a mesh of the source.
  struct Chosen {
    uint32_t first_instance = MB_NONE;
    WideBox box;
    Shelved<Corners> triangles;
    Shelved<Corners> few;  ///< For the other instances, in a scene that has very many.
    Shelved<uint64_t> exact;
  };
  class Search;

  [[nodiscard]] double reachOf(uint32_t instance) const;
  [[nodiscard]] glm::dvec3 origin() const;
  [[nodiscard]] Box4 placedBox(uint32_t instance) const;

  Checks& checks_;
  const Scene& source_;
  std::span<const uint32_t> numbers_;
  Stash& stash_;
  std::vector<Chosen> meshes_;
  std::vector<uint32_t> instances_;  ///< Those that the pack has.
  uint64_t placed_ = 0;              ///< Triangles.
  bool is_thinned_ = false;
  BoxTree placements_;  ///< Of `instances_`, from the first one's origin so that floats suffice.
  /// Between searches, per instance and triangle to measure, the work that it has had.
  std::vector<std::vector<uint16_t>> work_;
};

}  // namespace meshbake
