#include "preview/loader.hpp"

#include <mutex>
#include <utility>

namespace meshbake::preview {

Loader::Loader(LoadModel load, std::span<const std::filesystem::path> files)
    : load_(std::move(load)) {
  for (const std::filesystem::path& file : files) loaded_[file] = {};
  start();
}

std::unique_ptr<Model> Loader::poll() {
  if (!isLoading()) {
    if (hasChanged()) start();
    return nullptr;
  }
  return loading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready ? wait() : nullptr;
}

void Loader::start() {
  loading_ = std::async(std::launch::async, [this] {
    // Each load takes all cores, and a guard against crashes, of which a process has one.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    loaded_ = stamps();
    std::vector<std::filesystem::path> files;
    const auto watch = [&] {
      for (const auto& file : files) loaded_.try_emplace(file, stampOf(file.c_str()));
    };
    try {
      auto model = std::make_unique<Model>(load_(files));
      watch();
      return model;
    } catch (...) {
      watch();
      throw;
    }
  });
}

Loader::Stamps Loader::stamps() const {
  Stamps result = loaded_;
  for (auto& [file, stamp] : result) stamp = stampOf(file.c_str());
  return result;
}

/// True only once the files have been still for a moment, since exporters write in steps.
bool Loader::hasChanged() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_) return false;
  next_look_ = now + std::chrono::milliseconds(150);
  const Stamps before = std::exchange(seen_, stamps());
  return seen_ == before && seen_ != loaded_;
}

}  // namespace meshbake::preview
