# `tools/dev build showcase` draws docs/images/preview.png anew.
add_executable(make_showcase EXCLUDE_FROM_ALL)
meshbake_sources(make_showcase .)
target_link_libraries(make_showcase PRIVATE meshbake::preview fmt::fmt)
add_custom_target(showcase COMMAND make_showcase
  "${PROJECT_SOURCE_DIR}/data/sample.glb" "${PROJECT_SOURCE_DIR}/docs/images/preview.png")
