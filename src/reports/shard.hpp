#pragma once

#include <cstdint>
#include <string_view>

namespace meshbake {

/// One of `count` parts of a batch, counted from 1.
struct Shard {
  uint64_t number = 1, count = 1;

  bool operator==(const Shard&) const = default;
};

/// Takes `I/N`. Throws Error of kind kUsage.
Shard parseShard(std::string_view text);

}  // namespace meshbake
