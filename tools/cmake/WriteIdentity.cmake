# A script that writes identity.cpp, which defines toolIdentity(), from VERSIONS, the sources in
# SOURCE_DIR and the files in LIBRARIES. Not every library's version tells its patch releases apart.

file(GLOB_RECURSE sources "${SOURCE_DIR}/src/*.?pp" "${SOURCE_DIR}/include/*")
set(digest "")
foreach(source IN LISTS sources LIBRARIES)
  file(SHA1 "${source}" part)
  string(SHA1 digest "${digest}${part}")
endforeach()
file(WRITE identity.cpp "#include \"cache/identity.hpp\"
std::string_view meshbake::toolIdentity() { return \"${VERSIONS}, ${digest}\"; }
")
