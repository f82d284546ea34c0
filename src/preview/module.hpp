#pragma once

#include "meshbake/error.hpp"

namespace meshbake::preview {

/// A function of one of the modules that are installed with the program. They hold the libraries
/// that would slow the start of every other command. Throws Error of kind `failure`.
void* findInModule(const char* module, const char* function, ErrorKind failure);

}  // namespace meshbake::preview
