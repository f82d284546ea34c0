// The child's standard input is a socket, which serves both ways.

#include "platform/child.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>
#include <vector>

#include "platform/handle.hpp"

namespace meshbake::platform {
namespace {

void sendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) return;
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

}  // namespace

struct Child::State {
  pid_t id = 0;
  Handle socket;
  bool has_news = false;
};

Child::Child(const char* argument) : state_(std::make_unique<State>()) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  state_->socket = Handle(ends[0]);
  const Handle far_end(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, far_end.get(), STDIN_FILENO);
  std::string word = argument;
  const std::array<char*, 3> words = {program_invocation_name, word.data(), nullptr};
  // This names the very program that runs, even once an upgrade has replaced its file.
  const int failure =
      posix_spawn(&state_->id, "/proc/self/exe", &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
}

Child::~Child() {
  if (state_->id != 0) stop();
}

void Child::send(std::string_view bytes) {
  sendAll(state_->socket.get(), bytes);
}

Child::News Child::receive(std::string& inbox) {
  if (!std::exchange(state_->has_news, false)) return News::kNone;
  std::array<char, 1 << 16> buffer;
  const ssize_t count = recv(state_->socket.get(), buffer.data(), buffer.size(), 0);
  if (count <= 0) return News::kEnded;
  inbox.append(buffer.data(), static_cast<size_t>(count));
  return News::kBytes;
}

void Child::awaitNews(std::span<Child* const> children, std::chrono::milliseconds longest) {
  std::vector<pollfd> sockets;
  sockets.reserve(children.size());
  for (const Child* child : children) sockets.push_back({child->state_->socket.get(), POLLIN, 0});
  poll(sockets.data(), sockets.size(), static_cast<int>(longest.count()));
  for (size_t i = 0; i < sockets.size(); ++i)
    children[i]->state_->has_news = sockets[i].revents != 0;
}

Ending Child::stop() {
  int status = 0;
  kill(state_->id, SIGKILL);
  waitpid(std::exchange(state_->id, 0), &status, 0);
  if (!WIFSIGNALED(status)) return {WEXITSTATUS(status), false, ""};
  if (WTERMSIG(status) == SIGKILL) return {0, true, ""};
  return {0, false, strsignal(WTERMSIG(status))};
}

void joinParent() {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  prctl(PR_SET_NAME, program_invocation_short_name);  // Else it is listed as "exe".
}

bool receiveFromParent(std::span<char> out) {
  while (!out.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(recv(STDIN_FILENO, out.data(), out.size(), 0));
    if (count <= 0) return false;
    out = out.subspan(static_cast<size_t>(count));
  }
  return true;
}

void sendToParent(std::string_view bytes) {
  sendAll(STDIN_FILENO, bytes);
}

}  // namespace meshbake::platform
