# Install rules and the CMake package.

include(CMakePackageConfigHelpers)
include(CMakeDependentOption)

cmake_dependent_option(MESHBAKE_BUNDLE_LIBRARIES
  "Install the shared libraries that meshbake needs, for a tree that runs anywhere"
  OFF MESHBAKE_BAKER OFF)

set(bundled ${MESHBAKE_BUNDLE_LIBRARIES})
set(private_libraries "${CMAKE_INSTALL_LIBDIR}/meshbake")
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/meshbake")

install(TARGETS meshbake_reader EXPORT meshbakeTargets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(MESHBAKE_BAKER)
  get_directory_property(baker_packages DIRECTORY src DEFINITION baker_packages)
  install(TARGETS meshbake meshbake_baker meshbake_shared EXPORT meshbakeTargets)
  install(FILES tools/cmake/meshbakeAddPacks.cmake DESTINATION "${package_folder}")
  install(FILES data/sample.glb DESTINATION "${CMAKE_INSTALL_DATADIR}/meshbake")
endif()

if(MESHBAKE_BAKER AND NOT WIN32)
  set(modules meshbake_window meshbake_codecs)
  set_target_properties(meshbake PROPERTIES INSTALL_RPATH "$ORIGIN/../${private_libraries}")
  set_target_properties(meshbake_shared PROPERTIES INSTALL_RPATH "$ORIGIN/meshbake")
  set_target_properties(${modules} PROPERTIES INSTALL_RPATH "$ORIGIN")
  # To change the path at install time, CMake would pad it with empty entries, which make the loader
  # search the working folder.
  set_target_properties(meshbake meshbake_shared ${modules} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  # An RPATH, unlike a RUNPATH, would also be searched for the libraries of the GPU's driver.
  set_property(TARGET meshbake meshbake_shared ${modules}
    APPEND PROPERTY LINK_OPTIONS LINKER:--enable-new-dtags)
  install(TARGETS ${modules} DESTINATION "${private_libraries}")
endif()

if(bundled)
  find_file(MESHBAKE_VULKAN_LOADER libvulkan.so.1 PATH_SUFFIXES lib REQUIRED)
  meshbake_library_files(baker_libraries meshbake_baker)
  install(CODE "
    set(linked [[$<TARGET_FILE:meshbake>;$<TARGET_FILE:meshbake_window>;$<TARGET_FILE:meshbake_codecs>]])
    set(baker_libraries [[${baker_libraries}]])
    set(vulkan [[${MESHBAKE_VULKAN_LOADER}]])
    set(assimp [[$<TARGET_SONAME_FILE:assimp::assimp>]])
    set(program [[${CMAKE_INSTALL_BINDIR}/meshbake]])
    set(private_libraries [[${private_libraries}]])
    set(nm [[${CMAKE_NM}]])
    set(strip [[${CMAKE_STRIP}]])")
  install(SCRIPT tools/cmake/BundleLibraries.cmake)
endif()

configure_package_config_file(tools/cmake/meshbakeConfig.cmake.in meshbakeConfig.cmake
  INSTALL_DESTINATION "${package_folder}" PATH_VARS private_libraries)
write_basic_package_version_file(meshbakeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT meshbakeTargets NAMESPACE meshbake:: DESTINATION "${package_folder}")
install(FILES tools/cmake/Findzstd.cmake "${PROJECT_BINARY_DIR}/meshbakeConfig.cmake"
  "${PROJECT_BINARY_DIR}/meshbakeConfigVersion.cmake" DESTINATION "${package_folder}")
