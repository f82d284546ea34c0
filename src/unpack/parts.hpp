#pragma once

// Decoding a pack a part at a time, for tools that keep to a budget of memory.

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "meshbake/figures.hpp"
#include "meshbake/memory_budget.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake {

/// Some segments of a pack, in which those of each mesh follow each other. In its UnpackedPack, the
/// entries of other meshes and segments are zeros.
struct PackPart {
  /// What unpack() has before a mesh's run, and the part lacks. Add it to an index of the part's to
  /// get the pack's.
  struct Omitted {
    uint64_t meshlets = 0, vertices = 0;
  };

  std::vector<uint32_t> meshes, segments, pages;  ///< Each ascending.
  std::vector<Omitted> omitted;                   ///< Per mesh of the pack.

  static PackPart ofPages(const Pack& pack, size_t first, size_t end);
  static PackPart ofMeshes(const Pack& pack, std::span<const uint32_t> meshes);

  /// Those of its segments that lie in a page.
  [[nodiscard]] std::span<const uint32_t> segmentsIn(const MbPage& page) const;
};

/// Of all levels. The directory counts triangles by the page, so theirs and the bytes are
/// estimates.
struct DecodedSize {
  uint64_t vertices = 0, meshlets = 0, triangles = 0;
  uint64_t bytes = 0;  ///< In an UnpackedPack.
};

/// Per mesh.
std::vector<DecodedSize> decodedSizes(const Pack& pack);

/// About what an open pack holds in memory.
uint64_t directoryBytes(const MbInfo& info);

/// Cuts items into runs whose needs add up to at most `room`, or that are one item. Returns where
/// each run ends.
std::vector<size_t> cutIntoRuns(std::span<const uint64_t> needs, uint64_t room);

/// Reads and decodes pages on all cores, or on fewer where their working memory would be more than
/// a quarter of the budget. The file must outlive it.
class Unpacker {
 public:
  enum class Values : uint8_t { kPositions, kAll };

  explicit Unpacker(const PackFile& file, const MemoryBudget& memory = {});

  [[nodiscard]] const PackFile& file() const { return file_; }
  /// The least that it holds beside the arrays that it returns, with the pack's directory.
  [[nodiscard]] uint64_t overhead() const;
  /// What the budget has left beside `held`, which includes that, and the further threads.
  [[nodiscard]] uint64_t roomBeside(uint64_t held) const;

  /// Calls `visit` for each of the pages, with its place among them and its bytes, on any thread.
  using PageVisit = std::function<void(size_t place, Decoder&, std::span<const uint8_t> bytes)>;
  void forEachPage(std::span<const uint32_t> pages, const PageVisit& visit);

  /// The arrays of indices also have those of the other segments of the part's pages.
  UnpackedPack unpack(const PackPart& part, Values values = Values::kAll);

  /// Unpacks the whole pack in runs of pages, in their order. Throws Error if the budget does not
  /// hold one page beside the bytes that the caller has `held`.
  using PartVisit = std::function<void(const PackPart&, UnpackedPack&)>;
  void unpackByPages(const PartVisit& visit, Values values = Values::kAll, uint64_t held = 0);

 private:
  const PackFile& file_;
  MemoryBudget memory_;
  uint64_t thread_bytes_ = 1;
  size_t threads_;
  std::mutex mutex_;
  /// Making one takes a look at every page, so they are kept.
  std::vector<Decoder> idle_;
};

/// measure(), which also shows each part of the pack to `visit`, with no values but positions.
Figures measure(const PackFile& file, const Unpacker::PartVisit& visit);

}  // namespace meshbake
