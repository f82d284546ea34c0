#pragma once

// A pack taken apart behind its checksums and its compression, to be changed and sealed again.

#include <zstd.h>

#include <cstring>
#include <vector>

#include "meshbake/array.hpp"
#include "reader/tables.hpp"

namespace meshbake::test {

using Bytes = Array<uint8_t>;

/// The directory's tables, then each page. Empty if the pack is too broken to take apart.
using PackParts = std::vector<Bytes>;

/// A table of the directory; it has no rows if it cannot be found.
template <class Row>
reader::Table<Row> findTable(std::span<const uint8_t> directory) {
  for (format::TableHeader header; directory.size() >= sizeof header;) {
    std::memcpy(&header, directory.data(), sizeof header);
    const uint64_t bytes = sizeof header + uint64_t{header.row_count} * header.row_bytes;
    if (bytes > directory.size()) break;
    if (header.tag == format::kTag<Row> && header.row_bytes >= sizeof(Row)) {
      return {directory.data() + sizeof header, header.row_count};
    }
    directory = directory.subspan(bytes);
  }
  return {};
}

inline bool hasCompressedPages(const Bytes& directory) {
  const auto info = findTable<format::InfoRow>(directory);
  return info.size != 1 || (info[0].flags & (MB_PACK_UNCOMPRESSED | MB_PACK_PACKED)) == 0;
}

/// Calls `change(row)` on a row of the directory, and stores the result.
template <class Row, class Change>
void editRow(Bytes& directory, uint32_t index, const Change& change) {
  const reader::Table<Row> table = findTable<Row>(directory);
  Row row = table[index];
  change(row);
  const size_t first = table.columns - directory.data() + index;
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof row>>(row);
  for (size_t i = 0; i < bytes.size(); ++i) directory[first + i * table.size] = bytes[i];
}

inline PackParts takeApart(std::span<const uint8_t> file) {
  format::Header header;
  if (file.size() < sizeof header) return {};
  std::memcpy(&header, file.data(), sizeof header);
  file = file.subspan(sizeof header);
  PackParts parts;
  const auto take = [&](size_t stored, size_t plain, bool compressed) {
    if (stored > file.size() || plain > (1U << 24)) return false;
    Bytes& part = parts.emplace_back(file.begin(), file.begin() + stored);
    if (compressed) {
      part.resize(plain);
      if (ZSTD_decompress(part.data(), plain, file.data(), stored) != plain) return false;
    }
    file = file.subspan(stored);
    return true;
  };
  if (!take(header.directory_bytes, header.directory_plain_bytes, true)) return {};
  const auto table = findTable<format::PageRow>(parts[0]);
  for (uint32_t page = 0; page < table.size; ++page) {
    const format::PageRow row = table[page];
    if (!take(row.bytes, row.plain_bytes, hasCompressedPages(parts[0]))) return {};
  }
  return parts;
}

/// A file whose sizes and checksums hold, whatever its parts say.
inline Bytes seal(PackParts parts) {
  const auto compress = [](const Bytes& plain) {
    Bytes frame(ZSTD_compressBound(plain.size()));
    frame.resize(ZSTD_compress(frame.data(), frame.size(), plain.data(), plain.size(), -100));
    return frame;
  };
  const auto table = findTable<format::PageRow>(parts[0]);
  Bytes pages;
  for (uint32_t page = 0; page < table.size && page + 1 < parts.size(); ++page) {
    const Bytes& plain = parts[page + 1];
    const Bytes stored = hasCompressedPages(parts[0]) ? compress(plain) : plain;
    editRow<format::PageRow>(parts[0], page, [&](format::PageRow& row) {
      row.bytes = static_cast<uint32_t>(stored.size());
      row.plain_bytes = static_cast<uint32_t>(plain.size());
      row.crc = format::crc32(stored);
    });
    pages.insert(pages.end(), stored.begin(), stored.end());
  }

  // A skippable frame pads the directory, so that uncompressed pages are aligned.
  Bytes directory = compress(parts[0]);
  const auto padding = static_cast<uint8_t>((0 - directory.size() - MB_HEADER_BYTES - 8) % 16);
  directory.insert(directory.end(), {0x50, 0x2A, 0x4D, 0x18, padding, 0, 0, 0});
  directory.resize(directory.size() + padding, 0);

  format::Header header = {format::kMagic,
                           format::kVersionMajor,
                           format::kVersionMinor,
                           static_cast<uint32_t>(directory.size()),
                           MB_HEADER_BYTES + directory.size() + pages.size(),
                           parts[0].size(),
                           format::crc32(directory),
                           0};
  const std::span header_bytes(reinterpret_cast<const uint8_t*>(&header), sizeof header);
  header.header_crc = format::crc32(header_bytes.first(offsetof(format::Header, header_crc)));
  Bytes file(header_bytes.begin(), header_bytes.end());
  file.insert(file.end(), directory.begin(), directory.end());
  file.insert(file.end(), pages.begin(), pages.end());
  return file;
}

}  // namespace meshbake::test
