#include "base/temporary_name.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "base/files.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

std::atomic<int> temporary_count = 0;
std::atomic<int> pending_signal = 0;

void endIfSignalled() {
  if (const int number = pending_signal; number != 0 && temporary_count == 0) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace

TemporaryName::TemporaryName(const std::filesystem::path& folder) {
  uint64_t random = 0;  // Process IDs repeat among the machines that share a folder.
  if (getrandom(&random, sizeof(random), 0) < 0) {
    throw Error(ErrorKind::kInputOutput,
                folder.string() + ": cannot write: " + std::strerror(errno));
  }
  path_ = folder / (".meshbake-" + std::to_string(random) + ".tmp");
  ++temporary_count;
}

TemporaryName::~TemporaryName() {
  unlink(path_.c_str());
  --temporary_count;
  endIfSignalled();
}

void guardWritesFromSignals() {
  const auto defer = [](int number) {
    pending_signal = number;
    // Whoever blocks on a pipe or a terminal holds no temporary file, so this never waits long.
    endIfSignalled();
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup and shells ignore some for us.
    if (std::signal(number, defer) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace meshbake
