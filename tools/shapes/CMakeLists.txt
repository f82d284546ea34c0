# Meshes made on the spot, for the tests and the benchmark.
add_library(meshbake_shapes STATIC)
meshbake_sources(meshbake_shapes .)
meshbake_quick_build(meshbake_shapes)
target_include_directories(meshbake_shapes PUBLIC ..)
target_link_libraries(meshbake_shapes PUBLIC meshbake::baker)
