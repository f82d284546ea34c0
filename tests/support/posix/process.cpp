#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <csignal>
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

void Process::interrupt() const {
  kill(-id_, SIGINT);
}

int Process::awaitExit() {
  int status = 0;
  REQUIRE(waitpid(std::exchange(id_, 0), &status, 0) > 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace meshbake::test
