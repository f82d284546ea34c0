#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "meshbake/unpack.hpp"
#include "preview/camera.hpp"
#include "preview/hierarchy.hpp"
#include "preview/materials.hpp"

namespace meshbake::preview {

inline constexpr uint64_t kMaxPlacements = 10'000'000;

/// One copy of one of the pack's instances.
struct Placement {
  const MbInstance* instance;
  glm::dvec3 offset;  ///< In world space.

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
  [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
  [[nodiscard]] bool hasLod() const { return (info().flags & MB_PACK_LOD) != 0; }
  [[nodiscard]] const WideBox& box() const { return box_; }

  [[nodiscard]] uint32_t copies() const { return copies_; }
  [[nodiscard]] uint32_t columns() const { return columns_; }
  [[nodiscard]] float spacing() const { return spacing_; }
  /// Of the pack's own instances, those that are not hidden, in all copies.
  [[nodiscard]] uint64_t shownInstances() const { return shown_instances_; }
  [[nodiscard]] uint32_t placementsPerCopy() const {
    return info().assembly_instance_count + info().instance_count;
  }
  [[nodiscard]] uint32_t placementCount() const { return copies_ * placementsPerCopy(); }
  /// Copy by copy: the assembly's instances, and then the pack's own.
  [[nodiscard]] Placement placement(uint32_t index) const;

  /// Calls `visit` on any thread for each of `pages`, with that page in the packed layout.
  void decodeEach(std::span<const uint32_t> pages,
                  const std::function<void(size_t index, Array<uint32_t> words)>& visit) const;
  /// The words of each page in that layout. Of a pack that does not state them, it decodes all.
  [[nodiscard]] std::vector<uint32_t> measurePages() const;

 private:
  PackFile file_;
  std::shared_ptr<const Materials> materials_;
  Hierarchy hierarchy_;
  WideBox box_;
  uint32_t copies_, columns_;
  float spacing_ = 0;
  uint64_t shown_instances_ = 0;
};

}  // namespace meshbake::preview
