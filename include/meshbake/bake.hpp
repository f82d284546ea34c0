#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "meshbake/memory_budget.hpp"
#include "meshbake/scene.hpp"

namespace meshbake {

enum class Strategy : uint8_t {
  kGrow,     ///< Few, round meshlets with narrow cones.
  kScan,     ///< One pass over the cache-ordered triangles.
  kSpatial,  ///< meshoptimizer's surface-area split, for ray tracing.
};

enum class Effort : uint8_t { kNormal, kMax };

enum class Compression : uint8_t {
  kZstd,    ///< The smallest file.
  kNone,    ///< The classic layout, as it lies in memory.
  kPacked,  ///< The packed layout, likewise.
};

struct BakeOptions {
  uint32_t max_vertices = 64;    ///< Per meshlet, 3 to 256.
  uint32_t max_triangles = 126;  ///< Per meshlet, 1 to 256.
  Strategy strategy = Strategy::kGrow;
  float cone_weight = 0.25F;  ///< 0 makes the roundest meshlets, 1 the narrowest cones.
  bool keep_order = false;  ///< Skip the cache optimizer; kGrow and kScan keep the source's order.
  /// Names of the attributes to keep: position, normal, tangent, uvN, colorN, joints, weights,
  /// morph, custom; `uv` and `color` mean every set. Empty keeps all. The position is always kept.
  std::vector<std::string> attributes;
  /// Spacing of the position grid in mesh units. 0 chooses a power of two per mesh, and keeps the
  /// vertices of details too small for it, and those where differently placed parts meet, exact.
  float position_step = 0;
  uint32_t normal_bits = 10;  ///< Per octahedral component of normals and tangents, 4 to 16.
  float uv_step = 1.0F / 8192;
  bool lossless = false;  ///< Keep every float exactly; overrides the three settings above.
  bool lod = false;
  Effort effort = Effort::kNormal;
  Compression compression = Compression::kZstd;
  bool triangle_ids = false;  ///< Store each triangle's index in its source primitive.
  /// With `lod`, keep open borders in place at every level, for tiles in separate packs.
  bool lock_borders = false;
  /// The most that a page takes in the packed layout, 4 KiB to 64 MiB. 0 means 128 KiB with `lod`
  /// or kPacked, or more if one meshlet needs it, and otherwise pages of about 32,000 triangles.
  uint32_t page_size = 0;
  /// How the scene was made from its model, as `key=value` pairs that the pack records with these.
  std::string import_settings = {};
  /// With the scene's own arrays, and without BakeResult::pack: see bakeTo().
  MemoryBudget memory = {};
};

struct BakeResult {
  Array<uint8_t> pack;  ///< The whole file. Open it with the reader for its figures.
  /// Those with two coincident corners that no morph target or skin moves apart.
  uint64_t dropped_triangles = 0;
  std::vector<std::string> warnings;
  uint64_t placed_triangles = 0;  ///< Of level 0, counting a mesh once for each instance.
};

/// Takes the share of the work that is done, 0 to 1. Called from any thread, one at a time.
using Progress = std::function<void(double)>;

/// Throws Error of kind kUsage if an option is out of range.
void checkOptions(const BakeOptions& options);

/// Bakes on all cores, or as many as a ThreadLimit allows. The bytes depend on the scene and the
/// options alone. Meshes keep their order; one that has no instance or no triangle is left out.
/// Throws Error if the scene breaks a rule of scene.hpp or has no triangles.
BakeResult bake(const Scene& scene, const BakeOptions& options = {}, const Progress& progress = {});

/// Takes the pieces of a pack in their order, one at a time, and with each the size of the whole.
/// The first is the header with the directory, and each further one is a page.
using PackOutput = std::function<void(std::span<const uint8_t> piece, uint64_t pack_bytes)>;

/// The same, but the pack goes to `output`, and need not fit in memory.
BakeResult bakeTo(const PackOutput& output, const Scene& scene, const BakeOptions& options = {},
                  const Progress& progress = {});

/// The version of meshbake, as packs record it.
std::string_view version();

}  // namespace meshbake
