#include "preview/window/widgets.hpp"

#include <fmt/format.h>
#include <imgui.h>

#include <cmath>
#include <numbers>

namespace meshbake::preview {
namespace {

constexpr double kMegabyte = 1e6;

void text(const std::string& line) {
  ImGui::TextUnformatted(line.c_str());
}

void hint(const char* line) {
  ImGui::TextDisabled("%s", line);
}

std::string countText(uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string vectorText(MbFloat3 v) {
  return fmt::format("{:.4g}, {:.4g}, {:.4g}", v.x, v.y, v.z);
}

void toggle(const char* label, bool& value, bool is_available) {
  ImGui::BeginDisabled(!is_available);
  ImGui::Checkbox(label, &value);
  ImGui::EndDisabled();
}

void showDrawing(PanelState& state) {
  Settings& settings = state.settings;
  int view = static_cast<int>(settings.view);
  ImGui::Combo("View", &view, kViewNames.data(), kViewNames.size());
  for (int i = 0; i < std::ssize(kViewNames); ++i) {
    if (ImGui::Shortcut(ImGuiKey_1 + i, ImGuiInputFlags_RouteGlobal)) view = i;
  }
  settings.view = static_cast<View>(view);
  if (settings.view == View::kFill) hint("Red: few triangles. Blue: full.");
  if (settings.view == View::kCone) hint("Red: wide. Blue: narrow. Grey: no cone.");
  if (settings.view == View::kLevel) hint("Red: the source. Then yellow, green...");

  if (ImGui::BeginCombo("Path", nameOf(settings.path))) {
    for (const Path path : {Path::kTask, Path::kMesh, Path::kCluster, Path::kIndexed}) {
      ImGui::BeginDisabled(usesMeshShaders(path) && !state.abilities.mesh_shaders);
      if (ImGui::Selectable(nameOf(path), path == settings.path)) settings.path = path;
      ImGui::EndDisabled();
    }
    ImGui::EndCombo();
  }
  if (usesMeshShaders(settings.path) && state.abilities.barycentrics) {
    ImGui::Checkbox("Fetch attributes per fragment", &settings.barycentric);
  }
  if (settings.path == Path::kCluster && state.abilities.shading_rate) {
    ImGui::Checkbox("Shade far clusters 2x2", &settings.coarse_shading);
  }
}

void showCulling(Settings& settings) {
  ImGui::SeparatorText("Culling");
  toggle("Frustum", settings.culling.frustum, settings.path != Path::kIndexed);
  ImGui::SameLine();
  toggle("Cone", settings.culling.cone, settings.path != Path::kIndexed);
  ImGui::SameLine();
  toggle("Triangles", settings.culling.triangles, usesMeshShaders(settings.path));
  bool is_frozen = settings.frozen.has_value();
  if (ImGui::Checkbox("Freeze the culling camera (C)", &is_frozen) ||
      ImGui::Shortcut(ImGuiKey_C, ImGuiInputFlags_RouteGlobal)) {
    settings.frozen = settings.frozen ? std::nullopt : std::optional(settings.camera);
  }
}

void showCounts(const FrameStats& stats) {
  if (!ImGui::BeginTable("counts", 3, ImGuiTableFlags_RowBg | ImGuiTableFlags_SizingStretchSame)) {
    return;
  }
  const auto row = [](const char* label, const std::string& meshlets,
                      const std::string& triangles) {
    ImGui::TableNextColumn();
    text(label);
    for (const std::string& cell : {meshlets, triangles}) {
      ImGui::TableNextColumn();
      ImGui::SetCursorPosX(ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x -
                           ImGui::CalcTextSize(cell.c_str()).x);
      text(cell);
    }
  };
  row("", "Meshlets", "Triangles");
  row("Drawn", countText(stats.drawn.meshlets),
      countText(stats.drawn.triangles - stats.single_triangles));
  row("Culled", "", "");
  row("  frustum", countText(stats.outside_frustum.meshlets),
      countText(stats.outside_frustum.triangles));
  row("  cone", countText(stats.facing_away.meshlets), countText(stats.facing_away.triangles));
  row("  singly", "", countText(stats.single_triangles));
  ImGui::EndTable();
  text(
      fmt::format("GPU {:.2f} ms   CPU {:.2f} ms", stats.gpu_milliseconds, stats.cpu_milliseconds));
}

void showLod(PanelState& state) {
  Settings& settings = state.settings;
  constexpr ImGuiSliderFlags kFlags = ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp;
  ImGui::SeparatorText("Level of detail");
  ImGui::SliderFloat("Error", &settings.pixel_error, 0, 64,
                     settings.pixel_error == 0 ? "full detail" : "%.1f px", kFlags);
  const auto all = static_cast<float>(state.page_bytes / kMegabyte);
  float budget = settings.memory_budget == 0 ? all : settings.memory_budget / kMegabyte;
  if (ImGui::SliderFloat("Budget", &budget, all / 1000, all, "%.2f MB",
                         kFlags | ImGuiSliderFlags_NoRoundToFormat)) {
    settings.memory_budget = budget >= all ? 0 : std::ceil(budget * kMegabyte);
  }
  text(fmt::format("{} of {} pages loaded, {:.2f} MB", state.stats.loaded_pages, state.page_count,
                   state.stats.loaded_bytes / kMegabyte));
  if (state.stats.pixel_error > settings.pixel_error) {
    text(fmt::format("The budget raises the error to {:.1f} px.", state.stats.pixel_error));
  }
}

void showSelection(const PanelState& state) {
  ImGui::SeparatorText("Meshlet");
  if (!state.selection) {
    hint("Click the model to inspect one.");
    return;
  }
  const Selection& it = *state.selection;
  text(fmt::format("Number {}, level {}", it.id, it.level));
  text(fmt::format("Mesh {}, node {}", it.mesh, it.instance));
  text(fmt::format("{}/{} vertices, {}/{} triangles", it.vertices, state.max_vertices, it.triangles,
                   state.max_triangles));
  text(fmt::format("Centre {}\nRadius {:.4g}", vectorText(it.bounds.center), it.bounds.radius));
  if (it.bounds.cutoff > 1) {
    text("No cone");
  } else {
    text(fmt::format("Cone axis {}\nCone apex {}\nNormals within {:.0f} degrees",
                     vectorText(it.bounds.axis), vectorText(it.bounds.apex),
                     std::asin(it.bounds.cutoff) * 180 / std::numbers::pi));
  }
  if (it.radius == 0) return;
  const float scale = ImGui::GetIO().DisplayFramebufferScale.x;
  const auto point = [&](glm::vec2 pixel) { return ImVec2(pixel.x / scale, pixel.y / scale); };
  ImDrawList& canvas = *ImGui::GetBackgroundDrawList();
  for (const auto& [color, width] : {std::pair(IM_COL32_BLACK, 4.0F), {IM_COL32_WHITE, 2.0F}}) {
    canvas.AddCircle(point(it.center), it.radius / scale, color, 0, width);
    canvas.AddLine(point(it.center), point(it.axis_tip), color, width);
  }
}

}  // namespace

void showWidgets(PanelState& state, Input& input) {
  const float em = ImGui::GetFontSize();
  ImGui::SetNextWindowPos({em * 0.75F, em * 0.75F}, ImGuiCond_FirstUseEver);
  ImGui::SetNextWindowSize({em * 22, 0});
  ImGui::Begin("meshbake", nullptr, ImGuiWindowFlags_NoResize);
  ImGui::PushTextWrapPos();
  hint(state.device.c_str());
  if (state.is_loading) text("Loading the new version...");
  for (const std::string& error : {state.load_error, state.draw_error}) {
    if (!error.empty()) ImGui::TextColored({1, 0.5F, 0.4F, 1}, "%s", error.c_str());
  }
  showDrawing(state);
  showCulling(state.settings);
  showCounts(state.stats);
  if (state.has_lod) showLod(state);
  showSelection(state);
  ImGui::Separator();
  input.frames_all =
      ImGui::Button("Frame all (F)") || ImGui::Shortcut(ImGuiKey_F, ImGuiInputFlags_RouteGlobal);
  hint("Drag to orbit, right-drag to pan, scroll to zoom. 1 to 7 choose a view; Q quits.");
  input.closes |= ImGui::Shortcut(ImGuiKey_Q, ImGuiInputFlags_RouteGlobal);
  ImGui::PopTextWrapPos();
  ImGui::End();
}

}  // namespace meshbake::preview
