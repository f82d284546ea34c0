#include "preview/window/window.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_vulkan.h>

#include <algorithm>

#include "meshbake/error.hpp"
#include "platform/paths.hpp"
#include "preview/window/imgui_session.hpp"
#include "preview/window/widgets.hpp"

namespace meshbake::preview {
namespace {

[[noreturn]] void failGlfw(const std::string& action) {
  const char* cause = nullptr;
  glfwGetError(&cause);
  throw Error(ErrorKind::kNoDevice, "cannot " + action + " (" + (cause ? cause : "no cause given") +
                                        "); -o IMAGE.png needs no display");
}

class ImGuiPanel final : public Panel {
 public:
  ImGuiPanel(GLFWwindow* window, const PanelTarget& target)
      : window_(window), session_(window, target) {}

  Input update(PanelState& state) override {
    awaitEvents(state.is_unfinished);
    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(window_, &width, &height);
    Input input{.closes = glfwWindowShouldClose(window_) != 0,
                .size = {static_cast<uint32_t>(width), static_cast<uint32_t>(height)}};
    ImGui_ImplVulkan_NewFrame();
    ImGui_ImplGlfw_NewFrame();
    ImGui::NewFrame();
    if (!ImGui::GetIO().WantCaptureMouse) readMouse(input);
    readKeys(input);
    showMainPanel(state, input);
    showScenePanel(state);
    ImGui::Render();
    return input;
  }

  void draw(VkCommandBuffer commands) override {
    ImGui_ImplVulkan_RenderDrawData(ImGui::GetDrawData(), commands);
  }

 private:
  /// Dear ImGui takes a few frames to work off a burst of events. After that, we mostly sleep.
  static constexpr int kSettlingFrames = 3;

  void awaitEvents(bool is_unfinished) {
    constexpr double kNap = 0.2;
    if (busy_frames_ > 0 || is_unfinished) {
      busy_frames_ = std::max(busy_frames_ - 1, 0);
      glfwPollEvents();
      return;
    }
    const double start = glfwGetTime();
    glfwWaitEventsTimeout(kNap);
    if (glfwGetTime() - start < kNap) busy_frames_ = kSettlingFrames;
  }

  void readKeys(Input& input) {
    constexpr double kHurry = 4;
    constexpr float kLongestStep = 0.1F;  // Seconds; the time since the last frame may be a nap.
    const ImGuiIO& io = ImGui::GetIO();
    const auto held = [&](ImGuiKey key, ImGuiKey other) {
      return !io.WantTextInput && !io.KeyCtrl && (ImGui::IsKeyDown(key) || ImGui::IsKeyDown(other))
                 ? 1
                 : 0;
    };
    const glm::dvec3 way(
        held(ImGuiKey_D, ImGuiKey_RightArrow) - held(ImGuiKey_A, ImGuiKey_LeftArrow),
        held(ImGuiKey_E, ImGuiKey_PageUp) - held(ImGuiKey_X, ImGuiKey_PageDown),
        held(ImGuiKey_S, ImGuiKey_DownArrow) - held(ImGuiKey_W, ImGuiKey_UpArrow));
    input.flight = way * (std::min(io.DeltaTime, kLongestStep) * (io.KeyShift ? kHurry : 1));
    const bool is_moving = way != glm::dvec3(0);
    if (is_moving) busy_frames_ = kSettlingFrames;
    // In level editors Q sinks, so it does not quit in mid-flight.
    input.closes |= isPressed(ImGuiKey_Q) && !is_moving && !ImGui::IsAnyMouseDown();
  }

  static void readMouse(Input& input) {
    const ImGuiIO& io = ImGui::GetIO();
    const auto pixels = [&](ImVec2 it) {
      return glm::dvec2(it.x * io.DisplayFramebufferScale.x, it.y * io.DisplayFramebufferScale.y);
    };
    // When frames are slow, a drag's last movement arrives together with its release.
    const auto is_dragged = [&](ImGuiMouseButton button) {
      const double moved = distance(pixels(io.MousePos), pixels(io.MouseClickedPos[button]));
      return ImGui::IsMouseDragging(button) ||
             (ImGui::IsMouseReleased(button) && moved > io.MouseDragThreshold);
    };
    const bool is_left = is_dragged(ImGuiMouseButton_Left);
    if (is_dragged(ImGuiMouseButton_Right) || is_dragged(ImGuiMouseButton_Middle) ||
        (is_left && io.KeyShift)) {
      input.pan = pixels(io.MouseDelta);
    } else if (is_left) {
      input.turn = pixels(io.MouseDelta);
    }
    input.zoom = io.MouseWheel;
    const ImVec2 drag = ImGui::GetMouseDragDelta(ImGuiMouseButton_Left);
    if (ImGui::IsMouseReleased(ImGuiMouseButton_Left) && !is_left && drag.x == 0 && drag.y == 0) {
      input.click = max(pixels(io.MousePos), 0.0);
    }
  }

  GLFWwindow* window_;
  ImGuiSession session_;
  int busy_frames_ = kSettlingFrames;
};

struct GlfwLibrary {
  explicit GlfwLibrary(bool needs_x11) {
    glfwInitHint(GLFW_PLATFORM, needs_x11 && !kIsWindows ? GLFW_PLATFORM_X11 : GLFW_ANY_PLATFORM);
    if (glfwInit() == GLFW_FALSE) failGlfw("reach a display");
  }
  ~GlfwLibrary() { glfwTerminate(); }  // Closes the window as well.
};

class GlfwWindow final : public Window {
 public:
  GlfwWindow(const char* title, int width, int height, bool needs_x11) : library_(needs_x11) {
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    window_ = glfwCreateWindow(width, height, title, nullptr, nullptr);
    if (window_ == nullptr) failGlfw("open a window");
  }

  [[nodiscard]] std::vector<const char*> instanceExtensions() const override {
    uint32_t count = 0;
    const char** names = glfwGetRequiredInstanceExtensions(&count);
    if (names == nullptr) failGlfw("find a Vulkan driver for this display");
    return {names, names + count};
  }

  VkSurfaceKHR createSurface(VkInstance instance) override {
    VkSurfaceKHR surface = nullptr;
    if (glfwCreateWindowSurface(instance, window_, nullptr, &surface) != VK_SUCCESS) {
      failGlfw("draw to the window");
    }
    return surface;
  }

  std::unique_ptr<Panel> createPanel(const PanelTarget& target) override {
    return std::make_unique<ImGuiPanel>(window_, target);
  }

 private:
  GlfwLibrary library_;
  GLFWwindow* window_;
};

}  // namespace

Window* meshbakeOpenWindow(const char* title, uint32_t width, uint32_t height, bool needs_x11) {
  return new GlfwWindow(title, static_cast<int>(width), static_cast<int>(height), needs_x11);
}

}  // namespace meshbake::preview
