#pragma once

// The boundary of the window module, which holds GLFW and Dear ImGui and calls nothing of ours.
// Its functions throw Error of kind kNoDevice.

#include <vulkan/vulkan_core.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "meshbake/shader.h"
#include "preview/settings.hpp"

namespace meshbake::preview {

/// The meshlet that was clicked. Names are fit to be shown.
struct Selection {
  std::string instance, mesh;
  uint32_t id, level, vertices, triangles;
  MbBounds bounds;  ///< In mesh space.
  /// Its sphere and its cone's axis on the screen, in pixels; the radius is 0 if it is not seen.
  glm::vec2 center{0}, axis_tip{0};
  float radius = 0;
};

/// What the panel shows. It changes `settings` and nothing else.
struct PanelState {
  Settings settings;
  std::string device;
  Abilities abilities;
  bool has_lod = false;
  uint32_t max_vertices = 0, max_triangles = 0;
  uint32_t page_count = 0;
  uint64_t page_bytes = 0;  ///< Of all pages, decoded.
  FrameStats stats;
  std::optional<Selection> selection;
  bool is_loading = false;
  std::string load_error, draw_error;
};

/// What the person did to the picture, in pixels of the framebuffer.
struct Input {
  bool closes = false;
  Size size;  ///< Zero while the window is minimized.
  glm::dvec2 orbit{0}, pan{0};
  double zoom = 0;  ///< Notches of the wheel; positive is closer.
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
  /// Waits a moment for events, if there were none lately, and lays out the panel.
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
