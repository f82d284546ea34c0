#include "table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/printable.hpp"

namespace meshbake::bench {
namespace {

using Cells = std::vector<std::string>;

std::string number(double value, const Column& column) {
  return std::isfinite(value) ? fmt::format("{:.{}f}", value, column.decimals) : "-";
}

/// A user's file name, harmless in Markdown and XML.
std::string label(const std::string& name) {
  std::string text;
  for (const char letter : printable(name)) {
    const bool special = letter == '|' || letter == '<' || letter == '&';
    text += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return text;
}

/// Over the rows of a group, or all rows if it is empty.
Cells meanRow(const Table& table, const std::string& group) {
  Cells cells = {group.empty() ? "**Geometric mean**" : "**Mean, " + group + "**"};
  for (size_t c = 0; c < table.columns.size(); ++c) {
    double sum = 0;
    double count = 0;
    for (const Row& row : table.rows) {
      if (!std::isfinite(row.values[c]) || (!group.empty() && row.group != group)) continue;
      sum += std::log(row.values[c]);
      count += 1;
    }
    const Column& column = table.columns[c];
    cells.push_back(column.better == Better::kNeither ? "" : number(std::exp(sum / count), column));
  }
  return cells;
}

Cells worstRow(const Table& table) {
  Cells cells = {"**Worst**"};
  for (size_t c = 0; c < table.columns.size(); ++c) {
    const Column& column = table.columns[c];
    const double sign = column.better == Better::kLower ? 1 : -1;
    const Row* worst = nullptr;
    for (const Row& row : table.rows) {
      if (column.better == Better::kNeither || !std::isfinite(row.values[c])) continue;
      if (worst == nullptr || sign * row.values[c] > sign * worst->values[c]) worst = &row;
    }
    cells.push_back(worst == nullptr
                        ? ""
                        : fmt::format("{} ({})", number(worst->values[c], column),
                                      label(worst->name.substr(0, worst->name.rfind('.')))));
  }
  return cells;
}

}  // namespace

void Table::print() const {
  std::vector<Cells> lines = {{first_column}, {"---"}};
  for (const Column& column : columns) {
    lines[0].push_back(column.title);
    lines[1].emplace_back("--:");
  }
  std::set<std::string> groups;
  for (const Row& row : rows) {
    Cells& cells = lines.emplace_back(1, label(row.name));
    for (size_t c = 0; c < columns.size(); ++c) cells.push_back(number(row.values[c], columns[c]));
    groups.insert(row.group);
  }
  if (rows.size() > 1 &&
      std::ranges::any_of(columns, [](const Column& c) { return c.better != Better::kNeither; })) {
    if (groups.size() == 1) groups.clear();
    for (const std::string& group : groups) lines.push_back(meanRow(*this, group));
    lines.push_back(meanRow(*this, ""));
    lines.push_back(worstRow(*this));
  }
  fmt::print("\n## {}\n\n{}\n\n", title, note);
  for (const Cells& cells : lines) fmt::print("| {} |\n", fmt::join(cells, " | "));
  std::fflush(stdout);
}

void Chart::add(const std::string& title, const Table& table, size_t column) {
  Panel& panel = panels.emplace_back(Panel{title, {}});
  for (const Row& row : table.rows) panel.rows.push_back({row.name, {row.values[column]}});
}

std::string Chart::svg() const {
  constexpr int kNames = 160;  // Widths and heights, in pixels.
  constexpr int kPanel = 230;
  constexpr int kBars = 175;
  constexpr int kTop = 36;
  constexpr int kRow = 22;
  const std::vector<Row>& names = panels.at(0).rows;
  const size_t bottom = kTop + kRow * names.size();
  std::string out = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif")"
      R"( font-size="12"><rect width="100%" height="100%" fill="white"/>)"
      "\n",
      kNames + kPanel * panels.size(), bottom + 28);
  const auto text = [&](double x, size_t y, std::string_view style, const std::string& words) {
    out += fmt::format("<text x=\"{:.0f}\" y=\"{}\" {}>{}</text>\n", x, y, style, label(words));
  };
  for (size_t r = 0; r < names.size(); ++r) {
    text(kNames - 8, kTop + kRow * r + 15, R"(text-anchor="end")", names[r].name);
  }
  for (size_t p = 0; p < panels.size(); ++p) {
    const double left = kNames + kPanel * p;
    double most = 1;
    for (const Row& row : panels[p].rows) most = std::max(most, row.values[0]);
    text(left, 22, R"(font-weight="bold")", panels[p].title);
    for (size_t r = 0; r < panels[p].rows.size(); ++r) {
      const double value = panels[p].rows[r].values[0];
      const double width = kBars * value / most;
      out +=
          fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{:.1f}\" height=\"16\" fill=\"#3b7dd8\"/>\n",
                      left, kTop + kRow * r + 3, width);
      text(left + width + 4, kTop + kRow * r + 15, "", fmt::format("{:.2f}", value));
    }
    const double one = left + kBars / most;
    out += fmt::format("<path d=\"M{:.1f} {}V{}\" stroke=\"#d8553b\" stroke-width=\"2\"/>\n", one,
                       kTop - 2, bottom + 4);
    text(one, bottom + 18, R"(text-anchor="middle" fill="#d8553b")", "baseline");
  }
  return out + "</svg>\n";
}

}  // namespace meshbake::bench
