// Offsets are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.

#include "import/assimp/zip.hpp"

#include <cstring>

#include "import/inflate.hpp"

namespace meshbake::import::assimp {
namespace {

std::string_view partOf(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) refuseTruncated();
  return bytes.substr(offset, size);
}

template <class T>
uint64_t field(std::string_view bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, partOf(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

uint64_t findDirectory(std::string_view archive) {
  if (!archive.starts_with("PK")) refuse("not a 3MF file; export or download it again");
  const size_t end = archive.rfind("PK\5\6");
  const uint64_t offset = field<uint32_t>(partOf(archive, end, 22), 16);
  // Assimp takes a gap after the directory for data before the archive, and so reads other files.
  const bool is_wide = end >= 20 && archive.substr(end - 20).starts_with("PK\6\7");
  if (!is_wide && offset + field<uint32_t>(archive, end + 12) != end)
    refuse("the file is damaged (its directory is misplaced); export or copy it again");
  if (offset != UINT32_MAX) return offset;
  const uint64_t wide_end = field<uint64_t>(archive, end - 12);
  return field<uint64_t>(partOf(archive, wide_end, 56), 48);
}

/// `entry` is the file's record in the directory, and `extra` its further fields.
std::string extract(Context& context, std::string_view archive, std::string_view entry,
                    std::string_view extra) {
  uint64_t size = field<uint32_t>(entry, 24);
  uint64_t stored_size = field<uint32_t>(entry, 20);
  uint64_t offset = field<uint32_t>(entry, 42);
  // Those that are all ones have 64 bits in the field of type 1, in this order.
  size_t at = 0;
  while (at + 4 <= extra.size() && field<uint16_t>(extra, at) != 1)
    at += 4 + field<uint16_t>(extra, at + 2);
  at += 4;
  for (uint64_t* value : {&size, &stored_size, &offset}) {
    if (*value == UINT32_MAX) *value = field<uint64_t>(extra, std::exchange(at, at + 8));
  }
  constexpr size_t kLocalBytes = 30;
  const std::string_view local = partOf(archive, offset, kLocalBytes);
  const std::string_view stored = partOf(
      archive, offset + kLocalBytes + field<uint16_t>(local, 26) + field<uint16_t>(local, 28),
      stored_size);
  if (field<uint16_t>(entry, 10) == 0) return std::string(stored);

  context.charge(size);
  std::string bytes(size, '\0');
  if (!inflateWhole(asBytes(stored), Wrapper::kNone,
                    {reinterpret_cast<uint8_t*>(bytes.data()), size}))
    refuse("the file is damaged (it does not decompress); export or copy it again");
  return bytes;
}

}  // namespace

std::string readZipEntry(Context& context, std::string_view archive, std::string_view name) {
  constexpr size_t kEntryBytes = 46;
  const std::string wanted = lowerCase(name.substr(name.starts_with('/') ? 1 : 0));
  for (uint64_t at = findDirectory(archive); partOf(archive, at, 4) == "PK\1\2";) {
    const std::string_view entry = partOf(archive, at, kEntryBytes);
    const std::string_view path = partOf(archive, at + kEntryBytes, field<uint16_t>(entry, 28));
    const std::string_view extra =
        partOf(archive, at + kEntryBytes + path.size(), field<uint16_t>(entry, 30));
    if (lowerCase(path) == wanted) return extract(context, archive, entry, extra);
    at += kEntryBytes + path.size() + extra.size() + field<uint16_t>(entry, 32);
  }
  return "";
}

}  // namespace meshbake::import::assimp
