#include "base/output_guard.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"
#include "base/record.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuseReplacingInput(const std::string& output, const std::string& input) {
  throw Error(ErrorKind::kUsage,
              fmt::format("the output {} would replace the input {}", output, input));
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path real = realPath(path, error);
  return error ? path : real;  // Writing there will say what is wrong.
}

}  // namespace

std::string headOf(const fs::path& path) {
  const InputFile file(path);
  std::string head(std::min<uint64_t>(file.size(), 1024), '\0');
  file.read(0, {reinterpret_cast<uint8_t*>(head.data()), head.size()});
  return head;
}

std::string OutputGuard::placeOf(const fs::path& path) const {
  if (std::error_code absent; fs::is_symlink(path, absent)) return textOf(resolved(path));
  const auto [folder, is_new] = real_folders_.try_emplace(textOf(path.parent_path()));
  if (is_new) folder->second = resolved(path.parent_path() / ".");
  const std::string place = textOf(folder->second / path.filename());
  return kIsWindows ? foldCase(place) : place;
}

void OutputGuard::addOutput(const std::string& path, const FileKind& kind) {
  const FileStamp stamp = stampOf(path.c_str());
  if (std::error_code absent; stamp.exists() && !fs::is_regular_file(path, absent)) return;
  const std::string place = placeOf(path);
  const std::string key = stamp.exists() ? record(stamp) : place;
  if (inputs_.contains(key)) refuseReplacingInput(path, inputs_.at(key));
  if (const auto [other, is_new] = outputs_.try_emplace(place, path); !is_new) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the outputs {} and {} are one file", other->second, path));
  }
  outputs_.try_emplace(key, path);
  if (stamp.size == 0 || kind.matches(path)) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("{}: is not {}, and may be an input; name another output, or delete it",
                          path, kind.noun));
}

void OutputGuard::addInput(const std::string& path) {
  const FileStamp stamp = stampOf(path.c_str());
  checkInput(path, stamp);
  inputs_.try_emplace(stamp.exists() ? record(stamp) : placeOf(path), path);
}

void OutputGuard::checkInput(const std::string& path, const FileStamp& stamp) const {
  if (outputs_.empty()) return;
  const auto output = outputs_.find(stamp.exists() ? record(stamp) : placeOf(path));
  if (output != outputs_.end()) refuseReplacingInput(output->second, path);
}

}  // namespace meshbake
