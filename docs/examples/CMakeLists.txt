# A project that uses meshbake: from an installed tree on CMAKE_PREFIX_PATH, or the reader alone
# from the git repository at MESHBAKE_URL.
cmake_minimum_required(VERSION 3.25)
project(examples C)

if(MESHBAKE_URL)
  include(FetchContent)
  FetchContent_Declare(meshbake GIT_REPOSITORY "${MESHBAKE_URL}" GIT_TAG "${MESHBAKE_TAG}")
  FetchContent_MakeAvailable(meshbake)
else()
  find_package(meshbake REQUIRED COMPONENTS reader baker)
  enable_language(CXX)
  add_executable(bake_mesh bake_mesh.cpp)
  target_link_libraries(bake_mesh PRIVATE meshbake::baker)
  add_executable(bake_file bake_file.c)
  target_link_libraries(bake_file PRIVATE meshbake::shared)
endif()

foreach(example load_pack pose_scene)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE meshbake::reader)
endforeach()
