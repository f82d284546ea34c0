#pragma once

#include "preview/window/window.hpp"

namespace meshbake::preview {

/// Lays out the panel and applies its keys, within a frame of Dear ImGui.
void showWidgets(PanelState& state, Input& input);

}  // namespace meshbake::preview
