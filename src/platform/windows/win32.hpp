#pragma once

// The system's header, and what the files of this folder share. They call the wide functions, so
// that names are right whatever the code page of a program that loads the library.

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <array>
#include <filesystem>
#include <string_view>
#include <utility>

#include "platform/handle.hpp"

namespace meshbake::platform {

inline constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// Opens a file or folder for its attributes, which no other program's use of it prevents.
inline Handle openAttributes(const std::filesystem::path& path, DWORD access = 0) {
  return Handle(CreateFileW(path.c_str(), access | FILE_READ_ATTRIBUTES, kShareAll, nullptr,
                            OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

inline uint64_t joinHalves(DWORD high, DWORD low) {
  return uint64_t{high} << 32 | low;
}

/// The code that abort() is made to end with. The C library's is 3, which could be any exit.
inline constexpr DWORD kAborted = 0x40000015;  // STATUS_FATAL_APP_EXIT

/// The exit codes of a crash, with their names. The last stands for all others.
inline constexpr auto kFaults = std::to_array<std::pair<DWORD, std::string_view>>(
    {{kAborted, "Aborted"},
     {EXCEPTION_ACCESS_VIOLATION, "Access violation"},
     {EXCEPTION_STACK_OVERFLOW, "Stack overflow"},
     {EXCEPTION_INT_DIVIDE_BY_ZERO, "Division by zero"},
     {EXCEPTION_ILLEGAL_INSTRUCTION, "Illegal instruction"},
     {0, "Unhandled exception"}});

inline size_t faultOf(DWORD code) {
  size_t place = 0;
  while (place + 1 < kFaults.size() && kFaults[place].first != code) ++place;
  return place;
}

/// Has `handler` called for an unhandled exception or abort(), in place of the system's dialog.
void onFault(void (*handler)(DWORD code));

/// Acts as Ctrl-C does. Defined with onInterrupt().
[[noreturn]] void interrupt();

}  // namespace meshbake::platform
