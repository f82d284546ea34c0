// The order of the checks, and what each takes of the budget.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"
#include "meshbake/threads.hpp"
#include "verify/layers.hpp"
#include "verify/lod_cracks.hpp"
#include "verify/lod_errors.hpp"

namespace meshbake {
namespace {

/// Larger parts would be no quicker. The second also keeps a part's offsets within 32 bits.
constexpr uint64_t kPartBytesPerThread = 256 << 20;
constexpr uint64_t kMostPartBytes = UINT32_MAX;
/// Each part takes a look at every mesh and instance, so it has at least this for each of them.
constexpr uint64_t kLeastPartBytesPerRecord = 256;
/// What the checks keep of any mesh between their rounds.
constexpr uint64_t kHeldBytesPerMesh = 512;

void checkInstances(Checks& checks) {
  const Pack& pack = checks.pack;
  for (size_t i = 0; i < pack.instances().size(); ++i) {
    const MbInstance& instance = pack.instances()[i];
    const MbMesh& mesh = pack.meshes()[instance.mesh];
    const uint32_t needed =
        (pack.materials()[instance.material].double_sided != 0 ? MB_MESH_DOUBLE_SIDED : 0) |
        (instance.skin != MB_NONE ? MB_MESH_SKINNED : 0) |
        (mesh.morph_target_count != 0 ? MB_MESH_MORPHED : 0);
    if ((mesh.flags & needed) != needed) {
      checks.report(Rule::kNoCone, instance.mesh, i, "its flags are {}, but instance {} needs {}",
                    mesh.flags, i, needed);
    }
    if (!std::ranges::all_of(instance.matrix, [](double value) { return std::isfinite(value); })) {
      checks.report(Rule::kValues, instance.mesh, i, "the matrix of instance {} is not finite", i);
    }
  }
}

void checkSceneNodes(Checks& checks) {
  const std::span nodes = checks.pack.sceneNodes();
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (std::ranges::all_of(nodes[i].matrix, [](double value) { return std::isfinite(value); }))
      continue;
    checks.report(Rule::kValues, MB_NONE, i, "the matrix of node {} is not finite", i);
  }
}

/// What the source holds while it is compared, with the copies and trees of its instances.
uint64_t heldBytes(const Scene& source) {
  uint64_t bytes =
      3 * (source.instances.size() * sizeof(Instance) + source.meshes.size() * sizeof(Mesh)) +
      2 * source.nodes.size() * sizeof(Node);
  for (const Mesh& mesh : source.meshes) bytes += mesh.stored ? 0 : sizeOf(mesh).bytes;
  return bytes;
}

class Verifier {
 public:
  /// `source` may be null.
  Verifier(const Pack& pack, const Scene* source, const MemoryBudget& memory)
      : pack_(pack),
        source_(source),
        memory_(memory),
        has_lod_((pack.info().flags & MB_PACK_LOD) != 0),
        checks_(pack),
        objects_(pack),
        stash_(memory),
        source_triangles_(pack.meshes().size()) {
    checkInstances(checks_);
    checkSceneNodes(checks_);
    if (has_lod_) {
      checkHierarchy(checks_);
      cracks_.emplace(checks_, objects_, stash_);
    }
    if (source != nullptr) matchSource();
    findNeeds();
  }

  std::vector<Finding> run(const UnpackedPack& unpacked, uint64_t room) {
    Checks whole(checks_, PackPart::ofPages(pack_, 0, pack_.pages().size()), unpacked);
    return run(Tour(whole, room));
  }

  std::vector<Finding> run(const PackFile& file) {
    Unpacker& unpacker = unpacker_.emplace(file, memory_);
    if (!has_lod_ && source_ == nullptr) {  // Then no rule reaches past a page.
      unpacker.unpackByPages([&](const PackPart& part, const UnpackedPack& unpacked) {
        Checks checks(checks_, part, unpacked);
        checkPart(checks);
      });
      checkTotals();
      return findings();
    }
    const MbInfo& info = pack_.info();
    const uint64_t held = unpacker.overhead() + kHeldBytesPerMesh * info.mesh_count +
                          (source_ != nullptr ? heldBytes(*source_) : 0);
    const uint64_t least_room =
        kLeastPartBytesPerRecord * (uint64_t{info.mesh_count} + info.instance_count);
    refuseLargeObjects(file, held + least_room);
    const uint64_t spare = unpacker.roomBeside(held + Stash::roomIn(memory_));
    const uint64_t room = std::min(
        std::max(std::min(spare, kPartBytesPerThread * threadCount()), least_room), kMostPartBytes);
    const auto total = [](std::span<const uint64_t> needs) {
      return std::reduce(needs.begin(), needs.end());
    };
    if (std::max(total(needs_), total(error_needs_)) <= room) {
      return run(unpacker.unpack(PackPart::ofPages(pack_, 0, pack_.pages().size())), room);
    }
    try {
      return run(Tour(checks_, objects_, unpacker, room));
    } catch (const Error&) {
      // Of several damaged pages, the first is named, whatever the parts are.
      unpacker.unpackByPages([](const PackPart&, const UnpackedPack&) {});
      throw;
    }
  }

 private:
  void matchSource() {
    std::optional<std::vector<uint32_t>> numbers = checkScene(checks_, *source_);
    if (!numbers) return;
    numbers_ = std::move(*numbers);
    for (uint32_t index = 0; index < numbers_.size(); ++index) {
      if (numbers_[index] != MB_NONE) sources_.push_back(index);
    }
    if (LayerChecker::appliesTo(pack_.info())) layers_.emplace(checks_, *source_, numbers_, stash_);
  }

  /// Version 1.0 promised less of its errors.
  [[nodiscard]] bool measuresErrors() const {
    return source_ != nullptr && has_lod_ && checks_.knowsScene();
  }

  void findNeeds() {
    // Hashes of positions, and of all attributes.
    constexpr uint64_t kKeyBytes = 2 * sizeof(uint64_t);
    for (const DecodedSize& size : decodedSizes(pack_)) {
      const size_t mesh = needs_.size();
      crack_needs_.push_back(size.bytes + (has_lod_ ? CrackChecker::bytesFor(size) : 0));
      error_needs_.push_back(measuresErrors() ? size.bytes + lodErrorBytes(size) : 0);
      needs_.push_back(crack_needs_.back());
      if (mesh >= sources_.size()) continue;
      const Mesh& source = source_->meshes[sources_[mesh]];
      const SourceSize own = sizeOf(source);
      needs_.back() +=
          (source.stored ? own.bytes : 0) + std::max(kKeyBytes * (size.vertices + own.vertices),
                                                     layers_ ? LayerChecker::bytesFor(own) : 0);
    }
  }

  void refuseLargeObjects(const PackFile& file, uint64_t held) const {
    if (needs_.empty()) return;
    std::vector<uint64_t> sums = objects_.sum(error_needs_);
    const uint64_t assembly =
        pack_.cells().empty() ? 0 : std::exchange(sums[objects_.of.back()], 0);
    std::ranges::transform(sums, objects_.sum(needs_), sums.begin(),
                           [&](uint64_t errors, uint64_t others) {
                             return std::max(std::max(errors, assembly) + assembly, others);
                           });
    const size_t mesh = std::ranges::max_element(sums) - sums.begin();
    requireMemory(memory_, held + sums[mesh],
                  fmt::format("{}: the check of mesh {} \"{}\"", file.name(), mesh,
                              pack_.meshes()[mesh].name));
  }

  void checkPart(Checks& checks) {
    is_safe_ &= checkSegments(checks);
    if (!is_safe_) return;
    countSourceTriangles(checks, source_triangles_);
    if (unpacker_) checkPackedPages(checks, *unpacker_);
    if (checks.knowsScene()) checkJointBounds(checks);
    if (cracks_) {
      checkLodOrder(checks);
      cracks_->begin(checks);
    }
    parallelFor(sources_.empty() ? 0 : checks.part.meshes.size(), [&](size_t i) {
      const uint32_t mesh = checks.part.meshes[i];
      if (mesh >= sources_.size()) return;
      const LoadedMesh source(source_->meshes[sources_[mesh]]);
      const DecodedPositions positions(checks, mesh);
      checkTriangles(checks, mesh, *source, positions);
      if (layers_) layers_->choose(sources_[mesh], *source, positions);
    });
  }

  void checkTotals() {
    const uint64_t triangles = std::reduce(source_triangles_.begin(), source_triangles_.end());
    if (const uint64_t stated = pack_.info().source_triangles; triangles != stated) {
      checks_.report(Rule::kTotals, MB_NONE, 0,
                     "level 0 has {} triangles, but the directory says {}", triangles, stated);
    }
  }

  std::vector<Finding> run(const Tour& tour) {
    tour.visit(needs_, [&](Checks& checks) { checkPart(checks); });
    if (!is_safe_) return findings();
    checkTotals();
    if (cracks_) cracks_->finish(tour, crack_needs_);
    if (layers_) layers_->finish(tour.room());
    cracks_.reset();
    layers_.reset();
    if (measuresErrors() && checks_.findings().empty()) {
      checkLodErrors(tour, error_needs_, objects_, source_triangles_);
    }
    return findings();
  }

  /// With an index out of range, the rules that follow indices were checked only in part.
  [[nodiscard]] std::vector<Finding> findings() const {
    std::vector<Finding> all = checks_.findings();
    std::erase_if(all, [&](const Finding& one) { return !is_safe_ && one.rule > Rule::kValues; });
    return all;
  }

  const Pack& pack_;
  const Scene* source_;
  MemoryBudget memory_;
  bool has_lod_;
  bool is_safe_ = true;
  Checks checks_;
  Objects objects_;
  Stash stash_;
  std::vector<uint64_t> source_triangles_;  ///< Per mesh.
  std::vector<uint32_t> numbers_;           ///< Per mesh of the source, the pack's or MB_NONE.
  std::vector<uint32_t> sources_;           ///< The other way round, if the meshes are the same.
  /// Per mesh, the bytes of each round of checks.
  std::vector<uint64_t> needs_, crack_needs_, error_needs_;
  std::optional<Unpacker> unpacker_;
  std::optional<CrackChecker> cracks_;
  std::optional<LayerChecker> layers_;
};

}  // namespace

std::vector<Finding> verify(const Pack& pack, const UnpackedPack& unpacked, const Scene* source) {
  return Verifier(pack, source, MemoryBudget()).run(unpacked, UINT64_MAX);
}

std::vector<Finding> verify(const PackFile& file, const Scene* source, const MemoryBudget& memory) {
  return Verifier(file.pack(), source, memory).run(file);
}

std::string describe(const Finding& finding) {
  return fmt::format("rule {}: {}{}", static_cast<int>(finding.rule), finding.message,
                     finding.count > 1 ? fmt::format(" (and {} more)", finding.count - 1) : "");
}

}  // namespace meshbake
