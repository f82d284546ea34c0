#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/files.hpp"
#include "command.hpp"
#include "help.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"
#include "platform/memory.hpp"
#include "platform/program.hpp"
#include "processes/memory.hpp"
#include "processes/workers.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

[[noreturn]] void runCommand(const Command& command, const Arguments& arguments) {
  if (arguments.flag("help")) {
    fmt::print("{}", commandHelp(command));
    leave(0);
  }
  setQuiet(arguments.flag("quiet"));
  std::optional<ThreadLimit> limit;
  if (arguments.has("jobs")) limit.emplace(arguments.count("jobs", 1, 1, 1024));
  std::optional<ThreadLimit> room;  // The lower of two limits holds.
  if (const uint64_t budget = arguments.bytes("memory", 0); budget != 0) {
    if (threadsWithin(budget) < threadCount()) room.emplace(threadsWithin(budget));
    fitHeapsTo(budget, threadCount());
  }
  leave(command.run(arguments));
}

void tellOfError(const Command& command, std::span<const char* const> words, const char* message) {
  try {
    if (command.on_error != nullptr) command.on_error(Arguments(command, words, true), message);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error is the one to show.
  }
}

/// Explorer starts a program with the path of what was dropped on it.
bool isDroppedFile(const char* word) {
  return kIsWindows && (isModelFile(word) || extensionOf(word) == ".mlpk");
}

int run(std::span<const char* const> words) {
  if (words.empty()) {
    std::fputs(programHelp().c_str(), stderr);
    platform::holdOwnTerminal();
    return static_cast<int>(ErrorKind::kUsage);
  }
  std::string_view name = words[0];
  if (name == kWorkerArgument) runWorker();
  if (name == "--version") {
    fmt::print("meshbake {}\n", version());
    return 0;
  }
  const bool help = name == "help" || name == "--help" || name == "-h";
  if (help && words.size() == 1) {
    fmt::print("{}", programHelp());
    return 0;
  }
  if (help) name = words[1];

  const std::vector<Command> commands = allCommands();
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string_view> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    failUsage(
        fmt::format("{}: no such command (see meshbake --help){}", name, suggestion(name, names)));
  }
  if (help) {
    fmt::print("{}", commandHelp(*command));
    return 0;
  }
  try {
    runCommand(*command, Arguments(*command, words));
  } catch (const std::exception& error) {
    tellOfError(*command, words, error.what());
    throw;
  }
}

}  // namespace
}  // namespace meshbake::cli

int main(int argc, char** argv) {
  using namespace meshbake;
  auto kind = ErrorKind::kInputOutput;
  bool is_drop = false;
  try {
    platform::keepFreedMemory();
    platform::prepareStreams();
    guardWritesFromSignals();
    is_drop = argc == 2 && cli::isDroppedFile(argv[1]);
    if (is_drop) cli::leave(cli::run(std::array<const char*, 3>{"preview", "--vk", argv[1]}));
    cli::leave(cli::run(std::span(argv, argc).subspan(1)));
  } catch (const Error& error) {
    kind = error.kind();
    cli::printError(error.what());
  } catch (const std::bad_alloc&) {
    cli::printError("out of memory");
  } catch (const std::exception& error) {
    cli::printError(error.what());
  }
  if (is_drop) platform::holdOwnTerminal();
  cli::leave(static_cast<int>(kind));
}
