// CRC-32. Polynomials are reflected: the top bit of a word stands for x^0.

#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "format/cpu.hpp"
#include "format/format.hpp"

#ifdef MESHBAKE_X86_PATHS
#include <immintrin.h>
#elif defined(__ARM_FEATURE_CRC32)
#include <arm_acle.h>
#endif

namespace meshbake::format {
namespace {

/// The remainder of `crc` times x^bits.
constexpr uint32_t shifted(uint32_t crc, size_t bits) {
  for (; bits > 0; --bits) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xEDB88320 : 0);
  return crc;
}

constexpr size_t kSlices = 16;

/// Entry [k][b] is the remainder of byte b followed by k zero bytes.
constexpr auto kCrcTables = [] {
  std::array<std::array<uint32_t, 256>, kSlices> tables = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) table[byte] = crc = shifted(crc, 8);
  }
  return tables;
}();

uint32_t addByTables(uint32_t crc, std::span<const uint8_t> bytes) {
  for (; bytes.size() >= kSlices; bytes = bytes.subspan(kSlices)) {
    uint32_t next = 0;
    for (size_t i = 4; i < kSlices; ++i) next ^= kCrcTables[kSlices - 1 - i][bytes[i]];
    for (size_t i = 0; i < 4; ++i) {
      next ^= kCrcTables[kSlices - 1 - i][bytes[i] ^ ((crc >> (8 * i)) & 0xFF)];
    }
    crc = next;
  }
  for (const uint8_t byte : bytes) crc = (crc >> 8) ^ kCrcTables[0][(crc ^ byte) & 0xFF];
  return crc;
}

#ifdef MESHBAKE_X86_PATHS

// Carry-less multiplication folds each block onto the next, which keeps the remainder (Gopal et al.
// 2009). The tables then finish the one block that is left.

/// Enough separate products to keep the multiplier busy.
constexpr size_t kFoldBytes = 128;

/// What moves the halves of 16 bytes on by a block. A factor in the low half of its operand, and a
/// reflected product, bring 33 more powers of x.
constexpr int64_t kLowFactor = shifted(1U << 31, 8 * kFoldBytes + 64 - 33);
constexpr int64_t kHighFactor = shifted(1U << 31, 8 * kFoldBytes - 33);

struct Fold128 {
  __m128i sum;

  [[gnu::target("pclmul")]] void onto(const uint8_t* next) {
    const __m128i factors = _mm_set_epi64x(kHighFactor, kLowFactor);
    sum = _mm_clmulepi64_si128(sum, factors, 0x00) ^ _mm_clmulepi64_si128(sum, factors, 0x11) ^
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(next));
  }
};

struct Fold256 {
  __m256i sum;

  [[gnu::target("avx2,vpclmulqdq")]] void onto(const uint8_t* next) {
    const __m256i factors = _mm256_set_epi64x(kHighFactor, kLowFactor, kHighFactor, kLowFactor);
    sum = _mm256_clmulepi64_epi128(sum, factors, 0x00) ^
          _mm256_clmulepi64_epi128(sum, factors, 0x11) ^
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(next));
  }
};

/// For a block or more.
template <class Fold>
[[gnu::always_inline]] inline uint32_t addByFolding(uint32_t crc, std::span<const uint8_t> bytes) {
  std::array<Fold, kFoldBytes / sizeof(Fold)> folds;
  std::memcpy(folds.data(), bytes.data(), kFoldBytes);
  folds[0].sum[0] ^= crc;
  while ((bytes = bytes.subspan(kFoldBytes)).size() >= kFoldBytes) {
    for (size_t k = 0; k < folds.size(); ++k) folds[k].onto(&bytes[k * sizeof(Fold)]);
  }
  return addByTables(addByTables(0, std::bit_cast<std::array<uint8_t, kFoldBytes>>(folds)), bytes);
}

[[gnu::target("pclmul")]] uint32_t addBy128(uint32_t crc, std::span<const uint8_t> bytes) {
  return addByFolding<Fold128>(crc, bytes);
}
[[gnu::target("avx2,vpclmulqdq")]] uint32_t addBy256(uint32_t crc, std::span<const uint8_t> bytes) {
  return addByFolding<Fold256>(crc, bytes);
}

#endif

}  // namespace

uint32_t crc32(std::span<const uint8_t> bytes) {
  uint32_t crc = UINT32_MAX;
  auto add = addByTables;
#ifdef MESHBAKE_X86_PATHS
  if (bytes.size() >= kFoldBytes && __builtin_cpu_supports("pclmul")) {
    add = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq") ? addBy256
                                                                                 : addBy128;
  }
#elif defined(__ARM_FEATURE_CRC32)
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    crc = __crc32d(crc, word);
  }
#endif
  return ~add(crc, bytes);
}

}  // namespace meshbake::format
