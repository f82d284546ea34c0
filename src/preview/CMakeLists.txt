find_package(PNG REQUIRED)
find_package(libjpeg-turbo CONFIG REQUIRED)
find_package(WebP CONFIG REQUIRED)
find_package(Vulkan 1.3 REQUIRED GLOBAL)
find_package(imgui CONFIG REQUIRED)

add_subdirectory(shaders)

# Vulkan's structures are meant to be zero wherever they are not named.
set(vulkan_style $<$<CXX_COMPILER_ID:GNU,Clang>:-Wno-missing-field-initializers>)

# It links no Vulkan, display or image library, so a program that holds it starts without them.
add_library(meshbake_preview STATIC)
add_library(meshbake::preview ALIAS meshbake_preview)
meshbake_sources(meshbake_preview . vulkan)
target_compile_options(meshbake_preview PUBLIC ${vulkan_style} PRIVATE $<$<CONFIG:Release>:-O2>)
# These run once for each pixel.
set_source_files_properties(image.cpp mipmaps.cpp rasterizer.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
target_link_libraries(meshbake_preview
  PUBLIC meshbake::baker glm::glm-header-only Vulkan::Headers
  PRIVATE meshbake_shaders fmt::fmt simdjson::simdjson ${CMAKE_DL_LIBS})

# Each shared library adds to the start of every bake, so on Linux these are in modules that load on
# demand. On Windows the program is one file.
set(module_folder "${CMAKE_INSTALL_LIBDIR}/meshbake")
if(NOT WIN32)
  target_compile_definitions(meshbake_preview PRIVATE
    MESHBAKE_MODULE_PATH="../${module_folder}/{}${CMAKE_SHARED_MODULE_SUFFIX}")
endif()

# Makes a module of the folder NAME, with the libraries that follow.
function(add_preview_module name)
  if(WIN32)
    add_library(meshbake_${name} STATIC)
    target_link_libraries(meshbake_preview PRIVATE meshbake_${name})
  else()
    add_library(meshbake_${name} MODULE)
    set_target_properties(meshbake_${name} PROPERTIES
      PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${module_folder}")
    if(NOT MESHBAKE_SANITIZE) # Clang leaves a sanitizer's functions to the program.
      target_link_options(meshbake_${name} PRIVATE LINKER:--no-undefined)
    endif()
  endif()
  meshbake_sources(meshbake_${name} ${name})
  target_include_directories(meshbake_${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_options(meshbake_${name} PRIVATE ${vulkan_style} -O1)
  target_link_libraries(meshbake_${name} PRIVATE ${ARGN})
endfunction()

add_preview_module(window fmt::fmt glfw glm::glm-header-only imgui::imgui)
add_preview_module(codecs PNG::PNG libjpeg-turbo::turbojpeg WebP::webpdecoder)
add_dependencies(meshbake_preview meshbake_codecs)
