#include "base/files.hpp"

#include <atomic>
#include <string>
#include <system_error>

#include <optional>
#include "base/parallel.hpp"
#include "base/temporary_name.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

using platform::File;
using platform::lastError;

[[noreturn]] void fail(const std::filesystem::path& path, const std::string& cause) {
  throw Error(ErrorKind::kInputOutput, textOf(path) + ": " + cause);
}

void replaceFile(const std::filesystem::path& path, std::span<const uint8_t> bytes,
                 std::filesystem::file_status old) {
  TemporaryName name(path.parent_path());
  File file(name.get(), File::Mode::kCreate);
  if (file && std::filesystem::exists(old)) file.setPermissions(old.permissions());
  if (!file || !file.writeAndClose(bytes) || !name.moveTo(path)) {
    fail(path, "cannot write: " + lastError());
  }
}

bool holds(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  if (bytes.empty() || stampOf(path).size != bytes.size()) return false;
  constexpr size_t kBlock = 1 << 18;
  std::atomic<bool> same = true;
  try {
    const InputFile file(path);
    parallelBlocks(bytes.size(), kBlock, [&](size_t begin, size_t end) {
      if (!same) return;
      Array<uint8_t> block(end - begin);
      file.read(begin, block);
      if (asText(block) != asText(bytes.subspan(begin, end - begin))) same = false;
    });
  } catch (const Error&) {
    return false;
  }
  return same;
}

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(path_, File::Mode::kRead) {
  if (!file_) fail(path_, "cannot open: " + lastError());
  const std::optional<uint64_t> size = file_.size();
  if (!size) fail(path_, "not a regular file");
  size_ = *size;
}

void InputFile::read(uint64_t offset, std::span<uint8_t> out) const {
  while (!out.empty()) {
    const std::optional<size_t> count = file_.read(offset, out);
    if (!count) fail(path_, "cannot read: " + lastError());
    if (*count == 0) fail(path_, "changed while it was being read; try again");
    offset += *count;
    out = out.subspan(*count);
  }
}

Array<uint8_t> readFile(const std::filesystem::path& path) {
  const InputFile file(path);
  Array<uint8_t> bytes(file.size());
  parallelBlocks(bytes.size(), size_t{8} << 20, [&](size_t begin, size_t end) {
    file.read(begin, std::span(bytes).subspan(begin, end - begin));
  });
  return bytes;
}

void writeFile(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  // NUL and its like have no status.
  const bool is_device = kIsWindows && textOf(fs::absolute(path, absent)).starts_with("//./");
  if (!fs::exists(status) && !is_device) {
    replaceFile(path, bytes, status);
  } else if (fs::is_regular_file(status)) {
    replaceFile(fs::is_symlink(path, absent) ? fs::canonical(path) : path, bytes, status);
  } else if (File file(path, File::Mode::kWrite); !file || !file.writeAndClose(bytes)) {
    fail(path, "cannot write: " + lastError());
  }
}

bool updateFile(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  if (holds(path, bytes)) return false;
  writeFile(path, bytes);
  return true;
}

void makeFolders(const std::filesystem::path& path) {
  std::error_code error;
  if (!path.empty()) std::filesystem::create_directories(path, error);
  if (error) fail(path, "cannot make the folder: " + error.message());
}

}  // namespace meshbake
