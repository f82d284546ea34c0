#include "base/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <cfenv>
#include <exception>
#include <mutex>
#include <utility>

#include <thread>
#include "base/bulk_pool.hpp"
#include "base/hosted.hpp"
#include "meshbake/threads.hpp"
#include "platform/threads.hpp"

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

/// A call of runHosted().
struct Host {
  unsigned threads;
  const std::atomic<bool>& cancelled;
};

/// While it lives, this thread works for a host, or for none.
class HostScope {
 public:
  explicit HostScope(const Host* host) : outer_(std::exchange(current, host)) {}
  ~HostScope() { current = outer_; }
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;

  static inline thread_local const Host* current = nullptr;

 private:
  const Host* outer_;
};

void stopIfCancelled(const Host* host) {
  if (host != nullptr && host->cancelled.load(std::memory_order_relaxed)) throw Cancelled();
}

/// Engines flush tiny floats to zero, and some trap on infinities; either would change a pack.
class DefaultFloats {
 public:
  DefaultFloats() {
    std::fegetenv(&outer_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloats() { std::fesetenv(&outer_); }
  DefaultFloats(const DefaultFloats&) = delete;
  DefaultFloats& operator=(const DefaultFloats&) = delete;

 private:
  std::fenv_t outer_ = {};
};

}  // namespace

void runHosted(unsigned threads, const std::atomic<bool>& cancelled,
               const std::function<void()>& work) {
  openBulkPool();
  const DefaultFloats floats;  // The arena's threads take these over.
  const Host host = {threads == 0 ? threadCount() : std::min(threads, threadCount()), cancelled};
  const HostScope scope(&host);
  stopIfCancelled(&host);
  tbb::task_arena(static_cast<int>(host.threads)).execute(work);
  stopIfCancelled(&host);
}

struct ThreadLimit::Control : tbb::global_control {
  using tbb::global_control::global_control;
};

ThreadLimit::ThreadLimit(unsigned threads)
    : control_(std::make_unique<Control>(Control::max_allowed_parallelism, std::max(threads, 1U))) {
}

ThreadLimit::~ThreadLimit() = default;

unsigned threadCount() {
  if (HostScope::current != nullptr) return HostScope::current->threads;
  return static_cast<unsigned>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

void parallelFor(size_t count, const std::function<void(size_t)>& body) {
  const Host* const host = HostScope::current;
  if (count <= 1 || threadCount() == 1) {
    for (size_t i = 0; i < count; ++i) {
      stopIfCancelled(host);
      body(i);
    }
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
      stopIfCancelled(host);
      body(i);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (i > failed_at) return;
      failed_at = i;
      failure = std::current_exception();
    }
  };
  const size_t threads = std::min<size_t>(count, threadCount());
  std::atomic<size_t> next = 0;
  const std::thread::id caller = std::this_thread::get_id();
  const int caller_core = platform::currentCore();
  const auto run = [&](size_t /*thread*/) {
    happensAfter(&start);
    const HostScope scope(host);
    if (host == nullptr && std::this_thread::get_id() != caller) platform::leaveCore(caller_core);
    for (size_t end_of_turn = 0; end_of_turn < count;) {
      // One at a time at first, and later more, so that threads seldom meet at the counter.
      const size_t turn = 1 + end_of_turn / (64 * threads);
      const size_t first = next.fetch_add(turn, std::memory_order_relaxed);
      end_of_turn = first + turn;
      for (size_t i = first; i < std::min(end_of_turn, count); ++i) attempt(i);
    }
    happensBefore(&end);
  };
  happensBefore(&start);
  // Isolated, so that a thread waiting here never starts another item of an outer loop.
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(size_t{0}, threads, run, tbb::simple_partitioner()); });
  happensAfter(&end);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace meshbake
