#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_message.hpp>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

namespace meshbake::test {

Process::Process(const std::vector<std::string>& words, const RunOptions& options) {
  std::vector<std::string> command = {"env", "--default-signal"};
  if (!options.folder.empty()) command.push_back("--chdir=" + options.folder.string());
  for (const std::string& variable : options.environment) {
    if (variable.find('=') == std::string::npos) command.push_back("--unset=" + variable);
  }
  for (const std::string& variable : options.environment) {
    if (variable.find('=') != std::string::npos) command.push_back(variable);
  }
  command.insert(command.end(), words.begin(), words.end());
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, streams_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 2, streams_.write("err", "").c_str(), O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int failure = posix_spawnp(&id_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(failure == 0);
}

Process::~Process() {
  if (id_ == 0) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

RunResult Process::output() const {
  return {0, readText(streams_ / "out"), readText(streams_ / "err")};
}

RunResult Process::wait() {
  int status = 0;
  REQUIRE(waitpid(std::exchange(id_, 0), &status, 0) > 0);
  RunResult result = output();
  result.exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

RunResult run(const std::vector<std::string>& words, const RunOptions& options) {
  RunResult result = Process(words, options).wait();
  std::string line = "$";
  for (const std::string& word : words) line += " " + word;
  UNSCOPED_INFO(line << "\n" << result.out.substr(0, 4000) << result.err.substr(0, 4000));
  return result;
}

std::string meshbakePath() {
  return MESHBAKE_BINARY_DIR "/bin/meshbake";
}

RunResult runMeshbake(std::vector<std::string> arguments, const RunOptions& options) {
  arguments.insert(arguments.begin(), meshbakePath());
  return run(arguments, options);
}

void requireProgram(const std::string& name) {
  if (Process({"sh", "-c", "command -v \"$0\"", name}).wait().exit_code != 0) {
    reportMissing("the program " + name);
  }
}

bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

std::string readText(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace meshbake::test
