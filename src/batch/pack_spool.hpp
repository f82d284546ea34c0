#pragma once

#include <filesystem>
#include <optional>

#include "base/files.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake {

/// A pack on its way to a file: in memory if it is small, and otherwise in a file without a name,
/// or in the cache's.
class PackSpool {
 public:
  static constexpr uint64_t kMostHeldBytes = 8 << 20;

  explicit PackSpool(std::filesystem::path output) : output_(std::move(output)) {}

  /// It is filled once, in one of these ways. `pack` lies within `storage`.
  BakeResult bake(const Scene& scene, const BakeOptions& options, const Progress& progress = {});
  void hold(Array<uint8_t> storage, std::span<const uint8_t> pack);
  void refer(ByteSource pack) { bytes_ = std::move(pack); }

  /// None unless it is in memory.
  [[nodiscard]] std::span<const uint8_t> held() const { return held_; }
  /// These two read from the spool, and so end with it or with deliver().
  [[nodiscard]] const ByteSource& bytes() const { return bytes_; }
  [[nodiscard]] PackFile open(std::string name) const {
    return {bytes_.read, bytes_.size, std::move(name)};
  }

  /// As updateFile().
  void deliver();

 private:
  std::filesystem::path output_;
  Array<uint8_t> storage_;
  std::span<const uint8_t> held_;
  std::optional<OutputFile> file_;
  ByteSource bytes_;
};

}  // namespace meshbake
