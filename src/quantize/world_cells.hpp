#pragma once

// The cells of a grid in world space that placed vertices lie in. Those that share one meet.

#include <glm/mat4x3.hpp>
#include <span>

#include "base/matrix.hpp"
#include "mesh/patch.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {

/// Vertices of an instance.
struct CellBlock {
  uint32_t instance;
  size_t begin, end;
  Array<uint32_t> vertices = {};  ///< Those that take part.
  /// A cell for each of those, and then the other cells that some vertices are near.
  Array<uint64_t> cells = {};
};

/// A grid in world space whose cells are centred on the multiples of their size.
class WorldGrid {
 public:
  WorldGrid(const Matrix& m, double cell_size) : columns_(toGlm(m) / cell_size) {}

  /// Fills a block with those of its `used` vertices that lie in `region`, which is in cells. The
  /// loops have next to no branches, since nothing about a vertex can be predicted.
  void list(const Mesh& mesh, const uint8_t* used, const WideBox& region, CellBlock& block) const {
    const size_t size = block.end - block.begin;
    Array<uint32_t> vertices(size + 1);
    Array<uint32_t> outer(size + 1);
    size_t count = 0;
    size_t outer_count = 0;
    const glm::dvec3 middle = region.center();
    const glm::dvec3 half = (region.high - region.low) / 2.0;
    for (size_t v = block.begin; v < block.end; ++v) {
      vertices[count] = static_cast<uint32_t>(v);
      count += used[v] & (largest(magnitudes(place(mesh, v) - middle) - half) <= 0 ? 1U : 0U);
    }
    vertices.resize(count);
    Array<uint64_t> cells;
    cells.reserve(count + count / 3);
    cells.resize(count);
    for (size_t i = 0; i < count; ++i) {
      const glm::dvec3 own = place(mesh, vertices[i]);
      cells[i] = hash(own + kRounder);
      outer[outer_count] = vertices[i];
      outer_count += largest(magnitudes(offsetInCell(own))) > kInner ? 1 : 0;
    }
    for (size_t i = 0; i < outer_count; ++i) addCellsBeside(place(mesh, outer[i]), cells);
    block.vertices = std::move(vertices);
    block.cells = std::move(cells);
  }

 private:
  /// Adding this rounds to a whole number, which then lies in the low bits.
  static constexpr double kRounder = 0x1.8p52;
  /// Vertices that meet differ by rounding, so one that lies farther out claims both cells.
  static constexpr double kInner = 0.5 - 1.0 / 32;

  [[nodiscard]] glm::dvec3 place(const Mesh& mesh, size_t vertex) const {
    const glm::dvec3 p = sourcePosition(mesh, vertex);
    return columns_[0] * p.x + columns_[1] * p.y + columns_[2] * p.z + columns_[3];
  }

  static glm::dvec3 offsetInCell(const glm::dvec3& place) {
    return place - (place + kRounder - kRounder);
  }

  /// Of a place plus kRounder, moved by whole cells.
  static uint64_t hash(const glm::dvec3& cell, glm::ivec3 move = {}) {
    const auto bits = [&](int axis) { return std::bit_cast<uint64_t>(cell[axis]) + move[axis]; };
    return mixHash(mixHash(mixHash(1, bits(0)), bits(1)), bits(2));
  }

  /// Appends the cells beside its own that a place is within the margin of.
  static void addCellsBeside(const glm::dvec3& place, Array<uint64_t>& cells) {
    const glm::dvec3 offset = offsetInCell(place);
    const auto side = [](double by) { return int{by > kInner} - int{by < -kInner}; };
    const glm::ivec3 sides(side(offset.x), side(offset.y), side(offset.z));
    const int near = (sides.x & 1) | (sides.y & 1) << 1 | (sides.z & 1) << 2;
    for (int axes = near; axes != 0; axes = (axes - 1) & near) {
      cells.push_back(
          hash(place + kRounder, sides * glm::ivec3(axes & 1, axes >> 1 & 1, axes >> 2)));
    }
  }

  glm::dmat4x3 columns_;
};

/// A bit per hash, which rules out most cells that no block of `claimers` has.
class CellFilter {
 public:
  CellFilter(std::span<const CellBlock> claimers, size_t claims)
      : shift_(64 - static_cast<int>(std::bit_width(kBitsPerClaim * claims + 64))),
        words_(size_t{1} << (58 - shift_), 0) {
    for (const CellBlock& block : claimers) {
      for (const uint64_t cell : block.cells) words_[cell >> shift_ >> 6] |= bitOf(cell);
    }
  }

  void narrow(CellBlock& block) const {
    size_t count = 0;
    const auto keep = [&](uint64_t cell) {
      block.cells[count] = cell;
      count += (words_[cell >> shift_ >> 6] & bitOf(cell)) != 0 ? 1 : 0;
    };
    const size_t own = block.vertices.size();
    for (size_t i = 0; i < own; ++i) {
      block.vertices[count] = block.vertices[i];
      keep(block.cells[i]);
    }
    block.vertices.resize(count);
    for (size_t i = own; i < block.cells.size(); ++i) keep(block.cells[i]);
    block.cells.resize(count);
    block.vertices.shrink_to_fit();
    block.cells.shrink_to_fit();
  }

 private:
  static constexpr size_t kBitsPerClaim = 16;

  [[nodiscard]] uint64_t bitOf(uint64_t cell) const { return uint64_t{1} << (cell >> shift_ & 63); }

  int shift_;
  Array<uint64_t> words_;
};

}  // namespace meshbake
