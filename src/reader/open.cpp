// Opens and closes packs: the header, and the directory's envelope.

#include <zstd.h>

#include <cstring>

#include "format/format.hpp"
#include "reader/pack.hpp"

namespace meshbake::reader {
namespace {

using format::Header;

MbResult readHeader(const void* bytes, size_t size, Header& header) {
  if (size == 0) return MB_ERROR_TRUNCATED;
  if (std::memcmp(bytes, format::kMagic.data(), std::min(size, format::kMagic.size())) != 0) {
    return MB_ERROR_NOT_A_PACK;
  }
  if (size < sizeof header) return MB_ERROR_TRUNCATED;
  std::memcpy(&header, bytes, sizeof header);
  if (header.major > format::kVersionMajor) return MB_ERROR_NEWER_VERSION;
  const std::span checked(static_cast<const uint8_t*>(bytes), offsetof(Header, header_crc));
  if (format::crc32(checked) != header.header_crc) return MB_ERROR_CHECKSUM;
  const bool valid = header.major == format::kVersionMajor &&
                     header.file_bytes >= sizeof header + uint64_t{header.directory_bytes};
  return valid ? MB_OK : MB_ERROR_MALFORMED;
}

MbResult unpackDirectory(std::span<const uint8_t> stored, uint64_t plain_bytes, MbPack& pack) {
  if (ZSTD_getFrameContentSize(stored.data(), stored.size()) != plain_bytes) {
    return MB_ERROR_MALFORMED;
  }
  Arena temporary(pack.arena.memory());
  temporary.charge(kZstdContextBytes);
  const std::span plain = temporary.take<uint8_t>(plain_bytes);
  MbResult result = temporary.result();
  if (result == MB_OK) {
    pack.arena.charge(temporary.used());
    const size_t size = ZSTD_decompress(plain.data(), plain.size(), stored.data(), stored.size());
    result = size == plain.size() ? readDirectory(plain, pack) : MB_ERROR_MALFORMED;
  }
  temporary.release();
  return result;
}

MbResult open(const void* bytes, size_t size, const MbMemory* memory, bool whole, MbPack** out) {
  *out = nullptr;
  Header header;
  if (const MbResult result = readHeader(bytes, size, header); result != MB_OK) return result;
  const uint64_t directory_end = sizeof header + uint64_t{header.directory_bytes};
  if (size < (whole ? header.file_bytes : directory_end)) return MB_ERROR_TRUNCATED;
  if (size > header.file_bytes) return MB_ERROR_MALFORMED;
  const std::span stored(static_cast<const uint8_t*>(bytes) + sizeof header,
                         header.directory_bytes);
  if (format::crc32(stored) != header.directory_crc) return MB_ERROR_CHECKSUM;

  Arena arena(memory != nullptr ? *memory : MbMemory{});
  MbPack* pack = arena.take<MbPack>(1).data();
  if (pack == nullptr) return arena.result();
  *pack = {arena, {}, nullptr, nullptr};
  pack->info.version_major = header.major;
  pack->info.version_minor = header.minor;
  pack->info.file_bytes = header.file_bytes;
  pack->info.directory_end = directory_end;
  const MbResult result = unpackDirectory(stored, header.directory_plain_bytes, *pack);
  if (result == MB_OK) {
    *out = pack;
  } else {
    mbClose(pack);
  }
  return result;
}

}  // namespace
}  // namespace meshbake::reader

MbResult mbDirectoryEnd(const void* bytes, size_t size, uint64_t* end) {
  meshbake::format::Header header;
  const MbResult result = meshbake::reader::readHeader(bytes, size, header);
  if (result == MB_OK) *end = sizeof header + uint64_t{header.directory_bytes};
  return result;
}

MbResult mbOpenDirectory(const void* bytes, size_t size, const MbMemory* memory, MbPack** pack) {
  return meshbake::reader::open(bytes, size, memory, false, pack);
}

MbResult mbOpen(const void* bytes, size_t size, const MbMemory* memory, MbPack** pack) {
  return meshbake::reader::open(bytes, size, memory, true, pack);
}

void mbClose(MbPack* pack) {
  if (pack != nullptr) pack->arena.release();
}

const MbInfo* mbInfo(const MbPack* pack) {
  return &pack->info;
}
