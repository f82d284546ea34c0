// Measures what docs/lod.md promises of an error, by sampling. The baker bounds it by cutting
// triangles, so the two have no method in common.

#include "verify/lod_errors.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <set>
#include <utility>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "meshbake/export.hpp"
#include "unpack/sizes.hpp"
#include "verify/distance.hpp"
#include "verify/enclosed.hpp"
#include "verify/placed_surface.hpp"
#include "verify/poses.hpp"

namespace meshbake {
namespace {

using Triangle = PlacedSurface::Triangle;

/// The baker keeps the length of a unit of UV in floats.
constexpr double kRoundingShare = 0.999;
constexpr double kMostOverAverage = 2;
constexpr double kPaletteColors = 1024;
/// Ratios are found to within this factor.
constexpr double kRatioStep = 1.03;
constexpr double kHugeRatio = 1e6;
/// No more triangles of an assembly's instances are sampled for one cut.
constexpr uint64_t kMostPlacedTriangles = 1 << 20;
constexpr size_t kTrianglesPerTask = 2048;
/// That of verify(), which gives a triangle up to 16 samples.
constexpr uint32_t kDensity = 4;
/// Of the distance, how far from a sample its searches reach, one after the other.
constexpr std::array kReaches = {1.0 / 16, 1.0 / 4, 1.0};

struct UvSet {
  std::span<const float> values;
  double length;  ///< That one unit spans on average.
};

struct Sample {
  Triangle triangle;
  glm::dvec3 weights;
  glm::dvec3 rest, posed;
  double rounding;  ///< Of doubles, on a triangle of its size.
};

/// The triangle that a search found last, which is likely to suit the next sample too.
struct LastFound {
  Triangle triangle;
  std::optional<MeasuredTriangle<glm::dvec3>> shape;
  double square = 0;  ///< Of its distance from the sample that it suited last.
};

/// The vertices that were sampled last, since several triangles have each as a corner.
class RecentCorners {
 public:
  /// Notes the sample, and returns whether it repeats one that had this claim.
  bool repeats(const Sample& sample, double claim) {
    for (int k = 0; k < 3; ++k) {
      if (sample.weights[k] != 1) continue;
      const std::pair entry(sample.triangle.vertices()[k], claim);
      return std::exchange(entries_[entry.first % entries_.size()], entry) == entry;
    }
    return false;
  }

 private:
  std::vector<std::pair<uint32_t, double>> entries_{128, {MB_NONE, 0}};
};

double nextRatio(double ratio) {
  return ratio < 1 ? std::min(ratio * kRatioStep, 1.0) : ratio * (ratio < 2 ? kRatioStep : 2);
}

/// What the measurement keeps from one part of the pack to the next.
struct ErrorLedger {
  /// A cut of the assembly, and the instances that are measured against it.
  struct AssemblyCut {
    double claim;
    std::vector<const MbInstance*> members;
    /// Rays are dear, so one answer serves all the samples in a cube as wide as the claim.
    std::set<std::array<double, 3>> enclosed = {};
  };

  const Objects& objects;
  std::span<const uint64_t> source_triangles;
  uint32_t density;
  std::array<std::atomic<double>, 2> ratios;  ///< To the source, and from it.
  std::vector<AssemblyCut> cuts = {};
  /// Per mesh and triangle of the assembly, a bit for each sample that no part has been near.
  std::vector<std::vector<uint16_t>> unmatched = {};
  /// For each sample of the first triangle that is left with some, its least ratio so far.
  std::vector<double> nearest = {};
};

/// Measures in one part of the pack, which has the whole assembly.
class ErrorMeasurer {
 public:
  ErrorMeasurer(Checks& checks, ErrorLedger& ledger)
      : checks_(checks),
        pack_(checks.pack),
        unpacked_(checks.unpacked),
        ledger_(ledger),
        finest_(unpacked_.meshes.size()),
        uvs_(finest_.size()) {
    parallelFor(checks.part.meshes.size(), [&](size_t i) {
      const uint32_t mesh = checks.part.meshes[i];
      finest_[mesh] = cut(mesh, std::nullopt);
      for (const MbAttribute& a : pack_.attributes(pack_.meshes()[mesh])) {
        if (a.semantic != MB_UV) continue;
        uvs_[mesh].push_back({attributeValues(pack_, unpacked_, mesh, MB_UV, a.index), 0});
        uvs_[mesh].back().length = averageLength(*finest_[mesh], uvs_[mesh].size() - 1);
      }
    });
    coarse_ = assemblySheets(
        [&](uint32_t mesh) { return made(mesh, [](const MbGroup&) { return true; }); });
  }

  void measureObjects() {
    std::vector<uint32_t> skins(finest_.size(), MB_NONE);
    for (const MbInstance& instance : pack_.instances()) {
      uint32_t& skin = skins[ledger_.objects.of[instance.mesh]];
      if (skin == MB_NONE) skin = instance.skin;
    }
    parallelFor(checks_.part.meshes.size(), [&](size_t i) {
      const uint32_t object = checks_.part.meshes[i];
      std::vector<uint32_t> meshes = ledger_.objects.meshes[object];
      std::erase_if(meshes, [&](uint32_t mesh) { return mesh >= pack_.sourceMeshes().size(); });
      if (!meshes.empty()) measureObject(meshes, skins[object]);
    });
  }

  /// From the part's instances to the cuts of the assembly.
  void measureToAssembly() {
    if (coarse_.empty()) return;
    if (ledger_.cuts.empty()) {
      for (const double claim : claimsOf(coarse_))
        ledger_.cuts.push_back({claim, membersOf(claim, kMostPlacedTriangles)});
    }
    const PlacedSurface walls(assemblySheets([&](uint32_t mesh) {
      return made(mesh, [](const MbGroup& source) { return source.meshlet_count == 0; });
    }));
    for (ErrorLedger::AssemblyCut& level : ledger_.cuts) measureToCut(level, walls);
  }

  /// From the assembly to its instances, if the part has them all.
  void measureFromAssembly() {
    if (!coarse_.empty()) measureCoarse(coarse_, allMembers(), nullptr);
  }

  /// Otherwise this strikes off the samples that are near the part's instances.
  void matchAssembly(std::span<const double> reaches) {
    if (coarse_.empty()) return;
    const PlacedSurface members = allMembers();
    for (size_t s = ledger_.unmatched.size(); s < coarse_.size(); ++s)
      ledger_.unmatched.emplace_back(coarse_[s].sheet->triangles.size(), UINT16_MAX);
    parallelFor(coarse_.size(), [&](size_t s) {
      parallelBlocks(ledger_.unmatched[s].size(), kTrianglesPerTask, [&](size_t begin, size_t end) {
        LastFound hint;
        for (auto t = static_cast<uint32_t>(begin); t < end; ++t) {
          uint16_t& bits = ledger_.unmatched[s][t];
          if (bits == 0) continue;
          const double claim = claimOf({&coarse_[s], t});
          unsigned left = 0;
          unsigned bit = 1;
          forEachSample({&coarse_[s], t}, claim, nullptr, [&](const Sample& sample) {
            if ((bits & bit) != 0 &&
                !isWithin(sample, members, claim, true, nullptr, hint, reaches))
              left |= bit;
            bit *= 2;
          });
          bits = static_cast<uint16_t>(left);
        }
      });
    });
  }

  /// Finds how near the part comes to the first triangle that is left. Returns a function that
  /// reports the triangles as measure() would, for when all parts have been seen.
  std::function<void(Checks&)> measureUnmatched() {
    std::vector<std::pair<uint32_t, uint64_t>> places;
    double claim = 0;
    for (size_t s = 0; s < coarse_.size(); ++s) {
      const Sheet& sheet = *coarse_[s].sheet;
      for (uint32_t t = 0; t < sheet.triangles.size(); ++t) {
        if (ledger_.unmatched[s][t] == 0) continue;
        if (places.empty()) claim = approach({&coarse_[s], t}, ledger_.unmatched[s][t]);
        places.emplace_back(sheet.mesh, checks_.meshletNumber(sheet.mesh, sheet.meshlets[t]));
        t |= kTrianglesPerTask - 1;
      }
    }
    return [places, claim, ratio = std::ranges::max(ledger_.nearest)](Checks& checks) {
      for (const auto& [mesh, meshlet] : places)
        report(checks, mesh, meshlet, ratio, claim, true, nullptr);
    };
  }

 private:
  static void report(Checks& checks, uint32_t mesh, uint64_t meshlet, double ratio, double claim,
                     bool to_source, const Pose* pose) {
    checks.report(Rule::kLodError, mesh, meshlet,
                  "meshlet {} is {:.3g} from {}{}, where the error is said to be {:.3g}", meshlet,
                  ratio * claim,
                  to_source ? "where level 0 looks like it" : "the cut that stands for it",
                  pose == nullptr ? "" : pose->name, claim);
  }

  /// Of a triangle above level 0.
  [[nodiscard]] double claimOf(Triangle t) const {
    return pack_.groups()[unpacked_.lod[t.placed->sheet->meshlets[t.index]].source].error;
  }

  [[nodiscard]] std::shared_ptr<const Sheet> cut(uint32_t mesh, std::optional<double> error) const {
    return std::make_shared<Sheet>(unpacked_, mesh, selectMeshlets(pack_, unpacked_, mesh, error));
  }

  /// The meshlets of a mesh whose source passes `wanted`.
  template <class Wanted>
  [[nodiscard]] std::shared_ptr<const Sheet> made(uint32_t mesh, const Wanted& wanted) const {
    std::vector<uint32_t> meshlets;
    const UnpackedMesh& run = unpacked_.meshes[mesh];
    for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
      if (!unpacked_.isSource(m) && wanted(pack_.groups()[unpacked_.lod[m].source]))
        meshlets.push_back(m);
    }
    return std::make_shared<Sheet>(unpacked_, mesh, meshlets);
  }

  /// The largest claim in each octave, since the cuts between them differ little.
  [[nodiscard]] std::vector<double> claimsOf(std::span<const PlacedSheet> coarse) const {
    std::map<int, double> octaves;
    for (const PlacedSheet& placed : coarse) {
      for (const uint32_t m : placed.sheet->meshlets) {
        const double error = pack_.groups()[unpacked_.lod[m].source].error;
        if (!std::isfinite(error)) continue;
        double& largest = octaves[std::ilogb(error)];
        largest = std::max(largest, error);
      }
    }
    std::vector<double> claims;
    claims.reserve(octaves.size());
    for (const auto& entry : octaves) claims.push_back(entry.second);
    return claims;
  }

  [[nodiscard]] glm::dmat3 cornersOf(Triangle t, const Pose* pose = nullptr) const {
    if (pose == nullptr) return t.corners(unpacked_);
    glm::dmat3 corners;
    for (int k = 0; k < 3; ++k) {
      corners[k] =
          t.placed->matrix * glm::dvec4(pose->place(t.placed->sheet->mesh, t.vertices()[k]), 1);
    }
    return corners;
  }

  [[nodiscard]] glm::dmat3x2 uvsOf(uint32_t mesh, const std::array<uint32_t, 3>& vertices,
                                   size_t set) const {
    glm::dmat3x2 uvs;
    for (int k = 0; k < 3; ++k) {
      const float* uv =
          &uvs_[mesh][set].values[size_t{2} * (vertices[k] - unpacked_.meshes[mesh].first_vertex)];
      constexpr double kFarthest = 1e6;  // No texture is addressed beyond.
      uvs[k] = glm::clamp(glm::dvec2(uv[0], uv[1]), -kFarthest, kFarthest);
    }
    return uvs;
  }

  /// On the surface and in the texture.
  [[nodiscard]] glm::dvec2 areasOf(uint32_t mesh, const std::array<uint32_t, 3>& t,
                                   size_t set) const {
    const auto p = [&](int k) { return toDouble(unpacked_.positions[t[k]]); };
    const glm::dmat3x2 uvs = uvsOf(mesh, t, set);
    return {glm::length(glm::cross(p(1) - p(0), p(2) - p(0))),
            std::abs(glm::determinant(glm::dmat2(uvs[1] - uvs[0], uvs[2] - uvs[0])))};
  }

  [[nodiscard]] double averageLength(const Sheet& sheet, size_t set) const {
    glm::dvec2 areas(0);
    for (const auto& t : sheet.triangles) areas += areasOf(sheet.mesh, t, set);
    return areas.x == 0 ? 0
                        : std::min(std::sqrt(areas.x / areas.y),
                                   kPaletteColors * glm::distance(sheet.box.low, sheet.box.high));
  }

  /// With each set of UVs in turn as two more dimensions.
  [[nodiscard]] double texturedSquare(const Sample& sample, Triangle t) const {
    const glm::dmat3 corners = cornersOf(t);
    const uint32_t own = sample.triangle.placed->sheet->mesh;
    const uint32_t mesh = t.placed->sheet->mesh;
    double most = 0;
    for (size_t set = 0; set < std::min(uvs_[own].size(), uvs_[mesh].size()); ++set) {
      const glm::dvec2 uv = uvsOf(own, sample.triangle.vertices(), set) * sample.weights;
      double length = uvs_[mesh][set].length;
      if (set == 0) {
        const glm::dvec2 areas = areasOf(mesh, t.vertices(), set);
        length = areas.y > 0 ? std::min(std::sqrt(areas.x / areas.y), kMostOverAverage * length)
                             : kMostOverAverage * length;
      }
      length *= kRoundingShare * glm::length(t.placed->matrix[0]);
      const glm::dmat3x2 uvs = uvsOf(mesh, t.vertices(), set);
      const auto corner = [&](int k) { return TexturedPoint{corners[k], (uvs[k] - uv) * length}; };
      most = std::max(
          most,
          MeasuredTriangle(corner(0), corner(1), corner(2)).distanceSquared({sample.rest, {0, 0}}));
    }
    return most;
  }

  /// `hint` is tried first, and becomes the triangle that was found.
  bool isWithin(const Sample& sample, const PlacedSurface& other, double limit, bool same_look,
                const Pose* pose, LastFound& hint,
                std::span<const double> reaches = kReaches) const {
    limit += sample.rounding;
    const auto has_look = [&](Triangle t) {
      return !same_look || t.placed->look == sample.triangle.placed->look;
    };
    const auto suits = [&](Triangle t, const MeasuredTriangle<glm::dvec3>& shape) {
      hint.square = shape.distanceSquared(sample.posed);
      return hint.square <= limit * limit &&
             !(same_look && pose == nullptr && texturedSquare(sample, t) > limit * limit);
    };
    const auto accept = [&](Triangle t) {
      if (!has_look(t)) return false;
      const glm::dmat3 corners = cornersOf(t, pose);
      const MeasuredTriangle shape(corners[0], corners[1], corners[2]);
      if (!suits(t, shape)) return false;
      hint.triangle = t;
      hint.shape = shape;
      return true;
    };
    return (hint.shape && has_look(hint.triangle) && suits(hint.triangle, *hint.shape)) ||
           std::ranges::any_of(reaches, [&](double share) {
             return other.anyIn({sample.rest - limit * share, sample.rest + limit * share}, accept);
           });
  }

  /// Calls visit(sample) for the points of a triangle's grid, and its middle.
  template <class Visit>
  void forEachSample(Triangle t, double claim, const Pose* pose, const Visit& visit) const {
    const glm::dmat3 rest = cornersOf(t);
    WideBox box;
    for (int k = 0; k < 3; ++k) box.add(rest[k]);
    if (pose != nullptr && largest(glm::max(box.low, pose->deformed.low) -
                                   glm::min(box.high, pose->deformed.high)) > claim)
      return;
    const glm::dmat3 posed = pose == nullptr ? rest : cornersOf(t, pose);
    const auto steps = static_cast<int>(
        std::clamp<double>(ledger_.density * box.longestSide() / (4 * claim), 1, ledger_.density));
    const auto at = [&](glm::dvec3 weights) {
      visit(Sample{t, weights, rest * weights, posed * weights,
                   largest(glm::max(-box.low, box.high)) * 0x1p-44});
    };
    at(glm::dvec3(1.0 / 3));
    for (int i = 0; i <= steps; ++i) {
      for (int j = 0; i + j <= steps; ++j)
        at(glm::dvec3(i, j, steps - i - j) / static_cast<double>(steps));
    }
  }

  /// A ball whose points are all near enough to one triangle.
  struct NearBall {
    glm::dvec3 centre = {};
    double radius = -1;

    [[nodiscard]] bool holds(const glm::dvec3& point) const {
      return radius >= 0 && lengthSquared(point - centre) <= radius * radius;
    }
    [[nodiscard]] bool holds(const glm::dmat3& corners) const {
      return holds(corners[0]) && holds(corners[1]) && holds(corners[2]);
    }
  };

  /// From one surface to another. `claim_of(triangle)` is the error there, and unless it is
  /// `to_source`, one for all or infinite; `excused(sample)` may pass one that is farther.
  template <class ClaimOf, class Excused>
  void measure(std::span<const PlacedSheet> from, const PlacedSurface& to, bool to_source,
               const Pose* pose, const ClaimOf& claim_of, const Excused& excused) {
    std::atomic<double>& worst = ledger_.ratios[to_source ? 0 : 1];
    parallelFor(from.size(), [&](size_t s) {
      const Sheet& sheet = *from[s].sheet;
      parallelBlocks(sheet.triangles.size(), kTrianglesPerTask, [&](size_t begin, size_t end) {
        LastFound hint;
        NearBall ball;  // Most triangles are far smaller than a coarse cut's claim.
        RecentCorners corners;
        double ratio = std::min(worst.load(), 1.0);
        for (auto t = static_cast<uint32_t>(begin); t < end && ratio <= 1; ++t) {
          const double claim = claim_of(Triangle{&from[s], t});
          if (std::isinf(claim)) continue;
          if (!to_source && pose == nullptr && ball.holds(cornersOf({&from[s], t}))) continue;
          forEachSample({&from[s], t}, claim, pose, [&](const Sample& sample) {
            if (ball.holds(sample.posed) || corners.repeats(sample, claim)) return;
            if (!isWithin(sample, to, ratio * claim, to_source, pose, hint)) {
              if (excused(sample)) return;
              do {
                ratio = nextRatio(ratio);
              } while (ratio < kHugeRatio &&
                       !isWithin(sample, to, ratio * claim, to_source, pose, hint));
            } else if (!to_source) {
              ball = {sample.posed, ratio * claim - std::sqrt(hint.square)};
            }
          });
          if (ratio <= 1) continue;
          report(checks_, sheet.mesh, checks_.meshletNumber(sheet.mesh, sheet.meshlets[t]), ratio,
                 claim, to_source, pose);
        }
        for (double known = worst; known < ratio && !worst.compare_exchange_weak(known, ratio);) {
        }
      });
    });
  }

  void measureCoarse(std::span<const PlacedSheet> coarse, const PlacedSurface& source,
                     const Pose* pose) {
    measure(
        coarse, source, true, pose, [&](Triangle t) { return claimOf(t); },
        [](const Sample&) { return false; });
  }

  void measureObject(std::span<const uint32_t> meshes, uint32_t skin) {
    const auto sheets = [&](const auto& make) {
      std::vector<PlacedSheet> list;
      for (const uint32_t mesh : meshes) list.push_back({make(mesh), mesh});
      return list;
    };
    const std::vector<PlacedSheet> coarse =
        sheets([&](uint32_t mesh) { return made(mesh, [](const MbGroup&) { return true; }); });
    const std::vector<double> claims = claimsOf(coarse);
    if (claims.empty()) return;
    const PlacedSurface source(sheets([&](uint32_t mesh) { return finest_[mesh]; }));
    const std::vector<Pose> poses = findPoses(checks_, meshes, skin);
    const auto in_each_pose = [&](const auto& body) {
      parallelFor(poses.size() + 1, [&](size_t p) { body(p == 0 ? nullptr : &poses[p - 1]); });
    };
    in_each_pose([&](const Pose* pose) { measureCoarse(coarse, source, pose); });
    for (const double claim : claims) {
      const PlacedSurface level(sheets([&](uint32_t mesh) { return cut(mesh, claim); }));
      // A triangle that is in the cut itself needs no search.
      const auto claim_of = [&, limit = floatBelow(claim)](Triangle t) -> double {
        const MbMeshletLod lod = unpacked_.lod[t.placed->sheet->meshlets[t.index]];
        return mbIsInUniformCut(0, pack_.groups()[lod.group].error, limit) ? kInfinity : claim;
      };
      in_each_pose([&](const Pose* pose) {
        measure(source.sheets(), level, false, pose, claim_of, [](const Sample&) { return false; });
      });
    }
  }

  template <class Make>
  [[nodiscard]] std::vector<PlacedSheet> assemblySheets(const Make& make) const {
    std::vector<PlacedSheet> list;
    for (const MbInstance& instance : pack_.assemblyInstances())
      list.push_back({make(instance.mesh), instance.material});
    return list;
  }

  /// The instances of the cells that claim no more, or an even share of them.
  [[nodiscard]] std::vector<const MbInstance*> membersOf(double claim,
                                                         uint64_t most_triangles) const {
    std::vector<const MbInstance*> list;
    uint64_t triangles = 0;
    for (const MbInstance& i : pack_.instances()) {
      if (i.cell == MB_NONE || pack_.groups()[pack_.cells()[i.cell].group].error > claim) continue;
      list.push_back(&i);
      triangles += ledger_.source_triangles[i.mesh];
    }
    uint64_t index = 0;
    std::erase_if(list, [&](const MbInstance*) {
      return foldHash(0, index++) % (triangles / most_triangles + 1) != 0;
    });
    return list;
  }

  /// Those of the instances that the part has, in the assembly's space.
  [[nodiscard]] std::vector<PlacedSheet> sheetsOf(
      std::span<const MbInstance* const> members) const {
    const glm::dmat4 to_assembly = glm::inverse(toGlm(pack_.assemblyInstances()[0].matrix));
    std::vector<PlacedSheet> list;
    for (const MbInstance* i : members) {
      if (finest_[i->mesh])
        list.push_back({finest_[i->mesh], i->material, to_assembly * toGlm(i->matrix)});
    }
    return list;
  }

  [[nodiscard]] PlacedSurface allMembers() const {
    return PlacedSurface(sheetsOf(membersOf(kInfinity, UINT64_MAX)));
  }

  void measureToCut(ErrorLedger::AssemblyCut& own, const PlacedSurface& walls) {
    const std::vector<PlacedSheet> members = sheetsOf(own.members);
    if (members.empty()) return;
    const double claim = own.claim;
    const PlacedSurface level(assemblySheets([&](uint32_t mesh) { return cut(mesh, claim); }));
    std::mutex mutex;
    const auto excused = [&](const Sample& sample) {
      const glm::dvec3 cube =
          glm::floor(sample.rest / std::max(claim, walls.box().longestSide() / 32));
      const std::array key = {cube.x, cube.y, cube.z};
      const bool known = [&] {
        const std::scoped_lock lock(mutex);
        return own.enclosed.contains(key);
      }();
      if (known || !isEnclosed(checks_, walls, sample.rest, claim)) return known;
      const std::scoped_lock lock(mutex);
      return own.enclosed.insert(key), true;
    };
    measure(members, level, false, nullptr, [&](Triangle) { return claim; }, excused);
  }

  /// Lowers ErrorLedger::nearest for the samples that `bits` names. Returns the triangle's claim.
  double approach(Triangle t, unsigned bits) {
    const PlacedSurface members = allMembers();
    size_t index = 0;
    LastFound hint;
    forEachSample(t, claimOf(t), nullptr, [&](const Sample& sample) {
      const bool is_left = (bits >> index & 1) != 0;
      if (index == ledger_.nearest.size()) ledger_.nearest.push_back(is_left ? kInfinity : 1);
      double& nearest = ledger_.nearest[index++];
      double ratio = 1;
      while (ratio < std::min(nearest, kHugeRatio) &&
             !isWithin(sample, members, ratio * claimOf(t), true, nullptr, hint)) {
        ratio = nextRatio(ratio);
      }
      nearest = std::min(nearest, ratio);
    });
    return claimOf(t);
  }

  Checks& checks_;
  const Pack& pack_;
  const UnpackedPack& unpacked_;
  ErrorLedger& ledger_;
  std::vector<std::shared_ptr<const Sheet>> finest_;  ///< Per mesh of the part, level 0.
  std::vector<std::vector<UvSet>> uvs_;               ///< Per mesh.
  std::vector<PlacedSheet> coarse_;                   ///< All of the assembly.
};

}  // namespace

ErrorRatios measureLodErrors(Checks& checks, uint32_t density, double least) {
  const Objects objects(checks.pack);
  std::vector<uint64_t> source_triangles(checks.pack.meshes().size());
  countSourceTriangles(checks, source_triangles);
  ErrorLedger ledger = {objects, source_triangles, density, {least, least}};
  ErrorMeasurer measurer(checks, ledger);
  measurer.measureObjects();
  measurer.measureFromAssembly();
  measurer.measureToAssembly();
  return {ledger.ratios[0], ledger.ratios[1]};
}

void checkLodErrors(const Tour& tour, std::span<const uint64_t> needs, const Objects& objects,
                    std::span<const uint64_t> source_triangles) {
  ErrorLedger ledger = {objects, source_triangles, kDensity, {1, 1}};
  const auto in_each_part = [&](const std::function<void(ErrorMeasurer&)>& step) {
    const auto visit = [&](Checks& checks) {
      ErrorMeasurer measurer(checks, ledger);
      step(measurer);
    };
    tour.visit(needs, visit, Unpacker::Values::kAll, true);
  };
  const auto is_matched = [&] {
    return std::ranges::all_of(ledger.unmatched, [](const std::vector<uint16_t>& bits) {
      return std::ranges::count(bits, 0) == std::ssize(bits);
    });
  };
  // A wide search that fails is slow, so it waits until the narrow ones have been in every part.
  in_each_part([&](ErrorMeasurer& measurer) {
    measurer.measureObjects();
    if (tour.isWhole()) {
      measurer.measureFromAssembly();
    } else {
      measurer.matchAssembly(std::span(kReaches).first(2));
    }
    measurer.measureToAssembly();
  });
  if (is_matched()) return;
  in_each_part(
      [](ErrorMeasurer& measurer) { measurer.matchAssembly(std::span(kReaches).last(1)); });
  if (is_matched()) return;
  std::function<void(Checks&)> report;
  in_each_part([&](ErrorMeasurer& measurer) { report = measurer.measureUnmatched(); });
  report(tour.checks());
}

uint64_t lodErrorBytes(const DecodedSize& mesh) {
  // Trees of all levels, and one more of a cut while it is built.
  constexpr uint64_t kBytesPerTriangle = 115;
  // A small tree takes all the room that it sets aside.
  constexpr uint64_t kSmallTriangles = 16384;
  return kBytesPerTriangle * (mesh.triangles + std::min(mesh.triangles, kSmallTriangles));
}

}  // namespace meshbake
