#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/digest.hpp"
#include "command.hpp"
#include "meshbake/figures.hpp"
#include "reports/report.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

std::string change(double before, double after) {
  if (before == after) return "";
  return before == 0 ? "new" : fmt::format("{:+.1f}%", 100 * (after - before) / before);
}

std::vector<std::string> countRow(std::string name, uint64_t before, uint64_t after) {
  return {std::move(name), formatCount(before), formatCount(after), change(before, after)};
}

/// Named things, each with a description that changes when it does.
using Inventory = std::map<std::string, std::string>;

void printChanges(const Inventory& before, const Inventory& after) {
  for (const auto& [name, text] : before) {
    const auto now = after.find(name);
    if (now == after.end()) {
      fmt::print("{} {}: {}\n", styled(Style::kRed, "-"), printable(name), printable(text));
    } else if (now->second != text) {
      fmt::print("{} {}: {} -> {}\n", styled(Style::kYellow, "~"), printable(name), printable(text),
                 printable(now->second));
    }
  }
  for (const auto& [name, text] : after) {
    if (before.contains(name)) continue;
    fmt::print("{} {}: {}\n", styled(Style::kGreen, "+"), printable(name), printable(text));
  }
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

Inventory inventoryOf(const PackFile& file, const UnpackedPack& unpacked) {
  const Pack& pack = file.pack();
  InventoryBuilder list;
  list.items["tool version"] = pack.info().tool_version;
  for (const std::string_view pair : split(pack.info().settings, ' ')) {
    const size_t equals = pair.find('=');
    list.add("setting", pair.substr(0, equals), std::string(pair.substr(equals + 1)));
  }
  for (size_t m = 0; m < pack.sourceMeshes().size(); ++m) {
    const UnpackedMesh& run = unpacked.meshes[m];
    uint64_t triangles = 0;
    for (uint32_t i = run.first_meshlet; i < run.first_meshlet + run.meshlet_count; ++i) {
      if (unpacked.isSource(i)) triangles += unpacked.meshlets[i].primCount;
    }
    const MbMesh& mesh = pack.meshes()[m];
    list.add(
        "mesh", mesh.name,
        fmt::format("{}, {}, {:.3g} x {:.3g} x {:.3g}", formatCount(triangles, "triangle"),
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

  explicit PackFacts(const PackFile& file) : summary(summarize(file.info())) {
    const UnpackedPack unpacked = unpack(file);
    figures = measure(file.info(), unpacked);
    inventory = inventoryOf(file, unpacked);
  }
};

bool diffPacks(const std::string& old_path, const std::string& new_path) {
  const PackFacts before{PackFile(old_path)};
  if (digestOfFile(old_path) == digestOfFile(new_path)) {
    fmt::print("The packs are identical.\n");
    return false;
  }
  const PackFacts after{PackFile(new_path)};
  const PackSummary& a = before.summary;
  const PackSummary& b = after.summary;
  const auto row = [](std::string name, double old_value, double new_value) {
    return std::vector{std::move(name), fmt::format("{:.4g}", old_value),
                       fmt::format("{:.4g}", new_value), change(old_value, new_value)};
  };
  fmt::print("The packs differ.\n");
  printTable(
      {{"", "old", "new", "change"},
       countRow("bytes", a.bytes, b.bytes),
       countRow("triangles", a.triangles, b.triangles),
       countRow("vertices", a.vertices, b.vertices),
       countRow("meshlets", a.meshlets, b.meshlets),
       countRow("meshes", a.meshes, b.meshes),
       countRow("instances", a.instances, b.instances),
       row("fill %", a.fill, b.fill),
       row("cone-culled %", 100 * before.figures.cone_culled, 100 * after.figures.cone_culled),
       row("bits per triangle", before.figures.bits_per_triangle, after.figures.bits_per_triangle),
       row("position error", a.position_error, b.position_error)});
  printChanges(before.inventory, after.inventory);
  return true;
}

Inventory inventoryOf(std::span<const Outcome> outcomes) {
  Inventory inventory;
  for (const Outcome& outcome : outcomes) {
    std::string& text = inventory[std::filesystem::path(outcome.input).lexically_normal()];
    if (outcome.status != Status::kFailed) {
      text = fmt::format("{}, {}, {}, hash {:.12}", formatCount(outcome.pack.triangles, "triangle"),
                         formatCount(outcome.pack.meshlets, "meshlet"),
                         formatCount(outcome.pack.bytes, "byte"), outcome.hash);
      if (!outcome.warnings.empty()) text += ", " + formatCount(outcome.warnings.size(), "warning");
      if (!outcome.succeeded()) text += ", ";
    }
    if (!outcome.succeeded()) text += statusName(outcome.status);
  }
  return inventory;
}

bool diffReports(const std::string& old_path, const std::string& new_path) {
  const std::vector<Outcome> before = readJsonReport(old_path).outcomes;
  const std::vector<Outcome> after = readJsonReport(new_path).outcomes;
  const Inventory old_models = inventoryOf(before);
  const Inventory new_models = inventoryOf(after);
  if (old_models == new_models) {
    fmt::print("The reports have the same models and packs.\n");
    return false;
  }
  const Totals a = total(before);
  const Totals b = total(after);
  printTable({{"", "old", "new", "change"},
              countRow("models", before.size(), after.size()),
              countRow("failed", a.failed, b.failed),
              countRow("over budget", a.over_budget, b.over_budget),
              countRow("bytes", a.bytes, b.bytes),
              countRow("triangles", a.triangles, b.triangles),
              countRow("meshlets", a.meshlets, b.meshlets)});
  printChanges(old_models, new_models);
  return true;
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
  const bool differ = reports ? diffReports(old_path, new_path) : diffPacks(old_path, new_path);
  return differ && arguments.flag("check") ? static_cast<int>(ErrorKind::kCheckFailed) : 0;
}

}  // namespace

Command diffCommand() {
  return {"diff",
          "Show what changed between two packs or two JSON reports",
          "OLD NEW",
          {{"check", "", "Exit with 3 if they differ"}},
          {{"model.mlpk lod.mlpk", "Compare figures, settings, meshes, materials and nodes"},
           {"old.json new.json", "List the models that were added, removed or changed"}},
          runDiff};
}

}  // namespace meshbake::cli
