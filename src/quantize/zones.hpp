#pragma once

// A large scene is baked in zones: meshes that lie together and are in memory together. The cut
// depends on the scene alone. A budget only decides how many zones are worked on at once.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/shelf.hpp"
#include "quantize/scene_part.hpp"

namespace meshbake {

/// In triangles. A zone of this size takes about 70 MB with LOD, and has 80 pages, so that its root
/// page and its last, which are not full, hardly count.
inline constexpr uint64_t kZoneWeight = 1 << 19;

struct Zone {
  std::vector<uint32_t> instances;  ///< All of its meshes', in ascending order.
  std::vector<uint32_t> meshes;     ///< Likewise.
};

/// What the searches for exact vertices take for a mesh, beside its arrays.
uint64_t searchBytesOf(const SourceSize& size);

/// What the work on zones may take.
struct Room {
  uint64_t bytes;
  Shelf* shelf;  ///< For what waits between zones, or null if that fits in memory.
};

class Zones {
 public:
  /// Meshes with one of `units`, which are numbers of meshes, stay together. `weight` is
  /// kZoneWeight but in tests.
  Zones(const Scene& whole, const Survey& measured, std::span<const uint32_t> units,
        uint64_t weight);

  [[nodiscard]] size_t size() const { return zones_.size(); }
  const Zone& operator[](size_t zone) const { return zones_[zone]; }
  [[nodiscard]] uint32_t ofMesh(uint32_t mesh) const { return zone_of_[mesh]; }
  [[nodiscard]] uint32_t ofInstance(uint32_t i) const { return ofMesh(scene.instances[i].mesh); }

  /// The memory that it takes to load the meshes of these instances and to search them.
  [[nodiscard]] uint64_t searchBytes(std::span<const uint32_t> instances) const;

  using Need = std::function<uint64_t(size_t)>;
  using Visit = std::function<void(size_t, const ScenePart&)>;
  /// Loads and visits each zone whose need is not 0, as many at once as fit in `room`.
  void forEach(const Need& need, uint64_t room, const Visit& visit) const;
  /// The same with searchBytes(), for those that are `wanted`.
  void search(const std::function<bool(size_t)>& wanted, uint64_t room, const Visit& visit) const;

  const Scene& scene;
  const Survey& survey;

 private:
  std::vector<Zone> zones_;
  std::vector<uint32_t> zone_of_;  ///< Per mesh; MB_NONE for one that a bake leaves out.
  std::optional<ScenePart> only_;  ///< A scene of one zone is loaded once.
};

}  // namespace meshbake
