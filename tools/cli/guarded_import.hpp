#pragma once

// Reading a model in this very process, where a library may crash or hang on a damaged file.

#include <string>

#include "meshbake/import.hpp"
#include "processes/crash_guard.hpp"

namespace meshbake::cli {

/// A guard whose message says that `task`, such as "a.obj: the bake", crashed or timed out.
std::unique_ptr<CrashGuard> guardTask(const std::string& task, double seconds);

/// importModel() under such a guard.
ImportedModel importGuarded(const std::string& path, const ImportOptions& options);

}  // namespace meshbake::cli
