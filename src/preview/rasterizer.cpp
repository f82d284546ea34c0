// The three steps of shaders/shading.h, tile by tile, so that the samples stay in the cache. An
// oversampled picture has 2 by 2 samples in each pixel; as with a GPU's multisampling, a triangle
// is shaded once for all that it has of them.

#include "preview/rasterizer.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "base/parallel.hpp"
#include "preview/look.hpp"
#include "preview/scan.hpp"

namespace meshbake::preview {
namespace {

using glm::vec2;
using glm::vec3;

/// In samples. Smaller tiles would each transform the same meshlets again.
constexpr uint32_t kTileSide = 128;

/// A sample is nearness above the meshlet's number and the triangle, or 0. The largest wins.
constexpr int kTriangleBits = 8;
constexpr int kIdBits = kTriangleBits + std::bit_width(kMaxFrameMeshlets);
constexpr uint64_t kIdMask = (uint64_t{1} << kIdBits) - 1;

uint64_t sampleOf(float nearness) {
  return uint64_t{std::bit_cast<uint32_t>(nearness)} << 33 & ~kIdMask;
}

uint64_t sampleOf(const DrawnMeshlet& meshlet, const Fragment& fragment) {
  return sampleOf(fragment.nearness) | uint64_t{meshlet.number} << kTriangleBits |
         fragment.triangle;
}

bool isMirrored(const shading::MeshletFacts& facts) {
  return (facts.flags & shading::kFactMirrored) != 0;
}

vec2 centerOf(const Fragment& fragment) {
  return vec2(fragment.x, fragment.y) + 0.5F;
}

/// Fetches each of a meshlet's vertices at most once.
class TriangleFetcher {
 public:
  void open(const DrawnMeshlet& meshlet) {
    meshlet_ = meshlet;
    has_vertex_.fill(false);
    last_ = MB_NONE;
  }

  [[nodiscard]] const DrawnMeshlet& meshlet() const { return meshlet_; }

  const shading::Triangle& operator[](uint32_t triangle) {
    if (std::exchange(last_, triangle) != triangle) {
      const glm::uvec3 local = meshlet_.corners(triangle);
      triangle_ = {vertex(local.x), vertex(local.y), vertex(local.z)};
    }
    return triangle_;
  }

 private:
  const shading::Vertex& vertex(uint32_t index) {
    if (!std::exchange(has_vertex_[index], true)) vertices_[index] = meshlet_.vertex(index);
    return vertices_[index];
  }

  DrawnMeshlet meshlet_;
  std::array<bool, 256> has_vertex_;
  std::array<shading::Vertex, 256> vertices_;
  uint32_t last_;
  shading::Triangle triangle_;
};

/// Shades neighbouring samples, among which few meshlets take turns.
class SampleShader {
 public:
  SampleShader(const MeshletList& meshlets, const Materials& materials, const shading::Look& look)
      : meshlets_(meshlets), materials_(materials), look_(look), open_(kOpenMeshlets) {
    numbers_.fill(MB_NONE);
    // One colour stands for several samples. A texture filtered for one of them would shimmer, and
    // for the whole pixel it would be blurred, so this shades a picture of a size between.
    scale_ = 1 / std::sqrt(look.oversampling);
    look_.half_size *= scale_;
    look_.focal_length *= scale_;
    look_.oversampling *= scale_;
  }

  /// `place` counts samples.
  vec3 shade(uint64_t sample, vec2 place) {
    const auto number = static_cast<uint32_t>((sample & kIdMask) >> kTriangleBits);
    size_t slot = std::ranges::find(numbers_, number) - numbers_.begin();
    if (slot == kOpenMeshlets) {
      slot = opened_++ % kOpenMeshlets;
      numbers_[slot] = number;
      const DrawnMeshlet meshlet = meshlets_.at(number);
      open_[slot].triangles.open(meshlet);
      open_[slot].facts = meshlet.facts();
      open_[slot].material = &meshlet.material();
    }
    Open& it = open_[slot];
    return shadePixel(look_, materials_, *it.material, it.facts,
                      it.triangles[sample % (1 << kTriangleBits)], place * scale_);
  }

 private:
  static constexpr size_t kOpenMeshlets = 8;
  struct Open {
    TriangleFetcher triangles;
    shading::MeshletFacts facts;
    const shading::Material* material;
  };

  const MeshletList& meshlets_;
  const Materials& materials_;
  shading::Look look_;
  float scale_;
  std::array<uint32_t, kOpenMeshlets> numbers_;
  Array<Open> open_;
  size_t opened_ = 0;
};

/// The meshlets that are drawn, by the tiles that they may cover.
class TileLists {
 public:
  struct Entry {
    Reach reach;
    uint32_t number;
  };

  TileLists(const MeshletList& meshlets, const Settings& settings)
      : reaches_(meshlets.size()), rows_(divideUp(settings.size.height, kTileSide)) {
    const Scanner scanner(settings, {0, 0}, {settings.size.width, settings.size.height});
    std::vector<uint16_t> triangles(meshlets.size());
    meshlets.forEach([&](const DrawnMeshlet& meshlet) {
      reaches_[meshlet.number] = scanner.reach(meshlet);
      triangles[meshlet.number] = meshlet.triangleCount();
    });
    for (uint32_t number = 0; number < meshlets.size(); ++number) {
      drawn_.meshlets += triangles[number] > 0 ? 1 : 0;
      drawn_.triangles += triangles[number];
      const Reach& it = reaches_[number];
      if (it.first.x >= it.end.x || it.first.y >= it.end.y) continue;
      for (size_t y = it.first.y / kTileSide; y * kTileSide < it.end.y; ++y)
        rows_[y].push_back(number);
    }
  }

  [[nodiscard]] Tally drawn() const { return drawn_; }

  /// From near to far.
  [[nodiscard]] std::vector<Entry> at(glm::uvec2 tile) const {
    std::vector<Entry> entries;
    for (const uint32_t number : rows_[tile.y]) {
      const Reach& it = reaches_[number];
      if (it.first.x / kTileSide <= tile.x && tile.x * kTileSide < it.end.x)
        entries.push_back({it, number});
    }
    std::ranges::sort(entries, std::greater(), [](const Entry& it) { return it.reach.nearness; });
    return entries;
  }

 private:
  std::vector<Reach> reaches_;
  std::vector<std::vector<uint32_t>> rows_;
  Tally drawn_;
};

class Tile {
 public:
  Tile(const MeshletList& meshlets, const Materials& materials, const Settings& settings,
       glm::uvec2 tile)
      : meshlets_(meshlets),
        materials_(materials),
        look_(lookOf(settings)),
        span_(settings.oversampling),
        first_(tile * kTileSide),
        end_(min(first_ + kTileSide, glm::uvec2(settings.size.width, settings.size.height))),
        scanner_(settings, first_, end_) {}

  void draw(std::span<const TileLists::Entry> entries) {
    std::vector<const TileLists::Entry*> veiled;
    for (const TileLists::Entry& entry : entries) {
      if (isHidden(entry.reach)) continue;
      const DrawnMeshlet meshlet = meshlets_.at(entry.number);
      const shading::Material& material = meshlet.material();
      if (shading::hasVeil(look_.view, material.flags)) veiled.push_back(&entry);
      const bool is_tested = shading::needsAlphaTest(look_.view, material.flags);
      if (!shading::hasSolids(look_.view) ||
          (is_tested && material.base_color.a < material.solid_alpha)) {
        may_be_veiled_.set();
      } else if (is_tested) {
        drawTested(meshlet);
      } else {
        drawOpaque(meshlet);
      }
    }
    for (const TileLists::Entry* entry : veiled) {
      if (may_be_veiled_.any() && !isHidden(entry->reach)) drawVeil(meshlets_.at(entry->number));
    }
  }

  void finish(Image& image) const {
    constexpr uint32_t kStripPixels = 8;  // Narrow strips keep to few meshlets at a time.
    SampleShader shader(meshlets_, materials_, look_);
    const glm::uvec2 first = first_ / span_;
    const glm::uvec2 end = end_ / span_;
    for (uint32_t left = first.x; left < end.x; left += kStripPixels) {
      for (uint32_t y = first.y; y < end.y; ++y) {
        for (uint32_t x = left; x < std::min(left + kStripPixels, end.x); ++x) {
          image.pixels[size_t{y} * image.size.width + x] =
              finishPixel(shader, glm::uvec2(x, y) * span_);
        }
      }
    }
  }

 private:
  static size_t indexOf(const auto& place) {
    return place.y % kTileSide * kTileSide + place.x % kTileSide;
  }

  [[nodiscard]] bool isHidden(const Reach& reach) const {
    const uint64_t nearest = sampleOf(reach.nearness) | kIdMask;
    const glm::uvec2 first = max(first_, glm::uvec2(reach.first));
    const glm::uvec2 end = min(end_, glm::uvec2(reach.end));
    for (uint32_t y = first.y; y < end.y; ++y) {
      const std::span row(&samples_[indexOf(glm::uvec2(first.x, y))], end.x - first.x);
      if (std::ranges::any_of(row, [&](uint64_t sample) { return sample <= nearest; }))
        return false;
    }
    return true;
  }

  void drawOpaque(const DrawnMeshlet& meshlet) {
    scanner_.scan(meshlet, isMirrored(meshlet.facts()), [&](const Fragment& fragment) {
      uint64_t& sample = samples_[indexOf(fragment)];
      sample = std::max(sample, sampleOf(meshlet, fragment));
    });
  }

  void drawTested(const DrawnMeshlet& meshlet) {
    const shading::Material& material = meshlet.material();
    TriangleFetcher triangles;
    triangles.open(meshlet);
    scanner_.scan(meshlet, isMirrored(meshlet.facts()), [&](const Fragment& fragment) {
      const uint64_t ours = sampleOf(meshlet, fragment);
      uint64_t& sample = samples_[indexOf(fragment)];
      if ((ours | kIdMask) < sample) return;
      const float alpha =
          alphaAt(look_, materials_, material, triangles[fragment.triangle], centerOf(fragment));
      if (alpha >= material.solid_alpha) {
        sample = std::max(sample, ours);
      } else if (alpha > 0) {
        may_be_veiled_.set(indexOf(fragment));
      }
    });
  }

  void drawVeil(const DrawnMeshlet& meshlet) {
    const shading::Material& material = meshlet.material();
    const shading::MeshletFacts facts = meshlet.facts();
    TriangleFetcher triangles;
    triangles.open(meshlet);
    veils_.resize(samples_.size());
    scanner_.scan(meshlet, isMirrored(facts), [&](const Fragment& fragment) {
      const uint64_t ours = sampleOf(meshlet, fragment);
      const uint64_t solid = samples_[indexOf(fragment)];
      if (!may_be_veiled_[indexOf(fragment)] || (ours | kIdMask) < solid || ours == solid) return;
      const shading::Veil veil = veilAt(look_, materials_, material, facts,
                                        triangles[fragment.triangle], centerOf(fragment));
      shading::Veil& all = veils_[indexOf(fragment)];
      all = {max(all.nearest, veil.nearest), all.sum + veil.sum};
    });
  }

  /// `corner` is the pixel's first sample.
  Pixel finishPixel(SampleShader& shader, glm::uvec2 corner) const {
    const uint32_t count = span_ * span_;
    const auto place = [&](uint32_t i) { return corner + glm::uvec2(i % 2, i / 2); };
    std::array<uint64_t, 4> samples{};
    for (uint32_t i = 0; i < count; ++i) samples[i] = samples_[indexOf(place(i))];
    if ((samples[0] | samples[1] | samples[2] | samples[3]) == 0 && veils_.empty())
      return kBackground;

    std::array<vec3, 4> solids;
    solids.fill(shading::kBackgroundColor);
    vec3 sum(0);
    for (uint32_t i = 0; i < count; ++i) {
      if (const uint64_t sample = samples[i]; sample != 0) {
        uint32_t alike = 0;
        vec3 centroid(0);
        for (uint32_t j = i; j < count; ++j) {
          if (samples[j] == 0 || ((samples[j] ^ sample) & kIdMask) != 0) continue;
          alike |= 1U << j;
          centroid += vec3(vec2(place(j)) + 0.5F, 1);
          samples[j] = 0;
        }
        const vec3 color = shader.shade(sample, vec2(centroid) / centroid.z);
        for (; alike != 0; alike &= alike - 1) solids[std::countr_zero(alike)] = color;
      }
      sum +=
          veils_.empty() ? solids[i] : finalColor(look_.view, veils_[indexOf(place(i))], solids[i]);
    }
    return pixelOf(sum / static_cast<float>(count));
  }

  const MeshletList& meshlets_;
  const Materials& materials_;
  shading::Look look_;
  uint32_t span_;  ///< Samples along a pixel: 1 or 2.
  glm::uvec2 first_, end_;
  Scanner scanner_;
  std::vector<uint64_t> samples_ = std::vector<uint64_t>(size_t{kTileSide} * kTileSide);
  std::bitset<size_t{kTileSide} * kTileSide> may_be_veiled_;
  std::vector<shading::Veil> veils_;  ///< Empty if there is none.
};

}  // namespace

Image rasterize(const Model& model, const Settings& settings, Tally* drawn) {
  const MeshletList meshlets(model, settings);
  const TileLists lists(meshlets, settings);
  if (drawn != nullptr) *drawn = lists.drawn();
  const auto [width, height] = settings.size;
  Image image({width / settings.oversampling, height / settings.oversampling});
  std::ranges::fill(image.pixels, kBackground);
  const size_t columns = divideUp(width, kTileSide);
  parallelFor(columns * divideUp(height, kTileSide), [&](size_t i) {
    const glm::uvec2 place(i % columns, i / columns);
    const std::vector<TileLists::Entry> entries = lists.at(place);
    if (entries.empty()) return;
    Tile tile(meshlets, model.materials(), settings, place);
    tile.draw(entries);
    tile.finish(image);
  });
  return image;
}

std::optional<PickedMeshlet> pick(const Model& model, const Settings& settings, uint32_t x,
                                  uint32_t y) {
  const MeshletList meshlets(model, settings, glm::uvec2(x, y));
  const Scanner scanner(settings, {x, y}, {x + 1, y + 1});
  const shading::Look look = lookOf(settings);
  std::mutex mutex;
  uint64_t nearest = 0;
  meshlets.forEach([&](const DrawnMeshlet& meshlet) {
    const shading::Material& material = meshlet.material();
    // Glass can be picked, but not the gaps between leaves.
    const bool has_gaps = shading::needsAlphaTest(look.view, material.flags & shading::kMasked);
    scanner.scan(meshlet, isMirrored(meshlet.facts()), [&](const Fragment& fragment) {
      if (!has_gaps || isSolidAt(look, model.materials(), material,
                                 meshlet.triangle(fragment.triangle), centerOf(fragment))) {
        const std::scoped_lock lock(mutex);
        nearest = std::max(nearest, sampleOf(meshlet, fragment));
      }
    });
  });
  if (nearest == 0) return std::nullopt;
  const DrawnMeshlet meshlet = meshlets.at((nearest & kIdMask) >> kTriangleBits);
  return PickedMeshlet{model.placement(meshlet.placement), meshlet.facts(), meshlet.vertexCount(),
                       meshlet.triangleCount(), meshlet.bounds()};
}

}  // namespace meshbake::preview
