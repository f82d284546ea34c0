#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/files.hpp"
#include "preview/model.hpp"

namespace meshbake::preview {

/// Adds the files that it reads to `files`, even if it then throws.
using LoadModel = std::function<Model(std::vector<std::filesystem::path>& files)>;

/// Loads a model on another thread, at once and whenever its files have changed.
class Loader {
 public:
  Loader(LoadModel load, std::span<const std::filesystem::path> files);

  [[nodiscard]] bool isLoading() const { return loading_.valid(); }
  /// Waits for the load that is under way, and throws what that threw.
  std::unique_ptr<Model> wait() { return loading_.get(); }
  /// The same if a load has just ended, or else null.
  std::unique_ptr<Model> poll();

 private:
  using Stamps = std::map<std::filesystem::path, FileStamp>;

  void start();
  [[nodiscard]] Stamps stamps() const;
  bool hasChanged();

  LoadModel load_;
  Stamps loaded_, seen_;
  std::chrono::steady_clock::time_point next_look_;
  std::future<std::unique_ptr<Model>> loading_;
};

}  // namespace meshbake::preview
