find_package(cxxopts CONFIG REQUIRED)

add_executable(meshbake)
meshbake_sources(meshbake .)
target_compile_definitions(meshbake PRIVATE CXXOPTS_NO_REGEX)
meshbake_quick_build(meshbake)
target_compile_options(meshbake PRIVATE -ffunction-sections)
target_link_options(meshbake PRIVATE LINKER:--gc-sections LINKER:--as-needed)
target_link_libraries(meshbake PRIVATE
  meshbake_batch
  cxxopts::cxxopts
  nlohmann_json::nlohmann_json)
