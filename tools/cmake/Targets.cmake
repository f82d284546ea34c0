# Settings common to every target of the project.

include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# The side of src/platform that is built.
if(WIN32)
  set(MESHBAKE_SYSTEM windows)
else()
  set(MESHBAKE_SYSTEM posix)
endif()

set(MESHBAKE_SANITIZE "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")
if(MESHBAKE_SANITIZE)
  add_compile_options(-fsanitize=${MESHBAKE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${MESHBAKE_SANITIZE})
  # These check every access, which slows the build, for faults that ASan reports too.
  add_compile_options(-fno-sanitize=null,vptr,pointer-overflow,object-size)
endif()

option(MESHBAKE_PRECOMPILE "Precompile common headers: quicker from nothing, but defeats ccache" OFF)

# For a TARGET that spends little time in its own code, and so is compiled for a quick build.
function(meshbake_quick_build target)
  target_compile_options(${target} PRIVATE "$<$<CONFIG:Release>:-O1>")
endfunction()

# Gives the executable TARGET what Linux gives any: UTF-8, long paths, and 8 MiB of stack.
function(meshbake_program target)
  set(folder "${PROJECT_SOURCE_DIR}/tools/windows")
  if(MSVC)
    target_sources(${target} PRIVATE "${folder}/program.manifest")
    target_link_options(${target} PRIVATE /STACK:8388608)
  elseif(WIN32)
    target_sources(${target} PRIVATE "${folder}/program.rc")
    target_link_options(${target} PRIVATE LINKER:--stack,8388608)
  endif()
endfunction()

# Gives TARGET the project's flags, and as sources every .cpp file in the folders that follow.
function(meshbake_sources target)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(${target} PRIVATE ${sources})
  # With CMAKE_UNITY_BUILD, as in the sanitizer presets, a folder is compiled as one file.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
  endforeach()
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  if(NOT CMAKE_UNITY_BUILD) # There it would see the private names of other files.
    set(shadows -Wshadow)
  endif()
  # A pack is the same bytes on every CPU only if no compiler fuses a multiply with an add.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall;-Wextra;${shadows};-ffp-contract=off;-fno-math-errno>"
    "$<$<CXX_COMPILER_ID:MSVC>:/utf-8;/bigobj;/fp:precise;/Zc:preprocessor;/Zc:__cplusplus;/DNOMINMAX>")
  list(LENGTH sources count)
  if(MESHBAKE_PRECOMPILE AND count GREATER 5 AND NOT target STREQUAL meshbake_reader)
    target_precompile_headers(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tools/cmake/precompiled.hpp")
    if(target MATCHES "^test_")
      target_precompile_headers(${target} PRIVATE
        <catch2/catch_test_macros.hpp> <catch2/matchers/catch_matchers_string.hpp>)
    endif()
  endif()
endfunction()

# Sets RESULT to the files of the libraries of others that TARGET links, as generator expressions.
function(meshbake_library_files result target)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  set(files "")
  foreach(library IN LISTS libraries)
    if(TARGET "${library}")
      get_target_property(type ${library} TYPE)
      get_target_property(imported ${library} IMPORTED)
      if(imported AND NOT type STREQUAL "INTERFACE_LIBRARY")
        list(APPEND files $<TARGET_FILE:${library}>)
      endif()
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()
