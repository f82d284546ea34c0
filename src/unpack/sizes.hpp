#pragma once

// What a pack's meshes, levels and cuts weigh.

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "meshbake/memory_budget.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake {

struct PackPart;

/// What the pages take on the GPU: in the packed layout, or as they lie if they are uncompressed.
uint64_t gpuBytes(const MbInfo& info);

/// The share of one fixed slot per page that the pages fill, if they were cut for such slots.
std::optional<double> slotFill(const MbInfo& info);

/// Per mesh, the most by which an instance enlarges it; for the assembly's meshes, 0.
std::vector<double> meshScales(const MbInfo& info);

/// The instances of a cut, and how coarse each of their meshes may be.
struct Cut {
  std::vector<const MbInstance*> instances;
  /// Per mesh, the error for mbIsInUniformCut(); nothing if no instance places it.
  std::vector<std::optional<float>> errors;
};

/// The coarsest cut that claims at most `error` world units on any instance. A `distant` one uses
/// the assembly, whose instances come last.
Cut cutAt(const Pack& pack, double error, bool distant);

/// The largest float that is no more than `value`, which is not negative.
float floatBelow(double value);

struct MeshSize {
  std::string_view name;
  uint64_t instances = 0;
  uint64_t triangles = 0, meshlets = 0, meshlet_vertices = 0;  ///< Of level 0.
  uint64_t stored_triangles = 0;                               ///< Of all levels.
  double bytes = 0, gpu_bytes = 0;  ///< Its share of its pages, which goes by vertices.
  double position_error = 0, world_error = 0;

  [[nodiscard]] uint64_t placedTriangles() const { return instances * triangles; }
};

struct LevelSize {
  bool is_assembly = false;
  uint32_t level = 0;
  uint64_t triangles = 0;  ///< Stored in its meshlets.
  /// In world units: the least at which the cut holds nothing of the levels before that this one
  /// replaces.
  double error = 0;
  uint64_t placed_triangles = 0;  ///< Of that cut.
  double median_error = 0;        ///< At which half of its meshlets have come in.
};

/// From where an error in world units is at most a pixel, with 1080 rows over 60 degrees.
double switchingDistance(double error);

/// The sizes of the meshlets of a pack, which must outlive this.
class PackSizes {
 public:
  /// Decodes every page, on all cores, and keeps none.
  explicit PackSizes(const PackFile& file, const MemoryBudget& memory = {});
  /// Of no meshlets, until add() has had each part of the pack.
  explicit PackSizes(const Pack& pack) : pack_(pack) {}
  void add(const PackPart& part, const UnpackedPack& unpacked);

  /// About the most memory that it takes for a pack.
  static uint64_t bytesFor(const MbInfo& info);

  [[nodiscard]] const Pack& pack() const { return pack_; }

  /// Of all meshes, the assembly's last.
  [[nodiscard]] std::vector<MeshSize> meshes() const;

  /// The objects' levels, then the assembly's. Empty without LOD.
  [[nodiscard]] std::vector<LevelSize> levels() const;

  /// Those of level 0, or of cutAt(), counting a mesh once for each instance.
  [[nodiscard]] uint64_t placedTriangles() const;
  [[nodiscard]] uint64_t placedTriangles(double error, bool distant) const;

  /// The error of the finest cut with at most so many placed triangles, or else of the coarsest.
  [[nodiscard]] double errorFor(uint64_t triangles, bool distant) const;

 private:
  /// The meshlets of one segment that have the same group and source.
  struct Tally {
    uint32_t mesh, meshlets, triangles, vertices;
    MbMeshletLod lod;
  };

  /// `lods` is null without LOD.
  static void tally(const MbSegment& segment, const MbMeshletDesc* meshlets,
                    const MbMeshletLod* lods, std::vector<Tally>& out);

  /// Per group, an error in world units from which on cuts replace it. Infinite for a root.
  [[nodiscard]] std::vector<double> groupErrors() const;

  const Pack& pack_;
  std::deque<Tally> tallies_;
};

}  // namespace meshbake
