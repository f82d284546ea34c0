#pragma once

// What the parts of verify() share.

#include <fmt/format.h>

#include <bit>
#include <glm/vec3.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "meshbake/verify.hpp"
#include "unpack/parts.hpp"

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

/// The pack under test, the part of it that is decoded, and its findings. Any thread may report.
class Checks {
 public:
  /// With nothing decoded.
  explicit Checks(const Pack& checked);
  /// With all of it.
  Checks(const Pack& checked, const UnpackedPack& decoded);
  /// With another part, and the same findings.
  Checks(const Checks& other, PackPart decoded_part, const UnpackedPack& decoded);

  /// `mesh` may be MB_NONE. Of a rule's reports, the one with the lowest mesh and then the lowest
  /// `item` is kept, so that the result does not depend on the threads.
  template <class... Arguments>
  void report(Rule rule, uint32_t mesh, uint64_t item, fmt::format_string<Arguments...> format,
              Arguments&&... arguments) {
    add(rule, {mesh, item}, format.get(), fmt::make_format_args(arguments...));
  }

  [[nodiscard]] std::vector<Finding> findings() const;

  /// What a report calls a meshlet or a vertex of `unpacked`: its index in the whole pack's arrays.
  [[nodiscard]] uint64_t meshletNumber(uint32_t mesh, uint64_t meshlet) const {
    return part.omitted[mesh].meshlets + meshlet;
  }
  [[nodiscard]] uint64_t vertexNumber(uint32_t mesh, uint64_t vertex) const {
    return part.omitted[mesh].vertices + vertex;
  }

  /// Whether the pack's format has nodes, samplers, custom attributes and the rest of version 1.1.
  [[nodiscard]] bool knowsScene() const { return pack.info().version_minor >= 1; }
  /// The position deltas of a mesh's morph targets.
  [[nodiscard]] std::vector<MorphMoves> morphMoves(uint32_t mesh) const;

  /// Whether the `attributes` setting that the pack records covers one of the source's.
  [[nodiscard]] bool wasAskedFor(const Attribute& attribute) const;
  /// Whether a bake keeps a triangle: no two of its corners coincide and move alike.
  [[nodiscard]] bool isKept(const Mesh& source, size_t triangle) const;

  const Pack& pack;
  const PackPart part;
  const UnpackedPack& unpacked;

 private:
  using Place = std::pair<uint32_t, uint64_t>;
  void add(Rule rule, Place place, fmt::string_view format, fmt::format_args arguments);

  struct Shared {
    std::vector<std::string> asked_for;
    std::mutex mutex;
    std::map<Rule, std::pair<Place, Finding>> findings;
  };
  std::shared_ptr<Shared> shared_;
};

class DecodedPositions;

// These look at the directory.
void checkHierarchy(Checks& checks);
/// Returns, for each mesh of the source, its index in the pack or MB_NONE; or nothing if their
/// meshes are not the same.
std::optional<std::vector<uint32_t>> checkScene(Checks& checks, const Scene& source);

/// Returns whether the meshlets' indices are in range, which the checks below may assume.
bool checkSegments(Checks& checks);

// These look at the decoded part.
void checkLodOrder(Checks& checks);
void checkJointBounds(Checks& checks);
void checkPackedPages(Checks& checks, Unpacker& unpacker);
void checkTriangles(Checks& checks, uint32_t mesh, const Mesh& source,
                    const DecodedPositions& positions);
/// To the count of each mesh, adds its triangles of level 0.
void countSourceTriangles(const Checks& checks, std::span<uint64_t> counts);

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
