#pragma once

#include "command.hpp"
#include "meshbake/memory_budget.hpp"

namespace meshbake::cli {

/// `--memory`, which every command that takes it reads alike.
Option memoryOption(std::string_view group = "Options");

/// What `--memory` says. Without it, half of the machine's, and all of it for one mesh that needs
/// more.
MemoryBudget memoryFor(const Arguments& arguments);

}  // namespace meshbake::cli
