#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "meshbake/unpack.hpp"
#include "preview/camera.hpp"
#include "preview/materials.hpp"
#include "preview/shaders/shared.h"

namespace meshbake::preview {

inline constexpr uint64_t kMaxPlacements = 10'000'000;

/// A decoded page is a whole number of slots: its meshlet records, then its other arrays.
inline constexpr uint32_t kSlotBytes = sizeof(shared::Meshlet);
inline constexpr uint32_t kSlotWords = kSlotBytes / 4;

/// One copy of one of the pack's instances.
struct Placement {
  const MbInstance* instance;
  glm::dvec3 offset;  ///< In world space.
  glm::dvec3 center;  ///< Of its mesh's box, in world space.
  uint32_t sides;     ///< shared::kMirrored and shared::kDoubleSided.

  [[nodiscard]] glm::dmat4 matrix() const;
};

/// A pack to be drawn. It is immutable, and pages are read and decoded when they are asked for.
class Model {
 public:
  /// Lays out `copies` of the whole scene in a square field. Without `materials`, it has no images.
  explicit Model(PackFile file, uint32_t copies = 1,
                 std::shared_ptr<const Materials> materials = nullptr);

  [[nodiscard]] const PackFile& file() const { return file_; }
  [[nodiscard]] const MbInfo& info() const { return file_.info(); }
  [[nodiscard]] const Materials& materials() const { return *materials_; }
  [[nodiscard]] bool hasLod() const { return (info().flags & MB_PACK_LOD) != 0; }
  [[nodiscard]] bool hasColors() const { return has_colors_; }
  [[nodiscard]] const WideBox& box() const { return box_; }
  /// Copy by copy: the assembly's instances, and then those that are not hidden.
  [[nodiscard]] std::span<const Placement> placements() const { return placements_; }
  [[nodiscard]] uint32_t copies() const { return copies_; }
  /// Within a copy; MB_NONE if the instance is hidden.
  [[nodiscard]] uint32_t placementOf(uint32_t instance) const { return placement_of_[instance]; }
  [[nodiscard]] std::span<const shared::Group> groups() const { return groups_; }
  /// An instance of a mesh with only the fields set that describe the mesh.
  [[nodiscard]] const shared::Instance& meshFields(uint32_t mesh) const { return meshes_[mesh]; }

  [[nodiscard]] uint32_t pageSlots(uint32_t page) const;
  [[nodiscard]] uint64_t totalSlots() const;

  /// Decodes a page into `out`, for a pool in which it will lie at `first_slot`.
  void decode(Decoder& decoder, uint32_t page, uint32_t first_slot, shared::Meshlet* out) const;

 private:
  void place(uint32_t copies);
  void addPlacement(const MbInstance& instance, WideBox& box);

  PackFile file_;
  std::shared_ptr<const Materials> materials_;
  bool has_colors_ = false;
  WideBox box_;
  uint32_t copies_;
  std::vector<Placement> placements_;
  std::vector<uint32_t> placement_of_;
  std::vector<shared::Group> groups_;
  std::vector<shared::Instance> meshes_;
};

}  // namespace meshbake::preview
