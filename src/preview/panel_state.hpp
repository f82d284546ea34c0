#pragma once

// What the window's panels show, and how the viewer finds it in a model.

#include <optional>
#include <string>
#include <vector>

#include "meshbake/shader.h"
#include "preview/part_tree.hpp"
#include "preview/settings.hpp"

namespace meshbake::preview {

class Model;
struct PickedMeshlet;

/// The meshlet that was clicked. Here and below, names are fit to be shown.
struct Selection {
  std::string instance, mesh, material;
  uint32_t part;  ///< MB_NONE for a meshlet of the assembly.
  uint32_t id, level, vertices, triangles;
  MbBounds bounds;  ///< In mesh space.
  /// Its sphere and its cone's axis on the screen, in pixels; the radius is 0 if it is not seen.
  glm::vec2 center{0}, axis_tip{0};
  float radius = 0;
};

/// The morph targets that share a name, and so move together.
struct MorphSlider {
  std::string name;
  std::vector<uint32_t> targets;

  bool operator==(const MorphSlider&) const = default;
};

struct PanelState {
  // The panels change these.
  Settings settings;
  PartTree tree;
  bool shows_source = false;
  bool flies = false;  ///< A drag turns the camera about its eye, and not about its target.
  bool smooths_edges = false;

  std::string device;
  Abilities abilities;
  bool has_source = false;  ///< Otherwise the pack's full detail stands for it.

  bool has_lod = false;
  uint32_t max_vertices = 0, max_triangles = 0;
  uint32_t page_count = 0;
  double model_size = 1;  ///< The longest side of its box.
  std::vector<MorphSlider> morphs;
  std::vector<float> rest_weights;  ///< As Pose::morph_weights.
  std::vector<std::string> joints;
  std::vector<std::string> image_problems;

  FrameStats stats;
  std::optional<double> changed_share;  ///< In the difference view: ImageDifference::changed.
  std::optional<Selection> selection;
  bool is_loading = false, is_loading_source = false;
  bool is_unfinished = false;  ///< More frames will follow without any input.
  std::string load_error, source_error, draw_error;
};

/// Keeps the hidden parts and the pose, as far as they suit the new model.
void describeModel(const Model& model, PanelState& state);

Selection describeSelection(const Model& model, const PickedMeshlet& picked,
                            const PanelState& state);

}  // namespace meshbake::preview
