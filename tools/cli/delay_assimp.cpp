// Loading Assimp takes a quarter of a small bake, and OBJ and glTF do not need it. These stand in
// for the four functions that the baker calls, under their Itanium ABI names, and load it on first
// use. Should the baker call a fifth, the linker links Assimp in the ordinary way.

#include <dlfcn.h>

#include <cstddef>

#include "meshbake/error.hpp"

namespace {

template <class Result, class... Arguments>
Result callAssimp(const char* name, Arguments... arguments) {
  static void* const library = dlopen(MESHBAKE_ASSIMP_LIBRARY, RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) {
    throw meshbake::Error(meshbake::ErrorKind::kInputOutput,
                          "cannot load " MESHBAKE_ASSIMP_LIBRARY "; install meshbake again");
  }
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

#pragma GCC visibility push(hidden)
extern "C" {

void _ZN6Assimp8ImporterC1Ev(void* importer) {
  callAssimp<void>(__func__, importer);
}

void _ZN6Assimp8ImporterD1Ev(void* importer) {
  callAssimp<void>(__func__, importer);
}

const void* _ZN6Assimp8Importer18ReadFileFromMemoryEPKvmjPKc(void* importer, const void* bytes,
                                                             std::size_t size, unsigned steps,
                                                             const char* extension) {
  return callAssimp<const void*>(__func__, importer, bytes, size, steps, extension);
}

const char* _ZNK6Assimp8Importer14GetErrorStringEv(const void* importer) {
  return callAssimp<const char*>(__func__, importer);
}
}
#pragma GCC visibility pop
