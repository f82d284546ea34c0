#pragma once

#include <string_view>

namespace meshbake {

/// The versions of meshbake, its compiler and its libraries, and a hash of its sources and of the
/// libraries' files, so that two builds share a cache only if they bake alike.
std::string_view toolIdentity();

}  // namespace meshbake
