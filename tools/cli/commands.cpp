#include "command.hpp"

namespace meshbake::cli {

// Each is defined in NAME_command.cpp.
Command bakeCommand();
Command infoCommand();
Command verifyCommand();
Command unpackCommand();
Command previewCommand();
Command tuneCommand();
Command diffCommand();
Command mergeCommand();
Command completionsCommand();

std::vector<Command> allCommands() {
  return {bakeCommand(), infoCommand(), verifyCommand(), unpackCommand(),     previewCommand(),
          tuneCommand(), diffCommand(), mergeCommand(),  completionsCommand()};
}

}  // namespace meshbake::cli
