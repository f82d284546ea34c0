// The panel of the model's parts and its pose.

#include <imgui.h>

#include <algorithm>
#include <vector>

#include "preview/window/widgets.hpp"

namespace meshbake::preview {
namespace {

/// Those that no closed part is above.
std::vector<uint32_t> rowsOf(const PartTree& tree) {
  std::vector<uint32_t> rows;
  for (uint32_t i = 0; i < tree.parts.size();
       i = tree.parts[i].is_open ? i + 1 : tree.parts[i].end) {
    rows.push_back(i);
  }
  return rows;
}

/// Returns whether it changed what is shown.
bool showPartRow(PartTree& tree, uint32_t index, bool is_selected) {
  Part& part = tree.parts[index];
  const float side = ImGui::GetFrameHeight();
  ImGui::PushID(static_cast<int>(index));
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + static_cast<float>(part.depth) * side / 3);
  if (part.end == index + 1) {
    ImGui::Dummy({side, side});
  } else if (ImGui::ArrowButton("open", part.is_open ? ImGuiDir_Down : ImGuiDir_Right)) {
    part.is_open = !part.is_open;
  }
  ImGui::SameLine();
  bool has_changed = ImGui::Checkbox("##shown", &part.is_shown);
  if (has_changed) tree.show(index, part.is_shown);
  if (nameButton(part.name, is_selected) && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
    tree.isolate(index);
    has_changed = true;
  }
  ImGui::PopID();
  return has_changed;
}

bool showPartRows(PartTree& tree, uint32_t selected, bool is_new_selection) {
  constexpr size_t kMostRows = 16;
  for (uint32_t up = selected; is_new_selection && up != MB_NONE;) {
    up = tree.parts[up].parent;
    if (up != MB_NONE) tree.parts[up].is_open = true;
  }
  const std::vector<uint32_t> rows = rowsOf(tree);
  const float pitch = ImGui::GetFrameHeightWithSpacing();
  const float height = pitch * static_cast<float>(std::min(rows.size(), kMostRows));
  bool has_changed = false;
  if (ImGui::BeginChild("parts", {0, height + ImGui::GetStyle().ScrollbarSize}, 0,
                        ImGuiWindowFlags_HorizontalScrollbar)) {
    if (is_new_selection && selected != MB_NONE) {
      const auto row = static_cast<float>(std::ranges::find(rows, selected) - rows.begin());
      ImGui::SetScrollY(std::max(row * pitch - height / 2, 0.0F));
    }
    forVisibleRows(rows.size(), [&](size_t i) {
      has_changed |= showPartRow(tree, rows[i], rows[i] == selected);
    });
  }
  ImGui::EndChild();
  return has_changed;
}

void showParts(PanelState& state, uint32_t selected) {
  PartTree& tree = state.tree;
  const ImGuiID key = ImGui::GetID("selected");
  ImGuiStorage& memory = *ImGui::GetStateStorage();
  const bool is_new = memory.GetInt(key, -1) != static_cast<int>(selected);
  memory.SetInt(key, static_cast<int>(selected));
  if (showPartRows(tree, selected, is_new)) state.settings.hidden = tree.hiddenInstances();
  hint("Double-click a name to isolate.");
}

void showMorphs(PanelState& state) {
  constexpr size_t kMostRows = 8;
  std::vector<float>& weights = state.settings.pose.morph_weights;
  const auto rows = static_cast<float>(std::min(state.morphs.size(), kMostRows));
  if (ImGui::BeginChild("morphs", {0, rows * ImGui::GetFrameHeightWithSpacing()})) {
    forVisibleRows(state.morphs.size(), [&](size_t i) {
      const MorphSlider& slider = state.morphs[i];
      float weight = (weights.empty() ? state.rest_weights : weights)[slider.targets[0]];
      ImGui::PushID(static_cast<int>(i));
      ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x / 2);
      if (ImGui::SliderFloat("##weight", &weight, -1, 1, "%.2f", ImGuiSliderFlags_AlwaysClamp)) {
        if (weights.empty()) weights = state.rest_weights;
        for (const uint32_t target : slider.targets) weights[target] = weight;
      }
      ImGui::PopID();
      ImGui::SameLine();
      text(slider.name);
    });
  }
  ImGui::EndChild();
}

void showJoints(PanelState& state) {
  constexpr const char* kAll = "All joints";
  Pose& pose = state.settings.pose;
  if (ImGui::BeginCombo("Joint", pose.joint ? state.joints[*pose.joint].c_str() : kAll)) {
    if (ImGui::Selectable(kAll, !pose.joint)) pose.joint.reset();
    forVisibleRows(state.joints.size(), [&](size_t i) {
      ImGui::PushID(static_cast<int>(i));
      ImGui::Dummy({0, 0});
      if (nameButton(state.joints[i], pose.joint == i)) pose.joint = static_cast<uint32_t>(i);
      ImGui::PopID();
    });
    ImGui::EndCombo();
  }
  ImGui::SliderAngle("Bend X", &pose.bend.x, -90, 90);
  ImGui::SliderAngle("Bend Y", &pose.bend.y, -90, 90);
  ImGui::SliderAngle("Bend Z", &pose.bend.z, -90, 90);
}

/// The buttons that act on the part that was clicked in the picture.
void showPartButtons(PanelState& state, uint32_t selected) {
  const bool hides = button("Hide (H)", ImGuiKey_H, selected != MB_NONE);
  ImGui::SameLine();
  const bool isolates = button("Isolate (I)", ImGuiKey_I, selected != MB_NONE);
  ImGui::SameLine();
  const bool shows_all = button("All (U)", ImGuiKey_U, !state.settings.hidden.empty());
  if (hides) state.tree.show(selected, false);
  if (isolates) state.tree.isolate(selected);
  if (shows_all) state.tree.showAll(true);
  if (hides || isolates || shows_all) state.settings.hidden = state.tree.hiddenInstances();
}

}  // namespace

void showScenePanel(PanelState& state) {
  const float em = ImGui::GetFontSize();
  const uint32_t selected = state.selection ? state.selection->part : MB_NONE;
  ImGui::SetNextWindowPos({ImGui::GetIO().DisplaySize.x - em * 0.75F, em * 0.75F}, 0, {1, 0});
  constexpr float kRoomForBoth = 70;  // In ems: the panels, and a picture between them.
  ImGui::SetNextWindowCollapsed(ImGui::GetIO().DisplaySize.x < kRoomForBoth * em, ImGuiCond_Once);
  beginPanel("Scene", 19.5F);
  showPartButtons(state, selected);
  if (ImGui::CollapsingHeader("Parts", ImGuiTreeNodeFlags_DefaultOpen)) showParts(state, selected);
  if ((!state.morphs.empty() || !state.joints.empty()) &&
      ImGui::CollapsingHeader("Pose", ImGuiTreeNodeFlags_DefaultOpen)) {
    if (!state.morphs.empty()) showMorphs(state);
    if (!state.joints.empty()) showJoints(state);
    if (ImGui::Button("Back to rest")) state.settings.pose = {};
  }
  endPanel();
}

}  // namespace meshbake::preview
