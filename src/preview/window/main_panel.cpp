// The panel of the view, the camera, LOD and the renderer's figures.

#include <fmt/format.h>
#include <imgui.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "preview/window/widgets.hpp"

namespace meshbake::preview {
namespace {

constexpr double kMegabyte = 1e6;
constexpr ImGuiSliderFlags kWideRange =
    ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp | ImGuiSliderFlags_NoRoundToFormat;

struct ViewHelp {
  ImGuiKey key;
  const char* legend = nullptr;
};
constexpr std::array<ViewHelp, kViewNames.size()> kViewHelp = {
    {{ImGuiKey_1},
     {ImGuiKey_2},
     {ImGuiKey_3},
     {ImGuiKey_4},
     {ImGuiKey_5, "Red: few triangles. Blue: full."},
     {ImGuiKey_6, "Red: wide. Blue: narrow. Grey: no cone."},
     {ImGuiKey_7, "Red: the source. Then orange..."},
     {ImGuiKey_8},
     {ImGuiKey_9},
     {ImGuiKey_0, "Blue: 1/4 px. Green: 1. Red: 4. Grey: 0."},
     {ImGuiKey_Minus, "Blue: 1 layer. Green: 4. Red: 16."},
     {ImGuiKey_Equal, "Grey: as the source. Blue: a little off. Red: far off."}}};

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

/// From `least` to `most` times the model's size. Dear ImGui's own logarithmic slider cannot go
/// below the last digit that it prints.
void lengthSlider(const char* label, double& length, double model_size, float least, float most) {
  const std::string shown =
      length < 100 ? fmt::format("{:.3g}", length) : fmt::format("{:.0f}", length);
  auto steps = static_cast<float>(std::log10(length / model_size));
  if (ImGui::SliderFloat(label, &steps, std::log10(least), std::log10(most), shown.c_str(),
                         ImGuiSliderFlags_NoInput | ImGuiSliderFlags_NoRoundToFormat)) {
    length = model_size * std::pow(10.0, steps);
  }
}

void showMessages(const PanelState& state) {
  constexpr size_t kMostProblems = 3;
  if (state.is_loading) text("Loading the new version...");
  if (state.is_loading_source) text("Loading the source...");
  for (const std::string& error : {state.load_error, state.source_error, state.draw_error}) {
    if (!error.empty()) ImGui::TextColored({1, 0.5F, 0.4F, 1}, "%s", error.c_str());
  }
  const size_t count = state.image_problems.size();
  for (size_t i = 0; i < std::min(count, kMostProblems); ++i) {
    ImGui::TextColored({1, 0.8F, 0.4F, 1}, "%s", state.image_problems[i].c_str());
  }
  if (count > kMostProblems)
    text(fmt::format("The terminal names {} more.", count - kMostProblems));
}

void showView(PanelState& state) {
  int view = static_cast<int>(state.settings.view);
  ImGui::Combo("View", &view, kViewNames.data(), kViewNames.size(), kViewNames.size());
  for (int i = 0; i < std::ssize(kViewHelp); ++i) {
    if (isPressed(kViewHelp[i].key)) view = i;
  }
  state.settings.view = static_cast<View>(view);
  if (kViewHelp[view].legend != nullptr) hint(kViewHelp[view].legend);
  if (state.changed_share)
    text(fmt::format("{:.2f}% of the pixels differ.", 100 * *state.changed_share));

  if (ImGui::RadioButton("Bake", !state.shows_source)) state.shows_source = false;
  ImGui::SameLine();
  if (ImGui::RadioButton(state.has_source ? "Source (Space)" : "Full detail (Space)",
                         state.shows_source))
    state.shows_source = true;
  state.shows_source ^= isPressed(ImGuiKey_Space);
  ImGui::Checkbox("Smooth edges", &state.smooths_edges);
}

void showCamera(PanelState& state, Input& input) {
  ImGui::SeparatorText("Camera");
  lengthSlider("Distance", state.settings.camera.distance, state.model_size, 1e-3F, 1e3F);
  input.frames_all = button("Frame all (F)", ImGuiKey_F);
  ImGui::SameLine();
  ImGui::Checkbox("Fly (W A S D)", &state.flies);
  hint(state.flies ? "Drag to look. E and X rise and sink, Shift hurries, the wheel sets the pace."
                   : "Drag to orbit, right-drag to pan, scroll to zoom. Q quits.");
}

void showPath(PanelState& state) {
  Settings& settings = state.settings;
  if (ImGui::BeginCombo("Path", nameOf(settings.path))) {
    for (const Path path : {Path::kTask, Path::kMesh, Path::kCluster, Path::kIndexed}) {
      ImGui::BeginDisabled(usesMeshShaders(path) && !state.abilities.mesh_shaders);
      if (ImGui::Selectable(nameOf(path), path == settings.path)) settings.path = path;
      ImGui::EndDisabled();
    }
    ImGui::EndCombo();
  }
  toggle("Compute rasterizer", settings.compute_rasterizer, settings.path != Path::kIndexed);
  ImGui::Checkbox("Shade far triangles 2x2", &settings.coarse_shading);
}

void toggleFreeze(Settings& settings) {
  settings.frozen = settings.frozen ? std::nullopt : std::optional(settings.camera);
}

void showCulling(Settings& settings) {
  toggle("Frustum", settings.culling.frustum, settings.path != Path::kIndexed);
  ImGui::SameLine();
  toggle("Cone", settings.culling.cone, settings.path != Path::kIndexed);
  toggle("Triangles", settings.culling.triangles, usesMeshShaders(settings.path));
  ImGui::SameLine();
  toggle("Occlusion", settings.culling.occlusion,
         settings.path != Path::kIndexed && !settings.frozen);
  bool is_frozen = settings.frozen.has_value();
  ImGui::Checkbox("Freeze the culling camera (C)", &is_frozen);
  if (is_frozen != settings.frozen.has_value()) toggleFreeze(settings);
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
  row(" frustum", countText(stats.outside_frustum.meshlets),
      countText(stats.outside_frustum.triangles));
  row(" cone", countText(stats.facing_away.meshlets), countText(stats.facing_away.triangles));
  row(" occlusion", countText(stats.occluded.meshlets), countText(stats.occluded.triangles));
  row(" singly", "", countText(stats.single_triangles));
  ImGui::EndTable();
  text(
      fmt::format("GPU {:.2f} ms   CPU {:.2f} ms", stats.gpu_milliseconds, stats.cpu_milliseconds));
}

void showLod(PanelState& state) {
  constexpr double kFirstForcedShare = 0.01;  // Of the model's size: plain to see.
  Settings& settings = state.settings;
  ImGui::SeparatorText("Level of detail");
  if (settings.forced_error) {
    lengthSlider("Error", *settings.forced_error, state.model_size, 1e-5F, 1);
  } else {
    ImGui::SliderFloat("Error", &settings.pixel_error, 0, 64,
                       settings.pixel_error == 0 ? "full detail" : "%.1f px",
                       kWideRange & ~ImGuiSliderFlags_NoRoundToFormat);
  }
  bool is_forced = settings.forced_error.has_value();
  if (ImGui::Checkbox("Force one error at any distance", &is_forced)) {
    settings.forced_error =
        is_forced ? std::optional(state.model_size * kFirstForcedShare) : std::nullopt;
  }
  const auto all = static_cast<float>(state.stats.page_bytes / kMegabyte);
  float budget = settings.memory_budget == 0 ? all : settings.memory_budget / kMegabyte;
  if (ImGui::SliderFloat("Budget", &budget, all / 1000, all, "%.2f MB", kWideRange)) {
    settings.memory_budget = budget >= all ? 0 : std::ceil(budget * kMegabyte);
  }
  if (state.shows_source) return;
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
  text(fmt::format("Mesh {}, node {}, material {}", it.mesh, it.instance, it.material));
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

void showMainPanel(PanelState& state, Input& input) {
  const float em = ImGui::GetFontSize();
  ImGui::SetNextWindowPos({em * 0.75F, em * 0.75F}, ImGuiCond_FirstUseEver);
  beginPanel("meshbake", 22);
  ImGui::PushTextWrapPos();
  showMessages(state);
  showView(state);
  showCamera(state, input);
  if (state.has_lod) showLod(state);
  showSelection(state);
  if (ImGui::CollapsingHeader("Renderer", ImGuiTreeNodeFlags_DefaultOpen)) {
    hint(state.device.c_str());
    showCounts(state.stats);
    showPath(state);
    showCulling(state.settings);
  }
  if (isPressed(ImGuiKey_C)) toggleFreeze(state.settings);
  ImGui::PopTextWrapPos();
  endPanel();
}

}  // namespace meshbake::preview
