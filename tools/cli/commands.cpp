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
  std::vector<Command> commands;
  commands.push_back(bakeCommand());

  commands.push_back(infoCommand());
  commands.push_back(verifyCommand());
  commands.push_back(unpackCommand());

  commands.push_back(previewCommand());

  // commands.push_back(tuneCommand());
  commands.push_back(diffCommand());
  // commands.push_back(mergeCommand());
  commands.push_back(completionsCommand());
  return commands;
}

}  // namespace meshbake::cli
