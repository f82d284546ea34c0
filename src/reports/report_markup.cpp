// The JUnit and HTML reports.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdutf.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/printable.hpp"
#include "base/values.hpp"
#include "reports/changes.hpp"
#include "reports/report.hpp"

namespace meshbake {
namespace {

/// For the content of an element, or an attribute in double quotes.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    if (std::string_view("&<>\"").find(letter) == std::string_view::npos) {
      result += letter;
    } else {
      result += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return result;
}

std::string wrapEach(std::span<const std::string> texts, std::string_view before,
                     std::string_view after) {
  std::string result;
  for (const std::string& text : texts)
    result += fmt::format("{}{}{}", before, escaped(text), after);
  return result;
}

std::string base64(std::string_view bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '=');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

/// A figure of each model. One that is 0 in a baseline is not known there.
struct Column {
  std::string_view title;
  double (*value)(const Outcome&);
  std::string (*text)(double);
  bool more_is_better = false;
};

template <auto Figure>
double figureOf(const Outcome& outcome) {
  return static_cast<double>(outcome.pack.*Figure);
}
std::string countText(double count) {
  return formatCount(static_cast<uint64_t>(count));
}
std::string bytesText(double bytes) {
  return formatBytes(static_cast<uint64_t>(bytes));
}

constexpr auto kColumns = std::to_array<Column>(
    {{"Triangles", figureOf<&PackSummary::triangles>, countText},
     {"Placed", figureOf<&PackSummary::placed_triangles>, countText},
     {"Meshlets", figureOf<&PackSummary::meshlets>, countText},
     {"Fill", figureOf<&PackSummary::fill>, [](double v) { return fmt::format("{:.0f}%", v); },
      true},
     {"Materials", figureOf<&PackSummary::materials>, countText},
     {"Size", figureOf<&PackSummary::bytes>, bytesText},
     {"On the GPU", figureOf<&PackSummary::gpu_bytes>, bytesText},
     {"World error", figureOf<&PackSummary::world_error>,
      [](double v) { return fmt::format("{:.2g}", v); }},
     {"Warnings", [](const Outcome& o) { return static_cast<double>(o.warnings.size()); },
      countText}});

std::string trend(bool is_worse, std::string_view text) {
  return fmt::format(R"(<span class="{}">{}</span>)", is_worse ? "worse" : "better", text);
}

std::string htmlNotes(const Outcome& outcome) {
  std::vector<std::string> errors = outcome.errors;
  for (std::string& error : errors) {
    if (error.starts_with(outcome.input + ": ")) error.erase(0, outcome.input.size() + 2);
  }
  std::string notes = wrapEach(errors, R"(<li class="error">)", "") +
                      wrapEach(outcome.warnings, R"(<li class="warning">)", "");
  for (const Advice& advice : outcome.advice) {
    notes += fmt::format(R"(<li class="advice">Advice: {}<ul>{}</ul>)", escaped(advice.text),
                         wrapEach(advice.remedies, "<li>", ""));
  }
  notes += wrapEach(outcome.missing_textures, "<li>Missing texture: ", "");
  if (!outcome.left_out.empty()) {
    notes += "<li>Left out: " + escaped(fmt::to_string(fmt::join(outcome.left_out, ", ")));
  }
  if (outcome.dropped_triangles > 0) {
    notes += "<li>Dropped: " + formatCount(outcome.dropped_triangles, "degenerate triangle");
  }
  return notes;
}

std::string htmlRow(const Change& change, bool has_baseline) {
  const bool is_removed = change.after == nullptr;
  const Outcome& outcome = is_removed ? *change.before : *change.after;
  const std::string_view status = is_removed ? "removed" : statusName(outcome.status);
  std::string row = fmt::format(R"(<tr class="{}"><td>)", status);
  if (!outcome.thumbnail.empty()) {
    row += fmt::format(
        R"(<img alt="" loading="lazy" width="{0}" height="{0}" src="data:image/png;base64,{1}">)",
        kThumbnailSide, base64(outcome.thumbnail));
  }
  row += fmt::format(R"(<td class="model"><b>{}</b><ul>)", escaped(outcome.input));
  if (has_baseline && !is_removed && change.differs()) {
    const std::string remark = change.remark();
    row += R"(<li class="change">Changed)" + (remark.empty() ? "" : ": " + escaped(remark));
  }
  row +=
      fmt::format(R"({}</ul><td data-value="{}"><span class="status">{}</span>)",
                  is_removed ? "" : htmlNotes(outcome), static_cast<int>(outcome.status), status);
  if (has_baseline) {
    const double growth = change.growth(&PackSummary::bytes);
    row += fmt::format(R"(<td data-value="{}">{})", growth, trend(growth > 0, bytesChange(growth)));
  }
  for (const Column& column : kColumns) {
    if (outcome.status == Status::kFailed) {
      row += R"(<td data-value="-1">)";
      continue;
    }
    const double value = column.value(outcome);
    row += fmt::format(R"(<td data-value="{}">{})", value, column.text(value));
    const double old = change.before == nullptr ? 0 : column.value(*change.before);
    if (old == 0 || column.text(old) == column.text(value)) continue;
    row += "<small>" + trend((value > old) != column.more_is_better, "was " + column.text(old)) +
           "</small>";
  }
  return row + '\n';
}

std::string htmlTotals(const ReportContent& content, std::span<const Change> changes) {
  const Totals totals = total(content.outcomes);
  std::string text = fmt::format(
      "<p>{}. {} in {}, {}.</p>", totals.text(), formatCount(totals.triangles, "triangle"),
      formatCount(totals.meshlets, "meshlet"), formatBytes(totals.bytes));
  if (content.baseline != nullptr) {
    double bytes = 0;
    double triangles = 0;
    for (const Change& change : changes) {
      bytes += change.growth(&PackSummary::bytes);
      triangles += change.growth(&PackSummary::triangles);
    }
    text += fmt::format(
        "<p>Since the baseline: {} changed; {} and {}.</p>",
        formatCount(static_cast<uint64_t>(std::ranges::count_if(changes, &Change::differs)),
                    "model"),
        trend(triangles > 0,
              (triangles < 0 ? "-" : "+") +
                  formatCount(static_cast<uint64_t>(std::abs(triangles)), "triangle")),
        trend(bytes > 0, bytes == 0 ? "+0 B" : bytesChange(bytes)));
  }
  const auto list = [&](std::span<const std::string> packs, std::string_view what) {
    if (packs.empty()) return;
    text +=
        fmt::format("<details><summary>{} {}</summary><ul>{}</ul></details>",
                    formatCount(packs.size(), "orphaned pack"), what, wrapEach(packs, "<li>", ""));
  };
  list(content.orphans.left, "in the output folder");
  list(content.orphans.deleted, "deleted");
  return text;
}

constexpr std::string_view kPageStart = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>meshbake report</title>
<style>
:root { color-scheme: light dark; --faint: #8883; --red: #d03b3b; --amber: #b26b00; --green: #2a8a4a; --blue: #3b78d0; }
body { font: 15px/1.4 system-ui, sans-serif; margin: 2rem auto; max-width: 84rem; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin: 0; }
input { font: inherit; margin: 1rem 0; padding: .3rem .5rem; width: 24rem; max-width: 90%; }
table, thead, tbody { display: block; font-variant-numeric: tabular-nums; min-width: 70rem; }
thead { background: Canvas; position: sticky; top: 0; z-index: 1; }
tr { border-bottom: 1px solid var(--faint); display: grid; gap: .3rem .5rem; padding: .4rem 0;
     grid-template-columns: 200px repeat(var(--columns), minmax(0, 1fr)); }
tbody tr { grid-template-rows: auto auto 1fr; }
tr:nth-child(n + 200) { contain-intrinsic-size: auto 192px; content-visibility: auto; }
tr[hidden], thead th:first-child { display: none; }
th, td { text-align: left; }
th { align-self: end; }
td:first-child { grid-area: 1 / 1 / 4; }
td.model { display: contents; }
td[data-value] { grid-row: 2; }
.model > * { grid-column: 2 / -1; overflow-wrap: anywhere; }
.model > b { grid-row: 1; }
.model > ul { grid-row: 3; }
th button { all: unset; cursor: pointer; outline: revert; }
th[aria-sort=ascending] button::after { content: " \2191"; }
th[aria-sort=descending] button::after { content: " \2193"; }
img { border-radius: 6px; display: block; }
small { display: block; }
ul { font-size: .9rem; list-style: none; margin: 0; padding: 0; }
li li { list-style: disc; margin-left: 1.2rem; }
.error, .failed .status, .over-budget .status { color: var(--red); font-weight: 600; }
.warning { color: var(--amber); }
.advice { border-left: 3px solid var(--blue); margin: .3rem 0; padding-left: .5rem; }
.change { font-style: italic; }
.worse { color: var(--red); }
.better { color: var(--green); }
.removed b { text-decoration: line-through; }
</style>
<h1>meshbake report</h1>
)html";

constexpr std::string_view kTableStart = R"html(
<input type="search" aria-label="Filter" placeholder="Filter by name, status, advice or message">
<table style="--columns: {}">
<thead><tr><th><th class="model"><button>Model</button><th><button>Status</button>
)html";

constexpr std::string_view kPageEnd = R"html(</table>
<script>
const body = document.querySelector("tbody");
const rows = [...body.rows];
const headings = [...document.querySelectorAll("th")];
const names = new Intl.Collator(undefined, { numeric: true });
headings.forEach((heading, column) => heading.querySelector("button")?.addEventListener("click", () => {
  const byName = heading.classList.contains("model");
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : byName;
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";
  const keyed = rows.map(row => [row.cells[column], row])
    .map(([cell, row]) => [byName ? cell.firstChild.textContent : Number(cell.dataset.value), row]);
  keyed.sort(([a], [b]) => (byName ? names.compare(a, b) : a - b) * (ascending ? 1 : -1));
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
}));
document.querySelector("input").addEventListener("input", event => {
  const wanted = event.target.value.toLowerCase();
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
});
</script>
)html";

FileKind kindMarkedBy(std::string_view noun, std::string_view mark) {
  return {noun, [mark](const auto& path) { return headOf(path).find(mark) != std::string::npos; }};
}

}  // namespace

FileKind junitReportKind() {
  return kindMarkedBy("a JUnit report of meshbake", R"(<testsuite name="meshbake")");
}

FileKind htmlReportKind() {
  return kindMarkedBy("an HTML report of meshbake", "<title>meshbake report</title>");
}

std::string junitReport(const ReportContent& content) {
  const std::span<const Outcome> outcomes = content.outcomes;
  const Totals totals = total(outcomes);
  std::string text = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="meshbake" tests="{}" failures="{}" errors="{}">
)",
                                 outcomes.size(), totals.over_budget, totals.failed);
  for (const Outcome& outcome : outcomes) {
    text += fmt::format(R"(<testcase classname="meshbake" name="{0}" file="{0}" time="{1:.3f}">)",
                        escaped(outcome.input), outcome.seconds);
    if (!outcome.errors.empty()) {
      text += fmt::format(R"(<{0} message="{1}">{2}</{0}>)",
                          outcome.status == Status::kFailed ? "error" : "failure",
                          escaped(outcome.errors[0]), wrapEach(outcome.errors, "", "\n"));
    }
    if (!outcome.warnings.empty()) {
      text += fmt::format("<system-err>{}</system-err>", wrapEach(outcome.warnings, "", "\n"));
    }
    text += "</testcase>\n";
  }
  return text + "</testsuite>\n</testsuites>\n";
}

std::string htmlReport(const ReportContent& content) {
  const bool has_baseline = content.baseline != nullptr;
  std::vector<Change> rows;
  if (has_baseline) {
    rows = compareModels(content.baseline->outcomes, content.outcomes);
    // The baseline's other models may be in another shard.
    if (content.shard.count > 1)
      std::erase_if(rows, [](const Change& row) { return row.after == nullptr; });
  } else {
    for (const Outcome& outcome : content.outcomes) rows.push_back({nullptr, &outcome});
  }
  std::ranges::stable_partition(
      rows, [](const Change& row) { return row.after != nullptr && !row.after->succeeded(); });

  std::string page = fmt::format("{}{}", kPageStart, htmlTotals(content, rows));
  page += fmt::format(kTableStart, 1 + size_t{has_baseline} + kColumns.size());
  if (has_baseline) page += "<th><button>Change</button>";
  for (const Column& column : kColumns)
    page += fmt::format("<th><button>{}</button>", column.title);
  page += "\n<tbody>\n";
  for (const Change& row : rows) page += htmlRow(row, has_baseline);
  return page.append(kPageEnd);
}

}  // namespace meshbake
