# For a project that builds only meshbake::reader, for a system that has no zstd installed.

cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
set(ZSTD_SOURCE "${root}.env-zstd/libzstd" CACHE PATH "zstd's sources; by default, Debian's")
if(NOT EXISTS "${ZSTD_SOURCE}")
  execute_process(COMMAND "${root}tools/windows/fetch-sources" "${root}.env-zstd" libzstd
    COMMAND_ERROR_IS_FATAL ANY)
endif()

file(GLOB zstd_sources "${ZSTD_SOURCE}/lib/common/*.c" "${ZSTD_SOURCE}/lib/decompress/*.c")
add_library(zstd STATIC ${zstd_sources})
add_library(zstd::libzstd ALIAS zstd)
target_include_directories(zstd SYSTEM PUBLIC "${ZSTD_SOURCE}/lib")
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_TRACE=0)

set(CMAKE_FIND_PACKAGE_PREFER_CONFIG OFF) # So that Findzstd.cmake sees the target above.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_UNITY_BUILD ON)
add_subdirectory("${root}" meshbake)
