find_package(PNG REQUIRED)
find_package(Vulkan 1.3 REQUIRED GLOBAL)
find_package(imgui CONFIG REQUIRED)

add_subdirectory(shaders)

# Vulkan's structures are meant to be zero wherever they are not named.
set(vulkan_style -Wno-missing-field-initializers)

# It links no Vulkan or display library, so a program that holds it starts without them.
add_library(meshbake_preview STATIC)
add_library(meshbake::preview ALIAS meshbake_preview)
meshbake_sources(meshbake_preview . vulkan)
target_compile_options(meshbake_preview PUBLIC ${vulkan_style} PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(meshbake_preview
  PUBLIC meshbake::baker glm::glm-header-only Vulkan::Headers
  PRIVATE meshbake_shaders fmt::fmt PNG::PNG ${CMAKE_DL_LIBS})

# GLFW and Dear ImGui bring in X11, OpenGL and SDL, so they sit in a module that is loaded on demand.
add_library(meshbake_window MODULE)
meshbake_sources(meshbake_window window)
set(window_folder "${CMAKE_INSTALL_LIBDIR}/meshbake")
set_target_properties(meshbake_window PROPERTIES
  PREFIX "" OUTPUT_NAME window LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${window_folder}")
target_include_directories(meshbake_window PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_options(meshbake_window PRIVATE ${vulkan_style} -O1)
target_link_options(meshbake_window PRIVATE LINKER:--no-undefined)
target_link_libraries(meshbake_window PRIVATE fmt::fmt glfw glm::glm-header-only imgui::imgui)
target_compile_definitions(meshbake_preview PRIVATE
  MESHBAKE_WINDOW_MODULE="../${window_folder}/window${CMAKE_SHARED_MODULE_SUFFIX}")
