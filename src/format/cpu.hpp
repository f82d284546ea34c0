#pragma once

// The hot loops are plain C++, written so that a compiler runs them in vectors. On x86-64, whose
// baseline has narrow vectors and no shifts by element, each is also compiled for AVX2 and AVX-512.

#include "compiler/hints.hpp"

/// The widest vectors that may be chosen at run time, in bits: 512, 256, or 0 to keep to the
/// instructions that the compiler is set to.
#ifndef MESHBAKE_WIDEST
#define MESHBAKE_WIDEST 512
#endif

#if defined(MESHBAKE_GNU) && defined(__x86_64__) && MESHBAKE_WIDEST > 0
#define MESHBAKE_X86_PATHS
#endif

namespace meshbake::format {

// GCC for Windows cannot align the stack for AVX.
#if defined(MESHBAKE_X86_PATHS) && !defined(_WIN32)

// These are flattened, so that all that the body calls gets their instructions too; for Clang,
// which flattens one level, large functions must be always_inline. The body is copied, so that no
// store can be taken to change what it holds by value.

template <class Body>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] auto runWithAvx2(Body body) {
  return body();
}

template <class Body>
[[gnu::target("avx512f,avx512bw,avx512vl,avx512dq,avx512vbmi,bmi,bmi2"), gnu::flatten]] auto
runWithAvx512(Body body) {
  return body();
}

/// Calls `body`, as compiled for the best instructions that this CPU has.
template <class Body>
auto runFastest(const Body& body) {
  // A CPU with VBMI has the rest, and is none of those that slow down for wide vectors.
  if (MESHBAKE_WIDEST >= 512 && __builtin_cpu_supports("avx512vbmi")) return runWithAvx512(body);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return runWithAvx2(body);
  return body();
}

#else

template <class Body>
auto runFastest(const Body& body) {
  return body();
}

#endif

}  // namespace meshbake::format
