#include "format/format.hpp"

namespace meshbake::format {

void deriveGrids(MbMesh& mesh) {
  const MbFloat3 low = mesh.box_min;
  const MbFloat3 high = mesh.box_max;
  const auto cell = [&](float value) {
    return static_cast<float>(
        std::clamp(std::floor(double{value} / mesh.position_step), -0x1p30, 0x1p30));
  };
  mesh.grid_origin = {cell(low.x), cell(low.y), cell(low.z)};

  // A power of two, so that unpacking a centre rounds once, with or without a fused multiply-add.
  int exponent = 0;
  std::frexp(std::max({double{high.x} - low.x, double{high.y} - low.y, double{high.z} - low.z}),
             &exponent);
  mesh.cull_scale = std::ldexp(1.0F, std::max(exponent - kCellBits, -126));
  mesh.cull_origin = low;
}

PlainLayout plainLayout(const MbCounts& counts, uint32_t flags,
                        std::span<const MbAttribute> attributes) {
  uint64_t end = 0;
  const auto after = [&](uint64_t bytes) { return end += padTo(bytes, kPlainAlignment); };
  PlainLayout layout = {};
  layout.cull = after(counts.meshlets * sizeof(MbMeshletDesc));
  layout.lod = after(counts.meshlets * sizeof(MbCullRecord));
  layout.vertex_indices =
      after((flags & MB_PACK_LOD) != 0 ? counts.meshlets * sizeof(MbMeshletLod) : 0);
  layout.triangles = after(counts.vertex_indices * sizeof(uint16_t));
  layout.attributes = after(counts.triangle_bytes);
  for (const MbAttribute& attribute : attributes) after(counts.vertices * storedBytes(attribute));
  layout.triangle_ids = end;
  layout.end = after((flags & MB_PACK_TRIANGLE_IDS) != 0 ? counts.triangles * sizeof(uint32_t) : 0);
  return layout;
}

}  // namespace meshbake::format
