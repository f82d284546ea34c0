find_package(zstd REQUIRED)
set(public_headers
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# The runtime reader: what an engine links. It needs no C++ runtime library.
add_library(meshbake_reader STATIC)
add_library(meshbake::reader ALIAS meshbake_reader)
meshbake_sources(meshbake_reader format reader)
set_target_properties(meshbake_reader PROPERTIES EXPORT_NAME reader POSITION_INDEPENDENT_CODE ON)
target_include_directories(meshbake_reader PUBLIC ${public_headers})
# The first of these resets the others, and with errno a loop that takes a root is not vectorized.
# SHELL: keeps CMake from dropping them as repeats.
set(exact_math "SHELL:-fno-fast-math -fno-math-errno -ffp-contract=off")
target_compile_options(meshbake_reader PRIVATE
  "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-exceptions;-fno-rtti;${exact_math}>")
# The walk reads back what it has just stored, which stalls if either is merged into a vector.
set_source_files_properties(reader/topology_reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-tree-slp-vectorize>")
# Unoptimized, libstdc++'s headers would call into its runtime.
target_compile_definitions(meshbake_reader PRIVATE _GLIBCXX_NO_ASSERTIONS)
target_link_libraries(meshbake_reader PRIVATE zstd::libzstd $<$<PLATFORM_ID:Linux>:m>)

if(NOT MESHBAKE_BAKER)
  return()
endif()

set(baker_packages
  assimp draco FastFloat fmt glm hwy libdeflate meshoptimizer nlohmann_json simdjson simdutf TBB)
foreach(package IN LISTS baker_packages)
  find_package(${package} CONFIG REQUIRED GLOBAL)
endforeach()
find_package(ZLIB REQUIRED GLOBAL)

set(deflate libdeflate::libdeflate_shared)
if(NOT TARGET ${deflate})
  set(deflate libdeflate::libdeflate_static)
endif()

add_library(meshbake_baker STATIC)
add_library(meshbake::baker ALIAS meshbake_baker)
meshbake_sources(meshbake_baker platform/${MESHBAKE_SYSTEM}
  base settings import import/* mesh quantize order partition cull lod pack pipeline unpack verify export)
# So that it can go into an editor's plug-in, and still have its functions inlined.
set_target_properties(meshbake_baker PROPERTIES EXPORT_NAME baker POSITION_INDEPENDENT_CODE ON)
target_compile_options(meshbake_baker PRIVATE
  "$<$<CXX_COMPILER_ID:GNU,Clang>:-fno-semantic-interposition;-fvisibility-inlines-hidden>")
target_compile_features(meshbake_baker PUBLIC cxx_std_20)
# The kernels take eight floats at a time, which instruction sets past AVX2 do no faster, and hold
# vectors in structs, which SVE does not allow.
target_compile_definitions(meshbake_baker PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX2-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
set_source_files_properties(settings/version.cpp PROPERTIES
  COMPILE_DEFINITIONS MESHBAKE_VERSION="${PROJECT_VERSION}")
# Highway includes these once for each instruction set.
set_source_files_properties(cull/ball.cpp partition/scores.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(meshbake_baker
  PUBLIC meshbake::reader
  PRIVATE draco::draco FastFloat::fast_float fmt::fmt glm::glm-header-only hwy::hwy
          meshoptimizer::meshoptimizer nlohmann_json::nlohmann_json simdjson::simdjson
          simdutf::simdutf TBB::tbb ${deflate} ZLIB::ZLIB zstd::libzstd)
if(MESHBAKE_SANITIZE STREQUAL "thread")
  set_source_files_properties(base/parallel.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_DEFINITIONS MESHBAKE_TSAN COMPILE_OPTIONS "-fno-sanitize=thread;-O2")
endif()

# These two are used as headers alone, so the installed package need not find them.
find_package(tomlplusplus CONFIG REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_link_libraries(meshbake_baker PRIVATE $<BUILD_INTERFACE:tomlplusplus::tomlplusplus>)
target_include_directories(meshbake_baker SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
# These spend little time of their own, so they are compiled for a quick build.
set_source_files_properties(settings/settings.cpp settings/settings_file.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>")
# xxHash's forced inlining does not compile at -Og.
set_source_files_properties(base/digest.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(import)
add_subdirectory(capi)
add_subdirectory(batch)
add_subdirectory(preview)
