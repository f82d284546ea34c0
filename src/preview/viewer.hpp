#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "preview/model.hpp"
#include "preview/vulkan/device.hpp"
#include "preview/window/window.hpp"

namespace meshbake::preview {

struct ViewerOptions {
  std::string title;
  Size size;
  DeviceRequest device;
  /// The viewer calls `load` again, on another thread, when one of `files` has changed. `load` may
  /// add to them. If it throws then, the old model stays, and the panel shows why.
  std::vector<std::filesystem::path> files;
  std::function<Model(std::vector<std::filesystem::path>& files)> load;
  /// Likewise for what the model was baked from. Without it, that is the model at full detail.
  std::function<Model(std::vector<std::filesystem::path>& files)> load_source;
  std::function<Settings(const Adapter&, const Model&)> first_settings;
  /// Called after every frame, several times a second; false closes the window.
  std::function<bool(const PanelState&)> on_frame = [](const PanelState&) { return true; };
};

/// Shows a model in a window until that is closed. Throws Error of kind kNoDevice if there is no
/// display or device.
void runViewer(const ViewerOptions& options);

}  // namespace meshbake::preview
