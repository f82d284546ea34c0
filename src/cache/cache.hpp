#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "base/digest.hpp"
#include "base/files.hpp"

namespace meshbake {

/// A folder of checksummed entries that any number of processes may share. Past its cap, those
/// used longest ago are removed. It touches no file that it did not name.
class Cache {
 public:
  Cache() = default;
  Cache(std::string folder, uint64_t cap_bytes) : folder_(std::move(folder)), cap_(cap_bytes) {}

  /// Nothing if the entry is absent or damaged.
  [[nodiscard]] std::optional<Array<uint8_t>> load(const Digest& key) const;

  /// Throws Error if the folder cannot be written.
  void store(const Digest& key, std::string content) const;

  /// The same two for an entry that need not fit in memory. It can be read even once it is removed.
  [[nodiscard]] std::optional<ByteSource> open(const Digest& key) const;
  void store(const Digest& key, const ByteSource& content) const;

  /// Applies the cap, which may be lower than it was, to a cache that can be written.
  void trim() const { account(0); }

  static auto members(auto& self) { return std::tie(self.folder_, self.cap_); }

 private:
  [[nodiscard]] std::string pathOf(const Digest& key) const;
  /// Whether there is a file that may be the entry.
  [[nodiscard]] bool mayHold(const std::string& path) const;
  void account(uint64_t added_bytes) const;
  /// Returns the bytes that remain.
  [[nodiscard]] uint64_t evict() const;

  std::string folder_;
  uint64_t cap_ = 0;
};

}  // namespace meshbake
