#include "guarded_import.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "batch/demand.hpp"
#include "terminal.hpp"

namespace meshbake::cli {

std::unique_ptr<CrashGuard> guardTask(const std::string& task, double seconds) {
  return std::make_unique<CrashGuard>(seconds, [&](std::string_view cause) {
    return errorLine(fmt::format("{} {}", task, cause));
  });
}

ImportedModel importGuarded(const std::string& path, const ImportOptions& options) {
  const Demand demand = importDemand(stampOf(path.c_str()).size, {});
  const auto guard = guardTask(path + ": the import", demand.seconds);
  return importModel(path, options);
}

}  // namespace meshbake::cli
