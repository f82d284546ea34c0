#include "processes/workers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <numeric>
#include <system_error>
#include <utility>
#include <vector>

#include "base/record.hpp"
#include "meshbake/error.hpp"
#include "platform/child.hpp"
#include "platform/program.hpp"

namespace meshbake {
namespace {

using platform::Child;

/// To a worker: a briefing, or leave to start or resume a task. The description follows.
struct Grant {
  uint64_t bytes = 0;
  uint64_t cores = 0;
};

/// From a worker. A result's bytes follow.
struct Reply {
  enum class Kind : uint8_t { kResult, kDemand, kProgress };

  Kind kind = Kind::kResult;
  uint64_t bytes = 0;
  Demand demand;
  double share = 0;
};

struct Worker {
  enum class State : uint8_t { kIdle, kRunning, kWaiting };

  std::unique_ptr<Child> process;
  State state = State::kIdle;
  size_t task = 0;
  Demand demand;
  unsigned cores = 0;
  double elapsed = 0;
  std::string inbox;
};

class Supervisor {
 public:
  Supervisor(const WorkerPool& pool, std::span<const Demand> demands)
      : pool_(pool), demands_(demands), queue_(demands.size()), workers_(pool.cores) {
    std::iota(queue_.rbegin(), queue_.rend(), 0);
    std::ranges::stable_sort(queue_, {}, [&](size_t task) { return demands[task].bytes; });
    for (const Demand& demand : demands) queued_bytes_ += demand.bytes;
  }

  void run() {
    while (dispatch()) listen();
  }

 private:
  using enum Worker::State;

  /// Starts what fits, and returns whether anything runs.
  bool dispatch() {
    bool all_resumed = true;
    for (Worker& worker : workers_) {
      if (worker.state == kWaiting) all_resumed &= tryGrant(worker, worker.task, worker.demand);
    }
    for (Worker& worker : workers_) {
      if (!all_resumed || queue_.empty()) break;
      if (worker.state != kIdle) continue;
      const Demand& demand = demands_[queue_.back()];
      if (!tryGrant(worker, queue_.back(), demand)) break;
      queued_bytes_ -= demand.bytes;
      queue_.pop_back();
    }
    return std::ranges::any_of(workers_, [](const Worker& one) { return one.state == kRunning; });
  }

  // A task's share of the cores is its share of the work that is left, or of the memory if that
  // keeps others from running beside it.
  bool tryGrant(Worker& worker, size_t task, const Demand& demand) {
    unsigned busy_cores = 0;
    uint64_t running_bytes = 0;
    uint64_t left_bytes = queued_bytes_;
    for (const Worker& other : workers_) {
      if (other.state != kIdle) left_bytes += other.demand.bytes;
      if (other.state != kRunning) continue;
      busy_cores += other.cores;
      running_bytes += other.demand.bytes;
    }
    const double share = static_cast<double>(demand.bytes) /
                         std::max<uint64_t>(std::min(left_bytes, pool_.memory_bytes), 1);
    const auto wanted = static_cast<unsigned>(
        std::clamp<double>(std::ceil(share * pool_.cores - 0.1), 1, pool_.cores));
    const bool fits =
        busy_cores + wanted <= pool_.cores && running_bytes + demand.bytes <= pool_.memory_bytes;
    if (busy_cores > 0 && !fits) return false;

    if (!worker.process) spawn(worker);
    const std::string description = worker.state == kIdle ? pool_.describe(task) : "";
    worker.state = kRunning;
    worker.task = task;
    worker.demand = demand;
    worker.cores = wanted;
    worker.elapsed = 0;
    worker.process->send(record(Grant{description.size(), wanted}) + description);
    return true;
  }

  void spawn(Worker& worker) const {
    try {
      worker.process = std::make_unique<Child>(kWorkerArgument);
    } catch (const std::system_error& error) {
      throw Error(ErrorKind::kInputOutput,
                  fmt::format("cannot start a worker process: {}", error.code().message()));
    }
    worker.process->send(record(Grant{pool_.briefing.size(), 0}));
    worker.process->send(pool_.briefing);
  }

  void listen() {
    constexpr auto kTick = std::chrono::milliseconds(100);
    std::vector<Child*> children;
    for (const Worker& worker : workers_) {
      if (worker.process) children.push_back(worker.process.get());
    }
    const auto start = std::chrono::steady_clock::now();
    Child::awaitNews(children, kTick);
    // Time beyond a tick passed while we were suspended, and the workers with us.
    const double waited =
        std::min<std::chrono::duration<double>>(std::chrono::steady_clock::now() - start, kTick)
            .count();
    for (Worker& worker : workers_) {
      if (!worker.process) continue;
      worker.elapsed += waited;
      const Child::News news = worker.process->receive(worker.inbox);
      while (takeReply(worker)) {
      }
      if (news == Child::News::kEnded) {
        stopWorker(worker, false);
      } else if (worker.state == kRunning && worker.elapsed > worker.demand.seconds) {
        stopWorker(worker, true);
      }
    }
  }

  /// Returns false if no whole one has come.
  bool takeReply(Worker& worker) const {
    std::string_view rest = worker.inbox;
    Reply reply;
    take(rest, reply);
    if (worker.inbox.size() < sizeof(Reply) + reply.bytes) return false;
    if (reply.kind == Reply::Kind::kProgress) {
      pool_.on_progress(reply.share);
    } else {
      worker.state = reply.kind == Reply::Kind::kResult ? kIdle : kWaiting;
      worker.demand = reply.demand;
      if (worker.state == kIdle) pool_.on_result(worker.task, rest);
    }
    worker.inbox.erase(0, sizeof(Reply) + reply.bytes);
    return true;
  }

  void stopWorker(Worker& worker, bool hung) const {
    const Worker dead = std::exchange(worker, {});
    const platform::Ending ending = dead.process->stop();
    if (dead.state == kIdle) return;
    std::string cause = fmt::format("ended with exit code {}", ending.exit_code);
    if (hung) {
      cause = timeoutCause(dead.demand.seconds).append(kBakeTimeoutAdvice);
    } else if (ending.was_killed) {
      cause = "was killed, most likely for lack of memory; lower BakeOptions::memory";
    } else if (!ending.fault.empty()) {
      cause = crashCause(ending.fault);
    }
    pool_.on_loss(dead.task, cause);
  }

  const WorkerPool& pool_;
  std::span<const Demand> demands_;
  std::vector<size_t> queue_;  ///< The next task is last.
  uint64_t queued_bytes_ = 0;
  std::vector<Worker> workers_;
};

}  // namespace

std::string crashCause(std::string_view fault) {
  return fmt::format("crashed ({}); the file may be damaged, so export it again", fault);
}

std::string timeoutCause(double seconds) {
  return fmt::format("timed out after {:.3g} s", seconds);
}

Assignment::Assignment() {
  platform::joinParent();
  briefing_ = awaitGrant();
}

std::string Assignment::awaitGrant() {
  Grant grant;
  if (!platform::receiveFromParent({reinterpret_cast<char*>(&grant), sizeof grant}))
    platform::exitNow(0);
  std::string description(grant.bytes, '\0');
  if (!platform::receiveFromParent(description)) platform::exitNow(0);
  if (std::exchange(cores_, grant.cores) != grant.cores)
    limit_.emplace(static_cast<unsigned>(cores_));
  return description;
}

void Assignment::serve(const std::function<std::string(std::string_view)>& work) noexcept {
  for (;;) {
    const std::string result = work(awaitGrant());
    platform::sendToParent(record(Reply{Reply::Kind::kResult, result.size(), {}, 0}) + result);
  }
}

void Assignment::reserve(const Demand& demand) {
  platform::sendToParent(record(Reply{Reply::Kind::kDemand, 0, demand, 0}));
  awaitGrant();
}

void Assignment::tellProgress(double share) {
  platform::sendToParent(record(Reply{Reply::Kind::kProgress, 0, {}, share}));
}

void WorkerPool::run(std::span<const Demand> demands) const {
  Supervisor(*this, demands).run();
}

}  // namespace meshbake
