# `tools/dev build sample` writes data/sample.glb anew.
add_executable(make_sample EXCLUDE_FROM_ALL)
meshbake_sources(make_sample .)
target_link_libraries(make_sample PRIVATE meshbake::baker fmt::fmt glm::glm-header-only)
add_custom_target(sample COMMAND make_sample "${PROJECT_SOURCE_DIR}/data/sample.glb")
