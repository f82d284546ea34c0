#pragma once

// Limits on model files, beside those of meshbake/scene.hpp. docs/import.md lists them all.

#include <cstdint>
#include <string_view>

namespace meshbake::import {

inline constexpr uint32_t kMaxVertices = 1'000'000'000;
inline constexpr uint32_t kMaxNodeDepth = 1000;
inline constexpr uint32_t kMaxPolygonCorners = 1'000'000;

/// Longer names are cut, since one name may be copied to any number of meshes and instances.
inline std::string_view shortName(std::string_view name) {
  return name.substr(0, 1024);
}

/// A model may decode to kDecodedAllowance plus kDecodedRatio times the size of its files.
inline constexpr uint64_t kDecodedAllowance = uint64_t{256} << 20;
inline constexpr uint64_t kDecodedRatio = 256;

}  // namespace meshbake::import
