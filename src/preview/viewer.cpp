#include "preview/viewer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/matrix.hpp"
#include "base/printable.hpp"
#include "meshbake/error.hpp"
#include "preview/module.hpp"
#include "preview/picture.hpp"
#include "preview/rasterizer.hpp"
#include "preview/vulkan/renderer.hpp"
#include "preview/vulkan/swapchain.hpp"
#include "settings/flags.hpp"

namespace meshbake::preview {
namespace {

std::unique_ptr<Window> openWindow(const ViewerOptions& options, bool needs_x11) {
  const auto open = MESHBAKE_FROM_MODULE("window", meshbakeOpenWindow, ErrorKind::kNoDevice);
  return std::unique_ptr<Window>(
      open(printable(options.title).c_str(), options.size.width, options.size.height, needs_x11));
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

std::string messageOf(const Error& error) {
  return printable(withFlagNames(error.what()));
}

/// Around the instances that are not hidden.
WideBox shownBox(const Model& model, const PartTree& tree) {
  WideBox box;
  for (size_t i = 0; i < tree.instance_parts.size(); ++i) {
    if (tree.instance_parts[i] == MB_NONE || !tree.parts[tree.instance_parts[i]].is_shown) continue;
    const MbInstance& instance = model.info().instances[i];
    const MbMesh& mesh = model.info().meshes[instance.mesh];
    const WideBox local{toVec(mesh.box_min), toVec(mesh.box_max)};
    for (int k = 0; k < 8; ++k) box.add(toGlm(instance.matrix) * glm::dvec4(local.corner(k), 1));
  }
  return box.low.x > box.high.x || model.copies() > 1 ? model.box() : box;
}

/// The bake or its source, on the device.
struct Side {
  explicit Side(const Device& device) : renderer(device) {}

  /// Keeps the old model, and throws, if the new one does not fit the device.
  void adopt(std::unique_ptr<Model> next, Settings settings) {
    settings.hidden.clear();
    settings.pose = {};
    try {
      renderer.setModel(*next);
      renderer.draw(settings, Counting::kOff, Waiting::kNever);
    } catch (const Error&) {
      if (model) {
        renderer.setModel(*model);
      } else {
        refused = std::move(next);
      }
      throw;
    }
    model = std::move(next);
  }

  std::unique_ptr<Model> model;
  std::unique_ptr<Model> refused;  ///< The renderer refers to it until it gets another.
  Renderer renderer;
};

class Viewer {
 public:
  explicit Viewer(const ViewerOptions& options)
      : options_(options),
        loader_(options.load, options.files),
        first_model_(loader_.wait()),
        screen_(openScreen(options)),
        swapchain_(device_),
        panel_(screen_.window->createPanel({device_.instance(), device_.adapter().handle,
                                            *device_.handle(), device_.adapter().queue_family,
                                            *device_.queue(), swapchain_.format()})) {
    state_.device = printable(device_.adapter().name);
    state_.abilities = device_.adapter().abilities;
    state_.has_source = static_cast<bool>(options.load_source);
    describeModel(*first_model_, state_);
    state_.settings = options.first_settings(device_.adapter(), *first_model_);
    // A failure here is the caller's to report; later ones go to the panel.
    bake_.adopt(std::move(first_model_), state_.settings);
  }

  [[nodiscard]] const PanelState& state() const { return state_; }

  /// One turn of the loop; false once the window is closed.
  bool step() {
    const Input input = panel_->update(state_);
    if (input.closes) return false;
    followBake();
    followSource();
    state_.is_unfinished = false;
    if (input.size.width == 0 || input.size.height == 0) return true;
    moveCamera(input);
    try {
      drawIfNeeded();
      if (input.click) picked_ = pick(*bake_.model, affordable(), input.click->x, input.click->y);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kNoDevice) throw;
      state_.draw_error = messageOf(error);
    }
    state_.selection.reset();
    if (picked_) state_.selection = describeSelection(*bake_.model, *picked_, state_);
    swapchain_.present(shown_->renderer.image(), shown_->renderer.size(), input.size,
                       [&](VkCommandBuffer commands) { panel_->draw(commands); });
    return true;
  }

 private:
  void followBake() {
    try {
      if (std::unique_ptr<Model> model = loader_.poll()) {
        drawn_.reset();
        bake_.adopt(std::move(model), state_.settings);
        picked_.reset();
        describeModel(*bake_.model, state_);
        state_.load_error.clear();
      }
    } catch (const Error& error) {
      state_.load_error = messageOf(error);
    }
    state_.is_loading = loader_.isLoading();
  }

  [[nodiscard]] bool wantsSource() const {
    return state_.shows_source || state_.settings.view == View::kDifference;
  }

  /// The source is loaded when it is first asked for.
  void followSource() {
    if (!source_loader_ && state_.has_source && wantsSource()) {
      source_loader_.emplace(options_.load_source, options_.files);
      source_.emplace(device_);
    }
    if (!source_loader_) return;
    try {
      if (std::unique_ptr<Model> model = source_loader_->poll()) {
        drawn_.reset();
        source_->adopt(std::move(model), forSource(state_.settings));
        state_.source_error.clear();
      }
    } catch (const Error& error) {
      state_.source_error = "The source: " + messageOf(error);
    }
    state_.is_loading_source = source_loader_->isLoading();
  }

  void moveCamera(const Input& input) {
    constexpr double kNotch = 0.87;  // What one notch of the wheel leaves of the distance.
    Camera& camera = state_.settings.camera;
    state_.settings.size = input.size;
    state_.flies = (state_.flies || input.flight != glm::dvec3(0)) && !input.frames_all;
    if (state_.flies) {
      camera.lookAround(input.turn);
      camera.fly(input.flight);
      camera.setPace(camera.distance / std::pow(kNotch, input.zoom));
    } else {
      camera.orbit(input.turn);
      camera.distance *= std::pow(kNotch, input.zoom);
    }
    camera.pan(input.pan, input.size);
    if (input.frames_all) camera.frame(shownBox(*bake_.model, state_.tree), input.size);
  }

  /// Draws when something has changed or pages were missing, and then once more for a time that is
  /// free of counting.
  void drawIfNeeded() {
    const Wish wish = {state_.smooths_edges ? oversampled(state_.settings) : state_.settings,
                       state_.shows_source};
    if (drawn_ != wish || !is_complete_) {
      drawn_ = wish;
      is_timed_ = is_complete_ = true;
      state_.stats = draw(wish.settings, Counting::kOn);
      state_.stats.pixel_error /= static_cast<float>(wish.settings.oversampling);
      state_.draw_error.clear();
      is_timed_ = state_.changed_share.has_value();
    } else if (!std::exchange(is_timed_, true)) {
      const FrameStats timed = draw(wish.settings, Counting::kOff);
      state_.stats.gpu_milliseconds = timed.gpu_milliseconds;
      state_.stats.cpu_milliseconds = timed.cpu_milliseconds;
    }
    state_.is_unfinished = !is_complete_;
  }

  FrameStats draw(const Settings& settings, Counting counting) {
    const auto draw_side = [&](Side& side, const Settings& its) {
      const FrameStats stats = side.renderer.draw(its, counting, Waiting::kNever);
      is_complete_ &= stats.missing_pages == 0;
      shown_ = &side;
      return stats;
    };
    state_.changed_share.reset();
    const bool is_waiting = state_.has_source && !(source_ && source_->model);
    if (!wantsSource() || is_waiting) return draw_side(bake_, settings);
    Side& source = source_ ? *source_ : bake_;
    const FrameStats source_stats = draw_side(source, suitedTo(*source.model, forSource(settings)));
    if (state_.shows_source) return source_stats;

    const Image expected = source.renderer.read();
    const FrameStats stats = draw_side(bake_, settings);
    const Image seen = bake_.renderer.read();
    state_.changed_share = compare(seen, expected).changed;
    bake_.renderer.show(differencePicture(seen, expected));
    return stats;
  }

  /// A source from another export may have other parts.
  [[nodiscard]] Settings suitedTo(const Model& source, Settings settings) const {
    if (source.info().instance_count != bake_.model->info().instance_count) settings.hidden.clear();
    return settings;
  }

  [[nodiscard]] Settings affordable() const {
    Settings settings = state_.settings;
    settings.pixel_error = state_.stats.pixel_error;
    return settings;
  }

  struct Wish {
    Settings settings;
    bool shows_source;
    bool operator==(const Wish&) const = default;
  };

  const ViewerOptions& options_;
  Loader loader_;
  std::unique_ptr<Model> first_model_;  ///< Loaded before the window opens, which bad input spares.
  Screen screen_;
  Device& device_ = screen_.device;
  Side bake_{device_};
  std::optional<Loader> source_loader_;
  std::optional<Side> source_;
  Side* shown_ = &bake_;
  Swapchain swapchain_;
  std::unique_ptr<Panel> panel_;
  PanelState state_;
  std::optional<Wish> drawn_;
  bool is_complete_ = true, is_timed_ = false;
  std::optional<PickedMeshlet> picked_;
};

}  // namespace

void runViewer(const ViewerOptions& options) {
  Viewer viewer(options);
  while (viewer.step() && options.on_frame(viewer.state())) {
  }
}

}  // namespace meshbake::preview
