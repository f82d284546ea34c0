find_package(Threads REQUIRED)

set(versions "meshbake ${PROJECT_VERSION}, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
foreach(package IN LISTS baker_packages)
  string(APPEND versions ", ${package} ${${package}_VERSION}")
endforeach()
meshbake_library_files(libraries meshbake_baker)
list(APPEND libraries $<TARGET_FILE:assimp::assimp>)
file(GLOB own_sources CONFIGURE_DEPENDS *pp ../advice/*pp ../cache/*pp ../reports/*pp)
add_custom_command(OUTPUT identity.cpp
  COMMAND ${CMAKE_COMMAND} -D "SOURCE_DIR=${PROJECT_SOURCE_DIR}" -D "VERSIONS=${versions}"
          -D "LIBRARIES=${libraries}" -P "${PROJECT_SOURCE_DIR}/tools/cmake/WriteIdentity.cmake"
  DEPENDS meshbake_baker meshbake_reader ${own_sources} ${libraries}
  VERBATIM)

# What the command line does around a bake.
add_library(meshbake_batch STATIC identity.cpp)
meshbake_sources(meshbake_batch . ../advice ../cache ../processes ../reports)
target_link_libraries(meshbake_batch
  PUBLIC meshbake::baker fmt::fmt
  PRIVATE glm::glm-header-only nlohmann_json::nlohmann_json simdutf::simdutf Threads::Threads)
# These spend little time of their own, so they are compiled for a quick build.
set_source_files_properties(../advice/budgets.cpp ../advice/remedies.cpp ../reports/changes.cpp
  ../reports/report_json.cpp ../reports/report_markup.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>")
