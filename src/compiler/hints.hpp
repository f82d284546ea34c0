#pragma once

// Hints that change speed and nothing else, as each compiler spells them.

// Defining MESHBAKE_NO_GNU makes GCC and Clang compile what other compilers get.
#if defined(__GNUC__) && !defined(MESHBAKE_NO_GNU)
#define MESHBAKE_GNU
#endif

#ifdef MESHBAKE_GNU
#define MESHBAKE_ALWAYS_INLINE [[gnu::always_inline]]
#define MESHBAKE_NEVER_INLINE [[gnu::noinline]]
#define MESHBAKE_FLATTEN [[gnu::flatten]]
#define MESHBAKE_COLD [[gnu::cold, gnu::noinline]]
#define MESHBAKE_KEEP_LOOP _Pragma("GCC unroll 1")
#define MESHBAKE_PREFETCH(address) __builtin_prefetch(address)
#elif defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define MESHBAKE_ALWAYS_INLINE [[msvc::forceinline]]
#define MESHBAKE_NEVER_INLINE [[msvc::noinline]]
#define MESHBAKE_FLATTEN [[msvc::flatten]]
#define MESHBAKE_COLD [[msvc::noinline]]
#define MESHBAKE_KEEP_LOOP
#ifdef _M_ARM64
#define MESHBAKE_PREFETCH(address) __prefetch(address)
#else
#define MESHBAKE_PREFETCH(address) _mm_prefetch(reinterpret_cast<const char*>(address), _MM_HINT_T0)
#endif
#else
#define MESHBAKE_ALWAYS_INLINE
#define MESHBAKE_NEVER_INLINE
#define MESHBAKE_FLATTEN
#define MESHBAKE_COLD
#define MESHBAKE_KEEP_LOOP
#define MESHBAKE_PREFETCH(address) static_cast<void>(address)
#endif
