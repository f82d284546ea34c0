# Compiles the shaders, and embeds them in a library that defines embeddedShaders().

find_program(MESHBAKE_GLSLC glslc REQUIRED)

# Adds SOURCE under NAME, for meshlets of up to VERTICES and TRIANGLES. Macro definitions follow.
function(add_shader name source vertices triangles)
  set(id ${name}_${vertices}_${triangles})
  list(TRANSFORM ARGN PREPEND -D OUTPUT_VARIABLE definitions)
  add_custom_command(OUTPUT ${id}.inc DEPENDS ${source} DEPFILE ${id}.d VERBATIM
    COMMAND "${MESHBAKE_GLSLC}" --target-env=vulkan1.3 -O -Werror -mfmt=c -MD -MF ${id}.d
            -I "${PROJECT_SOURCE_DIR}/include" ${definitions}
            -DMAX_VERTICES=${vertices} -DMAX_TRIANGLES=${triangles}
            "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o ${id}.inc)
  target_sources(meshbake_shaders PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${id}.inc")
  set(arrays "${arrays}constexpr uint32_t ${id}[] =\n#include \"${id}.inc\"\n;\n" PARENT_SCOPE)
  set(table "${table}{\"${name}\", ${vertices}, ${triangles}, ${id}},\n" PARENT_SCOPE)
endfunction()

add_library(meshbake_shaders STATIC "${CMAKE_CURRENT_BINARY_DIR}/spirv.cpp")
target_include_directories(meshbake_shaders PRIVATE "${PROJECT_SOURCE_DIR}/src")
set_target_properties(meshbake_shaders PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

foreach(name walk cull batches raster fragments pyramid shade)
  add_shader(${name} ${name}.comp 0 0)
endforeach()
add_shader(task cull.task 0 0)
add_shader(vertex cluster.vert 0 0)
add_shader(fragment cover.frag 0 0)

# A GPU reserves what a mesh shader declares, so each preset has its own.
set(vertex_limits 64 64 64 64 128 256)
set(triangle_limits 40 64 84 126 128 256)
foreach(limit IN ZIP_LISTS vertex_limits triangle_limits)
  add_shader(mesh meshlet.mesh ${limit_0} ${limit_1} AFTER_TASK=0)
  add_shader(mesh_after_task meshlet.mesh ${limit_0} ${limit_1} AFTER_TASK=1)
endforeach()

file(CONFIGURE OUTPUT spirv.cpp CONTENT [[
#include "preview/vulkan/spirv.hpp"
namespace meshbake::preview {
@arrays@
constexpr Spirv kShaders[] = {
@table@};
std::span<const Spirv> embeddedShaders() { return kShaders; }
}
]])
