#include "preview/window/imgui_session.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_vulkan.h>

#include <string>

namespace meshbake::preview {
namespace {

constexpr uint32_t kDescriptorCount = 16;

#if IMGUI_VERSION_NUM >= 19200

void scaleFont(float scale) {
  constexpr float kPixels = 14;
  ImGui::GetIO().Fonts->AddFontDefaultVector();
  ImGui::GetStyle().FontSizeBase = kPixels;
  ImGui::GetStyle().FontScaleDpi = scale;
}

float scaleOf(GLFWwindow* window) {
  return ImGui_ImplGlfw_GetContentScaleForWindow(window);
}

VkDescriptorPool startVulkan(ImGui_ImplVulkan_InitInfo info, const PanelTarget& target) {
  info.ApiVersion = VK_API_VERSION_1_3;
  info.DescriptorPoolSize = kDescriptorCount;
  info.PipelineInfoMain.PipelineRenderingCreateInfo = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
      .colorAttachmentCount = 1,
      .pColorAttachmentFormats = &target.format};
  ImGui_ImplVulkan_Init(&info);
  return VK_NULL_HANDLE;
}

#else  // The cross-built meshbake.exe has 1.90, and links no Vulkan loader.

void scaleFont(float scale) {
  constexpr float kPixels = 13;  // What its bitmap font was drawn for.
  ImFontConfig font;
  font.SizePixels = kPixels * scale;
  ImGui::GetIO().Fonts->AddFontDefault(&font);
}

float scaleOf(GLFWwindow* window) {
  float scale = 1;
  glfwGetWindowContentScale(window, &scale, nullptr);
  return scale;
}

VkDescriptorPool startVulkan(ImGui_ImplVulkan_InitInfo info, const PanelTarget& target) {
  const auto find = [](const char* name, void* instance) -> PFN_vkVoidFunction {
    // It asks for dynamic rendering by the names of the extension, which our device has as core.
    std::string function = name;
    if (function.ends_with("RenderingKHR")) function.resize(function.rfind("KHR"));
    return glfwGetInstanceProcAddress(static_cast<VkInstance>(instance), function.c_str());
  };
  ImGui_ImplVulkan_LoadFunctions(find, target.instance);
  const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, kDescriptorCount};
  const VkDescriptorPoolCreateInfo pool = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT,
      .maxSets = kDescriptorCount,
      .poolSizeCount = 1,
      .pPoolSizes = &size};
  reinterpret_cast<PFN_vkCreateDescriptorPool>(find("vkCreateDescriptorPool", target.instance))(
      target.device, &pool, nullptr, &info.DescriptorPool);
  info.ColorAttachmentFormat = target.format;
  ImGui_ImplVulkan_Init(&info, VK_NULL_HANDLE);
  return info.DescriptorPool;
}

#endif

}  // namespace

ImGuiSession::ImGuiSession(GLFWwindow* window, const PanelTarget& target) : target_(target) {
  ImGui::CreateContext();
  ImGui::GetIO().IniFilename = nullptr;
  ImGui_ImplGlfw_InitForVulkan(window, true);
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowRounding = style.FrameRounding = 4;
  style.ScaleAllSizes(scaleOf(window));
  scaleFont(scaleOf(window));
  pool_ = startVulkan({.Instance = target.instance,
                       .PhysicalDevice = target.adapter,
                       .Device = target.device,
                       .QueueFamily = target.queue_family,
                       .Queue = target.queue,
                       .MinImageCount = 2,
                       .ImageCount = 2,
                       .UseDynamicRendering = true},
                      target_);
}

ImGuiSession::~ImGuiSession() {
  ImGui_ImplVulkan_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
  if (pool_ == VK_NULL_HANDLE) return;
  reinterpret_cast<PFN_vkDestroyDescriptorPool>(glfwGetInstanceProcAddress(
      target_.instance, "vkDestroyDescriptorPool"))(target_.device, pool_, nullptr);
}

}  // namespace meshbake::preview
