// A file is three times the size of its mesh, so it is never held. Blocks of it are read and welded
// in parallel.

#include "import/stl/facets.hpp"

#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/choose.hpp"
#include "base/geometry.hpp"
#include "base/parallel.hpp"
#include "compiler/hints.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::import::stl {
namespace {

/// A block and its table stay in a core's cache.
constexpr size_t kBlockFacets = size_t{1} << 13;

/// The top bit of a facet's spare bytes. Three channels of five bits lie below it.
constexpr uint16_t kColorFlag = 0x8000;

uint16_t spareOf(const Facet& facet) {
  return std::bit_cast<uint16_t>(facet.spare);
}

/// Three tools have put colours in the spare bytes, each in its own way.
class Palette {
 public:
  /// What the facets' spare bytes hold, as bits.
  enum Seen : uint8_t { kFlagged = 1, kPlain = 2, kZero = 4 };
  static uint8_t kindOf(uint16_t spare) {
    return spare >= kColorFlag ? kFlagged : spare != 0 ? kPlain : kZero;
  }

  Palette(std::string_view header, uint8_t seen) {
    constexpr std::string_view kKey = "COLOR=";
    const size_t key = header.find(kKey);
    if (key == std::string_view::npos || key + kKey.size() + 4 > header.size()) {
      // VisCAM and SolidView flag a facet that has a colour, and put blue lowest.
      is_used_ = (seen & kFlagged) != 0;
      return;
    }
    red_is_lowest_ = true;
    // MeshLab flags every facet, under a header like Magics' whose colours are a placeholder.
    if (header.substr(key + kKey.size()).starts_with("\x7F\x7F\x7F ") && seen == kFlagged) {
      is_used_ = true;
      return;
    }
    // Magics flags a facet that takes the header's colour. Others copy the header and write zeros.
    flag_means_own_ = false;
    zero_is_black_ = seen != kZero;
    is_used_ = true;
    for (size_t i = 0; i < 3; ++i)
      shared_[i] = static_cast<float>(static_cast<uint8_t>(header[key + kKey.size() + i])) / 255;
  }

  [[nodiscard]] bool isUsed() const { return is_used_; }

  [[nodiscard]] std::array<float, 4> colorOf(uint16_t spare) const {
    if ((spare >= kColorFlag) != flag_means_own_ || (spare == 0 && !zero_is_black_)) return shared_;
    const auto channel = [&](int shift) { return static_cast<float>(spare >> shift & 31) / 31; };
    return {channel(red_is_lowest_ ? 0 : 10), channel(5), channel(red_is_lowest_ ? 10 : 0), 1};
  }

 private:
  bool is_used_ = false;
  bool red_is_lowest_ = false;
  bool flag_means_own_ = true;
  bool zero_is_black_ = false;
  std::array<float, 4> shared_ = {1, 1, 1, 1};
};

/// The bits of a position, and a number for what else its facet gives it: the spare bytes, or with
/// normals the first facet of the block that has the same of both.
using Corner = std::array<uint32_t, 4>;

uint64_t hashCorner(const Corner& corner) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(corner);
  return mixHash(mixHash(1, halves[0]), halves[1]);
}

bool isSame(const Corner& a, const Corner& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

struct Block {
  Array<Corner> vertices;   ///< In order of first use. A few are there twice.
  Array<uint32_t> numbers;  ///< Of those in the mesh.
  uint8_t spares = 0;       ///< Palette::Seen.
};

Corner cornerOf(const Facet::Vector& vector, uint32_t last) {
  const auto words = std::bit_cast<std::array<uint32_t, 3>>(vector);
  return {words[0], words[1], words[2], last};
}

/// Fills `indices` with places in the block's vertices.
void weldBlock(std::span<const Facet> facets, bool with_normals, uint32_t* indices, Block& block) {
  static_assert(3 * kBlockFacets <= UINT16_MAX);
  const int shift = 64 - static_cast<int>(std::bit_width(2 * facets.size() | 255));
  Array<uint16_t> latest(size_t{1} << (64 - shift), 0);        // The last vertex with each hash.
  Array<uint16_t> alike(with_normals ? latest.size() : 0, 0);  // Likewise for facets.
  block.vertices.resize(3 * facets.size());
  Corner* const vertices = block.vertices.data();
  uint32_t count = 0;
  uint32_t spares = 0;
  for (uint32_t f = 0; f < facets.size(); ++f) {
    const Facet& facet = facets[f];
    spares |= Palette::kindOf(spareOf(facet));
    uint32_t rest = spareOf(facet);
    if (with_normals) {
      const Corner own = cornerOf(facet.normal, rest);
      uint16_t& other = alike[hashCorner(own) >> shift];
      const bool same = isSame(cornerOf(facets[other].normal, spareOf(facets[other])), own);
      rest = other = static_cast<uint16_t>(choose(same, other, f));
    }
    for (const Facet::Vector& position : facet.corners) {
      const Corner corner = vertices[count] = cornerOf(position, rest);
      uint16_t& entry = latest[hashCorner(corner) >> shift];
      const uint32_t own = choose(isSame(vertices[entry], corner), entry, count);
      *indices++ = entry = static_cast<uint16_t>(own);
      count += own == count ? 1 : 0;
    }
  }
  block.vertices.resize(count);
  block.spares |= spares;
}

/// Gives equal corners one number.
class VertexTable {
 public:
  explicit VertexTable(size_t expected) : slots_(expected * 3 / 2 + kMostProbes, 0) {
    positions.reserve(3 * expected);
    spares.reserve(expected);
  }

  void number(Block& block) {
    const std::span<const Corner> vertices = block.vertices;
    size_t count = spares.size();
    if (5 * (count + vertices.size()) > 4 * slots_.size()) grow(2 * (count + vertices.size()));
    positions.resize(3 * (count + vertices.size()));
    spares.resize(count + vertices.size());
    block.numbers.resize(vertices.size());
    for (size_t i = 0; i < vertices.size(); ++i) {
      const Corner& ahead = vertices[std::min(i + kLookAhead, vertices.size() - 1)];
      MESHBAKE_PREFETCH(&slots_[homeOf(hashCorner(ahead))]);
      const uint64_t hash = hashCorner(vertices[i]);
      uint64_t* const slot = find(hash, [&](size_t v) {
        const auto bits = [&](size_t k) { return std::bit_cast<uint32_t>(positions[3 * v + k]); };
        return vertices[i] == Corner{bits(0), bits(1), bits(2), spares[v]};
      });
      if (*slot == 0) {
        std::memcpy(&positions[3 * count], &vertices[i], sizeof(Facet::Vector));
        spares[count] = static_cast<uint16_t>(vertices[i][3]);
        *slot = (hash & ~uint64_t{UINT32_MAX}) | ++count;
      }
      block.numbers[i] = static_cast<uint32_t>(*slot) - 1;
    }
    positions.resize(3 * count);
    spares.resize(count);
  }

  // Per vertex.
  Array<float> positions;
  Array<uint16_t> spares;

 private:
  static constexpr size_t kLookAhead = 24;
  /// A search that goes further makes a second vertex, which bake() welds. So none is slow.
  static constexpr size_t kMostProbes = 256;

  [[nodiscard]] size_t homeOf(uint64_t hash) const {
    return (hash >> 32) * std::min<uint64_t>(slots_.size() - kMostProbes, UINT32_MAX) >> 32;
  }

  /// The slot of the vertex that matches, or an empty one.
  uint64_t* find(uint64_t hash, const auto& matches) {
    uint64_t* slot = &slots_[homeOf(hash)];
    for (const uint64_t* last = slot + kMostProbes - 1; slot != last; ++slot) {
      if (*slot == 0 || ((*slot ^ hash) >> 32 == 0 && matches(static_cast<uint32_t>(*slot) - 1)))
        return slot;
    }
    *slot = 0;
    return slot;
  }

  void grow(size_t size) {
    for (const uint64_t slot : std::exchange(slots_, Array<uint64_t>(size + kMostProbes, 0))) {
      if (slot != 0) *find(slot, [](size_t /*vertex*/) { return false; }) = slot;
    }
  }

  Array<uint64_t> slots_;  ///< The upper half of a hash, above a vertex's number from 1; or 0.
};

Array<Facet> readBlock(size_t block, size_t count, const FacetSource& source) {
  Array<Facet> facets(std::min(kBlockFacets, count - block * kBlockFacets));
  source(block * kBlockFacets, facets);
  return facets;
}

void addColors(const Palette& palette, std::span<const uint16_t> spares, Mesh& mesh) {
  Array<float> colors(4 * spares.size());
  parallelBlocks(spares.size(), kBlockFacets, [&](size_t begin, size_t end) {
    for (size_t v = begin; v < end; ++v)
      std::ranges::copy(palette.colorOf(spares[v]), &colors[4 * v]);
  });
  mesh.attributes.push_back({MB_COLOR, 0, std::move(colors)});
}

/// Only the facets of a flat face share vertices, so blocks share none; bake() welds those. Each is
/// read once to count its vertices, and once more to copy them.
void weldWithNormals(const FacetSource& source, std::string_view header, Mesh& mesh) {
  const size_t count = mesh.triangleCount();
  std::vector<uint32_t> starts(divideUp(count, kBlockFacets) + 1);
  std::atomic<uint8_t> seen = 0;
  parallelFor(starts.size() - 1, [&](size_t b) {
    Block block;
    weldBlock(readBlock(b, count, source), true, &mesh.indices[3 * kBlockFacets * b], block);
    starts[b + 1] = static_cast<uint32_t>(block.vertices.size());
    seen |= block.spares;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Palette palette(header, seen);
  mesh.positions.resize(size_t{3} * starts.back());
  Array<float> normals(mesh.positions.size());
  Array<uint16_t> spares(palette.isUsed() ? starts.back() : 0);
  parallelFor(starts.size() - 1, [&](size_t b) {
    uint32_t* index = &mesh.indices[3 * kBlockFacets * b];
    for (const Facet& facet : readBlock(b, count, source)) {
      for (const Facet::Vector& position : facet.corners) {
        const size_t vertex = *index++ += starts[b];
        std::memcpy(&mesh.positions[3 * vertex], &position, sizeof position);
        std::memcpy(&normals[3 * vertex], &facet.normal, sizeof facet.normal);
        if (!spares.empty()) spares[vertex] = spareOf(facet);
      }
    }
  });
  mesh.attributes.push_back({MB_NORMAL, 0, std::move(normals)});
  if (palette.isUsed()) addColors(palette, spares, mesh);
}

void weldByPosition(const FacetSource& source, std::string_view header, Mesh& mesh) {
  const size_t count = mesh.triangleCount();
  // A closed surface has half as many vertices as triangles.
  VertexTable table(count / 2 + count / 16 + std::min(count, 3 * kBlockFacets));
  const size_t block_count = divideUp(count, kBlockFacets);
  const size_t wave = std::min<size_t>(block_count, size_t{4} * threadCount());
  std::vector<Block> blocks(2 * wave);
  const auto indices_of = [&](size_t b) {
    const size_t first = b * kBlockFacets;
    return std::span(mesh.indices).subspan(3 * first, 3 * std::min(kBlockFacets, count - first));
  };
  // While one thread numbers a wave of blocks, the others finish the wave before and read the next.
  for (size_t first = 0; first < block_count + 2 * wave; first += wave) {
    parallelFor(1 + wave, [&](size_t task) {
      if (task == 0) {
        for (size_t b = first - std::min(first, wave); b < std::min(first, block_count); ++b)
          table.number(blocks[b % blocks.size()]);
        return;
      }
      const size_t b = first + task - 1;
      Block& block = blocks[b % blocks.size()];
      if (b >= blocks.size() && b - blocks.size() < block_count) {
        for (uint32_t& index : indices_of(b - blocks.size())) index = block.numbers[index];
      }
      if (b >= block_count) return;
      weldBlock(readBlock(b, count, source), false, indices_of(b).data(), block);
    });
  }
  mesh.positions = std::move(table.positions);
  uint8_t seen = 0;
  for (const Block& block : blocks) seen |= block.spares;
  if (const Palette palette(header, seen); palette.isUsed()) addColors(palette, table.spares, mesh);
}

}  // namespace

bool hasNormals(size_t count, const FacetSource& source) {
  std::atomic<bool> found = false;
  parallelFor(divideUp(count, kBlockFacets), [&](size_t block) {
    if (found) return;
    bool any = false;
    for (const Facet& facet : readBlock(block, count, source)) {
      const auto normal = std::bit_cast<std::array<float, 3>>(facet.normal);
      any |= std::abs(normal[0]) + std::abs(normal[1]) + std::abs(normal[2]) > 0;
    }
    if (any) found = true;
  });
  return found;
}

Mesh makeMesh(size_t count, const FacetSource& source, bool with_normals, std::string_view header) {
  Mesh mesh;
  mesh.indices.resize(3 * count);
  (with_normals ? weldWithNormals : weldByPosition)(source, header, mesh);
  return mesh;
}

}  // namespace meshbake::import::stl
