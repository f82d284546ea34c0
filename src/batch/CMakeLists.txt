find_package(tomlplusplus CONFIG REQUIRED)

# What the command line does around a bake: settings, batches, the cache and reports.
add_library(meshbake_batch STATIC)
meshbake_sources(meshbake_batch .)
target_link_libraries(meshbake_batch
  PUBLIC meshbake::baker fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
# Its time goes to the baker and the kernel, so it is compiled for a quick build.
target_compile_options(meshbake_batch PRIVATE -O1)
