#include "preview/module.hpp"

#include <fmt/format.h>

#include <filesystem>
#include "platform/library.hpp"
#include "platform/program.hpp"

namespace meshbake::preview {

#ifdef MESHBAKE_MODULE_PATH
void* findInModule(const char* module, const char* function, ErrorKind failure) {
  const std::filesystem::path path =
      platform::programPath().parent_path() / fmt::format(MESHBAKE_MODULE_PATH, module);
  void* const entry = platform::Library(path).find(function);
  if (entry == nullptr)
    throw Error(failure,
                fmt::format("cannot load the {}: {}", module, platform::Library::lastError()));
  return entry;
}
#endif

}  // namespace meshbake::preview
