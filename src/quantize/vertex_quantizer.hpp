#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mesh/vertex_layout.hpp"
#include "meshbake/bake.hpp"
#include "quantize/motion.hpp"
#include "quantize/survey.hpp"

namespace meshbake {

/// Which attributes of a mesh are kept, and how each becomes integers. With a `position_step` of 0,
/// morph positions stay floats.
VertexLayout chooseLayout(const Mesh& mesh, const MeshSurvey& survey, const BakeOptions& options,
                          float position_step);

class VertexQuantizer {
 public:
  VertexQuantizer() = default;
  /// The mesh must outlive this.
  VertexQuantizer(const Mesh& mesh, const MeshSurvey& survey, const BakeOptions& options,
                  VertexLayout layout);

  [[nodiscard]] const VertexLayout& layout() const { return layout_; }
  /// Only if some triangle needs it to stay open. The words are then as Patch::tagged says.
  [[nodiscard]] const std::optional<Motion>& motion() const { return motion_; }

  /// Writes the layout's words for each of the mesh's `vertices`. Throws Error for a value that is
  /// not finite or does not fit.
  void quantize(std::span<const uint32_t> vertices, int32_t* words) const;

 private:
  [[nodiscard]] const float* sourceOf(const Field& field) const {
    return sources_[&field - layout_.fields.data()]->values.data();
  }
  void quantizeWeights(std::span<const uint32_t> vertices, int32_t* words) const;

  const Mesh* mesh_ = nullptr;
  VertexLayout layout_;
  std::vector<const Attribute*> sources_;  ///< Per field.
  std::optional<Motion> motion_;
  uint32_t joint_limit_ = 0;
};

}  // namespace meshbake
