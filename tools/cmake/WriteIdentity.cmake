# A script that writes identity.cpp, which defines toolIdentity(), from SOURCE_DIR and VERSION.

file(GLOB_RECURSE sources "${SOURCE_DIR}/src/*.?pp" "${SOURCE_DIR}/include/*")
set(digest "")
foreach(source IN LISTS sources)
  file(SHA1 "${source}" part)
  string(SHA1 digest "${digest}${part}")
endforeach()
file(WRITE identity.cpp "#include \"cache/identity.hpp\"
std::string_view meshbake::toolIdentity() { return \"${VERSION} ${digest}\"; }
")
