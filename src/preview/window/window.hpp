#pragma once

// The boundary of the window module, which holds GLFW and Dear ImGui and calls nothing of ours.
// Its functions throw Error of kind kNoDevice.

#include <vulkan/vulkan_core.h>

#include <memory>
#include <optional>
#include <vector>

#include "preview/panel_state.hpp"

namespace meshbake::preview {

/// What the person did to the picture, in pixels of the framebuffer.
struct Input {
  bool closes = false;
  Size size;  ///< Zero while the window is minimized.
  glm::dvec2 turn{0}, pan{0};
  glm::dvec3 flight{0};  ///< Right, up and back: the seconds for which their keys were held.
  double zoom = 0;       ///< Notches of the wheel; positive is closer.
  bool frames_all = false;
  std::optional<glm::uvec2> click;
};

struct PanelTarget {
  VkInstance instance;
  VkPhysicalDevice adapter;
  VkDevice device;
  uint32_t queue_family;
  VkQueue queue;
  VkFormat format;
};

/// Must be destroyed before its window and its device.
class Panel {
 public:
  virtual ~Panel() = default;
  /// Waits a moment for events, if there were none lately and the picture is finished, and lays out
  /// the panels.
  virtual Input update(PanelState& state) = 0;
  /// Inside a dynamic render pass with one colour attachment.
  virtual void draw(VkCommandBuffer commands) = 0;
};

class Window {
 public:
  virtual ~Window() = default;
  [[nodiscard]] virtual std::vector<const char*> instanceExtensions() const = 0;
  virtual VkSurfaceKHR createSurface(VkInstance instance) = 0;
  virtual std::unique_ptr<Panel> createPanel(const PanelTarget& target) = 0;
};

/// The module's entry point. The caller owns the window. It is on the session's kind of display,
/// unless `needs_x11`.
extern "C" Window* meshbakeOpenWindow(const char* title, uint32_t width, uint32_t height,
                                      bool needs_x11);

}  // namespace meshbake::preview
