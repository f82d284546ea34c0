#include "guarded_import.hpp"

#include <fmt/format.h>

#include "batch/demand.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

using platform::CrashGuard;

std::unique_ptr<CrashGuard> guardTask(const std::string& model, std::string_view task,
                                      double seconds, std::string_view timeout_advice) {
  const auto lineFor = [&](std::string_view cause) {
    return errorLine(fmt::format("{}: the {} {}", model, task, cause));
  };
  return std::make_unique<CrashGuard>(
      seconds, lineFor(timeoutCause(seconds).append(timeout_advice)),
      [&](std::string_view fault) { return lineFor(crashCause(fault)); });
}

}  // namespace

std::unique_ptr<CrashGuard> guardBake(const std::string& model, double seconds) {
  return guardTask(model, "bake", seconds, kBakeTimeoutAdvice);
}

ImportedModel importGuarded(const std::string& path, const ImportOptions& options) {
  const Demand demand = importDemand(path, {});
  const auto guard = guardTask(path, "import", demand.seconds, "");
  return importModel(path, options);
}

}  // namespace meshbake::cli
