# The libFuzzer program, which `run` builds and runs. Other builds only compile its sources, so that
# they keep up with the code.
if(MESHBAKE_SANITIZE MATCHES "fuzzer")
  add_executable(fuzz "${PROJECT_SOURCE_DIR}/src/preview/codecs/codecs.cpp")
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz OBJECT)
endif()
meshbake_sources(fuzz targets)
meshbake_quick_build(fuzz)
target_include_directories(fuzz PRIVATE ..)
target_link_libraries(fuzz PRIVATE
  meshbake_batch meshbake::preview zstd::libzstd PNG::PNG libjpeg-turbo::turbojpeg WebP::webpdecoder)
