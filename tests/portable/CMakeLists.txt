# check_reader for another system or compiler. See `run` beside this file.
cmake_minimum_required(VERSION 3.25)
project(check_reader LANGUAGES C CXX)
include(../../tools/cmake/ReaderAlone.cmake)

add_executable(check_reader)
meshbake_sources(check_reader .)
target_link_libraries(check_reader PRIVATE meshbake::reader)
