#pragma once

// A second process of this program, and a stream of bytes each way.

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace meshbake::platform {

struct Ending {
  int exit_code = 0;
  bool was_killed = false;
  std::string fault;  ///< Such as "Segmentation fault", if it crashed.
};

class Child {
 public:
  /// Starts it with one argument. Throws std::system_error.
  explicit Child(const char* argument);
  /// Calls stop().
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// A child that has ended is noticed by receive().
  void send(std::string_view bytes);

  enum class News : uint8_t { kNone, kBytes, kEnded };
  /// Appends what has come, and does not wait.
  News receive(std::string& inbox);

  /// Returns when one of them has news, or at the latest after the time.
  static void awaitNews(std::span<Child* const> children, std::chrono::milliseconds longest);

  /// Kills it unless it has ended.
  Ending stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The child's side. When the parent ends, the child is interrupted: see onInterrupt().
void joinParent();
/// Waits for all the bytes. Returns false if the parent has gone.
bool receiveFromParent(std::span<char> out);
void sendToParent(std::string_view bytes);

}  // namespace meshbake::platform
