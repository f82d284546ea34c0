# reader.wasm, for the npm package. See `dev` beside this file.
cmake_minimum_required(VERSION 3.25)
project(meshbake_wasm LANGUAGES C CXX)
include(../cmake/ReaderAlone.cmake)

add_executable(reader.wasm)
meshbake_sources(reader.wasm src)
target_link_libraries(reader.wasm PRIVATE meshbake::reader)

# These match the interface Exports of src/module.ts.
set(exports malloc free mbResultText mbDirectoryEnd mbOpenDirectory mbClose mbCreateDecoder
  mbDestroyDecoder mbDecodePacked describePack decodePage setView mbMarkPages chooseMeshlets)
list(TRANSFORM exports PREPEND "LINKER:--export=")
# With the stack first in memory, its overflow traps and overwrites nothing.
target_link_options(reader.wasm PRIVATE ${exports} -nostartfiles
  LINKER:--no-entry,--import-undefined,--strip-all,--stack-first,-z,stack-size=1048576)

configure_file("${ZSTD_SOURCE}/LICENSE" zstd.txt COPYONLY)
