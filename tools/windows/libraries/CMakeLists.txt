# Builds as little of each library as meshbake needs, static, and makes the build folder a prefix in
# which find_package finds them. SOURCES is the folder that fetch-sources filled. Libraries that are
# headers alone come from the Linux environment ENVIRONMENT, and so have the pinned versions.

cmake_minimum_required(VERSION 3.25)
project(meshbake_libraries C CXX)
include(CMakePackageConfigHelpers)
include(ExternalProject)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-O2 -w -ffp-contract=off -ffunction-sections)
add_compile_definitions(NDEBUG)
set(headers "${PROJECT_BINARY_DIR}/include")

# Defines the PACKAGE's TARGET, from the FILES that match under SOURCES/FROM but for those that
# match EXCEPT. A UNITY library is compiled as one file, in a fraction of the time.
function(library package target version)
  cmake_parse_arguments(PARSE_ARGV 3 arg UNITY "FROM;EXCEPT" "FILES;INCLUDE;DEFINE;LINK")
  string(REGEX REPLACE ".*::" "" name ${target})
  list(TRANSFORM arg_FILES PREPEND "${SOURCES}/${arg_FROM}/" REGEX "^[^/]")
  list(TRANSFORM arg_INCLUDE PREPEND "${SOURCES}/${arg_FROM}/")
  if(arg_FILES)
    file(GLOB files ${arg_FILES})
    if(arg_EXCEPT)
      list(FILTER files EXCLUDE REGEX "(${arg_EXCEPT})[^/]*$")
    endif()
    add_library(${name} STATIC ${files})
    set_target_properties(${name} PROPERTIES UNITY_BUILD ${arg_UNITY})
    target_compile_definitions(${name} PRIVATE ${arg_DEFINE})
    set(scope PUBLIC)
  else()
    add_library(${name} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(${name} ${scope} ${arg_INCLUDE} "${headers}")
  target_link_libraries(${name} ${scope} ${arg_LINK})
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${target})
  set(targets ${targets} ${name} PARENT_SCOPE)
  set(config "${PROJECT_BINARY_DIR}/share/${package}/${package}Config")
  file(CONFIGURE OUTPUT "${config}.cmake" CONTENT "include([[${PROJECT_BINARY_DIR}/targets.cmake]])\n")
  write_basic_package_version_file("${config}Version.cmake"
    VERSION ${version} COMPATIBILITY AnyNewerVersion)
endfunction()

# The same for the conda package NAME, of which the headers that follow are used.
function(header_library package target name)
  file(GLOB record "${ENVIRONMENT}/conda-meta/${name}-[0-9]*.json")
  string(REGEX REPLACE ".*-([0-9.]+)-[^-]*$" "\\1" version "${record}")
  list(TRANSFORM ARGN PREPEND "${ENVIRONMENT}/include/")
  file(COPY ${ARGN} DESTINATION "${headers}")
  library(${package} ${target} ${version})
  set(targets ${targets} PARENT_SCOPE)
endfunction()

header_library(cxxopts cxxopts::cxxopts cxxopts cxxopts.hpp)
header_library(FastFloat FastFloat::fast_float fast_float fast_float)
header_library(fmt fmt::fmt fmt fmt)
target_compile_definitions(fmt INTERFACE FMT_HEADER_ONLY)
header_library(glm glm::glm-header-only glm glm)
header_library(nlohmann_json nlohmann_json::nlohmann_json nlohmann_json nlohmann)
header_library(simdutf simdutf::simdutf simdutf simdutf simdutf.h)
library(simdutf simdutf::scalar 8 FILES "${PROJECT_SOURCE_DIR}/simdutf.cpp")
target_link_libraries(simdutf INTERFACE scalar)
header_library(tomlplusplus tomlplusplus::tomlplusplus tomlplusplus toml++)
header_library(Vulkan Vulkan::Headers libvulkan-headers vulkan vk_video)
file(COPY "${ENVIRONMENT}/include/xxhash.h" DESTINATION "${headers}")

# The baker

library(zstd zstd::libzstd 1.5.7 FROM libzstd/lib FILES common/*.c compress/*.c decompress/*.c
  INCLUDE . DEFINE ZSTD_DISABLE_ASM)
library(libdeflate libdeflate::libdeflate_static 1.23 FROM libdeflate FILES lib/*.c lib/x86/*.c INCLUDE .)
library(meshoptimizer meshoptimizer::meshoptimizer 0.22 FROM meshoptimizer/src FILES *.cpp INCLUDE .)
library(hwy hwy::hwy 1.2.0 FROM highway FILES hwy/abort.cc hwy/per_target.cc hwy/targets.cc INCLUDE .)
target_compile_definitions(hwy PUBLIC HWY_STATIC_DEFINE)
library(simdjson simdjson::simdjson 3.12.3 FROM simdjson FILES src/simdjson.cpp INCLUDE include
  DEFINE SIMDJSON_IMPLEMENTATION_ICELAKE=0)
target_include_directories(simdjson PRIVATE "${SOURCES}/simdjson/src")
library(TBB TBB::tbb 2022.1.0 UNITY FROM onetbb FILES src/tbb/*.cpp INCLUDE include EXCEPT pipeline
  DEFINE __TBB_BUILD __TBB_DYNAMIC_LOAD_ENABLED=0 __TBB_SOURCE_DIRECTLY_INCLUDED=1
         dllexport=) # Or meshbake.dll would export its functions.
target_compile_options(tbb PRIVATE -flifetime-dse=1 -mrtm -mwaitpkg)

set(features BACKWARDS_COMPATIBILITY MESH_COMPRESSION NORMAL_ENCODING POINT_CLOUD_COMPRESSION
  PREDICTIVE_EDGEBREAKER STANDARD_EDGEBREAKER)
list(TRANSFORM features REPLACE ".+" "#define DRACO_\\0_SUPPORTED\n")
string(JOIN "" features ${features})
file(CONFIGURE OUTPUT "${headers}/draco/draco_features.h" CONTENT "${features}")
library(draco draco::draco 1.5.6 UNITY FROM draco/src/draco INCLUDE ..
  FILES attributes/*.cc compression/*.cc compression/*/*.cc compression/point_cloud/*/*decoder.cc
        core/*.cc mesh/*.cc metadata/*.cc point_cloud/*.cc
  EXCEPT "_test|_encod(er|ing)\\.|_encoders|encoder_impl|encode\\.|traversal_enc|cleanup|mesh_splitter")

library(ZLIB ZLIB::ZLIB 1.3.1 FROM zlib FILES *.c contrib/minizip/ioapi.c contrib/minizip/unzip.c
  EXCEPT /gz INCLUDE . contrib/minizip)

# Assimp with four readers, and two of its steps after reading: it does not compile without the one,
# and without the other its structures differ from those of its headers.
file(STRINGS "${SOURCES}/assimp/code/Common/ImporterRegistry.cpp" readers REGEX "^#if")
file(STRINGS "${SOURCES}/assimp/code/Common/PostStepRegistry.cpp" steps REGEX "^#if")
string(REGEX MATCHALL "ASSIMP_BUILD_NO_[A-Za-z0-9_]+" unwanted "${readers} ${steps}")
list(FILTER unwanted EXCLUDE REGEX "_(3DS|3MF|COLLADA|OFF|ARMATUREPOPULATE|VALIDATEDS)_")
block()
  set(GIT_COMMIT_HASH 0)
  set(ASSIMP_VERSION_MAJOR 5)
  set(ASSIMP_VERSION_MINOR 4)
  set(ASSIMP_VERSION_PATCH 3)
  set(ASSIMP_PACKAGE_VERSION 0)
  foreach(name config revision)
    configure_file("${SOURCES}/assimp/include/assimp/${name}.h.in" "${headers}/assimp/${name}.h")
  endforeach()
endblock()
library(assimp assimp::assimp 5.4.3 UNITY FROM assimp/code INCLUDE ../include LINK ZLIB
  FILES Common/*.cpp CApi/*.cpp Material/*.cpp PostProcessing/ProcessHelper.cpp
        PostProcessing/ArmaturePopulate.cpp PostProcessing/ValidateDataStructure.cpp AssetLib/3DS/*.cpp
        AssetLib/3MF/*.cpp AssetLib/Collada/*.cpp AssetLib/OFF/*.cpp ../../pugixml/src/pugixml.cpp
  EXCEPT "Export|Subdivision"
  DEFINE ${unwanted} ASSIMP_BUILD_NO_EXPORT ASSIMP_BUILD_NO_OWN_ZLIB)
target_include_directories(assimp PRIVATE
  "${SOURCES}/assimp/code" "${SOURCES}/pugixml/src" "${SOURCES}/utfcpp/source")
target_compile_options(assimp PRIVATE -O1)
# Their private names clash, or they include windows.h, whose macros rename methods.
file(GLOB apart "${SOURCES}/assimp/code/AssetLib/*/*Loader.cpp" "${SOURCES}/assimp/code/AssetLib/Collada/*Parser.cpp"
  "${SOURCES}/assimp/code/Common/Default*.cpp")
set_source_files_properties(${apart} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The preview

configure_file("${SOURCES}/libpng1.6/scripts/pnglibconf.h.prebuilt" "${headers}/pnglibconf.h" COPYONLY)
library(PNG PNG::PNG 1.6.48 FROM libpng1.6 FILES png*.c EXCEPT pngtest INCLUDE . LINK ZLIB)
library(WebP WebP::webpdecoder 1.5.0 FROM libwebp INCLUDE src . FILES src/dec/*.c src/dsp/*.c src/utils/*.c
  EXCEPT "enc|cost|ssim|writer|mips|msa|neon|quant_levels_utils")
library(glfw3 glfw 3.4 FROM glfw3 FILES src/*.c EXCEPT "/(cocoa|glx|linux|posix|wl|x11|xkb)_"
  INCLUDE include DEFINE _GLFW_WIN32 UNICODE _UNICODE LINK gdi32)
library(imgui imgui::imgui 1.90.1 UNITY FROM imgui INCLUDE . backends LINK glfw
  FILES *.cpp backends/imgui_impl_glfw.cpp backends/imgui_impl_vulkan.cpp EXCEPT demo)
target_compile_definitions(imgui PUBLIC IMGUI_IMPL_VULKAN_NO_PROTOTYPES
  PRIVATE GLFW_INCLUDE_NONE IMGUI_DEFINE_MATH_OPERATORS)
target_compile_options(imgui PRIVATE -O1)

# It compiles its files in several ways, which only its own build knows.
ExternalProject_Add(jpeg SOURCE_DIR "${SOURCES}/libjpeg-turbo" BINARY_DIR jpeg
  CMAKE_ARGS --toolchain "${CMAKE_TOOLCHAIN_FILE}" -DCMAKE_POLICY_VERSION_MINIMUM=3.5
             -DCMAKE_C_FLAGS_RELEASE=-O2 -DCMAKE_INSTALL_PREFIX=/ -DENABLE_SHARED=OFF -DWITH_SIMD=OFF
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target turbojpeg-static INSTALL_COMMAND ""
  LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)
library(libjpeg-turbo libjpeg-turbo::turbojpeg 2.1.5 LINK "${PROJECT_BINARY_DIR}/jpeg/libturbojpeg.a")
configure_file("${SOURCES}/libjpeg-turbo/turbojpeg.h" "${headers}/turbojpeg2.h" COPYONLY)
configure_file(turbojpeg.h "${headers}" COPYONLY)

# The tests

block()
  set(CATCH_CONFIG_DEFAULT_REPORTER console)
  set(CATCH_CONFIG_CONSOLE_WIDTH 80)
  configure_file("${SOURCES}/catch2/src/catch2/catch_user_config.hpp.in"
    "${headers}/catch2/catch_user_config.hpp")
endblock()
library(WebP WebP::webp 1.5.0 FROM libwebp INCLUDE src . LINK webpdecoder EXCEPT "mips|msa|neon"
  FILES sharpyuv/*.c src/enc/*.c src/dsp/*enc*.c src/dsp/cost*.c src/dsp/ssim*.c src/utils/*enc*.c
        src/utils/*writer*.c src/utils/quant_levels_utils.c)
target_compile_options(webp PRIVATE -O0)
library(Catch2 Catch2::Catch2WithMain 3.7.1 UNITY FROM catch2/src INCLUDE .
  FILES catch2/*.cpp catch2/*/*.cpp catch2/*/*/*.cpp DEFINE DO_NOT_USE_WMAIN)
target_compile_options(Catch2WithMain PRIVATE -O0)
set_source_files_properties("${SOURCES}/catch2/src/catch2/internal/catch_main.cpp"
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
file(CONFIGURE OUTPUT share/Catch2/Catch2Config.cmake CONTENT "include([[${PROJECT_BINARY_DIR}/targets.cmake]])
list(APPEND CMAKE_MODULE_PATH [[${SOURCES}/catch2/extras]])\n")

export(TARGETS ${targets} FILE targets.cmake)
