#include "cache/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/record.hpp"
#include "base/values.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

constexpr int kFolderCount = 16;
constexpr std::string_view kExtension = ".mlcache";

uint64_t bytesOnDisk(uint64_t size) {
  constexpr uint64_t kBlock = 4096;
  return divideUp(size, kBlock) * kBlock;
}

/// What ends an entry. It covers the key, so an entry under another's name counts as damaged.
std::string checksum(const Digest& key, const Digest& content) {
  return record(digestOf(record(key, content)));
}

}  // namespace

std::string Cache::pathOf(const Digest& key) const {
  return fmt::format("{}/{:x}/{}{}", folder_, key[0] % kFolderCount, hexOf(key), kExtension);
}

bool Cache::mayHold(const std::string& path) const {
  const uint64_t size = stampOf(path.c_str()).size;
  return size >= sizeof(Digest) && size <= cap_;
}

std::optional<Array<uint8_t>> Cache::load(const Digest& key) const {
  const std::string path = pathOf(key);
  if (!mayHold(path)) return std::nullopt;
  Array<uint8_t> bytes;
  try {
    bytes = readFile(path);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::string_view content = asText(bytes).substr(0, bytes.size() - sizeof(Digest));
  if (asText(bytes).substr(content.size()) != checksum(key, digestOf(content))) return std::nullopt;
  bytes.resize(content.size());
  platform::touchFile(path);  // Marks it as used.
  return bytes;
}

void Cache::store(const Digest& key, std::string content) const {
  content += checksum(key, digestOf(content));
  if (bytesOnDisk(content.size()) > cap_) return;
  const std::string path = pathOf(key);
  makeFolders(folderOf(path));
  writeFile(path, asBytes(content));
  account(bytesOnDisk(content.size()));
}

std::optional<ByteSource> Cache::open(const Digest& key) const {
  const std::string path = pathOf(key);
  if (!mayHold(path)) return std::nullopt;
  try {
    ByteSource content = sourceOfFile(path);
    std::array<uint8_t, sizeof(Digest)> stated = {};
    content.size -= std::min<uint64_t>(content.size, stated.size());
    content.read(content.size, stated);
    if (asText(stated) != checksum(key, digestOf(content))) return std::nullopt;
    platform::touchFile(path);
    return content;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Cache::store(const Digest& key, const ByteSource& content) const {
  const uint64_t bytes = bytesOnDisk(content.size + sizeof(Digest));
  if (bytes > cap_) return;
  const std::string path = pathOf(key);
  makeFolders(folderOf(path));
  OutputFile file(path);
  content.forEachBlock([&](std::span<const uint8_t> block) { file.append(block); });
  file.append(asBytes(checksum(key, digestOf(content))));
  file.commit();
  account(bytes);
}

// A file holds the total, so that only a cache that may be full is listed. A replaced entry counts
// twice until then.
void Cache::account(uint64_t added_bytes) const {
  const std::string path = folder_ + "/meshbake-cache-size";
  platform::File file(path, platform::File::Mode::kUpdate);
  if (!file && added_bytes == 0) return;
  file.lock();
  std::array<uint64_t, 2> stored = {};  // The total and its complement, which shows damage.
  const std::span bytes(reinterpret_cast<uint8_t*>(stored.data()), sizeof(stored));
  const bool known = file.read(0, bytes) == bytes.size() && stored[0] == ~stored[1];
  uint64_t total = stored[0] + added_bytes;
  if (!known || total > cap_) total = evict();
  if (known && total == stored[0]) return;
  stored = {total, ~total};
  if (!file.write(0, bytes) || !file.close()) platform::removeFile(path);
}

uint64_t Cache::evict() const {
  std::vector<std::pair<FileStamp, fs::path>> entries;
  uint64_t total = 0;
  for (int i = 0; i < kFolderCount; ++i) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(fmt::format("{}/{:x}", folder_, i), absent)) {
      if (entry.path().extension() != kExtension) continue;
      entries.emplace_back(stampOf(entry.path().c_str()), entry.path());
      total += bytesOnDisk(entries.back().first.size);
    }
  }
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first.modified; });
  // Leaving a tenth free keeps listings rare.
  for (size_t i = 0; i < entries.size() && total > cap_ - cap_ / 10; ++i) {
    platform::removeFile(entries[i].second);
    total -= bytesOnDisk(entries[i].first.size);
  }
  return total;
}

}  // namespace meshbake
