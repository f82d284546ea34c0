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
  const ByteSource file = sourceOfFile(path);
  read_ = file.read;
  openDirectory(file.size);
}

PackFile::PackFile(Read read, uint64_t size, std::string name)
    : name_(std::move(name)), read_(std::move(read)) {
  openDirectory(size);
}

PackFile::PackFile(Array<uint8_t> bytes, std::string name)
    : name_(std::move(name)), bytes_(std::move(bytes)) {
  openDirectory(bytes_.size());
}

void PackFile::openDirectory(uint64_t file_bytes) {
  if (file_bytes == 0) fail(name_, "the file is empty");
  Array<uint8_t> head;
  const auto first = [&](uint64_t count) -> std::span<const uint8_t> {
    if (!read_) return std::span(bytes_).first(count);
    head.resize(count);
    read_(0, head);
    return head;
  };
  const std::span header = first(std::min<uint64_t>(file_bytes, MB_HEADER_BYTES));
  if (isLfsPointer(asText(header)))
    fail(name_, "a Git LFS pointer, not the pack; run `git lfs pull`");
  uint64_t end = 0;
  check(mbDirectoryEnd(header.data(), header.size(), &end));
  if (end > file_bytes) check(MB_ERROR_TRUNCATED);
  // The tables of the largest packs outgrow the reader's default, but never the file.
  const MbMemory memory = {std::max<size_t>(UINT32_MAX, file_bytes), nullptr, nullptr, nullptr};
  check(pack_.openDirectory(first(end), &memory));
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
  if (!read_) return std::span(bytes_).subspan(place.offset, place.size);
  scratch.resize(place.size);
  read_(place.offset, scratch);
  return scratch;
}

void PackFile::check(MbResult result, uint32_t page) const {
  if (result == MB_OK) return;
  if (page != MB_NONE) fail(name_, fmt::format("page {}: {}", page, mbResultText(result)));
  fail(name_, mbResultText(result));
}

}  // namespace meshbake
