#include "platform/paths.hpp"

#include <algorithm>

#include "platform/windows/win32.hpp"

namespace meshbake {

namespace fs = std::filesystem;

std::string textOf(const fs::path& path) {
  const std::wstring& wide = path.native();
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  std::ranges::replace(text, '\\', '/');
  return text;
}

fs::path pathOf(std::string_view bytes) {
  std::wstring wide(bytes.size(), L'\0');
  const auto decode = [&](UINT page, DWORD flags) {
    return MultiByteToWideChar(page, flags, bytes.data(), static_cast<int>(bytes.size()),
                               wide.data(), static_cast<int>(wide.size()));
  };
  int count = decode(CP_UTF8, MB_ERR_INVALID_CHARS);
  if (count == 0 && !bytes.empty()) {
    DWORD page = 0;  // The manifest makes CP_ACP stand for UTF-8.
    GetLocaleInfoW(LOCALE_SYSTEM_DEFAULT, LOCALE_IDEFAULTANSICODEPAGE | LOCALE_RETURN_NUMBER,
                   reinterpret_cast<wchar_t*>(&page), sizeof page / sizeof(wchar_t));
    count = decode(page, 0);
  }
  wide.resize(count);
  return wide;
}

// MinGW's std::filesystem knows no links or junctions, and keeps the letter case that it is given.
fs::path realPath(const fs::path& path, std::error_code& error) {
  fs::path full = fs::absolute(path, error);
  for (fs::path existing = full; !error; existing = existing.parent_path()) {
    const platform::Handle file = platform::openAttributes(existing);
    const DWORD room = file ? GetFinalPathNameByHandleW(file.get(), nullptr, 0, 0) : 0;
    if (room > 0) {
      std::wstring real(room, L'\0');
      real.resize(GetFinalPathNameByHandleW(file.get(), real.data(), room, 0));
      // It begins with \\?\, and on a network drive with \\?\UNC\, where the letter serves better.
      if (real.starts_with(LR"(\\?\UNC\)")) break;
      real.erase(0, 4);
      if (existing == full) return real;
      return real / full.lexically_relative(existing);
    }
    if (!existing.has_relative_path()) break;
  }
  return full;
}

}  // namespace meshbake
