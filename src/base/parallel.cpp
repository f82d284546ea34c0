#include "base/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <bit>
#include <cfenv>
#include <exception>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "base/bulk_pool.hpp"
#include "base/hosted.hpp"
#include "meshbake/threads.hpp"
#include "platform/memory.hpp"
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

void parallelFor(size_t count, const std::function<void(size_t)>& body, size_t most_at_once) {
  const Host* const host = HostScope::current;
  const size_t threads = count <= 1 ? 1 : std::min({count, most_at_once, size_t{threadCount()}});
  if (threads <= 1) {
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
  std::atomic<size_t> next = 0;
  const std::thread::id caller = std::this_thread::get_id();
  const int caller_core = platform::currentCore();
  const auto run = [&](size_t /*thread*/) {
    happensAfter(&start);
    const HostScope scope(host);
    if (host == nullptr && std::this_thread::get_id() != caller) {
      platform::leaveCore(caller_core);
      platform::prepareThreadHeap();
    }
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

void parallelWithin(std::span<const uint64_t> needs, uint64_t room,
                    const std::function<void(size_t)>& body) {
  const auto size_class = [&](size_t i) { return std::bit_width(needs[i]); };
  std::vector<size_t> order(needs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), size_class);
  // Each thread's heap keeps what it has freed, which would add up to more than the room.
  const uint64_t release_every = room / 4 + 1;
  std::atomic<uint64_t> freed = 0;
  for (std::span rest(order); !rest.empty();) {
    std::span some =
        std::ranges::equal_range(rest, size_class(rest[0]), std::greater(), size_class);
    const uint64_t largest = needs[std::ranges::max(some, {}, [&](size_t i) { return needs[i]; })];
    const uint64_t at_once = room / std::max<uint64_t>(largest, 1);
    if (at_once >= threadCount()) some = rest;
    const auto run = [&](size_t i) {
      body(some[i]);
      const uint64_t before = freed.fetch_add(needs[some[i]]);
      if (before / release_every != (before + needs[some[i]]) / release_every)
        platform::releaseFreedMemory();
    };
    parallelFor(some.size(), run, at_once);
    rest = rest.subspan(some.size());
  }
}

}  // namespace meshbake
