# Runs at install time, with the variables that Install.cmake sets. Copies the `unlinked` libraries,
# and all but glibc's that those and the `linked` files load, into the installed tree.

set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(bundle "${prefix}/${private_libraries}")

list(GET unlinked 0 first)
get_filename_component(folder "${first}" DIRECTORY)
# Dear ImGui links SDL 2, which may be a shim that opens SDL 3 as it loads.
file(GLOB shimmed "${folder}/libSDL3.so.0")
list(APPEND unlinked ${shimmed})

# Not every library has a search path of its own, and ldd would then find the system's.
execute_process(COMMAND "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${folder}" ldd ${linked} ${unlinked}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "=> [^\n]*" libraries "${listing}")
list(TRANSFORM libraries REPLACE "^=> | \\(0x[0-9a-f]+\\)$" "")
list(FILTER libraries EXCLUDE REGEX "/(ld-linux[^/]*|lib(c|m|mvec|dl|rt|pthread))\\.so[.0-9]*$")
list(REMOVE_DUPLICATES libraries)

foreach(library IN LISTS libraries unlinked)
  get_filename_component(name "${library}" NAME)
  file(REMOVE "${bundle}/${name}")
  file(COPY_FILE "${library}" "${bundle}/${name}")
  if(CMAKE_INSTALL_DO_STRIP AND name MATCHES "^lib(stdc..|gcc_s)\\.")  # Mostly debugging data.
    execute_process(COMMAND "${strip}" "${bundle}/${name}")
  endif()
endforeach()

# The search paths still name the folders that the libraries came from.
file(RPATH_SET FILE "${prefix}/${program}" NEW_RPATH "$ORIGIN/../${private_libraries}")
file(RPATH_SET FILE "${bundle}/window.so" NEW_RPATH "$ORIGIN")
