#pragma once

// The hot loops are plain C++, written so that a compiler runs them in vectors. On x86-64, whose
// baseline has narrow vectors and no shifts by element, each is compiled a second time.

// MESHBAKE_BASELINE_CPU keeps to the instructions that the compiler is set to.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(MESHBAKE_BASELINE_CPU)
#define MESHBAKE_X86_PATHS
#endif

namespace meshbake::format {

// GCC for Windows cannot align the stack for AVX.
#if defined(MESHBAKE_X86_PATHS) && !defined(_WIN32)

/// Flattened, so that all that the body calls gets these instructions too. It is copied, so that no
/// store can be taken to change what it holds by value.
template <class Body>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] auto runWithAvx2(Body body) {
  return body();
}

/// Calls `body`, as compiled for the best instructions that this CPU has.
template <class Body>
auto runFastest(const Body& body) {
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  return avx2 ? runWithAvx2(body) : body();
}

#else

template <class Body>
auto runFastest(const Body& body) {
  return body();
}

#endif

}  // namespace meshbake::format
