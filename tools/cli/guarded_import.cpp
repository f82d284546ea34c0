#include "guarded_import.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "batch/demand.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

CrashGuard::LineFor linesAbout(const std::string& model, std::string_view task) {
  return [=](std::string_view cause) {
    return errorLine(fmt::format("{}: the {} {}", model, task, cause));
  };
}

}  // namespace

std::unique_ptr<CrashGuard> guardBake(const std::string& model, double seconds) {
  return std::make_unique<CrashGuard>(seconds, kBakeTimeoutAdvice, linesAbout(model, "bake"));
}

ImportedModel importGuarded(const std::string& path, const ImportOptions& options) {
  const Demand demand = importDemand(stampOf(path.c_str()).size, {});
  const CrashGuard guard(demand.seconds, "", linesAbout(path, "import"));
  return importModel(path, options);
}

}  // namespace meshbake::cli
