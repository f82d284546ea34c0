#include "pipeline/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/attribute_names.hpp"
#include "format/format.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

template <class Number>
void checkRange(std::string_view flag, Number value, Number least, Number most) {
  if (value >= least && value <= most) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("--{} must be from {} to {}, not {}", flag, least, most, value));
}

}  // namespace

void checkOptions(const BakeOptions& options) {
  checkRange("max-vertices", options.max_vertices, 3U, format::kMaxMeshletSize);
  checkRange("max-triangles", options.max_triangles, 1U, format::kMaxMeshletSize);
  checkRange("cone-weight", options.cone_weight, 0.0F, 1.0F);
  checkRange("normal-bits", options.normal_bits, 4U, 16U);
  checkRange("uv-step", options.uv_step, 1e-9F, 1.0F);
  if (options.position_step != 0) checkRange("position-step", options.position_step, 1e-30F, 1e18F);
  for (const std::string& name : options.attributes) {
    if (isAttributeName(name)) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("--attributes: '{}' is none of position, normal, tangent, uv, uv0, "
                            "uv1..., color, color0..., joints, weights and morph",
                            name));
  }
}

std::string describeOptions(const BakeOptions& o) {
  constexpr std::array<std::string_view, 3> kStrategies = {"grow", "scan", "spatial"};
  return fmt::format(
      "max-vertices={} max-triangles={} strategy={} cone-weight={} keep-order={} attributes={} "
      "position-step={} normal-bits={} uv-step={} lossless={} lod={} effort={} compression={}",
      o.max_vertices, o.max_triangles, kStrategies.at(static_cast<size_t>(o.strategy)),
      o.cone_weight, o.keep_order,
      o.attributes.empty() ? "all" : fmt::to_string(fmt::join(o.attributes, ",")),
      o.position_step > 0 ? fmt::to_string(o.position_step) : "auto", o.normal_bits, o.uv_step,
      o.lossless, o.lod, o.effort == Effort::kMax ? "max" : "normal",
      o.compression == Compression::kNone ? "none" : "zstd");
}

std::string_view version() {
  return MESHBAKE_VERSION;
}

}  // namespace meshbake
