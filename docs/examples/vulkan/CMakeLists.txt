# Two Vulkan programs that write a picture of a pack. They need the Vulkan SDK, or its headers,
# loader and glslc.
cmake_minimum_required(VERSION 3.25)
project(vulkan_examples C)

find_package(meshbake REQUIRED)
find_package(Vulkan 1.3 REQUIRED COMPONENTS glslc)

# Each shader becomes an initializer that a program includes. shader.h comes from the package.
set(includes "$<TARGET_PROPERTY:meshbake::reader,INTERFACE_INCLUDE_DIRECTORIES>")
foreach(shader draw.task draw.mesh draw.frag trace.comp)
  add_custom_command(OUTPUT ${shader}.inc DEPENDS ${shader} DEPFILE ${shader}.d COMMAND_EXPAND_LISTS
    COMMAND Vulkan::glslc --target-env=vulkan1.3 -O -Werror -mfmt=c -MD -MF ${shader}.d
            "-I$<JOIN:${includes},;-I>" "${CMAKE_CURRENT_SOURCE_DIR}/${shader}" -o ${shader}.inc)
endforeach()

add_library(common STATIC gpu.c model.c)
target_link_libraries(common PUBLIC meshbake::reader Vulkan::Vulkan)
target_include_directories(common INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(draw_pack draw_pack.c draw.task.inc draw.mesh.inc draw.frag.inc)
target_link_libraries(draw_pack PRIVATE common)
add_executable(trace_pack trace_pack.c trace.comp.inc)
target_link_libraries(trace_pack PRIVATE common)
