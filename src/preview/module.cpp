#include "preview/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

namespace meshbake::preview {

void* findInModule(const char* module, const char* function, ErrorKind failure) {
  const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                                     fmt::format(MESHBAKE_MODULE_PATH, module);
  void* const library = dlopen(path.c_str(), RTLD_NOW);
  void* const entry = library == nullptr ? nullptr : dlsym(library, function);
  if (entry == nullptr)
    throw Error(failure, fmt::format("cannot load the {}: {}", module, dlerror()));
  return entry;
}

}  // namespace meshbake::preview
