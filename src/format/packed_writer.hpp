#pragma once

// Writes the meshlets of a segment in the packed layout. The baker and the reader both use it, so
// the size that the one states is the size that the other fills.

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

  /// Writes the triangles too. `entries` has a byte of any value for each point, or is null if no
  /// two vertices are at one point. `exact_of`, if `any_exact`, gives what to add to the ordered
  /// bits of the position on the grid.
  template <class PointOf, class CellOf, class ExactOf>
  void addPositions(uint8_t* entries, bool any_exact, const PointOf& point_of,
                    const CellOf& cell_of, const ExactOf& exact_of) {
    for (size_t m = 0; m < meshlets_.descs.size(); ++m) {
      const std::span vertices = verticesOf(m);
      for (size_t v = 0; v < vertices.size(); ++v) values_[v] = cell_of(vertices[v]);
      Block block = {3, 0, static_cast<uint32_t>(vertices.size())};
      if (entries != nullptr) findPoints(vertices, entries, point_of, block);
      measure(block);
      if (any_exact) {
        for (uint32_t i = 0; i < block.stored; ++i)
          exact_[i] = exact_of(vertices[block.repeats() ? firsts_[i] : i]);
        measureExact(block);
      }
      putTriangles(m);
      put(m, block);
    }
  }

  /// The same for a segment as a Walker has it, whose vertices are those of the meshlets plus
  /// `to_segment`. Cells and offsets are per point; `offsets` is null if no point is exact.
  void addPositions(const Connectivity& connectivity, const Lane* cells, const Lane* offsets,
                    uint8_t* entries, uint32_t to_segment = 0);

  template <class WordsOf>
  void addAttribute(uint32_t word_count, bool is_float, const WordsOf& words_of) {
    ++slot_;
    for (size_t m = 0; m < meshlets_.descs.size(); ++m) {
      const std::span vertices = verticesOf(m);
      for (size_t v = 0; v < vertices.size(); ++v) values_[v] = words_of(vertices[v]);
      Block block = {word_count, is_float ? MB_PACKED_FLOAT : 0,
                     static_cast<uint32_t>(vertices.size())};
      findRuns(block);
      measure(block);
      put(m, block);
    }
  }

  /// The word after the last that it took. If that is past the target's end, nothing is of use.
  [[nodiscard]] uint64_t endWord() const { return (bit_ + 31) / 32; }

 private:
  /// One attribute of one meshlet.
  struct Block {
    uint32_t word_count, flags, vertex_count;
    uint32_t stored = vertex_count;  ///< How many values are not repeats.
    uint32_t repeat_bits = 0;
    uint32_t shift = 0, anchor_bits = 0, stride = 0;
    Words anchor = {}, widths = {}, exact_widths = {};
    uint32_t bits = 0;

    [[nodiscard]] bool repeats() const { return stored < vertex_count; }
  };

  [[nodiscard]] std::span<const uint16_t> verticesOf(size_t meshlet) const {
    const MbMeshletDesc& desc = meshlets_.descs[meshlet];
    return {meshlets_.vertex_indices + desc.vertexBegin, desc.vertexCount};
  }

  /// A vertex repeats the value of the first one at its point.
  template <class PointOf>
  void findPoints(std::span<const uint16_t> vertices, uint8_t* entries, const PointOf& point_of,
                  Block& block) {
    std::array<uint32_t, kMaxMeshletSize> points;
    uint32_t stored = 0;
    uint32_t all_backs = 0;
    for (uint32_t v = 0; v < vertices.size(); ++v) {
      const uint32_t point = points[stored] = point_of(vertices[v]);
      const uint32_t hint = std::min<uint32_t>(entries[point], stored);
      const uint32_t entry = points[hint] == point ? hint : stored;
      const uint32_t fresh = entry == stored ? 1 : 0;
      entries[point] = static_cast<uint8_t>(entry);
      firsts_[stored] = static_cast<uint16_t>(v);
      backs_[v - stored] = static_cast<uint16_t>(stored - 1 - entry);
      stored += fresh;
      all_backs |= stored - 1 - entry;
    }
    block.stored = stored;
    block.repeat_bits = std::bit_width(all_backs);
  }

  /// A vertex repeats the value of the one before it, as on a flat face.
  void findRuns(Block& block);
  /// Chooses the widths, and keeps the repeats only if they save bits.
  void measure(Block& block) const;
  void measureExact(Block& block);

  /// Takes the bits, and returns whether they are to be written.
  bool claim(size_t meshlet, uint32_t bits);
  void putTriangles(size_t meshlet);
  void put(size_t meshlet, const Block& block);

  /// Appends fields of up to kWidest bits to the target, which it never reads.
  struct BitWriter {
    static constexpr uint32_t kWidest = 56;
    uint8_t* next;
    uint64_t pending = 0;
    uint32_t filled = 0;

    void put(uint64_t value, uint32_t width);
    void put(const Words& values, const Words& widths);
  };
  void putRepeats(const Block& block);
  void putValues(const Block& block);
  void putExact(const Block& block);

  MeshletRun meshlets_;
  PackedTarget target_;
  uint64_t bit_;
  BitWriter out_ = {target_.words == nullptr
                        ? nullptr
                        : reinterpret_cast<uint8_t*>(target_.words + target_.first_word)};
  uint32_t slot_ = 0;

  // Of the block in hand.
  std::array<Words, kMaxMeshletSize> values_;     ///< Per vertex.
  std::array<Words, kMaxMeshletSize> exact_;      ///< Per stored value.
  std::array<uint16_t, kMaxMeshletSize> firsts_;  ///< Per stored value, its vertex.
  std::array<uint16_t, kMaxMeshletSize> backs_;   ///< Per repeat, how far before the latest value.
};

/// Writes all of a page but its fields, which end at `end_word`, and the records' words for those.
/// The triangle ids are left to the caller too.
void finishPackedPage(const PackedLayout& layout, std::span<const MbMeshletDesc> descs,
                      const MbCullRecord* cull, const MbMeshletLod* lod, uint32_t end_word,
                      uint32_t* page);

}  // namespace meshbake::format
