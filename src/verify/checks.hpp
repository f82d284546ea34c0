#pragma once

// What the parts of verify() share.

#include <fmt/format.h>

#include <bit>
#include <glm/vec3.hpp>
#include <map>
#include <mutex>

#include "meshbake/verify.hpp"

namespace meshbake {

struct MorphMoves {
  std::span<const float> deltas;
  double most_weight;  ///< That bounds must cover.

  /// At that weight. The vertex counts from the mesh's first.
  [[nodiscard]] glm::dvec3 at(size_t vertex) const {
    return glm::dvec3(deltas[3 * vertex], deltas[3 * vertex + 1], deltas[3 * vertex + 2]) *
           most_weight;
  }
};

/// The pack under test, and its findings. Any thread may report.
class Checks {
 public:
  Checks(const Pack& checked, const UnpackedPack& decoded);

  /// `mesh` may be MB_NONE. Of a rule's reports, the one with the lowest mesh and then the lowest
  /// `item` is kept, so that the result does not depend on the threads.
  template <class... Arguments>
  void report(Rule rule, uint32_t mesh, uint64_t item, fmt::format_string<Arguments...> format,
              Arguments&&... arguments) {
    add(rule, {mesh, item}, format.get(), fmt::make_format_args(arguments...));
  }

  [[nodiscard]] std::vector<Finding> findings() const;

  /// Whether the pack's format has nodes, samplers, custom attributes and the rest of version 1.1.
  [[nodiscard]] bool knowsScene() const { return pack.info().version_minor >= 1; }
  /// The position deltas of a mesh's morph targets.
  [[nodiscard]] std::vector<MorphMoves> morphMoves(uint32_t mesh) const;

  /// Whether the `attributes` setting that the pack records covers one of the source's.
  [[nodiscard]] bool wasAskedFor(const Attribute& attribute) const;
  /// Whether a bake keeps a triangle: no two of its corners coincide and move alike.
  [[nodiscard]] bool isKept(const Mesh& source, size_t triangle) const;

  const Pack& pack;
  const UnpackedPack& unpacked;

 private:
  using Place = std::pair<uint32_t, uint64_t>;
  void add(Rule rule, Place place, fmt::string_view format, fmt::format_args arguments);

  std::vector<std::string> asked_for_;
  std::mutex mutex_;
  std::map<Rule, std::pair<Place, Finding>> findings_;
};

// Each of these may assume that the meshlets' indices are in range.
void checkLod(Checks& checks);
void checkCracks(Checks& checks);
void checkJointBounds(Checks& checks);
void checkPackedPages(Checks& checks, const PackFile& file);
void checkSource(Checks& checks, const Scene& source);
void checkTriangles(Checks& checks, uint32_t mesh, const Mesh& source);

/// Folds a value into a hash. Sums of such hashes stand for multisets.
inline uint64_t foldHash(uint64_t hash, uint64_t value) {
  constexpr uint64_t kGolden = 0x9E3779B97F4A7C15;
  hash = ((hash + 1) * kGolden) ^ value;
  hash = (hash ^ (hash >> 32)) * kGolden;
  hash = (hash ^ (hash >> 29)) * kGolden;
  return hash ^ (hash >> 32);
}

/// The same for both zeros.
inline uint64_t hashPoint(MbFloat3 p) {
  const auto bits = [](float value) -> uint64_t { return std::bit_cast<uint32_t>(value + 0.0F); };
  return foldHash(foldHash(0, bits(p.x) << 32 | bits(p.y)), bits(p.z));
}

inline constexpr size_t kCheckBlock = size_t{1} << 15;  ///< Vertices or triangles per task.
inline constexpr size_t kCheckMeshlets = 256;           ///< Meshlets per task.

}  // namespace meshbake
