#include "mesh/welder.hpp"

namespace meshbake {

Welder::Welder(size_t most_vertices, const VertexLayout& layout, bool signed_zeros)
    : zero_(signed_zeros ? -0.0F : 0.0F),
      shift_(64 - static_cast<int>(std::bit_width(2 * most_vertices + 1))),
      point_table_(size_t{1} << (64 - shift_), MB_NONE),
      vertex_table_(layout.stride > 0 ? point_table_.size() : 0, MB_NONE),
      first_vertex_(most_vertices) {
  patch_.stride = layout.stride;
  patch_.tagged = layout.tagged;
  patch_.sources.resize(most_vertices);
  patch_.point_of.resize(most_vertices);
  patch_.positions.resize(most_vertices);
  patch_.words.resize(most_vertices * patch_.stride);
}

Patch Welder::finish() {
  patch_.sources.resize(point_count_);
  patch_.point_of.resize(vertex_count_);
  patch_.positions.resize(vertex_count_);
  patch_.words.resize(size_t{vertex_count_} * patch_.stride);
  return std::move(patch_);
}

}  // namespace meshbake
