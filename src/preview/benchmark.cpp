#include "preview/benchmark.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {

Benchmark::Benchmark(const Device& device, const Model& model, Size size)
    : adapter_(device.adapter()),
      renderer_(device),
      size_(size),
      tour_(cameraTour(model.box(), size, adapter_.isSoftware() ? 2 : 8)) {
  if (adapter_.timestamp_bits == 0) {
    throw Error(ErrorKind::kNoDevice, adapter_.name + " lacks timestamps");
  }
  renderer_.setModel(model);
}

std::vector<Settings> Benchmark::variants(Settings base) const {
  base.barycentric = false;
  std::vector<Settings> all;
  const auto add = [&](Path path, Culling culling) -> Settings& {
    base.path = path;
    base.culling = culling;
    return all.emplace_back(base);
  };
  add(Path::kIndexed, kNoCulling).coarse_shading = false;
  for (const Path path : {Path::kCluster, Path::kMesh, Path::kTask}) {
    if (usesMeshShaders(path) && !adapter_.abilities.mesh_shaders) continue;
    add(path, kNoCulling);
    add(path, {true, false, false});
    add(path, {true, true, false});
    if (!usesMeshShaders(path)) continue;
    add(path, {true, true, true});
    if (adapter_.abilities.barycentrics) add(path, {true, true, true}).barycentric = true;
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
  constexpr double kLongMilliseconds = 50;  // One such frame says enough.
  // The counted frame also loads the pages and warms the GPU up.
  FrameStats best = renderer_.draw(at(stop, settings), Counting::kOn);
  const auto stops = static_cast<double>(tour_.size());
  sum.triangles += (best.drawn.triangles - best.single_triangles) / stops;
  for (int i = 0; i < kFrames; ++i) {
    const FrameStats frame = renderer_.draw(at(stop, settings), Counting::kOff);
    best.gpu_milliseconds = std::min(best.gpu_milliseconds, frame.gpu_milliseconds);
    best.cpu_milliseconds = std::min(best.cpu_milliseconds, frame.cpu_milliseconds);
    if (best.gpu_milliseconds > kLongMilliseconds) break;
  }
  (stop.inside ? sum.inside_milliseconds : sum.outside_milliseconds) +=
      best.gpu_milliseconds / (stops / 2);
  sum.worst_milliseconds = std::max(sum.worst_milliseconds, best.gpu_milliseconds);
  sum.cpu_milliseconds += best.cpu_milliseconds / stops;
}

TourTime Benchmark::time(const Settings& settings) {
  TourTime sum;
  for (const TourStop& stop : tour_) addStop(stop, settings, sum);
  return sum;
}

Benchmark::FullDetail Benchmark::compareWithFullDetail(const Settings& settings) {
  Settings full = settings;
  full.pixel_error = 0;
  full.memory_budget = 0;
  FullDetail result;
  for (const TourStop& stop : tour_) {
    renderer_.draw(at(stop, settings), Counting::kOff);
    const Image coarse = renderer_.read();
    addStop(stop, full, result.time);
    const ImageDifference difference = compare(coarse, renderer_.read());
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
  if (!adapter.isSoftware() && !model.placements().empty()) {
    model = Model(open(), std::min(divideUp(kBusyTriangles, instancedTriangles(model)),
                                   divideUp(kMostInstances, model.placements().size())));
  }
  const Size size = adapter.isSoftware() ? Size{480, 270} : Size{1920, 1080};
  return Benchmark(device, model, size).time({.path = adapter.bestPath()});
}

uint64_t instancedTriangles(const Model& model) {
  const Pack& pack = model.file().pack();
  std::vector<uint64_t> uses(model.info().mesh_count);
  for (const Placement& placement : model.placements()) uses[placement.instance->mesh] += 1;

  uint64_t triangles = 0;
  Decoder decoder(pack);
  Array<shared::Meshlet> slots;
  for (uint32_t page = 0; page < model.info().page_count; ++page) {
    slots.resize(model.pageSlots(page));
    model.decode(decoder, page, 0, slots.data());
    for (const MbSegment& segment : pack.segments(pack.pages()[page])) {
      for (const shared::Meshlet& meshlet :
           std::span(slots).subspan(segment.first_meshlet, segment.meshlet_count)) {
        if (meshlet.level == 0) triangles += meshlet.desc.primCount * uses[segment.mesh];
      }
    }
  }
  return triangles;
}

}  // namespace meshbake::preview
