#pragma once

#include "preview/window/window.hpp"

struct GLFWwindow;

namespace meshbake::preview {

/// Dear ImGui, with its backends for GLFW and Vulkan, from start to shutdown.
class ImGuiSession {
 public:
  ImGuiSession(GLFWwindow* window, const PanelTarget& target);
  ~ImGuiSession();
  ImGuiSession(const ImGuiSession&) = delete;
  ImGuiSession& operator=(const ImGuiSession&) = delete;

 private:
  PanelTarget target_;
  VkDescriptorPool pool_ = VK_NULL_HANDLE;  ///< For a version that makes none of its own.
};

}  // namespace meshbake::preview
