#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "import/invariants.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"

namespace meshbake::test {

inline void require(std::string_view broken_promise) {
  if (broken_promise.empty()) return;
  fmt::print(stderr, "{}\n", broken_promise);
  std::abort();
}

/// Imports the bytes as a file of this name, alone in its root. The size picks the options.
inline void fuzzModel(const char* name, const uint8_t* data, size_t size) {
  static const ThreadLimit kLimit(1);
  static const std::filesystem::path kFolder =
      std::filesystem::temp_directory_path() / fmt::format("meshbake-fuzz-{}", getpid());
  static const bool kMade = std::filesystem::create_directories(kFolder) &&
                            std::atexit([] { std::filesystem::remove_all(kFolder); }) == 0;
  require(kMade ? "" : "cannot make a folder");
  std::filesystem::remove(kFolder / name);
  std::ofstream(kFolder / name, std::ios::binary)
      .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  try {
    const ImportOptions options = {kFolder, static_cast<NormalMode>(size % 3), 60, size % 2 == 0};
    require(brokenPromise(importModel(kFolder / name, options).scene));
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kInputOutput ? "" : "a bad file is not an input error");
  }
}

}  // namespace meshbake::test
