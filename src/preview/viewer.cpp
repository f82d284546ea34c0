#include "preview/viewer.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>

#include "base/files.hpp"
#include "base/matrix.hpp"
#include "base/printable.hpp"
#include "meshbake/error.hpp"
#include "preview/module.hpp"
#include "preview/rasterizer.hpp"
#include "preview/vulkan/renderer.hpp"
#include "preview/vulkan/swapchain.hpp"
#include "settings/flags.hpp"

namespace meshbake::preview {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Window> openWindow(const ViewerOptions& options, bool needs_x11) {
  void* const entry = findInModule("window", "meshbakeOpenWindow", ErrorKind::kNoDevice);
  return std::unique_ptr<Window>(reinterpret_cast<decltype(&meshbakeOpenWindow)>(entry)(
      printable(options.title).c_str(), options.size.width, options.size.height, needs_x11));
}

DeviceRequest requestFor(Window& window, DeviceRequest request) {
  request.surface_extensions = window.instanceExtensions();
  request.create_surface = [&window](VkInstance it) { return window.createSurface(it); };
  return request;
}

/// A window, and a device that can draw to it.
struct Screen {
  Screen(const ViewerOptions& options, bool needs_x11)
      : window(openWindow(options, needs_x11)), device(requestFor(*window, options.device)) {}

  std::unique_ptr<Window> window;
  Device device;
};

/// Some drivers draw only to X11, which a Wayland session offers too.
Screen openScreen(const ViewerOptions& options) {
  try {
    return {options, false};
  } catch (const Error& error) {
    try {
      return {options, true};
    } catch (const Error&) {
      throw Error(error.kind(), error.what());
    }
  }
}

/// Loads the model, and knows whether its files have changed since.
class Source {
 public:
  explicit Source(const ViewerOptions& options) : options_(options) {
    for (const fs::path& file : options.files) loaded_[file] = {};
  }

  std::unique_ptr<Model> load() {
    loaded_ = stamps();
    std::vector<fs::path> files;
    auto model = std::make_unique<Model>(options_.load(files));
    for (const fs::path& file : files) loaded_.try_emplace(file, stampOf(file.c_str()));
    return model;
  }

  /// True only once the files have been still for a moment, since exporters write in steps.
  bool hasChanged() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_look_) return false;
    next_look_ = now + std::chrono::milliseconds(150);
    const Stamps before = std::exchange(seen_, stamps());
    return seen_ == before && seen_ != loaded_;
  }

 private:
  using Stamps = std::map<fs::path, FileStamp>;

  [[nodiscard]] Stamps stamps() const {
    Stamps result = loaded_;
    for (auto& [file, stamp] : result) stamp = stampOf(file.c_str());
    return result;
  }

  const ViewerOptions& options_;
  Stamps loaded_, seen_;
  std::chrono::steady_clock::time_point next_look_;
};

Selection describe(const Model& model, const PickedMeshlet& picked, const Settings& settings) {
  const MbInstance& instance = *picked.placement.instance;
  Selection selection = {printable(instance.name),
                         printable(model.info().meshes[instance.mesh].name),
                         picked.facts.id,
                         picked.facts.level,
                         picked.vertices,
                         picked.triangles,
                         picked.bounds};
  const glm::dmat4 matrix = picked.placement.matrix();
  const MbBounds& bounds = picked.bounds;
  const auto along = [&](float radii) {
    const MbFloat3 point = mbAddScaled(bounds.center, bounds.axis, radii * bounds.radius);
    return settings.camera.project(matrix * glm::dvec4(shared::toVec3(point), 1), settings.size);
  };
  const double radius = bounds.radius * largestScale(matrix);
  const glm::dvec3 center = along(0);
  if (center.z > 2 * radius) {
    selection.center = center;
    selection.axis_tip = along(bounds.cutoff > 1 ? 0 : 1.5F);
    selection.radius = radius * focalLength(settings.size) / center.z;
  }
  return selection;
}

class Viewer {
 public:
  explicit Viewer(const ViewerOptions& options)
      : source_(options),
        model_(source_.load()),
        screen_(openScreen(options)),
        renderer_(device_),
        swapchain_(device_),
        panel_(screen_.window->createPanel({device_.instance(), device_.adapter().handle,
                                            device_.handle(), device_.adapter().queue_family,
                                            device_.queue(), swapchain_.format()})) {
    state_.device = printable(device_.adapter().name);
    state_.abilities = device_.adapter().abilities;
    state_.settings = options.first_settings(device_.adapter(), *model_);
    adoptModel();
    // A failure here is the caller's to report; later ones go to the panel.
    renderer_.draw(state_.settings);
  }

  [[nodiscard]] const PanelState& state() const { return state_; }

  /// One turn of the loop; false once the window is closed.
  bool step() {
    const Input input = panel_->update(state_);
    if (input.closes) return false;
    followFiles();
    if (input.size.width == 0 || input.size.height == 0) return true;
    moveCamera(input);
    try {
      drawModel();
      if (input.click) picked_ = pick(*model_, affordable(), input.click->x, input.click->y);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kNoDevice) throw;
      state_.draw_error = printable(withFlagNames(error.what()));
    }
    state_.selection.reset();
    if (picked_) state_.selection = describe(*model_, *picked_, state_.settings);
    swapchain_.present(renderer_.image(), renderer_.size(), input.size,
                       [&](VkCommandBuffer commands) { panel_->draw(commands); });
    return true;
  }

 private:
  void adoptModel() {
    picked_.reset();
    drawn_.reset();
    renderer_.setModel(*model_);
    state_.has_lod = model_->hasLod();
    state_.max_vertices = model_->info().max_vertices;
    state_.max_triangles = model_->info().max_triangles;
    state_.page_count = model_->info().page_count;
    state_.page_bytes = model_->totalSlots() * kSlotBytes;
    state_.load_error.clear();
  }

  void followFiles() {
    if (!loading_.valid()) {
      if (source_.hasChanged()) loading_ = std::async(std::launch::async, &Source::load, &source_);
    } else if (loading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      std::unique_ptr<Model> old;
      try {
        old = std::exchange(model_, loading_.get());
        adoptModel();
        renderer_.draw(state_.settings, Counting::kOff);  // It may not fit the device.
      } catch (const Error& error) {
        if (old) {
          model_ = std::move(old);
          adoptModel();
        }
        state_.load_error = printable(withFlagNames(error.what()));
      }
    }
    state_.is_loading = loading_.valid();
  }

  void moveCamera(const Input& input) {
    Camera& camera = state_.settings.camera;
    state_.settings.size = input.size;
    camera.orbit(input.orbit);
    camera.pan(input.pan, input.size);
    camera.distance *= std::pow(0.87, input.zoom);
    if (input.frames_all) camera.frame(model_->box(), input.size);
  }

  /// Draws when something has changed, and then once more for a time that is free of counting.
  void drawModel() {
    if (drawn_ != state_.settings) {
      drawn_ = state_.settings;
      is_timed_ = true;
      state_.stats = renderer_.draw(state_.settings);
      state_.draw_error.clear();
      is_timed_ = false;
    } else if (!std::exchange(is_timed_, true)) {
      state_.stats.gpu_milliseconds =
          renderer_.draw(state_.settings, Counting::kOff).gpu_milliseconds;
    }
  }

  [[nodiscard]] Settings affordable() const {
    Settings settings = state_.settings;
    settings.pixel_error = state_.stats.pixel_error;
    return settings;
  }

  Source source_;
  std::unique_ptr<Model> model_;
  std::future<std::unique_ptr<Model>> loading_;
  Screen screen_;
  Device& device_ = screen_.device;
  Renderer renderer_;
  Swapchain swapchain_;
  std::unique_ptr<Panel> panel_;
  PanelState state_;
  std::optional<Settings> drawn_;
  bool is_timed_ = false;
  std::optional<PickedMeshlet> picked_;
};

}  // namespace

void runViewer(const ViewerOptions& options) {
  Viewer viewer(options);
  while (viewer.step() && options.on_frame(viewer.state())) {
  }
}

}  // namespace meshbake::preview
