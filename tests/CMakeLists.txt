find_package(Catch2 3 REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(zstd REQUIRED)
include(Catch)

add_library(meshbake_test_support STATIC)
meshbake_sources(meshbake_test_support support support/${MESHBAKE_SYSTEM})
target_include_directories(meshbake_test_support PUBLIC .)
target_compile_definitions(meshbake_test_support PUBLIC
  MESHBAKE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" MESHBAKE_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(meshbake_test_support PUBLIC meshbake_shapes fmt::fmt Catch2::Catch2WithMain)
# Tests spend their time in the product, so they are compiled for a quick build.
target_compile_options(meshbake_test_support PUBLIC
  "$<$<CONFIG:Release>:$<IF:$<PLATFORM_ID:Windows>,-O0,-O1>>")

add_custom_target(test_programs)

if(WIN32)
  # These drive Linux's signals, displays and compilers.
  set_source_files_properties(cli/example_test.cpp cli/faults_test.cpp cli/install_test.cpp
    cli/manual_test.cpp cli/memory_budget_test.cpp cli/window_test.cpp preview/viewer_test.cpp
    PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(cli/windows_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

# Adds the Catch2 program test_NAME from the FOLDERS, linked with the LIBRARIES. RUNS_MESHBAKE says
# that it needs the executable. TSan runs the tests tagged [threads], which must not need that, and
# ASan all but those tagged [unsanitized].
function(meshbake_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "RUNS_MESHBAKE" "" "FOLDERS;LIBRARIES")
  set(target test_${name})
  add_executable(${target})
  meshbake_program(${target})
  meshbake_sources(${target} ${arg_FOLDERS})
  target_link_libraries(${target} PRIVATE meshbake_test_support ${arg_LIBRARIES})
  if(MESHBAKE_SANITIZE STREQUAL "thread")
    set(filter "[threads]")
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
    foreach(source IN LISTS sources)
      file(STRINGS "${source}" tagged REGEX "\\[threads\\]")
      if(tagged)
        set(has_tests TRUE)
      else()
        set_source_files_properties("${source}" PROPERTIES HEADER_FILE_ONLY ON)
      endif()
    endforeach()
    if(NOT has_tests)
      return()
    endif()
  elseif(arg_RUNS_MESHBAKE)
    add_dependencies(${target} meshbake)
  endif()
  if(MESHBAKE_SANITIZE MATCHES "address")
    set(filter "~[unsanitized]")
    if(name STREQUAL "preview") # lavapipe and its LLVM leak, from modules that are gone by exit.
      set(environment ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
    endif()
  endif()
  add_dependencies(test_programs ${target})
  if(meshoptimizer_VERSION VERSION_LESS 1.0) # A test that meets what the build refuses is skipped.
    set(skipping SKIP_REGULAR_EXPRESSION "needs.meshoptimizer|this.build.lacks|SKIPPED:")
  endif()
  catch_discover_tests(${target} TEST_SPEC ${filter} DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS ${name} ${environment} ${skipping})
endfunction()

meshbake_test(stages FOLDERS base quantize partition lod pack pipeline
  LIBRARIES Vulkan::Headers glm::glm-header-only hwy::hwy meshoptimizer::meshoptimizer zstd::libzstd)

meshbake_test(import FOLDERS import
  LIBRARIES assimp::assimp glm::glm-header-only meshoptimizer::meshoptimizer ZLIB::ZLIB)

meshbake_test(inspect RUNS_MESHBAKE FOLDERS inspect
  LIBRARIES glm::glm-header-only nlohmann_json::nlohmann_json zstd::libzstd)

find_package(PNG REQUIRED)
find_package(libjpeg-turbo CONFIG REQUIRED)
find_package(WebP CONFIG REQUIRED)
meshbake_test(preview RUNS_MESHBAKE FOLDERS preview
  LIBRARIES meshbake::preview PNG::PNG libjpeg-turbo::turbojpeg WebP::webp)
target_compile_definitions(test_preview PRIVATE
  MESHBAKE_GLSLC="${MESHBAKE_GLSLC}" MESHBAKE_VULKAN_DATA="${Vulkan_INCLUDE_DIR}/../share/vulkan")

if(NOT WIN32)
  add_subdirectory(fuzz)
endif()

meshbake_test(cli RUNS_MESHBAKE FOLDERS batch cli
  LIBRARIES meshbake_batch meshoptimizer::meshoptimizer nlohmann_json::nlohmann_json)
target_compile_definitions(test_cli PRIVATE
  MESHBAKE_C_COMPILER="${CMAKE_C_COMPILER}" MESHBAKE_CXX_COMPILER="${CMAKE_CXX_COMPILER}"
  MESHBAKE_VULKAN_DATA="${Vulkan_INCLUDE_DIR}/../share/vulkan"
  MESHBAKE_PREFIX_PATH="$<JOIN:${CMAKE_PREFIX_PATH},$<SEMICOLON>>"
  MESHBAKE_BUNDLES_LIBRARIES=$<BOOL:${MESHBAKE_BUNDLE_LIBRARIES}>)

add_dependencies(test_cli meshbake_shared)  # To install it.

# The helpers link the reader too, and on Windows the DLL may not define a function before it does.
meshbake_test(capi RUNS_MESHBAKE FOLDERS capi
  LIBRARIES $<$<PLATFORM_ID:Windows>:meshbake::reader> meshbake::shared)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(plugin_host capi/plugin_host.c)
  target_include_directories(plugin_host PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(plugin_host PRIVATE _GNU_SOURCE)
  target_compile_options(plugin_host PRIVATE -Wall -Wextra)
  target_link_libraries(plugin_host PRIVATE m ${CMAKE_DL_LIBS})
  set_target_properties(plugin_host PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(test_capi plugin_host)
  target_compile_definitions(test_capi PRIVATE MESHBAKE_NM="${CMAKE_NM}"
    MESHBAKE_LIBRARY="$<TARGET_FILE:meshbake_shared>" MESHBAKE_PLUGIN_HOST="$<TARGET_FILE:plugin_host>")
endif()

# The benchmark fails if a file that it generates does not bake whole.
if(TARGET meshbake-bench AND NOT MESHBAKE_SANITIZE)
  add_dependencies(test_programs meshbake-bench)
  add_test(NAME "The benchmark's formats bake"
    COMMAND meshbake-bench --sections formats --scale 0.002 --runs 1)
endif()

# What the reader's builds for other systems are compared with; see portable/run.
add_executable(check_reader)
meshbake_sources(check_reader portable)
meshbake_quick_build(check_reader)
target_link_libraries(check_reader PRIVATE meshbake::reader)

# The npm package's C++, compiled here so that the lint sees it.
add_library(meshbake_wasm_bindings OBJECT)
meshbake_sources(meshbake_wasm_bindings ../tools/wasm/src)
meshbake_quick_build(meshbake_wasm_bindings)
target_link_libraries(meshbake_wasm_bindings PRIVATE meshbake::reader)
