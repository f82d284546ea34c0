#pragma once

#include <string_view>

namespace meshbake {

/// The version and a hash of the sources, so that two builds share a cache only if they bake alike.
std::string_view toolIdentity();

}  // namespace meshbake
