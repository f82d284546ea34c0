find_package(cxxopts CONFIG REQUIRED)
find_package(libdeflate CONFIG REQUIRED)
find_package(zstd REQUIRED)

add_library(meshbake_baseline STATIC)
meshbake_sources(meshbake_baseline baseline)
target_link_libraries(meshbake_baseline
  PUBLIC meshoptimizer::meshoptimizer PRIVATE assimp::assimp zstd::libzstd)

add_executable(meshbake-baseline)
meshbake_sources(meshbake-baseline baseline/cli)
target_link_libraries(meshbake-baseline PRIVATE meshbake_baseline)

# What it times lives in the libraries, so its own code is compiled for a quick build.
add_executable(meshbake-bench)
meshbake_sources(meshbake-bench .)
target_compile_definitions(meshbake-bench PRIVATE CXXOPTS_NO_REGEX)
target_compile_options(meshbake-bench PRIVATE -O1)
target_link_libraries(meshbake-bench PRIVATE
  meshbake_shapes meshbake_baseline cxxopts::cxxopts draco::draco fmt::fmt glm::glm-header-only
  libdeflate::libdeflate_shared zstd::libzstd)
add_dependencies(meshbake-bench meshbake meshbake-baseline)
