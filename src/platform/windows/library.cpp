#include "platform/library.hpp"

#include <system_error>

#include "platform/windows/win32.hpp"

namespace meshbake::platform {

// Never from the working folder, where a model from anywhere may have brought a DLL along.
Library::Library(const std::filesystem::path& file)
    : handle_(LoadLibraryExW(file.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)) {}

void* Library::find(const char* function) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), function));
}

std::string Library::lastError() {
  return std::system_category().message(static_cast<int>(GetLastError()));
}

}  // namespace meshbake::platform
