find_package(Catch2 3 REQUIRED)
find_package(zstd REQUIRED)
include(Catch)

add_library(meshbake_test_support STATIC)
meshbake_sources(meshbake_test_support support)
target_include_directories(meshbake_test_support PUBLIC .)
target_compile_definitions(meshbake_test_support PUBLIC
  MESHBAKE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" MESHBAKE_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(meshbake_test_support PUBLIC meshbake::baker fmt::fmt Catch2::Catch2WithMain)
# Tests spend their time in the product, so they are compiled for a quick build.
target_compile_options(meshbake_test_support PUBLIC -O1)

# Adds the Catch2 program test_NAME from the FOLDERS, linked with the LIBRARIES.
function(meshbake_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  add_executable(test_${name})
  meshbake_sources(test_${name} ${arg_FOLDERS})
  target_link_libraries(test_${name} PRIVATE meshbake_test_support ${arg_LIBRARIES})
  catch_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name})
endfunction()

meshbake_test(stages FOLDERS base optimize partition lod pack pipeline
  LIBRARIES glm::glm-header-only hwy::hwy meshoptimizer::meshoptimizer zstd::libzstd)

meshbake_test(import FOLDERS import
  LIBRARIES assimp::assimp glm::glm-header-only meshoptimizer::meshoptimizer)

meshbake_test(inspect FOLDERS inspect
  LIBRARIES glm::glm-header-only nlohmann_json::nlohmann_json zstd::libzstd)
add_dependencies(test_inspect meshbake)

add_subdirectory(fuzz)

find_package(PNG REQUIRED)
meshbake_test(preview FOLDERS preview LIBRARIES meshbake::preview PNG::PNG)
add_dependencies(test_preview meshbake)
target_compile_definitions(test_preview PRIVATE
  MESHBAKE_GLSLC="${MESHBAKE_GLSLC}" MESHBAKE_VULKAN_DATA="${Vulkan_INCLUDE_DIR}/../share/vulkan")

meshbake_test(cli FOLDERS batch cli LIBRARIES meshbake_batch nlohmann_json::nlohmann_json)
add_dependencies(test_cli meshbake)
target_compile_definitions(test_cli PRIVATE
  MESHBAKE_C_COMPILER="${CMAKE_C_COMPILER}" MESHBAKE_CXX_COMPILER="${CMAKE_CXX_COMPILER}"
  MESHBAKE_PREFIX_PATH="$<JOIN:${CMAKE_PREFIX_PATH},$<SEMICOLON>>"
  MESHBAKE_BUNDLES_LIBRARIES=$<BOOL:${MESHBAKE_BUNDLE_LIBRARIES}>)
