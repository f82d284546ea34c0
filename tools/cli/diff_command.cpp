#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/digest.hpp"
#include "command.hpp"
#include "markdown.hpp"
#include "meshbake/figures.hpp"
#include "reports/changes.hpp"
#include "reports/report.hpp"
#include "terminal.hpp"
#include "unpack/parts.hpp"
#include "unpack/sizes.hpp"

namespace meshbake::cli {
namespace {

using Row = std::vector<std::string>;

/// GitHub takes 65,536 characters in a comment, and a reader far fewer.
constexpr size_t kMostMarkdownRows = 100;

/// What `diff` finds, for either way of printing it.
struct Difference {
  bool differ = false;
  std::string verdict;
  std::vector<Row> figures = {};
  std::vector<Row> models = {};         ///< With a heading, and a remark in the last column.
  std::vector<std::string> parts = {};  ///< Each begins with -, ~ or +.
};

Row countRow(std::string name, uint64_t before, uint64_t after) {
  return {std::move(name), formatCount(before), formatCount(after), percentChange(before, after)};
}

/// Named things, each with a description that changes when it does.
using Inventory = std::map<std::string, std::string>;

std::vector<std::string> changedParts(const Inventory& before, const Inventory& after) {
  std::vector<std::string> lines;
  for (const auto& [name, text] : before) {
    const auto now = after.find(name);
    if (now == after.end()) {
      lines.push_back(fmt::format("- {}: {}", name, text));
    } else if (now->second != text) {
      lines.push_back(fmt::format("~ {}: {} -> {}", name, text, now->second));
    }
  }
  for (const auto& [name, text] : after) {
    if (!before.contains(name)) lines.push_back(fmt::format("+ {}: {}", name, text));
  }
  return lines;
}

/// A name that repeats gets a number.
class InventoryBuilder {
 public:
  void add(std::string_view kind, std::string_view name, std::string text) {
    std::string key = fmt::format("{} '{}'", kind, name);
    if (const int count = ++counts_[key]; count > 1) key += fmt::format(" #{}", count);
    items[key] = std::move(text);
  }
  Inventory items;

 private:
  std::map<std::string, int> counts_;
};

Inventory inventoryOf(const PackSizes& sizes) {
  const Pack& pack = sizes.pack();
  InventoryBuilder list;
  list.items["tool version"] = pack.info().tool_version;
  for (const std::string_view pair : split(pack.info().settings, ' ')) {
    const size_t equals = pair.find('=');
    list.add("setting", pair.substr(0, equals), std::string(pair.substr(equals + 1)));
  }
  const std::vector<MeshSize> meshes = sizes.meshes();
  for (size_t m = 0; m < pack.sourceMeshes().size(); ++m) {
    const MbMesh& mesh = pack.meshes()[m];
    list.add("mesh", mesh.name,
             fmt::format(
                 "{}, {}, {:.3g} x {:.3g} x {:.3g}", formatCount(meshes[m].triangles, "triangle"),
                 formatCount(mesh.attribute_count, "attribute"), mesh.box_max.x - mesh.box_min.x,
                 mesh.box_max.y - mesh.box_min.y, mesh.box_max.z - mesh.box_min.z));
  }
  for (const MbMaterial& material : pack.materials()) {
    const float* color = material.base_color;
    std::string text = fmt::format(
        "colour {:.3g} {:.3g} {:.3g} {:.3g}, metallic {:.3g}, roughness {:.3g}, {}-sided", color[0],
        color[1], color[2], color[3], material.metallic, material.roughness,
        material.double_sided != 0 ? "double" : "single");
    for (const MbTexture& texture :
         std::span(pack.info().textures + material.first_texture, material.texture_count))
      text += fmt::format(", '{}'", texture.uri);
    list.add("material", material.name, std::move(text));
  }
  for (const MbInstance& instance : pack.instances()) {
    list.add("node", instance.name,
             fmt::format("'{}' at {:.6g} {:.6g} {:.6g}", pack.materials()[instance.material].name,
                         instance.matrix[12], instance.matrix[13], instance.matrix[14]));
  }
  return std::move(list.items);
}

struct PackFacts {
  PackSummary summary;
  Figures figures;
  Inventory inventory;

  explicit PackFacts(const PackFile& file) {
    PackSizes sizes(file.pack());
    figures = measure(file, [&](const PackPart& part, const UnpackedPack& unpacked) {
      sizes.add(part, unpacked);
    });
    summary = summarize(file.info(), sizes.placedTriangles());
    inventory = inventoryOf(sizes);
  }
};

Difference diffPacks(const std::string& old_path, const std::string& new_path) {
  const PackFacts before{PackFile(old_path)};
  if (digestOfFile(old_path) == digestOfFile(new_path)) return {false, "The packs are identical."};
  const PackFacts after{PackFile(new_path)};
  const PackSummary& a = before.summary;
  const PackSummary& b = after.summary;
  const auto row = [](std::string name, double old_value, double new_value) {
    return Row{std::move(name), fmt::format("{:.4g}", old_value), fmt::format("{:.4g}", new_value),
               percentChange(old_value, new_value)};
  };
  return {
      true,
      "The packs differ.",
      {{"", "old", "new", "change"},
       countRow("bytes", a.bytes, b.bytes),
       countRow("GPU bytes", a.gpu_bytes, b.gpu_bytes),
       countRow("triangles", a.triangles, b.triangles),
       countRow("placed triangles", a.placed_triangles, b.placed_triangles),
       countRow("vertices", a.vertices, b.vertices),
       countRow("meshlets", a.meshlets, b.meshlets),
       countRow("meshes", a.meshes, b.meshes),
       countRow("instances", a.instances, b.instances),
       row("fill %", a.fill, b.fill),
       row("cone-culled %", 100 * before.figures.cone_culled, 100 * after.figures.cone_culled),
       row("bits per triangle", before.figures.bits_per_triangle, after.figures.bits_per_triangle),
       row("position error", a.position_error, b.position_error)},
      {},
      changedParts(before.inventory, after.inventory)};
}

Row modelRow(const Change& change) {
  const Outcome& model = change.after != nullptr ? *change.after : *change.before;
  const char mark = change.before == nullptr ? '+' : (change.after == nullptr ? '-' : '~');
  Row row = {fmt::format("{} {}", mark, model.name), "", "", "", "", change.remark()};
  if (model.status == Status::kFailed) return row;
  row[1] = bytesChange(change.growth(&PackSummary::bytes));
  row[2] = formatBytes(model.pack.bytes);
  row[4] = formatCount(model.pack.triangles);
  if (const double more = change.growth(&PackSummary::triangles); more != 0) {
    row[3] = (more > 0 ? "+" : "-") + formatCount(static_cast<uint64_t>(std::abs(more)));
  }
  return row;
}

Difference diffReports(const std::string& old_path, const std::string& new_path) {
  const std::vector<Outcome> before = readJsonReport(old_path).outcomes;
  const std::vector<Outcome> after = readJsonReport(new_path).outcomes;
  std::vector<Row> models = {{"model", "change", "size", "change", "triangles", ""}};
  for (const Change& change : compareModels(before, after)) {
    if (change.differs()) models.push_back(modelRow(change));
  }
  if (models.size() == 1) return {false, "The reports have the same models and packs."};
  const Totals a = total(before);
  const Totals b = total(after);
  std::vector<Row> figures = {{"", "old", "new", "change"},
                              countRow("models", before.size(), after.size()),
                              countRow("failed", a.failed, b.failed),
                              countRow("over budget", a.over_budget, b.over_budget),
                              countRow("bytes", a.bytes, b.bytes),
                              countRow("triangles", a.triangles, b.triangles),
                              countRow("meshlets", a.meshlets, b.meshlets)};
  // Version 0.1.0 reported neither.
  if (a.gpu_bytes > 0 && b.gpu_bytes > 0) {
    figures.push_back(countRow("placed triangles", a.placed_triangles, b.placed_triangles));
    figures.push_back(countRow("GPU bytes", a.gpu_bytes, b.gpu_bytes));
  }
  return {true, formatCount(models.size() - 1, "model") + " changed.", std::move(figures),
          std::move(models)};
}

void printText(const Difference& difference) {
  fmt::print("{}\n", difference.verdict);
  printTable(difference.figures);
  if (!difference.models.empty()) fmt::print("\n");
  printTable(difference.models, 1);
  for (const std::string& part : difference.parts) {
    const Style style =
        part[0] == '-' ? Style::kRed : (part[0] == '+' ? Style::kGreen : Style::kYellow);
    fmt::print("{}{}\n", styled(style, part.substr(0, 1)), printable(part.substr(1)));
  }
}

void printMarkdown(const Difference& difference) {
  fmt::print("**{}**\n", difference.verdict);
  if (!difference.differ) return;
  fmt::print("\n{}\n", markdownTable(difference.figures));
  std::vector<Row> rows = difference.models;
  if (rows.empty()) rows = {{"part"}};
  for (const std::string& part : difference.parts) rows.push_back({part});
  const size_t count = rows.size() - 1;
  rows.resize(std::min(count, kMostMarkdownRows) + 1);
  if (count > 0) fmt::print("{}", markdownTable(rows, 1));
  if (count > kMostMarkdownRows)
    fmt::print("\nAnd {} more.\n", formatCount(count - kMostMarkdownRows));
}

bool isReport(const std::string& path) {
  const InputFile file(path);
  uint8_t first = 0;
  if (file.size() > 0) file.read(0, {&first, 1});
  return first == '{' || path.ends_with(".json");
}

int runDiff(const Arguments& arguments) {
  const std::string& old_path = arguments.operands()[0];
  const std::string& new_path = arguments.operands()[1];
  const bool reports = isReport(old_path);
  if (reports != isReport(new_path)) failUsage("diff takes two packs or two JSON reports");
  const Difference difference = (reports ? diffReports : diffPacks)(old_path, new_path);
  (arguments.flag("markdown") ? printMarkdown : printText)(difference);
  return difference.differ && arguments.flag("check") ? static_cast<int>(ErrorKind::kCheckFailed)
                                                      : 0;
}

}  // namespace

Command diffCommand() {
  return {"diff",
          "Show what changed between two packs or two JSON reports",
          "OLD NEW",
          {{"check", "", "Exit with 3 if they differ"},
           {"markdown", "", "Print Markdown, for a comment on a pull request"}},
          {{"model.mlpk lod.mlpk", "Compare figures, settings, meshes, materials and nodes"},
           {"old.json new.json", "Rank the models that were added, removed, renamed or changed"}},
          runDiff};
}

}  // namespace meshbake::cli
