#pragma once

// As text, a path is UTF-8 with `/` between its names, on every system.

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace meshbake {

#ifdef _WIN32
inline constexpr bool kIsWindows = true;
#else
inline constexpr bool kIsWindows = false;
#endif

std::string textOf(const std::filesystem::path& path);

/// For a name out of a model. Windows has only Unicode names, so there other bytes are read in the
/// user's code page.
std::filesystem::path pathOf(std::string_view bytes);

/// Absolute, with links resolved as far as the path exists.
std::filesystem::path realPath(const std::filesystem::path& path, std::error_code& error);

}  // namespace meshbake
