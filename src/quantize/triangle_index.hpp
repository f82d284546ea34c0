#pragma once

#include <glm/mat3x3.hpp>
#include <span>
#include <vector>

#include "base/box_tree.hpp"
#include "quantize/facet.hpp"

namespace meshbake {

/// Balances the time to build a tree against the time to search it, on the benchmark's models.
inline constexpr uint32_t kStretchTriangles = 8;

/// Triangles that follow each other in a mesh and lie together.
struct Stretch {
  uint32_t mesh, first, count;
};

/// A place at which to look for layers.
struct Probe {
  PlacedTriangle at;
  bool whole;             ///< All over the triangle, and not only at its centre.
  bool at_rim = false;    ///< Where a flap may lie over the surface that it is welded to.
  bool in_layer = false;  ///< It is known to be, so the search goes on to what adjoins it.
};

/// The box that a probe looks through.
WideBox probedBox(const Facet& facet, bool whole);

/// Finds the placed triangles that lie so near to another that rounding could matter. Its size goes
/// with the triangles that are stored and the instances, and not with their product.
class TriangleIndex {
 public:
  /// `grid_ids` is from findGridIds(), and `steps` has one per mesh, both of the whole scene.
  TriangleIndex(const ScenePart& scene, std::span<const uint32_t> grid_ids,
                std::span<const float> steps);

  /// In tests of a box, about what it takes to compare two triangles as layers.
  static constexpr uint64_t kWorkPerFind = 8;

  struct Near {
    PlacedTriangle triangle;
    bool beside;  ///< It certainly covers no more than the rim, or is not parallel.
  };

  /// What the last search found, and the boxes of the triangles that it and those before it met.
  class Finds {
   public:
    Array<Near> near;

    /// A bit for each triangle whose box overlaps `box`. The stretch is known by its address.
    unsigned overlapping(const ScenePart& scene, const Stretch& stretch, const Box4& box);

   private:
    static constexpr size_t kSlots = 512;  ///< About 100 kB, well within a core's cache.
    using Fours = std::array<FourBoxes, kStretchTriangles / 4>;

    std::array<const Stretch*, kSlots> stretches_ = {};
    Array<Fours> boxes_ = Array<Fours>(kSlots);
  };

  /// Replaces `finds.near` with what lies near to a probe, whose triangle is `facet`, and a few
  /// more. Returns its work: the boxes that it tested, and kWorkPerFind for each find. It stops
  /// once that passes `most_work`. Of a mesh's instances only the first finds its own triangles,
  /// since the others would find the same.
  uint64_t search(const Probe& probe, const Facet& facet, uint64_t most_work, Finds& finds) const;
  /// The same for a facet of an instance that the index lacks, whose layerReach() is `reach`.
  uint64_t searchFrom(const Facet& facet, bool whole, double reach, uint64_t most_work,
                      Finds& finds) const;

  /// Calls `visit(stretch, box)` for those of one of ScenePart::runs.
  template <class Visit>
  void forEachStretch(size_t run, const Visit& visit) const {
    const auto [part, begin, end] = runs_[run];
    for (size_t i = begin; i < end; ++i) visit(parts_[part].stretches[i], parts_[part].boxes[i]);
  }

  [[nodiscard]] uint32_t firstInstance(uint32_t mesh) const { return first_instances_[mesh]; }

 private:
  struct Stretches {
    Array<Stretch> stretches;
    Array<Box4> boxes;
  };
  /// A mesh with several instances, or all the meshes that are placed once on one grid.
  struct Part : Stretches {
    std::vector<size_t> runs;
    Box box;
    bool repeated = false;
    BoxTree tree;
  };
  /// Where the stretches of one of ScenePart::runs are.
  struct RunPlace {
    size_t part = 0, begin = 0, end = 0;
  };
  struct Placement {
    uint32_t part;
    uint32_t instance;  ///< One that has its matrix.
    double reach;       ///< Its share of a safe gap, in world units.
    double stretch;     ///< From mostStretch().
    glm::dmat3 inverse;
  };

  [[nodiscard]] Stretches cutStretches(const TriangleRun& run) const;
  void buildPart(size_t index);
  void placeParts(std::span<const uint32_t> grid_ids, std::span<const float> steps);
  uint64_t searchAllBut(uint32_t skipped, const Facet& facet, bool whole, double reach,
                        uint64_t most_work, Finds& finds) const;
  template <class Region>
  uint64_t searchPart(const Facet& facet, const WideBox& box, double reach,
                      const Placement& placement, Finds& finds) const;

  const ScenePart& scene_;
  std::vector<uint32_t> first_instances_;  ///< Per mesh.
  std::vector<uint32_t> placement_of_;     ///< Per instance.
  std::vector<RunPlace> runs_;
  std::vector<Part> parts_;
  std::vector<Placement> placements_;
  glm::dvec3
      origin_;  ///< Of `world_`, whose floats would be too coarse for a survey's coordinates.
  BoxTree world_;
};

}  // namespace meshbake
