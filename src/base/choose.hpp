#pragma once

#include <cstdint>

namespace meshbake {

/// `condition ? yes : no` with no branch, for a condition that a CPU cannot predict.
constexpr uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
  return no ^ ((yes ^ no) & (0U - static_cast<uint32_t>(condition)));
}

}  // namespace meshbake
