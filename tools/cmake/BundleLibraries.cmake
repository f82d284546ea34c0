# Runs at install time, with the variables that Install.cmake sets. Copies all but glibc's of the
# libraries that the program, its modules and the baker use into the installed tree.
#
# The loader takes any library that it has met under a name for all who ask for that name. So that
# ours never stand in for those of a game or a GPU driver, libNAME becomes libmeshbake-NAME. Those
# that others open by name keep it, in a folder that only the program searches.

cmake_policy(VERSION 3.25)

set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(bundle "${prefix}/${private_libraries}")
cmake_path(GET vulkan PARENT_PATH folder)
find_program(patchelf patchelf HINTS "${folder}/../bin" REQUIRED)

function(patch file)
  execute_process(COMMAND "${patchelf}" ${ARGN} "${file}"
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(patch_output "${output}" PARENT_SCOPE)
endfunction()

# Dear ImGui links SDL 2, which may be a shim that opens SDL 3 as it loads.
file(GLOB shimmed "${folder}/libSDL3.so.0")
list(FILTER baker_libraries INCLUDE REGEX "\\.so[.0-9]*$")
set(named ${vulkan} ${shimmed} ${assimp} ${baker_libraries})

# Not every library has a search path of its own, and ldd would then find the system's.
execute_process(COMMAND "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${folder}" ldd ${linked} ${named}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "=> [^\n]*" libraries "${listing}")
list(TRANSFORM libraries REPLACE "^=> | \\(0x[0-9a-f]+\\)$" "")
list(FILTER libraries EXCLUDE REGEX "/(ld-linux[^/]*|lib(c|m|mvec|dl|rt|pthread))\\.so[.0-9]*$")
list(APPEND libraries ${named})
list(REMOVE_DUPLICATES libraries)

file(GLOB_RECURSE outdated "${bundle}/lib*.so*")
file(REMOVE "${bundle}/baker.txt" ${outdated})
file(MAKE_DIRECTORY "${bundle}/display")
foreach(library IN LISTS libraries)
  patch("${library}" --print-soname)
  set(name "${patch_output}")
  if(name MATCHES "^lib(vulkan|SDL3)\\.")
    set(copy "display/${name}")
  elseif(name MATCHES "^libassimp\\.")
    set(copy libmeshbake-assimp.so)
  else()
    string(REGEX REPLACE "^lib" "libmeshbake-" copy "${name}")
    set("private_${name}" "${copy}")
  endif()
  if(library IN_LIST baker_libraries)
    file(APPEND "${bundle}/baker.txt" "${copy}\n")
  endif()
  file(COPY_FILE "${library}" "${bundle}/${copy}")
  if(CMAKE_INSTALL_DO_STRIP AND name MATCHES "^lib(stdc..|gcc_s)\\.")  # Mostly debugging data.
    execute_process(COMMAND "${strip}" "${bundle}/${copy}")
  endif()
endforeach()

# Assimp's calls to itself would go to a program's own Assimp, whose structures may differ.
execute_process(COMMAND "${nm}" --dynamic --defined-only --format=just-symbols "${assimp}"
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "([^\n]+)" "\\1 meshbake_\\1" symbols "${symbols}")
file(WRITE "${bundle}/symbols.txt" "${symbols}")
patch("${bundle}/libmeshbake-assimp.so" --rename-dynamic-symbols "${bundle}/symbols.txt")
file(REMOVE "${bundle}/symbols.txt")

# Makes a file ask for the private names, and look in the folders that follow, from
# its own. The path is a RUNPATH, which unlike an RPATH is not handed down to a driver.
function(relink file)
  patch("${file}" --print-needed)
  string(REPLACE "\n" ";" needed "${patch_output}")
  foreach(name IN LISTS needed)
    if(DEFINED "private_${name}")
      patch("${file}" --replace-needed "${name}" "${private_${name}}")
    endif()
  endforeach()
  list(TRANSFORM ARGN PREPEND "$ORIGIN/")
  list(JOIN ARGN ":" path)
  patch("${file}" --set-rpath "${path}")
endfunction()

file(GLOB renamed "${bundle}/lib*.so*")
foreach(file IN LISTS renamed)
  cmake_path(GET file FILENAME name)
  patch("${file}" --set-soname "${name}")
  relink("${file}" . display)
endforeach()
file(GLOB opened "${bundle}/*/lib*.so*")
foreach(file IN LISTS opened)
  relink("${file}" ..)
endforeach()
relink("${bundle}/window.so" . display)
relink("${bundle}/codecs.so" .)
relink("${bundle}/../libmeshbake.so" meshbake)
set(up "../${private_libraries}")
relink("${prefix}/${program}" "${up}" "${up}/display")
