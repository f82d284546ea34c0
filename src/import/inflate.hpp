#pragma once

// Deflated data. Each function returns false if it is damaged, or of another size than expected.

#include <cstdint>
#include <memory>
#include <span>

#include "base/files.hpp"

namespace meshbake::import {

enum class Wrapper : uint8_t { kNone, kZlib };

[[nodiscard]] bool inflateWhole(std::span<const uint8_t> in, Wrapper wrapper,
                                std::span<uint8_t> out);

/// Inflates a zlib stream that lies in a file, a piece at a time. It is slower than inflateWhole().
class Inflater {
 public:
  Inflater(const InputFile& file, uint64_t offset, uint64_t size);
  ~Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// Fills `out`, which is less than 4 GiB.
  [[nodiscard]] bool read(std::span<uint8_t> out);
  /// Whether the stream ends here, and its checksum is right.
  [[nodiscard]] bool finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace meshbake::import
