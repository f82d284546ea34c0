add_executable(meshbake-gpu-bench)
meshbake_sources(meshbake-gpu-bench .)
target_compile_options(meshbake-gpu-bench PRIVATE -O1)
target_link_libraries(meshbake-gpu-bench PRIVATE
  meshbake::preview fmt::fmt meshoptimizer::meshoptimizer)
