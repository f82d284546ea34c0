#include "preview/benchmark.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"
#include "preview/picture.hpp"

namespace meshbake::preview {

Benchmark::Benchmark(const Device& device, const Model& model, Size size)
    : adapter_(device.adapter()),
      model_(model),
      renderer_(device),
      size_(size),
      tour_(cameraTour(model.box(), size, adapter_.isSoftware() ? 2 : 8)) {
  if (adapter_.timestamp_bits == 0) {
    throw Error(ErrorKind::kNoDevice, adapter_.name + " lacks timestamps");
  }
}

std::vector<Benchmark::Trial> Benchmark::trials(Settings base) const {
  std::vector<Trial> all;
  const auto add = [&](const char* name, bool& technique) {
    technique = true;
    all.push_back({name, base});
  };
  for (const Path path : {Path::kIndexed, Path::kCluster, Path::kTask, Path::kMesh}) {
    if (usesMeshShaders(path) && !adapter_.abilities.mesh_shaders) continue;
    base.path = path;
    base.culling = kNoCulling;
    base.compute_rasterizer = false;
    all.push_back({"none", base});
    if (path == Path::kIndexed) continue;
    add("frustum", base.culling.frustum);
    add("+ cone", base.culling.cone);
    if (usesMeshShaders(path)) add("+ triangles", base.culling.triangles);
    add("+ occlusion", base.culling.occlusion);
    add("+ compute rasterizer", base.compute_rasterizer);
    all.push_back({"- occlusion", base});
    all.back().settings.culling.occlusion = false;
  }
  return all;
}

Settings Benchmark::at(const TourStop& stop, Settings settings) const {
  settings.camera = stop.camera;
  settings.size = size_;
  return settings;
}

void Benchmark::addStop(const TourStop& stop, const Settings& settings, TourTime& sum) {
  constexpr int kFrames = 3;
  constexpr double kLongMilliseconds = 20;  // One such frame says enough.
  constexpr double kTurn = 0.01;            // Radians a frame: a round in ten seconds at 60 Hz.
  const auto stops = static_cast<double>(tour_.size());
  Settings moving = at(stop, settings);
  sum.jump_milliseconds += renderer_.draw(moving, Counting::kOff).gpu_milliseconds / stops;
  double gpu = std::numeric_limits<double>::infinity();
  double cpu = gpu;
  for (int i = 0; i < kFrames && (i == 0 || gpu < kLongMilliseconds); ++i) {
    moving.camera.yaw += kTurn;
    const FrameStats frame = renderer_.draw(moving, Counting::kOff);
    gpu = std::min(gpu, frame.gpu_milliseconds);
    cpu = std::min(cpu, frame.cpu_milliseconds);
  }
  moving.camera.yaw += kTurn;
  const FrameStats counted = renderer_.draw(moving, Counting::kOn);
  sum.triangles += counted.drawn.triangles / stops;
  sum.pixel_error = std::max(sum.pixel_error, counted.pixel_error);
  sum.gpu_bytes = std::max(sum.gpu_bytes, counted.gpu_bytes);
  (stop.inside ? sum.inside_milliseconds : sum.outside_milliseconds) += gpu / (stops / 2);
  sum.worst_milliseconds = std::max(sum.worst_milliseconds, gpu);
  sum.cpu_milliseconds += cpu / stops;
}

TourTime Benchmark::time(const Settings& settings) {
  renderer_.setModel(model_);  // So that it holds only the memory that these settings need.
  // A frame that loads pages or enlarges queues is drawn again, and is then its own history.
  if (settings.culling.occlusion) {
    for (const TourStop& stop : tour_) renderer_.draw(at(stop, settings), Counting::kOff);
  }
  TourTime sum;
  for (const TourStop& stop : tour_) addStop(stop, settings, sum);
  return sum;
}

Benchmark::FullDetail Benchmark::compareWithFullDetail(const Settings& settings) {
  const Settings full = forSource(settings);
  FullDetail result = {time(full)};
  const auto picture = [&](const TourStop& stop, const Settings& detail) {
    renderer_.draw(at(stop, detail), Counting::kOff);
    return renderer_.read();
  };
  for (const TourStop& stop : tour_) {
    const ImageDifference difference = compare(picture(stop, settings), picture(stop, full));
    result.difference.mean += difference.mean / tour_.size();
    result.difference.changed += difference.changed / tour_.size();
  }
  return result;
}

TourTime timePack(const Device& device, std::span<const uint8_t> pack) {
  constexpr uint64_t kBusyTriangles = 20'000'000;
  constexpr uint64_t kMostInstances = 100'000;
  const Adapter& adapter = device.adapter();
  const auto open = [&] { return PackFile(Array<uint8_t>(pack.begin(), pack.end())); };
  Model model(open());
  if (!adapter.isSoftware() && model.shownInstances() > 0) {
    model = Model(open(), std::min(divideUp(kBusyTriangles, instancedTriangles(model)),
                                   divideUp(kMostInstances, model.shownInstances())));
  }
  const Size size = adapter.isSoftware() ? Size{480, 270} : Size{1920, 1080};
  return Benchmark(device, model, size)
      .time({.culling = {.occlusion = false},
             .path = adapter.bestPath(),
             .compute_rasterizer = false});
}

uint64_t instancedTriangles(const Model& model) {
  // The directory counts each mesh once, so only those that are placed otherwise need decoding.
  const Pack& pack = model.file().pack();
  std::vector<int64_t> extra_uses(model.info().mesh_count);
  std::fill_n(extra_uses.begin(), pack.sourceMeshes().size(), -1);
  for (const MbInstance& instance : pack.instances()) {
    if ((instance.flags & MB_INSTANCE_HIDDEN) == 0) extra_uses[instance.mesh] += 1;
  }
  std::vector<uint32_t> pages;
  for (uint32_t page = 0; page < model.info().page_count; ++page) {
    const auto differs = [&](const MbSegment& it) { return extra_uses[it.mesh] != 0; };
    if (std::ranges::any_of(pack.segments(pack.pages()[page]), differs)) pages.push_back(page);
  }

  std::atomic<uint64_t> triangles = model.info().source_triangles;
  model.decodeEach(pages, [&](size_t index, const Array<uint32_t>& words) {
    int64_t extra = 0;
    for (const MbSegment& it : pack.segments(pack.pages()[pages[index]])) {
      for (uint32_t i = it.first_meshlet; i < it.first_meshlet + it.meshlet_count; ++i) {
        if (model.hasLod() && mbPackedLod(words.data(), 0, i).source != MB_NONE) continue;
        extra += mbPackedMeshlet(words.data(), 0, i).primCount * extra_uses[it.mesh];
      }
    }
    triangles += extra;
  });
  return triangles * model.copies();
}

}  // namespace meshbake::preview
