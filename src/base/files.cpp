#include "base/files.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <system_error>

#include "base/parallel.hpp"
#include "base/temporary_name.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

using platform::File;
using platform::lastError;

[[noreturn]] void fail(const std::filesystem::path& path, const std::string& cause) {
  throw Error(ErrorKind::kInputOutput, textOf(path) + ": " + cause);
}

void readWhole(const File& file, const fs::path& path, uint64_t offset, std::span<uint8_t> out) {
  while (!out.empty()) {
    const std::optional<size_t> count = file.read(offset, out);
    if (!count) fail(path, "cannot read: " + lastError());
    if (*count == 0) fail(path, "changed while it was being read; try again");
    offset += *count;
    out = out.subspan(*count);
  }
}

/// What a write to a path reaches.
struct Target {
  explicit Target(const fs::path& given) : path(given) {
    std::error_code absent;
    status = fs::status(given, absent);
    // NUL and its like have no status.
    is_device = fs::exists(status)
                    ? !fs::is_regular_file(status)
                    : kIsWindows && textOf(fs::absolute(given, absent)).starts_with("//./");
    if (fs::is_regular_file(status) && fs::is_symlink(given, absent)) path = fs::canonical(given);
  }

  void lendPermissions(const File& file) const {
    if (file && fs::exists(status)) file.setPermissions(status.permissions());
  }

  void check(bool has_worked) const {
    if (!has_worked) fail(path, "cannot write: " + lastError());
  }

  fs::path path;
  fs::file_status status;
  bool is_device = false;
};

/// No call of the system puts a file without a name over another, so it has a hidden one for an
/// instant. Returns false, with the file as it was, if it cannot be given one.
bool moveFleeting(File& file, const Target& target) {
  TemporaryName name(target.path.parent_path());
  target.lendPermissions(file);
  if (!file.keepAs(name.get())) return false;
  target.check(file.close() && name.moveTo(target.path));
  return true;
}

/// For a device, and for a file system without fleeting files, such as NFS.
void writeNamed(const Target& target, const std::function<bool(const File&)>& fill) {
  if (target.is_device) {
    File file(target.path, File::Mode::kWrite);
    target.check(file && fill(file) && file.close());
    return;
  }
  TemporaryName name(target.path.parent_path());
  File file(name.get(), File::Mode::kCreate);
  target.lendPermissions(file);
  target.check(file && fill(file) && file.close() && name.moveTo(target.path));
}

constexpr size_t kBlock = 1 << 18;

bool holds(const fs::path& path, const ByteSource& bytes) {
  if (bytes.size == 0 || stampOf(path).size != bytes.size) return false;
  std::atomic<bool> same = true;
  try {
    const InputFile file(path);
    parallelBlocks(bytes.size, kBlock, [&](size_t begin, size_t end) {
      if (!same) return;
      Array<uint8_t> old(end - begin);
      Array<uint8_t> fresh(end - begin);
      file.read(begin, old);
      bytes.read(begin, fresh);
      if (asText(old) != asText(fresh)) same = false;
    });
  } catch (const Error&) {
    return false;
  }
  return same;
}

}  // namespace

void ByteSource::forEachBlock(const std::function<void(std::span<const uint8_t>)>& visit) const {
  Array<uint8_t> block;
  for (uint64_t offset = 0; offset < size; offset += block.size()) {
    block.resize(std::min<uint64_t>(kBlock, size - offset));
    read(offset, block);
    visit(block);
  }
}

ByteSource sourceOf(std::span<const uint8_t> bytes) {
  return {bytes.size(), [bytes](uint64_t offset, std::span<uint8_t> out) {
            std::ranges::copy(bytes.subspan(offset, out.size()), out.begin());
          }};
}

ByteSource sourceOfFile(const fs::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  return {file->size(),
          [file](uint64_t offset, std::span<uint8_t> out) { file->read(offset, out); }};
}

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(path_, File::Mode::kRead) {
  if (!file_) fail(path_, "cannot open: " + lastError());
  const std::optional<uint64_t> size = file_.size();
  if (!size) fail(path_, "not a regular file");
  size_ = *size;
}

void InputFile::read(uint64_t offset, std::span<uint8_t> out) const {
  readWhole(file_, path_, offset, out);
}

Array<uint8_t> readFile(const std::filesystem::path& path) {
  const InputFile file(path);
  Array<uint8_t> bytes(file.size());
  parallelBlocks(bytes.size(), size_t{8} << 20, [&](size_t begin, size_t end) {
    file.read(begin, std::span(bytes).subspan(begin, end - begin));
  });
  return bytes;
}

ScratchFile::ScratchFile(const fs::path& folder, const fs::path& subject)
    : subject_(subject.empty() ? folder / "." : subject),
      file_(freeNameIn(folder), File::Mode::kFleeting) {
  if (file_) return;
  const TemporaryName name(folder);  // An open file outlives its name.
  file_ = File(name.get(), File::Mode::kCreate);
  if (!file_) fail(subject_, "cannot write: " + lastError());
}

uint64_t ScratchFile::append(std::span<const uint8_t> bytes) {
  const uint64_t offset = size_.fetch_add(bytes.size());
  write(offset, bytes);
  return offset;
}

void ScratchFile::write(uint64_t offset, std::span<const uint8_t> bytes) {
  if (bytes.empty()) return;
  if (!file_.write(offset, bytes)) fail(subject_, "cannot write: " + lastError());
  const uint64_t end = offset + bytes.size();
  for (uint64_t size = size_; size < end && !size_.compare_exchange_weak(size, end);) {
  }
}

void ScratchFile::read(uint64_t offset, std::span<uint8_t> out) const {
  readWhole(file_, subject_, offset, out);
}

ByteSource ScratchFile::bytes() const {
  return {size_, [this](uint64_t offset, std::span<uint8_t> out) { read(offset, out); }};
}

fs::path scratchFolderFor(const fs::path& output) {
  const Target target(output);
  std::error_code absent;
  if (target.is_device) return fs::temp_directory_path(absent);
  fs::path folder = target.path.parent_path();
  while (folder.has_relative_path() && !fs::is_directory(folder, absent)) {
    folder = folder.parent_path();
  }
  return folder;
}

void OutputFile::commitAs(const fs::path& path) {
  const Target target(path);
  if (!target.is_device && moveFleeting(file_, target)) return;
  writeNamed(target, [&](const File& file) {
    uint64_t offset = 0;
    bytes().forEachBlock([&](std::span<const uint8_t> block) {
      target.check(file.write(offset, block));
      offset += block.size();
    });
    return true;
  });
  file_ = File();
}

bool OutputFile::commitIfChanged() {
  if (holds(subject_, bytes())) return false;
  commit();
  return true;
}

void writeFile(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  const Target target(path);
  if (!target.is_device) {
    if (File file(freeNameIn(target.path.parent_path()), File::Mode::kFleeting); file) {
      target.check(file.write(0, bytes));
      if (moveFleeting(file, target)) return;
    }
  }
  writeNamed(target, [&](const File& file) { return file.write(0, bytes); });
}

bool updateFile(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  if (holds(path, sourceOf(bytes))) return false;
  writeFile(path, bytes);
  return true;
}

bool updateFile(const fs::path& path, const ByteSource& bytes) {
  if (holds(path, bytes)) return false;
  OutputFile file(path);
  bytes.forEachBlock([&](std::span<const uint8_t> block) { file.append(block); });
  file.commit();
  return true;
}

void makeFolders(const std::filesystem::path& path) {
  std::error_code error;
  if (!path.empty()) std::filesystem::create_directories(path, error);
  if (error) fail(path, "cannot make the folder: " + error.message());
}

}  // namespace meshbake
