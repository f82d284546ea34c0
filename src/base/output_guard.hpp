#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <tuple>
#include "base/files.hpp"

namespace meshbake {

/// What a command writes, and how to know an earlier file of that kind.
struct FileKind {
  std::string_view noun;  ///< As "a pack".
  /// Asked only of a regular file that is not empty.
  std::function<bool(const std::filesystem::path&)> matches;
};

/// The first kilobyte of a file, or all of a shorter one.
std::string headOf(const std::filesystem::path& path);

/// Keeps a run from destroying files. An output may replace only a file that is empty or of its own
/// kind, and is never an input or another output, by whatever name. Devices and pipes are free to
/// use. Tell it of every file before writing any; it throws Error of kind kUsage.
class OutputGuard {
 public:
  void addOutput(const std::string& path, const FileKind& kind);
  /// The file need not exist.
  void addInput(const std::string& path);
  /// For an input that comes to light after all the outputs were added.
  void checkInput(const std::string& path, const FileStamp& stamp) const;

  /// What checkInput() needs, for record().
  static auto members(auto& self) { return std::tie(self.outputs_); }

 private:
  /// The same for all names of one place, whether or not a file is there.
  [[nodiscard]] std::string placeOf(const std::filesystem::path& path) const;

  /// From a file's stamp or place to its name. Only a stamp tells of hard links.
  std::map<std::string, std::string> inputs_, outputs_;
  mutable std::map<std::string, std::filesystem::path> real_folders_;
};

}  // namespace meshbake
