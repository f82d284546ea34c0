#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace meshbake::test {

/// MESHBAKE_SEEDS multiplies the number of seeds, for a longer hunt or a slower build.
inline uint32_t seedCount(uint32_t usual) {
  const char* factor = std::getenv("MESHBAKE_SEEDS");
  return static_cast<uint32_t>(std::ceil(usual * (factor != nullptr ? std::stod(factor) : 1)));
}

}  // namespace meshbake::test
