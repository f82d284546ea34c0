#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "meshbake/bake.hpp"
#include "optimize/motion.hpp"
#include "optimize/survey.hpp"

namespace meshbake {

/// An attribute other than the position, and its place in a vertex's words.
struct Field {
  MbAttribute stored;  ///< With compact_bytes still 0.
  float step;          ///< The one in force, also where `stored` defers to the mesh's.
  uint32_t offset;
  const float* source;
};

/// Which attributes of a mesh are kept, and how each becomes integers.
class VertexFormat {
 public:
  VertexFormat() = default;
  /// The mesh must outlive this. With a `position_step` of 0, morph positions stay floats.
  VertexFormat(const Mesh& mesh, const MeshSurvey& survey, const BakeOptions& options,
               float position_step);

  /// In the order of the pack.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  [[nodiscard]] uint32_t stride() const { return stride_; }
  /// Only if some triangle needs it to stay open. The words are then as Patch::tagged says.
  [[nodiscard]] const std::optional<Motion>& motion() const { return motion_; }
  /// MB_MESH_SKINNED and MB_MESH_MORPHED.
  [[nodiscard]] uint32_t flags() const;

  /// Writes stride() words for each of the mesh's `vertices`. Throws Error for a value that is not
  /// finite or does not fit.
  void quantize(std::span<const uint32_t> vertices, int32_t* words) const;

  /// A field's components as a reader will decode them.
  static std::array<float, 4> decode(const Field& field, const int32_t* vertex_words);

 private:
  void quantizeWeights(std::span<const uint32_t> vertices, int32_t* words) const;

  const Mesh* mesh_ = nullptr;
  std::vector<Field> fields_;
  std::optional<Motion> motion_;
  uint32_t stride_ = 0;
  uint32_t joint_limit_ = 0;
};

}  // namespace meshbake
