#pragma once

// Reading a model in this very process, where a library may crash or hang on a damaged file.

#include <string>

#include "meshbake/import.hpp"
#include "platform/crash_guard.hpp"

namespace meshbake::cli {

/// A guard that reports a crash or a hang as a worker's would be.
std::unique_ptr<platform::CrashGuard> guardBake(const std::string& model, double seconds);

/// importModel() under such a guard.
ImportedModel importGuarded(const std::string& path, const ImportOptions& options);

}  // namespace meshbake::cli
