#include "reports/shard.hpp"

#include <fmt/format.h>

#include "base/values.hpp"
#include "meshbake/error.hpp"

namespace meshbake {

Shard parseShard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  try {
    const uint64_t count = parseCount(parts.size() == 2 ? parts[1] : "", 1, 1'000'000);
    return {parseCount(parts[0], 1, count), count};
  } catch (const Error&) {
    throw Error(ErrorKind::kUsage, fmt::format("expected I/N with I from 1 to N, not '{}'", text));
  }
}

}  // namespace meshbake
