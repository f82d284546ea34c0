#include "base/temporary_name.hpp"

#include <atomic>
#include <random>
#include <string>

#include "base/files.hpp"
#include "platform/program.hpp"

namespace meshbake {
namespace {

std::atomic<int> temporary_count = 0;
std::atomic<int> pending_signal = 0;

void endIfSignalled() {
  if (const int number = pending_signal; number != 0 && temporary_count == 0) {
    platform::endByInterrupt(number);
  }
}

}  // namespace

std::filesystem::path freeNameIn(const std::filesystem::path& folder) {
  // Process IDs repeat among the machines that share a folder.
  static std::atomic<uint64_t> next = [] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }();
  return folder / (".meshbake-" + std::to_string(next++) + ".tmp");
}

TemporaryName::TemporaryName(const std::filesystem::path& folder) : path_(freeNameIn(folder)) {
  ++temporary_count;
}

TemporaryName::~TemporaryName() {
  if (!has_moved_) platform::removeFile(path_);
  --temporary_count;
  endIfSignalled();
}

bool TemporaryName::moveTo(const std::filesystem::path& path) {
  has_moved_ = platform::moveFile(path_, path);
  return has_moved_;
}

void guardWritesFromSignals() {
  platform::onInterrupt([](int number) {
    pending_signal = number;
    // Whoever blocks on a pipe or a terminal holds no temporary file, so this never waits long.
    endIfSignalled();
  });
}

}  // namespace meshbake
