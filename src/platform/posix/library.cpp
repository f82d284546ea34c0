#include "platform/library.hpp"

#include <dlfcn.h>

namespace meshbake::platform {

Library::Library(const std::filesystem::path& file) : handle_(dlopen(file.c_str(), RTLD_LAZY)) {}

void* Library::find(const char* function) const {
  return handle_ != nullptr ? dlsym(handle_, function) : nullptr;
}

std::string Library::lastError() {
  const char* const cause = dlerror();
  return cause != nullptr ? cause : "no cause given";
}

}  // namespace meshbake::platform
