cmake_minimum_required(VERSION 3.25)
project(meshbake VERSION 0.2.0 DESCRIPTION "Meshlet baker" LANGUAGES C CXX)

# A project that fetches meshbake gets the reader alone, which needs only zstd.
option(MESHBAKE_BAKER "Build the baker and the command line" ${PROJECT_IS_TOP_LEVEL})
option(MESHBAKE_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/tools/cmake")
include(Targets)

add_subdirectory(src)
if(MESHBAKE_BAKER)
  add_subdirectory(tools)
  if(MESHBAKE_TESTS)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(Install)
endif()
