#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path, const std::string& cause) {
  throw Error(ErrorKind::kInputOutput, path.string() + ": " + cause);
}

std::string lastError() {
  return std::generic_category().message(errno);
}

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail(path_, "cannot open: " + lastError());
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(path_, "not a regular file");
  }
  size_ = static_cast<uint64_t>(status.st_size);
}

InputFile::~InputFile() {
  close(descriptor_);
}

void InputFile::read(uint64_t offset, std::span<uint8_t> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0) fail(path_, "cannot read: " + lastError());
    if (count == 0) fail(path_, "changed while it was being read; try again");
    offset += static_cast<uint64_t>(count);
    out = out.subspan(static_cast<size_t>(count));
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
  const std::string temporary = path.string() + "." + std::to_string(gettid()) + ".tmp";
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) fail(path, "cannot write: " + lastError());
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) break;
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
  if (close(descriptor) != 0 || !bytes.empty() || rename(temporary.c_str(), path.c_str()) != 0) {
    const std::string cause = lastError();
    unlink(temporary.c_str());
    fail(path, "cannot write: " + cause);
  }
}

}  // namespace meshbake
