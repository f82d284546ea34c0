#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/files.hpp"
#include "meshbake/error.hpp"
#include "meshbake/unpack.hpp"

namespace meshbake {
namespace {

[[noreturn]] void fail(const std::string& name, std::string_view cause) {
  throw Error(ErrorKind::kInputOutput, fmt::format("{}: {}", name, cause));
}

}  // namespace

PackFile::PackFile(const std::filesystem::path& path, Load load) : name_(path.string()) {
  if (load == Load::kWhole) {
    bytes_ = readFile(path);
    openDirectory(bytes_.size());
    return;
  }
  file_ = std::make_shared<const InputFile>(path);
  bytes_.resize(std::min<uint64_t>(file_->size(), MB_HEADER_BYTES));
  file_->read(0, bytes_);
  openDirectory(file_->size());
  bytes_ = {};
}

PackFile::PackFile(Array<uint8_t> bytes, std::string name)
    : name_(std::move(name)), bytes_(std::move(bytes)) {
  openDirectory(bytes_.size());
}

// bytes_ holds at least the header, or all that there is of it.
void PackFile::openDirectory(uint64_t file_bytes) {
  if (file_bytes == 0) fail(name_, "the file is empty");
  if (isLfsPointer(asText(bytes_)))
    fail(name_, "a Git LFS pointer, not the pack; run `git lfs pull`");
  uint64_t end = 0;
  check(mbDirectoryEnd(bytes_.data(), bytes_.size(), &end));
  if (end > file_bytes) check(MB_ERROR_TRUNCATED);
  if (file_) {
    bytes_.resize(end);
    file_->read(0, bytes_);
  }
  check(pack_.openDirectory(std::span(bytes_).first(end)));
  const uint64_t stated = info().file_bytes;
  if (file_bytes < stated) {
    fail(name_, fmt::format("{}: it has {} of its {} bytes", mbResultText(MB_ERROR_TRUNCATED),
                            file_bytes, stated));
  }
  if (file_bytes > stated) {
    fail(name_, fmt::format("the pack is damaged: {} bytes follow its end", file_bytes - stated));
  }
}

std::span<const uint8_t> PackFile::pageBytes(uint32_t page, Array<uint8_t>& scratch) const {
  const MbPage& place = pack_.pages()[page];
  if (!file_) return std::span(bytes_).subspan(place.offset, place.size);
  scratch.resize(place.size);
  file_->read(place.offset, scratch);
  return scratch;
}

void PackFile::check(MbResult result, uint32_t page) const {
  if (result == MB_OK) return;
  if (page != MB_NONE) fail(name_, fmt::format("page {}: {}", page, mbResultText(result)));
  fail(name_, mbResultText(result));
}

}  // namespace meshbake
