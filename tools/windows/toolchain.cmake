# Compiles for 64-bit Windows with the MinGW-w64 on the PATH, into programs that need no DLL of it.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)

# GCC spills AVX registers as if the stack were aligned to 32 bytes, and Windows aligns it to 16.
set(CMAKE_C_FLAGS_INIT "-Wa,-muse-unaligned-vector-move")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -Wa,-mbig-obj")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -static)
endforeach()

set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)
# One file defines the targets of all the libraries, wherever the first is looked for.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)
