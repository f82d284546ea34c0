# meshbake_add_packs(TARGET MODELS model... [BASE_DIR dir] [OUTPUT_DIR dir] [OPTIONS flag...])
#
# Adds TARGET, built by default, which bakes each model again when it or a file that it uses
# changes. The models lie under BASE_DIR (default: the current source folder), whose tree is
# mirrored in OUTPUT_DIR (default: TARGET in the current binary folder). Sets TARGET_PACKS.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(meshbake_add_packs target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "BASE_DIR;OUTPUT_DIR" "MODELS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "meshbake_add_packs: list ${arg_UNPARSED_ARGUMENTS} after MODELS or OPTIONS")
  endif()
  if(NOT arg_OUTPUT_DIR)
    set(arg_OUTPUT_DIR "${target}")
  endif()
  get_filename_component(base "${arg_BASE_DIR}" ABSOLUTE)
  get_filename_component(output "${arg_OUTPUT_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  # A depfile cannot name a settings file that does not exist yet.
  file(GLOB_RECURSE settings CONFIGURE_DEPENDS "${base}/meshbake.toml")
  file(GLOB top_settings CONFIGURE_DEPENDS "${CMAKE_SOURCE_DIR}/meshbake.toml")

  set(packs "")
  foreach(model IN LISTS arg_MODELS)
    get_filename_component(model "${model}" ABSOLUTE)
    cmake_path(IS_PREFIX base "${model}" inside)
    if(NOT inside)
      message(FATAL_ERROR "meshbake_add_packs: ${model} is not under BASE_DIR, ${base}")
    endif()
    cmake_path(RELATIVE_PATH model BASE_DIRECTORY "${base}" OUTPUT_VARIABLE name)
    cmake_path(REPLACE_EXTENSION name LAST_ONLY .mlpk OUTPUT_VARIABLE pack)
    set(pack "${output}/${pack}")
    cmake_path(GET pack PARENT_PATH folder)
    string(SHA1 depfile "${pack}")
    set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${depfile}.d")
    add_custom_command(OUTPUT "${pack}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND meshbake::meshbake bake "${model}" -o "${pack}" --depfile "${depfile}" ${arg_OPTIONS}
      COMMAND "${CMAKE_COMMAND}" -E touch_nocreate "${pack}"
      DEPENDS "${model}" ${settings} ${top_settings} "$<TARGET_FILE:meshbake::meshbake>"
      DEPFILE "${depfile}"
      # So that a model may use any file of the project, and none outside it.
      WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
      COMMENT "Baking ${name}"
      VERBATIM)
    list(APPEND packs "${pack}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${packs})
  set(${target}_PACKS "${packs}" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
