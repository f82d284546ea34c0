#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "meshbake/scene.hpp"
#include "support/process.hpp"

namespace meshbake::test {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

/// A bumpy grid of 2 * side * side triangles as OBJ text. Each seed gives another.
std::string gridObj(int side, int seed = 0);

/// A scratch folder in which commands run as a user would type them.
class Project : public TempFolder {
 public:
  /// Runs meshbake, and requires the exit code.
  RunResult expect(int exit_code, const Words& arguments, const Words& environment = {}) const;
  /// Runs a bash script with meshbake on the PATH, and requires the exit code.
  RunResult shell(int exit_code, const std::string& script) const;
  /// Starts meshbake.
  [[nodiscard]] Process start(Words arguments) const;

  /// Writes NAME.gltf, and NAME.bin with a triangle of this size. `uri` spells the latter's name.
  void writeGltf(const std::string& name, const std::string& uri, float size = 1);
  void writeGlb(const std::string& name, const Scene& scene);
  /// Writes `count` small models into three subfolders of assets/.
  void writeAssets(int count);

  [[nodiscard]] std::string read(std::string_view name) const { return readText(*this / name); }
  [[nodiscard]] FileStamp stamp(std::string_view name) const {
    return stampOf((*this / name).c_str());
  }
  /// The name and content of every file under a folder, but for a ledger.
  [[nodiscard]] std::map<std::string, std::string> tree(std::string_view folder) const;
  [[nodiscard]] Words fileNames(std::string_view folder) const;
};

}  // namespace meshbake::test
