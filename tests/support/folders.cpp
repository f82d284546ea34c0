#include "support/folders.hpp"

#include <fstream>
#include <string>

#include <random>
#include "support/missing.hpp"

namespace meshbake::test {

FilePath sourcePath(std::string_view relative) {
  return std::filesystem::absolute(MESHBAKE_SOURCE_DIR) / relative;
}

FilePath corpusPath(std::string_view relative) {
  std::filesystem::path path = (sourcePath("../shared/corpus") / relative).lexically_normal();
  if (!std::filesystem::exists(path)) reportMissing("the public model " + path.string());
  return path;
}

TempFolder::TempFolder() {
  std::random_device random;
  do {
    path_ = std::filesystem::temp_directory_path() / ("meshbake-" + std::to_string(random()));
  } while (!std::filesystem::create_directory(path_));
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

FilePath TempFolder::write(std::string_view name, std::string_view content) {
  std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

}  // namespace meshbake::test
