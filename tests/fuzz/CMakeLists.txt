# Each NAME_fuzzer.cpp is the libFuzzer program fuzz_NAME; `run` builds and runs one. Other builds
# only compile them, so that they keep up with the code.

file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source ${fuzzers})
  string(REGEX REPLACE ".*/(.*)_fuzzer.cpp" "fuzz_\\1" target "${source}")
  if(MESHBAKE_SANITIZE MATCHES "fuzzer")
    add_executable(${target} "${source}")
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${target} OBJECT "${source}")
  endif()
  meshbake_quick_build(${target})
  target_include_directories(${target} PRIVATE .. "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${target} PRIVATE meshbake::baker fmt::fmt zstd::libzstd)
endforeach()

target_link_libraries(fuzz_settings PRIVATE meshbake_batch)
