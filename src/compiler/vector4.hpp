#pragma once

// Four numbers of 32 bits in a vector register. GCC and Clang have such a type, which they map to
// SSE2, NEON or WebAssembly's SIMD. Other compilers get a class with the same results, bit for bit.
// Use only what the class has; the lint parses every file with it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "compiler/hints.hpp"

namespace meshbake {

#ifdef MESHBAKE_GNU

using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));
using Uint4 = uint32_t __attribute__((vector_size(16)));

/// Picks components: 0 to 3 are those of `a`, 4 to 7 those of `b`.
template <int... kPicks, class Vector>
MESHBAKE_ALWAYS_INLINE inline Vector shuffle(Vector a, Vector b) {
  return __builtin_shufflevector(a, b, kPicks...);
}

/// Casts each component.
template <class To, class From>
MESHBAKE_ALWAYS_INLINE inline To convert(From from) {
  return __builtin_convertvector(from, To);
}

#else

template <class T>
class alignas(16) Vector4 {
 public:
  using Component = T;
  Vector4() = default;
  constexpr Vector4(T x, T y, T z, T w) : parts_{x, y, z, w} {}

  constexpr T& operator[](size_t k) { return parts_[k]; }
  constexpr T operator[](size_t k) const { return parts_[k]; }

  /// Either side of an operator: a vector, or a number that stands for four of itself.
  struct Operand {
    Vector4 all;
    constexpr Operand(Vector4 vector) : all(vector) {}
    constexpr Operand(T number) : all(number, number, number, number) {}
  };

// NOLINTBEGIN(bugprone-macro-parentheses): it defines functions.
#define MESHBAKE_OPERATOR(op)                                                 \
  friend constexpr Vector4 operator op(Operand a, Operand b) {                \
    return {a.all[0] op b.all[0], a.all[1] op b.all[1], a.all[2] op b.all[2], \
            a.all[3] op b.all[3]};                                            \
  }                                                                           \
  constexpr Vector4& operator op## = (Operand other) {                        \
    return *this = *this op other;                                            \
  }
  MESHBAKE_OPERATOR(+)
  MESHBAKE_OPERATOR(-)
  MESHBAKE_OPERATOR(*)
  MESHBAKE_OPERATOR(/)
  MESHBAKE_OPERATOR(&)
  MESHBAKE_OPERATOR(|)
  MESHBAKE_OPERATOR(^)
  MESHBAKE_OPERATOR(<<)
  MESHBAKE_OPERATOR(>>)
#undef MESHBAKE_OPERATOR  // NOLINTEND(bugprone-macro-parentheses)

  constexpr Vector4 operator-() const { return {-parts_[0], -parts_[1], -parts_[2], -parts_[3]}; }
  constexpr Vector4 operator~() const { return *this ^ ~T{}; }

  // A comparison gives all ones where it holds, and zeros elsewhere.
  using Mask = Vector4<int32_t>;
  friend constexpr Mask operator==(Operand a, Operand b) { return where(a, b, std::equal_to()); }
  friend constexpr Mask operator!=(Operand a, Operand b) { return ~(a == b); }
  friend constexpr Mask operator<(Operand a, Operand b) { return where(a, b, std::less()); }
  friend constexpr Mask operator<=(Operand a, Operand b) { return where(a, b, std::less_equal()); }
  friend constexpr Mask operator>(Operand a, Operand b) { return b < a; }
  friend constexpr Mask operator>=(Operand a, Operand b) { return b <= a; }

 private:
  template <class Test>
  static constexpr Mask where(Operand a, Operand b, Test holds) {
    const auto at = [&](size_t k) { return holds(a.all[k], b.all[k]) ? -1 : 0; };
    return {at(0), at(1), at(2), at(3)};
  }

  std::array<T, 4> parts_;
};

using Float4 = Vector4<float>;
using Int4 = Vector4<int32_t>;
using Uint4 = Vector4<uint32_t>;

template <int... kPicks, class T>
Vector4<T> shuffle(Vector4<T> a, Vector4<T> b) {
  return {(kPicks < 4 ? a : b)[kPicks % 4]...};
}

template <class To, class From>
To convert(From from) {
  const auto cast = [&](size_t k) { return static_cast<typename To::Component>(from[k]); };
  return {cast(0), cast(1), cast(2), cast(3)};
}

#endif

}  // namespace meshbake
