// The child reads its standard input, where a Greeting comes first. Pipes cannot be waited for, so
// the parent has a thread for each that reads it.

#include "platform/child.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "platform/program.hpp"
#include "platform/windows/win32.hpp"

namespace meshbake::platform {
namespace {

/// Handles that are valid in the child.
struct Greeting {
  HANDLE replies = nullptr;
  HANDLE parent = nullptr;
};
Greeting greeting;

std::mutex news_mutex;
std::condition_variable news_came;

void require(BOOL has_succeeded) {
  if (has_succeeded == 0) {
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
  }
}

constexpr DWORD kPipeBytes = 1 << 16;

struct Pipe {
  Handle reading, writing;

  Pipe() {
    HANDLE first = nullptr;
    HANDLE second = nullptr;
    require(CreatePipe(&first, &second, nullptr, kPipeBytes));
    reading = Handle(first);
    writing = Handle(second);
  }
};

HANDLE inheritable(HANDLE handle) {
  require(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
  return handle;
}

void sendAll(HANDLE pipe, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min<size_t>(bytes.size(), kPipeBytes));
    if (WriteFile(pipe, bytes.data(), size, &count, nullptr) == 0) return;
  }
}

}  // namespace

struct Child::State {
  Handle process, orders, replies;
  std::thread reader;
  std::string inbox;  ///< This and the next are under news_mutex.
  bool has_ended = false;

  void read() {
    std::array<char, kPipeBytes> buffer;
    for (bool is_open = true; is_open; news_came.notify_one()) {
      DWORD count = 0;
      is_open = ReadFile(replies.get(), buffer.data(), kPipeBytes, &count, nullptr) != 0;
      const std::scoped_lock lock(news_mutex);
      inbox.append(buffer.data(), count);
      has_ended = !is_open;
    }
  }
};

Child::Child(const char* argument) : state_(std::make_unique<State>()) {
  Pipe orders;
  Pipe replies;
  const Handle self(OpenProcess(SYNCHRONIZE, TRUE, GetCurrentProcessId()));
  const Greeting handles = {inheritable(replies.writing.get()), self.get()};
  STARTUPINFOW start = {};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = inheritable(orders.reading.get());
  start.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  std::wstring line = L"meshbake " + std::filesystem::path(argument).native();
  // Without a console of ours to share, each child would open one.
  const DWORD flags = GetConsoleCP() == 0 ? DETACHED_PROCESS : 0;
  PROCESS_INFORMATION made = {};
  require(CreateProcessW(programPath().c_str(), line.data(), nullptr, nullptr, TRUE, flags, nullptr,
                         nullptr, &start, &made));
  CloseHandle(made.hThread);
  state_->process = Handle(made.hProcess);
  state_->orders = std::move(orders.writing);
  state_->replies = std::move(replies.reading);
  state_->reader = std::thread(&State::read, state_.get());
  send({reinterpret_cast<const char*>(&handles), sizeof handles});
}

Child::~Child() {
  if (state_->reader.joinable()) stop();
}

void Child::send(std::string_view bytes) {
  sendAll(state_->orders.get(), bytes);
}

Child::News Child::receive(std::string& inbox) {
  const std::scoped_lock lock(news_mutex);
  if (state_->inbox.empty()) return state_->has_ended ? News::kEnded : News::kNone;
  inbox += std::exchange(state_->inbox, {});
  return News::kBytes;
}

void Child::awaitNews(std::span<Child* const> children, std::chrono::milliseconds longest) {
  std::unique_lock lock(news_mutex);
  news_came.wait_for(lock, longest, [&] {
    return std::ranges::any_of(children, [](const Child* child) {
      return child->state_->has_ended || !child->state_->inbox.empty();
    });
  });
}

Ending Child::stop() {
  HANDLE process = state_->process.get();
  TerminateProcess(process, 1);
  WaitForSingleObject(process, INFINITE);
  state_->reader.join();
  DWORD code = 0;
  GetExitCodeProcess(process, &code);
  constexpr DWORD kLeastStatus = 0x4000'0000;  // Above what programs choose.
  if (code < kLeastStatus) return {static_cast<int>(code), false, ""};
  return {0, false, std::string(kFaults[faultOf(code)].second)};
}

void joinParent() {
  if (!receiveFromParent({reinterpret_cast<char*>(&greeting), sizeof greeting})) exitNow(0);
  onFault([](DWORD code) { exitNow(static_cast<int>(code)); });
  std::thread([] {
    WaitForSingleObject(greeting.parent, INFINITE);
    interrupt();
  }).detach();
}

bool receiveFromParent(std::span<char> out) {
  for (DWORD count = 0; !out.empty(); out = out.subspan(count)) {
    const auto size = static_cast<DWORD>(std::min<size_t>(out.size(), kPipeBytes));
    if (ReadFile(GetStdHandle(STD_INPUT_HANDLE), out.data(), size, &count, nullptr) == 0 ||
        count == 0) {
      return false;
    }
  }
  return true;
}

void sendToParent(std::string_view bytes) {
  sendAll(greeting.replies, bytes);
}

}  // namespace meshbake::platform
