#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace meshbake::bench {

enum class Better : uint8_t { kNeither, kLower, kHigher };

struct Column {
  std::string title;
  int decimals = 2;
  Better better = Better::kNeither;  ///< Unless kNeither, the column has a mean and a worst row.
};

struct Row {
  std::string name;
  std::vector<double> values;  ///< What is not finite shows as a dash and counts for nothing.
  std::string group = {};      ///< Rows of one group get a mean of their own.
};

struct Table {
  std::string title, note;
  std::vector<Column> columns;
  std::vector<Row> rows = {};
  std::string first_column = "Model";

  /// As Markdown, on standard output.
  void print() const;
};

/// An SVG with a panel of bars for each of these columns, which hold ratios to the baseline.
struct Chart {
  struct Panel {
    std::string title;
    std::vector<Row> rows;  ///< One value each.
  };
  std::vector<Panel> panels;

  void add(const std::string& title, const Table& table, size_t column);
  [[nodiscard]] std::string svg() const;
};

}  // namespace meshbake::bench
