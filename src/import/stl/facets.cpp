// A file is three times the size of its mesh, so it is never held: blocks of it are read once to
// find their vertices, and once more to copy those.

#include "import/stl/facets.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "base/geometry.hpp"
#include "base/parallel.hpp"

namespace meshbake::import::stl {
namespace {

/// A block and its table stay in a core's cache. Blocks share no vertices; bake() welds those.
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

struct BlockSurvey {
  uint32_t vertex_count = 0;
  bool has_normals = false;
  uint8_t spares = 0;  ///< Palette::Seen.
};

uint64_t hashVector(uint64_t hash, const Facet::Vector& vector) {
  const auto words = std::bit_cast<std::array<uint32_t, 3>>(vector);
  return mixHash(mixHash(hash, uint64_t{words[0]} << 32 | words[1]), words[2]);
}

/// Numbers the block's vertices from 0, in order of first use.
BlockSurvey weldBlock(std::span<const Facet> facets, uint32_t* indices) {
  static_assert(3 * kBlockFacets <= UINT16_MAX);
  const int bits = static_cast<int>(std::bit_width(2 * facets.size()));
  std::vector<uint16_t> latest(size_t{1} << bits);  // The last corner with each hash.
  const auto equal = [](const auto& a, const auto& b) {
    return std::memcmp(&a, &b, sizeof a) == 0;
  };
  BlockSurvey survey;
  uint16_t corner = 0;
  for (const Facet& facet : facets) {
    const auto normal = std::bit_cast<std::array<float, 3>>(facet.normal);
    survey.has_normals |= std::abs(normal[0]) + std::abs(normal[1]) + std::abs(normal[2]) > 0;
    survey.spares |= Palette::kindOf(spareOf(facet));
    const uint64_t facet_hash = hashVector(spareOf(facet), facet.normal);
    for (const Facet::Vector& position : facet.corners) {
      const uint16_t other =
          std::exchange(latest[hashVector(facet_hash, position) >> (64 - bits)], corner);
      const Facet& owner = facets[other / 3];
      const bool same = other != corner && equal(owner.corners[other % 3], position) &&
                        equal(owner.normal, facet.normal) && equal(owner.spare, facet.spare);
      indices[corner++] = same ? indices[other] : survey.vertex_count++;
    }
  }
  return survey;
}

}  // namespace

Mesh makeMesh(size_t count, const FacetSource& source, std::string_view header) {
  const auto for_each_block = [&](const auto& body) {
    parallelBlocks(count, kBlockFacets, [&](size_t begin, size_t end) {
      Array<Facet> facets(end - begin);
      source(begin, facets);
      body(begin / kBlockFacets, facets, 3 * begin);
    });
  };
  Mesh mesh;
  mesh.indices.resize(3 * count);
  std::vector<BlockSurvey> surveys(divideUp(count, kBlockFacets));
  for_each_block([&](size_t block, std::span<const Facet> facets, size_t corner) {
    surveys[block] = weldBlock(facets, &mesh.indices[corner]);
  });

  BlockSurvey whole;
  std::vector<uint32_t> starts;
  for (const BlockSurvey& survey : surveys) {
    starts.push_back(whole.vertex_count);
    whole.vertex_count += survey.vertex_count;
    whole.has_normals |= survey.has_normals;
    whole.spares |= survey.spares;
  }
  const Palette palette(header, whole.spares);
  const auto add = [&](MbSemantic semantic) {
    Array<float> values(size_t{whole.vertex_count} * mbComponentCount(semantic));
    return mesh.attributes.emplace_back(semantic, 0, std::move(values)).values.data();
  };
  mesh.positions.resize(size_t{whole.vertex_count} * 3);
  float* normals = whole.has_normals ? add(MB_NORMAL) : nullptr;  // Many tools write only zeros.
  float* colors = palette.isUsed() ? add(MB_COLOR) : nullptr;

  for_each_block([&](size_t block, std::span<const Facet> facets, size_t corner) {
    for (const Facet& facet : facets) {
      const std::array<float, 4> color =
          colors != nullptr ? palette.colorOf(spareOf(facet)) : std::array<float, 4>();
      for (const Facet::Vector& position : facet.corners) {
        const size_t vertex = mesh.indices[corner++] += starts[block];
        std::memcpy(&mesh.positions[3 * vertex], &position, sizeof position);
        if (normals != nullptr)
          std::memcpy(normals + 3 * vertex, &facet.normal, sizeof facet.normal);
        if (colors != nullptr) std::memcpy(colors + 4 * vertex, &color, sizeof color);
      }
    }
  });
  return mesh;
}

}  // namespace meshbake::import::stl
