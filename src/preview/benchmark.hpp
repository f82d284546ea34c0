#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "preview/vulkan/renderer.hpp"

namespace meshbake::preview {

/// The most triangles to draw at full detail for comparison. They stay within kMaxFrameMeshlets
/// even at 20 triangles a meshlet.
inline constexpr uint64_t kMostFullDetail = 1'250'000'000;

/// Means over the stops of cameraTour(). A stop's time is the least of a few frames, between which
/// the camera turns a little.
struct TourTime {
  double outside_milliseconds = 0, inside_milliseconds = 0;  ///< On the GPU.
  double worst_milliseconds = 0;                             ///< At the slowest stop.
  double jump_milliseconds = 0;  ///< For the frame that follows one of the stop before.
  double cpu_milliseconds = 0;
  double triangles = 0;  ///< Of the meshlets that are drawn.
  // The most of any stop.
  uint64_t gpu_bytes = 0;
  float pixel_error = 0;

  [[nodiscard]] double milliseconds() const {
    return (outside_milliseconds + inside_milliseconds) / 2;
  }
};

/// Times frames of one model with GPU timestamps.
class Benchmark {
 public:
  /// Throws Error of kind kNoDevice if the device has no timestamps.
  Benchmark(const Device& device, const Model& model, Size size);

  struct Trial {
    const char* name;  ///< What it adds to the one before.
    Settings settings;
  };
  /// The plain indexed draws, then each path that the device has, with one more technique each
  /// time. All else is as in `base`.
  [[nodiscard]] std::vector<Trial> trials(Settings base) const;

  /// The tour replaces the settings' camera and size.
  TourTime time(const Settings& settings);

  struct FullDetail {
    TourTime time;
    ImageDifference difference;  ///< From the pictures with LOD; the mean over the tour.
  };
  FullDetail compareWithFullDetail(const Settings& settings);

 private:
  Settings at(const TourStop& stop, Settings settings) const;
  void addStop(const TourStop& stop, const Settings& settings, TourTime& sum);

  const Adapter& adapter_;
  const Model& model_;
  Renderer renderer_;
  Size size_;
  std::vector<TourStop> tour_;
};

/// On the device's best path, with no occlusion culling and no compute rasterizer, so that the
/// meshlets decide the time. A GPU gets copies of the scene to make 20 million triangles, at 1080p.
TourTime timePack(const Device& device, std::span<const uint8_t> pack);

/// The triangles of level 0, each counted once for every instance of its mesh.
uint64_t instancedTriangles(const Model& model);

}  // namespace meshbake::preview
