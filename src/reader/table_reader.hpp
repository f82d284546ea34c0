#pragma once

// What the parts that read a directory share. They trust no count or index in it.

#include <algorithm>

#include "reader/pack.hpp"
#include "reader/tables.hpp"

namespace meshbake::reader {

using DirectoryTables = format::WithAllRows<TableSet>;

/// Hands out the strings of a table in order, from a copy that lives as long as the pack.
class Texts {
 public:
  template <class Byte>
  Texts(Arena& arena, const Table<Byte>& table) : rest_(arena.take<char>(table.size)) {
    std::copy_n(table.columns, rest_.size(), rest_.data());
  }

  const char* next() {
    const auto end = std::find(rest_.begin(), rest_.end(), '\0');
    valid_ = valid_ && end != rest_.end();
    if (!valid_) return "";
    const char* text = rest_.data();
    rest_ = {end + 1, rest_.end()};
    return text;
  }

  /// Whether there were as many as were taken.
  [[nodiscard]] bool valid() const { return valid_; }

 private:
  std::span<char> rest_;
  bool valid_ = true;
};

class TableReader {
 public:
  TableReader(MbPack& pack, const DirectoryTables& tables, Texts& texts)
      : pack_(pack), info_(pack.info), tables_(tables), texts_(texts) {}

 protected:
  /// Makes a record per row and has `convert(row, record)` fill and judge it.
  template <class Row, class Record, class Convert>
  bool readTable(const Record*& records, uint32_t& count, Convert convert) {
    const Table<Row>& table = tables_.get<Row>();
    const std::span made = pack_.arena.take<Record>(table.size);
    if (made.size() != table.size) return false;
    records = made.data();
    count = table.size;
    for (uint32_t i = 0; i < table.size; ++i) {
      made[i] = {};
      if (!convert(table[i], made[i])) return false;
    }
    return true;
  }

  /// Whether the further columns of a table are there for all of its rows, or for none.
  template <class Row>
  [[nodiscard]] bool moreFits() const {
    const uint32_t size = tables_.get<format::More<Row>>().size;
    return size == 0 || size == tables_.get<Row>().size;
  }
  template <class Row>
  [[nodiscard]] format::More<Row> more(size_t row) const {
    const Table<format::More<Row>>& table = tables_.get<format::More<Row>>();
    return row < table.size ? table[static_cast<uint32_t>(row)] : format::More<Row>();
  }

  /// Claims the next `count` rows of a table that its owners share out in order.
  template <class Row>
  bool claim(uint32_t& next, uint32_t count, uint32_t& first) {
    if (count > tables_.get<Row>().size - next) return false;
    first = next;
    next += count;
    return true;
  }

  const char* nextText() { return texts_.next(); }

  /// The records are ours until the pack is open.
  template <class Record>
  static Record& edit(const Record& record) {
    return const_cast<Record&>(record);
  }

  MbPack& pack_;
  MbInfo& info_;
  const DirectoryTables& tables_;

 private:
  Texts& texts_;
};

// Each of these returns whether its tables keep the rules.

/// Materials, nodes, skins and instances. It follows the meshes.
bool readSceneTables(const TableReader& reader);
/// The joints' bounds and the meshlets' joints. It follows the instances and the segments.
bool readJointTables(const TableReader& reader);
/// The leads of the groups, and the assembly. It follows the instances and the nodes.
bool readLodTables(const TableReader& reader);

}  // namespace meshbake::reader
