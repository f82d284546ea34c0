#pragma once

#include <string>

#include "meshbake/bake.hpp"

namespace meshbake {

/// The options as MbInfo::settings records them.
std::string describeOptions(const BakeOptions& options);

}  // namespace meshbake
