// The three steps of shaders/shading.h. An oversampled picture has 2 by 2 samples in each pixel;
// as with a GPU's multisampling, a triangle is shaded once for all that it has of them.

#include "preview/rasterizer.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <tuple>

#include "base/parallel.hpp"
#include "preview/look.hpp"
#include "preview/scan.hpp"

namespace meshbake::preview {
namespace {

using glm::vec2;
using glm::vec3;

constexpr auto kRelaxed = std::memory_order_relaxed;

/// A sample is nearness above the meshlet's number and the triangle, or 0. The largest wins, in
/// whatever order the threads come.
constexpr int kTriangleBits = 8;
constexpr int kIdBits = kTriangleBits + std::bit_width(kMaxFrameMeshlets);
constexpr uint64_t kIdMask = (uint64_t{1} << kIdBits) - 1;

uint64_t sampleOf(const DrawnMeshlet& meshlet, const Fragment& fragment) {
  const uint64_t nearness = uint64_t{std::bit_cast<uint32_t>(fragment.nearness)} << 33;
  return (nearness & ~kIdMask) | uint64_t{meshlet.number} << kTriangleBits | fragment.triangle;
}

template <class Word>
void raise(Word& word, Word value) {
  const std::atomic_ref shared_word(word);
  Word old = shared_word.load(kRelaxed);
  while (value > old && !shared_word.compare_exchange_weak(old, value, kRelaxed)) {
  }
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

/// Shades the samples of one tile, in which few meshlets take turns.
class SampleShader {
 public:
  SampleShader(const MeshletList& meshlets, const Materials& materials, const shading::Look& look)
      : meshlets_(meshlets), materials_(materials), look_(look), open_(kOpenMeshlets) {
    numbers_.fill(MB_NONE);
  }

  vec3 shade(uint64_t sample, vec2 pixel) {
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
                      it.triangles[sample % (1 << kTriangleBits)], pixel);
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
  const shading::Look& look_;
  std::array<uint32_t, kOpenMeshlets> numbers_;
  Array<Open> open_;
  size_t opened_ = 0;
};

class Canvas {
 public:
  Canvas(const Model& model, const Settings& settings)
      : materials_(model.materials()),
        meshlets_(model, settings),
        look_(lookOf(settings)),
        size_(settings.size),
        span_(settings.oversampling),
        scanner_(settings, {0, 0}, {size_.width, size_.height}),
        samples_(size_t{size_.width} * size_.height),
        veils_(size_.height) {
    parallelBlocks(size_.height, kTileSide, [&](size_t begin, size_t end) {
      std::fill_n(&samples_[begin * size_.width], (end - begin) * size_.width, 0);
    });
  }

  Tally drawSolids() {
    std::atomic<uint64_t> meshlets = 0;
    std::atomic<uint64_t> triangles = 0;
    meshlets_.forEach([&](const DrawnMeshlet& meshlet) {
      meshlets.fetch_add(1, kRelaxed);
      triangles.fetch_add(meshlet.triangleCount(), kRelaxed);
      if (shading::hasVeil(look_.view, meshlet.material().flags)) has_veils_.store(true, kRelaxed);
      if (shading::hasSolids(look_.view)) drawSolid(meshlet);
    });
    return {meshlets, triangles};
  }

  void drawVeils() {
    if (!has_veils_) return;
    meshlets_.forEach([&](const DrawnMeshlet& meshlet) {
      if (shading::hasVeil(look_.view, meshlet.material().flags)) drawVeil(meshlet);
    });
  }

  [[nodiscard]] Image finish() const {
    Image image({size_.width / span_, size_.height / span_});
    const auto [width, height] = image.size;
    shading::Look look = look_;
    look.half_size /= look.oversampling;
    look.focal_length /= std::exchange(look.oversampling, 1);
    parallelBlocks(height, kTileSide, [&](size_t top, size_t bottom) {
      SampleShader shader(meshlets_, materials_, look);
      for (uint32_t left = 0; left < width; left += kTileSide) {
        for (uint32_t y = top; y < bottom; ++y) {
          for (uint32_t x = left; x < std::min(left + kTileSide, width); ++x) {
            image.pixels[size_t{y} * width + x] = finishPixel(shader, x, y);
          }
        }
      }
    });
    return image;
  }

 private:
  static constexpr uint32_t kTileSide = 16;

  /// Made when a fragment first falls into it, since most pictures have little glass.
  struct VeilRow {
    std::once_flag is_made;
    Array<shading::Veil> veils;
  };

  uint64_t& sampleAt(const Fragment& fragment) {
    return samples_[size_t{fragment.y} * size_.width + fragment.x];
  }

  void drawSolid(const DrawnMeshlet& meshlet) {
    const shading::Material& material = meshlet.material();
    const bool is_tested = shading::needsAlphaTest(look_.view, material.flags);
    TriangleFetcher triangles;
    triangles.open(meshlet);
    scanner_.scan(meshlet, isMirrored(meshlet.facts()), [&](const Fragment& fragment) {
      const uint64_t sample = sampleOf(meshlet, fragment);
      if (is_tested && (sample < std::atomic_ref(sampleAt(fragment)).load(kRelaxed) ||
                        !isSolidAt(look_, materials_, material, triangles[fragment.triangle],
                                   centerOf(fragment)))) {
        return;
      }
      raise(sampleAt(fragment), sample);
    });
  }

  void drawVeil(const DrawnMeshlet& meshlet) {
    const shading::Material& material = meshlet.material();
    const shading::MeshletFacts facts = meshlet.facts();
    TriangleFetcher triangles;
    triangles.open(meshlet);
    scanner_.scan(meshlet, isMirrored(facts), [&](const Fragment& fragment) {
      const uint64_t sample = sampleOf(meshlet, fragment);
      if ((sample | kIdMask) < sampleAt(fragment) || sample == sampleAt(fragment)) return;
      const shading::Veil veil = veilAt(look_, materials_, material, facts,
                                        triangles[fragment.triangle], centerOf(fragment));
      if (veil.sum.w == 0) return;
      VeilRow& row = veils_[fragment.y];
      std::call_once(row.is_made, [&] { row.veils.resize(size_.width, shading::Veil{}); });
      shading::Veil& all = row.veils[fragment.x];
      for (int i = 0; i < 4; ++i) {
        raise(all.nearest[i], veil.nearest[i]);
        if (veil.sum[i] != 0) std::atomic_ref(all.sum[i]).fetch_add(veil.sum[i], kRelaxed);
      }
    });
  }

  Pixel finishPixel(SampleShader& shader, uint32_t x, uint32_t y) const {
    const uint32_t count = span_ * span_;
    const auto place = [&](uint32_t i) { return glm::uvec2(x * span_ + i % 2, y * span_ + i / 2); };
    std::array<uint64_t, 4> samples{};
    for (uint32_t i = 0; i < count; ++i)
      samples[i] = samples_[size_t{place(i).y} * size_.width + place(i).x];
    if (samples == decltype(samples){} && !has_veils_) return kBackground;

    const auto are_alike = [&](uint32_t i, uint32_t j) {
      return samples[j] != 0 && ((samples[i] ^ samples[j]) & kIdMask) == 0;
    };
    std::array<vec3, 4> solids;
    vec3 sum(0);
    for (uint32_t i = 0; i < count; ++i) {
      uint32_t first = 0;
      while (first < i && !are_alike(i, first)) ++first;
      if (samples[i] == 0) {
        solids[i] = shading::kBackgroundColor;
      } else if (first < i) {
        solids[i] = solids[first];
      } else {
        vec3 centroid(0);
        for (uint32_t j = i; j < count; ++j) {
          if (are_alike(i, j)) centroid += vec3(vec2(place(j)) + 0.5F, span_);
        }
        solids[i] = shader.shade(samples[i], vec2(centroid) / centroid.z);
      }
      const Array<shading::Veil>& veils = veils_[place(i).y].veils;
      sum += veils.empty() ? solids[i] : finalColor(look_.view, veils[place(i).x], solids[i]);
    }
    return pixelOf(sum / static_cast<float>(count));
  }

  const Materials& materials_;
  MeshletList meshlets_;
  shading::Look look_;
  Size size_;
  uint32_t span_;  ///< Samples along a pixel: 1 or 2.
  Scanner scanner_;
  Array<uint64_t> samples_;
  std::vector<VeilRow> veils_;
  std::atomic<bool> has_veils_ = false;
};

}  // namespace

Image rasterize(const Model& model, const Settings& settings, Tally* drawn) {
  Canvas canvas(model, settings);
  const Tally tally = canvas.drawSolids();
  if (drawn != nullptr) *drawn = tally;
  canvas.drawVeils();
  return canvas.finish();
}

std::optional<PickedMeshlet> pick(const Model& model, const Settings& settings, uint32_t x,
                                  uint32_t y) {
  const MeshletList meshlets(model, settings, glm::uvec2(x, y));
  const Scanner scanner(settings, {x, y}, {x + 1, y + 1});
  const shading::Look look = lookOf(settings);
  uint64_t nearest = 0;
  meshlets.forEach([&](const DrawnMeshlet& meshlet) {
    const shading::Material& material = meshlet.material();
    // Glass can be picked, but not the gaps between leaves.
    const bool has_gaps = shading::needsAlphaTest(look.view, material.flags & shading::kMasked);
    scanner.scan(meshlet, isMirrored(meshlet.facts()), [&](const Fragment& fragment) {
      if (!has_gaps || isSolidAt(look, model.materials(), material,
                                 meshlet.triangle(fragment.triangle), centerOf(fragment))) {
        raise(nearest, sampleOf(meshlet, fragment));
      }
    });
  });
  if (nearest == 0) return std::nullopt;
  const DrawnMeshlet meshlet = meshlets.at((nearest & kIdMask) >> kTriangleBits);
  return PickedMeshlet{model.placements()[meshlet.placement], meshlet.facts(),
                       meshlet.vertexCount(), meshlet.triangleCount(), meshlet.bounds()};
}

}  // namespace meshbake::preview
