#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "preview/vulkan/renderer.hpp"

namespace meshbake::preview {

/// Means over the stops of cameraTour(). A stop's time is the least of a few frames.
struct TourTime {
  double outside_milliseconds = 0, inside_milliseconds = 0;  ///< On the GPU.
  double worst_milliseconds = 0;                             ///< At the slowest stop.
  double cpu_milliseconds = 0;
  double triangles = 0;  ///< Those that reach the rasterizer.

  [[nodiscard]] double milliseconds() const {
    return (outside_milliseconds + inside_milliseconds) / 2;
  }
};

/// Times frames of one model with GPU timestamps.
class Benchmark {
 public:
  /// Throws Error of kind kNoDevice if the device has no timestamps.
  Benchmark(const Device& device, const Model& model, Size size);

  /// The plain indexed draws, then each path that the device has, with one more kind of culling
  /// each time. All else is as in `base`.
  [[nodiscard]] std::vector<Settings> variants(Settings base) const;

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
  Renderer renderer_;
  Size size_;
  std::vector<TourStop> tour_;
};

/// On the device's best path. A GPU gets copies of the scene to make 20 million triangles, at
/// 1080p.
TourTime timePack(const Device& device, std::span<const uint8_t> pack);

/// The triangles of level 0, each counted once for every instance of its mesh.
uint64_t instancedTriangles(const Model& model);

}  // namespace meshbake::preview
