// The JUnit and HTML reports.

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>

#include "base/printable.hpp"
#include "base/values.hpp"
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

std::string htmlRow(const Outcome& outcome) {
  std::vector<std::string> errors = outcome.errors;
  for (std::string& error : errors) {
    if (error.starts_with(outcome.input + ": ")) error.erase(0, outcome.input.size() + 2);
  }
  std::string row = fmt::format(R"(<tr class="{}"><td>)", statusName(outcome.status));
  if (!outcome.thumbnail.empty()) {
    row += fmt::format(R"(<img alt="" loading="lazy" src="data:image/png;base64,{}">)",
                       base64(outcome.thumbnail));
  }
  row += fmt::format(R"(<td class="model"><b>{}</b><ul>{}{}{}{})", escaped(outcome.input),
                     wrapEach(errors, R"(<li class="error">)", ""),
                     wrapEach(outcome.warnings, R"(<li class="warning">)", ""),
                     wrapEach(outcome.missing_textures, "<li>Missing texture: ", ""),
                     wrapEach(outcome.left_out, "<li>Left out: ", ""));
  if (outcome.dropped_triangles > 0) {
    row += "<li>Dropped: " + formatCount(outcome.dropped_triangles, "degenerate triangle");
  }
  row += fmt::format(R"(</ul><td data-value="{}"><span class="status">{}</span>)",
                     static_cast<int>(outcome.status), statusName(outcome.status));
  const auto cell = [&](double value, const std::string& text) {
    row += outcome.status == Status::kFailed
               ? R"(<td data-value="-1">)"
               : fmt::format(R"(<td data-value="{}">{})", value, text);
  };
  const PackSummary& pack = outcome.pack;
  const double bits = 8.0 * pack.bytes / std::max<uint64_t>(pack.triangles, 1);
  cell(pack.triangles, formatCount(pack.triangles));
  cell(pack.meshlets, formatCount(pack.meshlets));
  cell(pack.fill, fmt::format("{:.0f}%", pack.fill));
  cell(pack.bytes, formatBytes(pack.bytes));
  cell(bits, fmt::format("{:.1f}", bits));
  cell(pack.position_error, fmt::format("{:.2g}", pack.position_error));
  cell(outcome.warnings.size(), formatCount(outcome.warnings.size()));
  return row + '\n';
}

constexpr std::string_view kPageStart = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>meshbake report</title>
<style>
:root { color-scheme: light dark; --faint: #8883; --red: #d03b3b; --amber: #b26b00; }
body { font: 15px/1.4 system-ui, sans-serif; margin: 2rem auto; max-width: 80rem; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin: 0; }
input { font: inherit; margin-bottom: 1rem; padding: .3rem .5rem; width: 20rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100%; }
th { background: Canvas; position: sticky; top: 0; }
th, td { border-bottom: 1px solid var(--faint); padding: .4rem .6rem; text-align: right; }
td { white-space: nowrap; }
th button { all: unset; cursor: pointer; outline: revert; }
th[aria-sort=ascending] button::after { content: " \2191"; }
th[aria-sort=descending] button::after { content: " \2193"; }
.model { overflow-wrap: anywhere; text-align: left; white-space: normal; width: 45%; }
img { border-radius: 6px; display: block; height: 96px; width: 96px; }
ul { font-size: .9em; list-style: none; margin: 0; padding: 0; }
.error, .failed .status, .over-budget .status { color: var(--red); font-weight: 600; }
.warning { color: var(--amber); }
</style>
<h1>meshbake report</h1>
)html";

constexpr std::string_view kTableStart = R"html(
<input type="search" aria-label="Filter" placeholder="Filter by name, status or message">
<table>
<thead><tr><th><th class="model"><button>Model</button><th><button>Status</button>
<th><button>Triangles</button><th><button>Meshlets</button><th><button>Fill</button>
<th><button>Size</button><th><button>Bits per triangle</button><th><button>Position error</button>
<th><button>Warnings</button>
<tbody>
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

std::string junitReport(std::span<const Outcome> outcomes) {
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

std::string htmlReport(std::span<const Outcome> outcomes) {
  const Totals totals = total(outcomes);
  std::string page =
      fmt::format("{}<p>{}. {} in {}, {}.</p>{}", kPageStart, totals.text(),
                  formatCount(totals.triangles, "triangle"),
                  formatCount(totals.meshlets, "meshlet"), formatBytes(totals.bytes), kTableStart);
  for (const bool succeeded : {false, true}) {
    for (const Outcome& outcome : outcomes) {
      if (outcome.succeeded() == succeeded) page += htmlRow(outcome);
    }
  }
  return page.append(kPageEnd);
}

}  // namespace meshbake
