#include "processes/workers.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstring>
#include <numeric>
#include <optional>
#include <vector>

#include "base/descriptor.hpp"
#include "base/record.hpp"
#include "meshbake/error.hpp"
#include "meshbake/threads.hpp"
#include "processes/crash_guard.hpp"

namespace meshbake {
namespace {

/// To a worker: start or resume a task.
struct Grant {
  uint64_t task = 0;
  uint64_t cores = 0;
};

/// From a worker: a new demand, or a result, whose bytes follow.
struct Reply {
  bool is_result = false;
  uint64_t result_bytes = 0;
  Demand demand;
};

bool sendAll(const Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

[[noreturn]] void serve(const Descriptor& socket, const WorkerPool& pool) noexcept {
  std::optional<ThreadLimit> limit;
  Grant grant;
  const auto awaitGrant = [&] {
    const uint64_t cores = grant.cores;
    if (TEMP_FAILURE_RETRY(recv(socket.get(), &grant, sizeof(grant), 0)) != sizeof(grant)) _exit(0);
    if (grant.cores != cores) limit.emplace(static_cast<unsigned>(grant.cores));
  };
  const Reserve reserve = [&](const Demand& demand) {
    sendAll(socket, record(Reply{false, 0, demand}));
    awaitGrant();
  };
  for (;;) {
    awaitGrant();
    const std::string result = pool.work(grant.task, reserve);
    sendAll(socket, record(Reply{true, result.size(), {}}) + result);
  }
}

struct Worker {
  enum class State : uint8_t { kIdle, kRunning, kWaiting };

  pid_t id = 0;
  Descriptor socket;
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

  ~Supervisor() {
    for (Worker& worker : workers_) {
      if (worker.id != 0) kill(worker.id, SIGKILL);
    }
    for (Worker& worker : workers_) {
      if (worker.id != 0) waitpid(worker.id, nullptr, 0);
    }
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

    if (worker.id == 0) spawn(worker);
    worker.state = kRunning;
    worker.task = task;
    worker.demand = demand;
    worker.cores = wanted;
    worker.elapsed = 0;
    sendAll(worker.socket, record(Grant{task, wanted}));  // listen() notices a dead worker.
    return true;
  }

  void spawn(Worker& worker) {
    std::array<int, 2> ends = {-1, -1};
    const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
    worker.socket = Descriptor(ends[0]);
    const Descriptor far_end(ends[1]);
    const pid_t id = connected ? fork() : -1;
    if (id < 0) {
      throw Error(ErrorKind::kInputOutput,
                  fmt::format("cannot start a worker process: {}", std::strerror(errno)));
    }
    if (id == 0) {
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      for (Worker& other : workers_) other.socket = Descriptor();
      serve(far_end, pool_);
    }
    worker.id = id;
  }

  void listen() {
    constexpr int kTickMilliseconds = 100;
    std::vector<pollfd> sockets;
    sockets.reserve(workers_.size());
    for (const Worker& worker : workers_) sockets.push_back({worker.socket.get(), POLLIN, 0});
    const auto start = std::chrono::steady_clock::now();
    poll(sockets.data(), sockets.size(), kTickMilliseconds);
    // Time beyond a tick passed while we were suspended, and the workers with us.
    const double waited =
        std::min(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                 kTickMilliseconds / 1000.0);
    for (size_t i = 0; i < workers_.size(); ++i) {
      Worker& worker = workers_[i];
      worker.elapsed += waited;
      if (sockets[i].revents != 0) {
        receive(worker);
      } else if (worker.state == kRunning && worker.elapsed > worker.demand.seconds) {
        stopWorker(worker, true);
      }
    }
  }

  void receive(Worker& worker) {
    std::array<char, 1 << 16> buffer;
    const ssize_t count = recv(worker.socket.get(), buffer.data(), buffer.size(), 0);
    if (count <= 0) return stopWorker(worker, false);
    worker.inbox.append(buffer.data(), static_cast<size_t>(count));
    std::string_view rest = worker.inbox;
    Reply reply;
    take(rest, reply);
    if (worker.inbox.size() < sizeof(Reply) + reply.result_bytes) return;
    worker.state = reply.is_result ? kIdle : kWaiting;
    worker.demand = reply.demand;
    if (reply.is_result) pool_.on_result(worker.task, rest);
    worker.inbox.clear();
  }

  void stopWorker(Worker& worker, bool hung) {
    int status = 0;
    kill(worker.id, SIGKILL);
    waitpid(worker.id, &status, 0);
    const Worker dead = std::exchange(worker, {});
    if (dead.state == kIdle) return;
    std::string cause = fmt::format("ended with exit code {}", WEXITSTATUS(status));
    if (hung) {
      cause = timeoutCause(dead.demand.seconds).append(kBakeTimeoutAdvice);
    } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
      cause = "was killed, most likely for lack of memory; see BatchOptions::memory_bytes";
    } else if (WIFSIGNALED(status)) {
      cause = crashCause(WTERMSIG(status));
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

void WorkerPool::run(std::span<const Demand> demands) const {
  Supervisor(*this, demands).run();
}

}  // namespace meshbake
