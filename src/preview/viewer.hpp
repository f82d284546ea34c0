#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "preview/loader.hpp"
#include "preview/vulkan/adapter.hpp"
#include "preview/window/window.hpp"

namespace meshbake::preview {

struct ViewerOptions {
  std::string title;
  Size size;
  DeviceRequest device;
  /// The viewer loads again when one of these, or of those that a load adds, has changed. If that
  /// throws, the old model stays, and the panel shows why.
  std::vector<std::filesystem::path> files;
  LoadModel load;
  /// Likewise for what the model was baked from. Without it, that is the model at full detail.
  LoadModel load_source;
  std::function<Settings(const Adapter&, const Model&)> first_settings;
  /// Called after every frame, several times a second; false closes the window.
  std::function<bool(const PanelState&)> on_frame = [](const PanelState&) { return true; };
};

/// Shows a model in a window until that is closed. Throws Error of kind kNoDevice if there is no
/// display or device.
void runViewer(const ViewerOptions& options);

}  // namespace meshbake::preview
