#pragma once

#include <string>

#include "command.hpp"

namespace meshbake::cli {

std::string programHelp();
std::string commandHelp(const Command& command);

}  // namespace meshbake::cli
