#include "support/folders.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>
#include <string>

#include "support/missing.hpp"

namespace meshbake::test {

std::filesystem::path sourcePath(std::string_view relative) {
  return std::filesystem::path(MESHBAKE_SOURCE_DIR) / relative;
}

std::filesystem::path corpusPath(std::string_view relative) {
  std::filesystem::path path = (sourcePath("../shared/corpus") / relative).lexically_normal();
  if (!std::filesystem::exists(path)) reportMissing("the public model " + path.string());
  return path;
}

TempFolder::TempFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "meshbake-XXXXXX").string();
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempFolder::write(std::string_view name, std::string_view content) {
  std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

}  // namespace meshbake::test
