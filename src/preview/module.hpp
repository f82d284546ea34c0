#pragma once

#include "meshbake/error.hpp"

namespace meshbake::preview {

/// A function of one of the modules that are installed with the program. They hold the libraries
/// that would slow the start of every other command. Throws Error of kind `failure`.
void* findInModule(const char* module, const char* function, ErrorKind failure);

/// That function with its type. On Windows the modules are linked into the program.
#ifdef MESHBAKE_MODULE_PATH
#define MESHBAKE_FROM_MODULE(module, function, failure) \
  reinterpret_cast<decltype(&(function))>(findInModule(module, #function, failure))
#else
#define MESHBAKE_FROM_MODULE(module, function, failure) (&(function))
#endif

}  // namespace meshbake::preview
