#include "base/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <mutex>

#include "meshbake/threads.hpp"

#ifdef MESHBAKE_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace meshbake {
namespace {

// TBB's library is not built for ThreadSanitizer, which so cannot see how it orders tasks. This
// file is left uninstrumented too, and states that order itself.
#ifdef MESHBAKE_TSAN
constexpr auto happensBefore = __tsan_release;
constexpr auto happensAfter = __tsan_acquire;
#else
void happensBefore(void* /*event*/) {}
void happensAfter(void* /*event*/) {}
#endif

}  // namespace

struct ThreadLimit::Control : tbb::global_control {
  using tbb::global_control::global_control;
};

ThreadLimit::ThreadLimit(unsigned threads)
    : control_(std::make_unique<Control>(Control::max_allowed_parallelism, std::max(threads, 1U))) {
}

ThreadLimit::~ThreadLimit() = default;

unsigned threadCount() {
  return static_cast<unsigned>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

void parallelFor(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1 || threadCount() == 1) {
    for (size_t i = 0; i < count; ++i) body(i);
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<size_t> failed_at = count;
  char start = 0;
  char end = 0;
  const auto attempt = [&](size_t i) {
    if (i > failed_at.load(std::memory_order_relaxed)) return;
    try {
      body(i);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (i > failed_at) return;
      failed_at = i;
      failure = std::current_exception();
    }
  };
  const auto run = [&](size_t i) {
    happensAfter(&start);
    attempt(i);
    happensBefore(&end);
  };
  happensBefore(&start);
  // Isolated, so that a thread waiting here never starts another item of an outer loop.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(size_t{0}, count, run); });
  happensAfter(&end);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace meshbake
