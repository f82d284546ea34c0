# libmeshbake: the C interfaces of the baker and the reader, and no other symbol.
add_library(meshbake_shared SHARED)
add_library(meshbake::shared ALIAS meshbake_shared)
meshbake_sources(meshbake_shared .)
meshbake_quick_build(meshbake_shared)
set_target_properties(meshbake_shared PROPERTIES OUTPUT_NAME meshbake EXPORT_NAME shared
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}"
  WINDOWS_EXPORT_ALL_SYMBOLS ON
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
if(WIN32)
  set_target_properties(meshbake_shared PROPERTIES PREFIX "")
endif()
target_include_directories(meshbake_shared PUBLIC ${public_headers})
target_sources(meshbake_shared PRIVATE $<TARGET_OBJECTS:meshbake_reader>)
target_link_libraries(meshbake_shared PRIVATE meshbake::baker fmt::fmt zstd::libzstd)
# Its threads outlive a bake, so it stays loaded when its host closes it.
target_link_options(meshbake_shared PRIVATE
  "$<$<NOT:$<BOOL:${MSVC}>>:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map>"
  "$<$<BOOL:${MINGW}>:LINKER:--export-all-symbols>"
  "$<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete,--as-needed>")
