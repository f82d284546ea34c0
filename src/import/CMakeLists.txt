if(WIN32)
  target_link_libraries(meshbake_baker PRIVATE assimp::assimp)
  return()
endif()

# Loading Assimp would take a quarter of a small bake, so it is not linked: assimp/library.cpp opens
# it for the formats that need it.
target_include_directories(meshbake_baker SYSTEM PRIVATE
  "$<TARGET_PROPERTY:assimp::assimp,INTERFACE_INCLUDE_DIRECTORIES>")
set_property(SOURCE assimp/library.cpp TARGET_DIRECTORY meshbake_baker APPEND PROPERTY
  COMPILE_DEFINITIONS MESHBAKE_ASSIMP_LIBRARY="$<TARGET_SONAME_FILE_NAME:assimp::assimp>")
target_link_libraries(meshbake_baker PRIVATE ${CMAKE_DL_LIBS})
