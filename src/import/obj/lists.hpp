#pragma once

#include <array>
#include <vector>

#include "import/obj/parser.hpp"

namespace meshbake::import::obj {

/// The positions, UVs, normals and colours of a whole file, each counted from 0. Past the end of
/// each is one more entry, of zeros, that stands for a missing reference.
class Lists {
 public:
  /// Reads from the blocks, until join().
  explicit Lists(std::span<const Block> blocks);

  /// Copies the lists into memory, where they are quicker to gather from.
  void join();

  /// How many entries come before a block.
  [[nodiscard]] uint32_t start(size_t block, size_t list) const {
    return starts_[list == kColors ? size_t{kPositions} : list][block];
  }
  [[nodiscard]] uint32_t count(size_t list) const { return start(blocks_.size(), list); }
  [[nodiscard]] bool hasColors() const { return has_colors_; }
  /// What is taken away from every position, so that far-off coordinates fit floats.
  [[nodiscard]] std::array<double, 3> origin() const { return origin_; }

  /// Entry `from[i]` for each i. Thread-safe.
  [[nodiscard]] Array<float> gather(List list, std::span<const uint32_t> from) const;
  /// A whole list, once, without the entry of zeros.
  Array<float> take(List list);

 private:
  void findColors();
  [[nodiscard]] size_t blockOf(List list, size_t entry) const;
  void copyColors(size_t block, size_t first, std::span<float> out) const;
  /// Fills `out` with the entries from `first` on.
  void copy(List list, size_t first, std::span<float> out) const;
  [[nodiscard]] Array<float> copyWhole(List list) const;

  std::span<const Block> blocks_;
  std::array<std::vector<uint32_t>, kListCount> starts_;  ///< Per block, and for the end.
  std::array<double, 3> origin_ = {};
  bool has_colors_ = false;
  std::array<float, 2> full_colors_ = {1, 1};  ///< What stands for 1 in RGB, and in alpha.
  Array<uint32_t> paint_;                      ///< Per position, kPainted and RGB, or 0; or empty.
  std::array<Array<float>, kListCount + 1> joined_;
};

}  // namespace meshbake::import::obj
