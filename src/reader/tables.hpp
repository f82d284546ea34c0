#pragma once

// Finds the tables of a decompressed directory and reads their rows.

#include <array>
#include <cstring>
#include <span>

#include "format/format.hpp"

namespace meshbake::reader {

template <class Row>
struct Table {
  const uint8_t* columns = nullptr;
  uint32_t size = 0;

  Row operator[](uint32_t row) const {
    std::array<uint8_t, sizeof(Row)> bytes;
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = columns[i * size + row];
    return std::bit_cast<Row>(bytes);
  }
};

template <class... Rows>
struct TableSet : Table<Rows>... {
  template <class Row>
  [[nodiscard]] const Table<Row>& get() const {
    return *this;
  }

  /// A table that is absent has no rows. Columns past those that we know are skipped.
  MbResult read(std::span<const uint8_t> directory) {
    while (!directory.empty()) {
      format::TableHeader header;
      if (directory.size() < sizeof header) return MB_ERROR_MALFORMED;
      std::memcpy(&header, directory.data(), sizeof header);
      directory = directory.subspan(sizeof header);
      const uint64_t bytes = uint64_t{header.row_count} * header.row_bytes;
      if (bytes > directory.size()) return MB_ERROR_MALFORMED;

      const bool optional = (header.tag & 0x20) != 0;  // Its first letter is in lower case.
      MbResult result = optional ? MB_OK : MB_ERROR_NEWER_VERSION;
      (claim<Rows>(header, directory.data(), result), ...);
      if (result != MB_OK) return result;
      directory = directory.subspan(bytes);
    }
    return MB_OK;
  }

 private:
  template <class Row>
  void claim(const format::TableHeader& header, const uint8_t* columns, MbResult& result) {
    if (header.tag != format::kTag<Row>) return;
    Table<Row>& table = *this;
    result =
        table.columns == nullptr && header.row_bytes >= sizeof(Row) ? MB_OK : MB_ERROR_MALFORMED;
    table = {columns, header.row_count};
  }
};

}  // namespace meshbake::reader
