#pragma once

// Writes the meshlets of a segment in the packed layout. The baker and the reader both use it, so
// the size that the one states is the size that the other fills.

#include <array>
#include <span>
#include <type_traits>

#include "format/bit_writer.hpp"
#include "format/lane.hpp"
#include "format/packed.hpp"

namespace meshbake::format {

/// The stored integers of one attribute of one vertex; those that it lacks are 0.
struct alignas(16) Words {
  std::array<uint32_t, 4> at;
};

/// Meshlets in the classic layout.
struct MeshletRun {
  std::span<const MbMeshletDesc> descs;
  const uint16_t* vertex_indices;
  const uint8_t* corners;
};

/// Where a segment goes.
struct PackedTarget {
  uint32_t* records;  ///< Its first meshlet's.
  uint32_t record_words;
  /// The word from which the records count bits, or null to write no fields. There must be
  /// kPackedTailBytes of room past `end_word`.
  uint32_t* words;
  uint32_t first_word, end_word;
  uint32_t* meshlet_bits;  ///< Unless it is null, each meshlet's fields are added to its entry.
};

/// Call addPositions(), and then addAttribute() for each further attribute in order. The functions
/// that these take are given entries of MeshletRun::vertex_indices.
class SegmentPacker {
 public:
  SegmentPacker(const MeshletRun& meshlets, const PackedTarget& target)
      : meshlets_(meshlets), target_(target), bit_(uint64_t{32} * target.first_word) {}

  /// Writes the triangles too. `exact_of` gives what to add to the ordered bits of the position on
  /// the grid.
  template <class CellOf, class ExactOf>
  void addPositions(const CellOf& cell_of, const ExactOf& exact_of) {
    for (size_t m = 0; m < meshlets_.descs.size(); ++m) {
      gather(m, 3, cell_of, values_);
      gather(m, 3, exact_of, exact_);
      putPositions(m, false, true);
    }
  }

  /// The same for a segment as a Walker has it, whose vertices are those of the meshlets plus
  /// `to_segment`. Cells and offsets are per point; `offsets` is null if no point is exact. `marks`
  /// has room for each point and one more.
  void addPositions(const Connectivity& connectivity, const Lane* cells, const Lane* offsets,
                    uint32_t* marks, uint32_t to_segment = 0);

  template <class WordsOf>
  void addAttribute(uint32_t word_count, bool is_float, const WordsOf& words_of) {
    ++slot_;
    for (size_t m = 0; m < meshlets_.descs.size(); ++m) {
      gather(m, word_count, words_of, values_);
      putAttribute(m, word_count, is_float);
    }
  }

  /// The word after the last that it took. If that is past the target's end, nothing is of use.
  [[nodiscard]] uint64_t endWord() const { return (bit_ + 31) / 32; }

 private:
  /// Loops over a meshlet's vertices run on to a multiple of this, so that they need only vectors.
  static constexpr size_t kGroup = 16;
  /// A word for each vertex. The last is repeated to the end of its group.
  using Column = std::array<uint32_t, kMaxMeshletSize + kGroup>;
  using Columns = std::array<Column, 4>;
  struct Fields;
  struct Block;

  struct BitWriter : format::BitWriter {
    /// It may write zeros past the fields.
    void putAll(uint64_t* fields, size_t count, uint32_t width);
    void putMask(const Column& flags, size_t count);
  };

  [[nodiscard]] std::span<const uint16_t> verticesOf(size_t meshlet) const {
    const MbMeshletDesc& desc = meshlets_.descs[meshlet];
    return {meshlets_.vertex_indices + desc.vertexBegin, desc.vertexCount};
  }

  template <class WordsOf>
  void gather(size_t meshlet, uint32_t word_count, const WordsOf words_of, Columns& to) const {
    const std::span vertices = verticesOf(meshlet);
    const auto copy = [&]<size_t kCount>(std::integral_constant<size_t, kCount>) {
      for (size_t v = 0; v < vertices.size(); ++v) {
        const Words words = words_of(vertices[v]);
        for (size_t k = 0; k < kCount; ++k) to[k][v] = words.at[k];
      }
    };
    if (word_count == 2) copy(std::integral_constant<size_t, 2>());
    if (word_count == 3) copy(std::integral_constant<size_t, 3>());
    if (word_count == 4) copy(std::integral_constant<size_t, 4>());
  }

  /// These take `values_`. With `by_points`, a vertex repeats the value of the first one at its
  /// point, as `fresh_` and `backs_` say.
  void putPositions(size_t meshlet, bool by_points, bool any_exact);
  /// A vertex repeats the value of the one before it, as on a flat face.
  void putAttribute(size_t meshlet, uint32_t word_count, bool is_float);

  void pad(uint32_t word_count, uint32_t vertex_count);
  /// Chooses the widths, and keeps the repeats only if they save bits.
  void measure(Block& block);
  void measureExact(Block& block);

  /// Takes the bits, and returns whether they are to be written.
  bool claim(size_t meshlet, uint32_t bits);
  void putTriangles(size_t meshlet);
  void put(size_t meshlet, const Block& block);
  void putExact(const Block& block, BitWriter& out);

  MeshletRun meshlets_;
  PackedTarget target_;
  uint64_t bit_;
  BitWriter out_ = {{target_.words == nullptr
                         ? nullptr
                         : reinterpret_cast<uint8_t*>(target_.words + target_.first_word)}};
  uint32_t slot_ = 0;

  // Of the block in hand.
  alignas(64) Columns values_;
  Columns exact_ = {};
  Column fresh_ = {};     ///< 1 if its value is stored, 0 for a repeat.
  Column is_exact_ = {};  ///< 1 if it is stored and off the grid.
  Column backs_;          ///< How far its value is before the latest that is stored.
};

/// Writes all of a page but its fields, which end at `end_word`, and the records' words for those.
/// The triangle ids are left to the caller too.
void finishPackedPage(const PackedLayout& layout, std::span<const MbMeshletDesc> descs,
                      const MbCullRecord* cull, const MbMeshletLod* lod, uint32_t end_word,
                      uint32_t* page);

}  // namespace meshbake::format
