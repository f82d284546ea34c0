#pragma once

#include <memory>

namespace meshbake {

/// While it lives, the library uses at most this many threads in the whole process. With a limit
/// of 1 it starts none.
class ThreadLimit {
 public:
  explicit ThreadLimit(unsigned threads);
  ~ThreadLimit();

 private:
  struct Control;
  std::unique_ptr<Control> control_;
};

/// How many threads the library uses now: the cores that this process may run on, or the limit.
unsigned threadCount();

}  // namespace meshbake
