#pragma once

// The panels, and what they share. All is to be called within a frame of Dear ImGui.

#include <imgui.h>

#include <string>

#include "preview/window/window.hpp"

namespace meshbake::preview {

/// Each lays out a panel and applies its keys.
void showMainPanel(PanelState& state, Input& input);
void showScenePanel(PanelState& state);

/// It is as tall as its content or the window. Its widgets run even when it is folded, for the
/// keys.
inline void beginPanel(const char* title, float ems) {
  const float em = ImGui::GetFontSize();
  ImGui::SetNextWindowSizeConstraints({em * ems, 0},
                                      {em * ems, ImGui::GetIO().DisplaySize.y - 1.5F * em});
  ImGui::Begin(title, nullptr, ImGuiWindowFlags_AlwaysAutoResize);
  ImGui::PushItemWidth(-5 * em);  // Room for a label.
}

inline void endPanel() {
  ImGui::PopItemWidth();
  ImGui::End();
}

inline bool isPressed(ImGuiKey key) {
  const ImGuiIO& io = ImGui::GetIO();
  return !io.WantTextInput && !io.KeyCtrl && !io.KeyAlt && ImGui::IsKeyPressed(key, false);
}

inline bool button(const char* label, ImGuiKey key, bool is_available = true) {
  ImGui::BeginDisabled(!is_available);
  const bool is_clicked = ImGui::Button(label);
  ImGui::EndDisabled();
  return is_available && (is_clicked || isPressed(key));
}

inline void text(const std::string& line) {
  ImGui::TextUnformatted(line.c_str());
}

inline void hint(const char* line) {
  ImGui::PushTextWrapPos();
  ImGui::TextDisabled("%s", line);
  ImGui::PopTextWrapPos();
}

/// Ends a row with a name from the model. As a label, it would be cut off at a `##`.
inline bool nameButton(const std::string& name, bool is_selected) {
  ImGui::SameLine();
  const float left = ImGui::GetCursorPosX();
  const bool is_clicked =
      ImGui::Selectable("##name", is_selected, ImGuiSelectableFlags_AllowDoubleClick);
  ImGui::SameLine(left);
  text(name);
  return is_clicked;
}

/// Calls show(row) for those of a long list that are scrolled into view.
template <class Show>
void forVisibleRows(size_t count, const Show& show) {
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(count));
  while (clipper.Step()) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) show(i);
  }
}

}  // namespace meshbake::preview
