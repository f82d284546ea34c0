find_package(tomlplusplus CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_custom_command(OUTPUT identity.cpp
  COMMAND ${CMAKE_COMMAND} -D "SOURCE_DIR=${PROJECT_SOURCE_DIR}" -D "VERSION=${PROJECT_VERSION}"
          -P "${PROJECT_SOURCE_DIR}/tools/cmake/WriteIdentity.cmake"
  DEPENDS meshbake_baker meshbake_reader model_bake.cpp outcome.hpp
  VERBATIM)

# What the command line does around a bake: settings, batches, the cache and reports.
add_library(meshbake_batch STATIC identity.cpp)
meshbake_sources(meshbake_batch .)
target_include_directories(meshbake_batch SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(meshbake_batch
  PUBLIC meshbake::baker fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json simdutf::simdutf Threads::Threads tomlplusplus::tomlplusplus)
# These spend little time of their own, so they are compiled for a quick build.
set_source_files_properties(report_json.cpp report_markup.cpp settings.cpp settings_file.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>")
# xxHash's forced inlining does not compile at -Og.
set_source_files_properties(digest.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
