find_package(cxxopts CONFIG REQUIRED)

add_executable(meshbake)
meshbake_program(meshbake)
meshbake_sources(meshbake .)
target_compile_definitions(meshbake PRIVATE CXXOPTS_NO_REGEX)
meshbake_quick_build(meshbake)
target_compile_options(meshbake PRIVATE $<$<PLATFORM_ID:Linux>:-ffunction-sections>)
target_link_options(meshbake PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--gc-sections,--as-needed>")
target_link_libraries(meshbake PRIVATE
  meshbake_batch
  meshbake::preview
  cxxopts::cxxopts
  meshoptimizer::meshoptimizer
  nlohmann_json::nlohmann_json)

# Each shared library adds to the start of every bake.
target_link_libraries(meshbake PRIVATE
  meshbake::baker $<TARGET_NAME_IF_EXISTS:draco::draco_static>)

add_dependencies(meshbake meshbake_window)

# The start-up file of conda-forge's sysroot asks the loader for x86-64-v2, which nothing here needs.
if(NOT WIN32)
  add_custom_command(TARGET meshbake POST_BUILD
    COMMAND "${CMAKE_OBJCOPY}" --remove-section=.note.gnu.property "$<TARGET_FILE:meshbake>")
endif()
