#pragma once

#include <string_view>
#include <tuple>
#include <vector>

#include "format/format.hpp"
#include "meshbake/bake.hpp"

namespace meshbake {

/// The tables of a pack, in the order in which they are written.
class Directory {
 public:
  template <class Row>
  std::vector<Row>& table() {
    return std::get<std::vector<Row>>(tables_);
  }

  /// Texts must be added in the order in which a reader takes them. One ends at its first zero.
  void addText(std::string_view text);
  /// The same for the table of texts that version 1.1 added.
  void addMoreText(std::string_view text);

  template <class Row>
  void addRows(const std::vector<Row>& rows) {
    table<Row>().insert(table<Row>().end(), rows.begin(), rows.end());
  }

  /// Makes a reader that does not know these, of format::Need, refuse the pack.
  void need(uint32_t needs);

  /// The header and the directory of a file whose pages are as the tables say.
  [[nodiscard]] Array<uint8_t> writeHead(Effort effort);

 private:
  template <class... Rows>
  using Tables = std::tuple<std::vector<Rows>...>;
  format::WithAllRows<Tables> tables_;
};

}  // namespace meshbake
