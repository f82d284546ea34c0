#pragma once

#include <span>
#include <string>

#include "batch/plan.hpp"
#include "reports/outcome.hpp"

namespace meshbake {

/// Writes a rule for each pack, in the syntax that Make and Ninja share. A file that was looked for
/// in vain is stood for by its folder. A pack that was left alone though its inputs are newer gets
/// the present time, or Make would bake it for ever. Throws Error for a name that the syntax lacks.
void writeDepfile(const std::string& path, std::span<const Job> jobs,
                  std::span<const Outcome> outcomes);

FileKind depfileKind();

}  // namespace meshbake
