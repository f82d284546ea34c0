#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <set>

#include "advice/remedies.hpp"
#include "base/shelf.hpp"
#include "batch/demand.hpp"
#include "batch/pack_spool.hpp"
#include "command.hpp"
#include "export/describe.hpp"
#include "guarded_import.hpp"
#include "info_tables.hpp"
#include "memory_option.hpp"
#include "meshbake/export.hpp"
#include "reports/report.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"
#include "unpack/parts.hpp"

namespace meshbake::cli {
namespace {

/// With the rest of the page, so many fit on a screen.
constexpr size_t kShownMeshes = 20;

std::string attributeList(const MbInfo& info) {
  std::set<std::pair<uint32_t, uint32_t>> present;
  for (const MbAttribute& a : std::span(info.attributes, info.attribute_count)) {
    if (!mbIsMorph(a.semantic)) present.emplace(a.semantic, a.index);
  }
  std::vector<std::string> names;
  names.reserve(present.size() + 1);
  for (const auto& [semantic, index] : present) {
    names.push_back(semantic == MB_CUSTOM ? info.custom_attributes[index].name
                                          : attributeLabel({semantic, index, 0, 0, 0}));
  }
  if (info.morph_target_count > 0) {
    names.push_back(formatCount(info.morph_target_count, "morph target"));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string nodeCounts(const Pack& pack) {
  std::string text = formatCount(pack.sceneNodes().size());
  const auto add = [&](const char* what, const auto& holds) {
    const auto count = static_cast<uint64_t>(std::ranges::count_if(pack.sceneNodes(), holds));
    if (count > 0) text += fmt::format(", {} {}", formatCount(count), what);
  };
  add("hidden", [](const MbSceneNode& node) { return (node.flags & MB_SCENE_NODE_UNSEEN) != 0; });
  add("animated",
      [](const MbSceneNode& node) { return (node.flags & MB_SCENE_NODE_ANIMATED) != 0; });
  add("with extras", [](const MbSceneNode& node) { return node.extras[0] != 0; });
  return text;
}

std::string instanceValueList(const MbInfo& info) {
  std::set<std::string_view> names;
  for (const MbCustomValue& value : std::span(info.custom_values, info.custom_value_count)) {
    names.insert(info.custom_attributes[value.attribute].name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string textureCounts(const MbInfo& info) {
  std::set<std::string_view> uris;
  for (const MbTexture& texture : std::span(info.textures, info.texture_count))
    uris.insert(texture.uri);
  return fmt::format("{}, of {}", formatCount(info.texture_count),
                     formatCount(uris.size(), "image"));
}

std::string gpuText(const MbInfo& info) {
  const uint64_t bytes = gpuBytes(info);
  std::string text = fmt::format("{}, {:.1f} bytes per triangle", formatBytes(bytes),
                                 static_cast<double>(bytes) / info.source_triangles);
  if ((info.flags & MB_PACK_UNCOMPRESSED) != 0) return text + ", as stored";
  if (info.packed_bytes == 0) return "at most " + text + ", packed";
  text += ", packed";
  if (const std::optional<double> fill = slotFill(info)) {
    text +=
        fmt::format("; fills slots of {} to {:.0f}%", formatBytes(info.page_bytes), 100 * *fill);
  }
  return text;
}

void printSummary(const PackFile& file) {
  const MbInfo& info = file.info();
  const auto line = [](std::string_view key, const std::string& value) {
    fmt::print("{:<16}{}\n", key, printable(value));
  };
  const PackSummary summary = summarize(info, 0);
  uint32_t levels = 0;
  for (const MbGroup& group : file.pack().groups()) levels = std::max(levels, group.level + 1);
  const double meshlets = std::max<uint64_t>(1, info.counts.meshlets);

  fmt::print("{}\n", styled(Style::kBold, printable(file.name())));
  line("Format", fmt::format("{}.{}, written by meshbake {}", info.version_major,
                             info.version_minor, info.tool_version));
  line("Scene", fmt::format("{} {}, {}, {}, {}", formatCount(file.pack().sourceMeshes().size()),
                            file.pack().sourceMeshes().size() == 1 ? "mesh" : "meshes",
                            formatCount(info.instance_count, "instance"),
                            formatCount(info.material_count, "material"),
                            formatCount(info.skin_count, "skin")));
  if (info.scene_node_count > 0) line("Nodes", nodeCounts(file.pack()));
  if (info.custom_value_count > 0) line("Per instance", instanceValueList(info));
  if (info.texture_count > 0) line("Textures", textureCounts(info));
  line("Triangles",
       formatCount(info.source_triangles) +
           ((info.flags & MB_PACK_TRIANGLE_IDS) != 0 ? ", each with its index in the source" : ""));
  if ((info.flags & MB_PACK_LOD) != 0) {
    line("LOD", fmt::format("{} with {} in all, in {}", formatCount(levels, "level"),
                            formatCount(info.counts.triangles, "triangle"),
                            formatCount(info.group_count, "group")));
  }
  if (info.cell_count > 0) {
    const MbCell& last = file.pack().cells().back();
    line("Assembly", fmt::format("stands for {} in {}",
                                 formatCount(last.first_member + last.member_count, "instance"),
                                 formatCount(info.cell_count, "cell")));
  }
  line("Meshlets",
       fmt::format("{}, with on average {:.1f} of {} vertices and {:.1f} of {} triangles",
                   formatCount(info.counts.meshlets), info.counts.vertex_indices / meshlets,
                   info.max_vertices, info.counts.triangles / meshlets, info.max_triangles));
  line("Vertices", fmt::format("{} ({})", formatCount(info.counts.vertices), attributeList(info)));
  line("Position error", fmt::format("at most {:.3g}, in mesh units; {:.3g} in the world",
                                     summary.position_error, summary.world_error));
  line("Size",
       fmt::format("{} in {}", formatBytes(info.file_bytes), formatCount(info.page_count, "page")));
  line("On the GPU", gpuText(info));
  line("Settings", info.settings);
}

/// A pack, and the model that it was just baked from, if that was named.
struct InfoSubject {
  explicit InfoSubject(const Arguments& arguments);

  MemoryBudget memory;
  std::optional<PackSpool> spool;
  std::optional<PackFile> file;
  std::optional<Scene> model;
  ModelSettings settings;
};

InfoSubject::InfoSubject(const Arguments& arguments) : memory(memoryFor(arguments)) {
  const std::string& path = arguments.operands()[0];
  if (!isModelFile(path)) {
    for (const Setting& setting : allSettings()) {
      if (!arguments.has(setting.name)) continue;
      failUsage(fmt::format("--{} applies to a model, and {} is a pack", setting.name, path));
    }
    file.emplace(path);
    return;
  }
  settings = settingsFor(arguments, path);
  settings.import.memory = settings.bake.memory = memory;
  ImportedModel imported;
  try {
    imported = importGuarded(path, settings.import);
  } catch (const import::MeshTooLarge& refusal) {
    refuseToBake(refusal, settings.bake);
  }
  std::error_code absent;  // It is never delivered, and a small pack needs no folder.
  spool.emplace(std::filesystem::temp_directory_path(absent) / "pack");
  const BakeResult baked = spool->bake(imported.scene, settings.bake);
  printWarnings(path, imported.warnings);
  printWarnings(path, baked.warnings);
  file = spool->open(path);
  model = std::move(imported.scene);
}

/// Why the trials are left out although nobody has said so, or nothing. Throws Error if they were
/// asked for and do not fit.
std::string reasonAgainstTrials(const InfoSubject& subject, const Arguments& arguments) {
  const uint64_t bytes = trialBytes(subject.file->pack());
  if (arguments.flag("advice")) {
    requireMemory(subject.memory, bytes, subject.file->name() + ": --advice");
  }
  if (arguments.has("advice")) return "";
  const std::string_view purpose = "--advice looks for what lowers fill and culling, which takes";
  if (bytes > subject.memory.limit()) {
    return fmt::format("{} about {} of memory", purpose, formatBytes(bytes));
  }
  if (subject.file->info().source_triangles <= kMostTrialTriangles) return "";
  return fmt::format("{} several bakes", purpose);
}

std::vector<Advice> adviceFor(const InfoSubject& subject, const Scene& content) {
  const PackFile& file = *subject.file;
  if (!subject.model) return measureRemedies(content, file.info(), subject.memory);
  return measureRemedies(
      *subject.model, subject.settings, file.info(),
      [&](const ImportOptions& options) { return importGuarded(file.name(), options).scene; });
}

/// The directory of a pack with a damaged page still tells much.
int printDirectory(const PackFile& file, bool is_json) {
  if (is_json) {
    fmt::print("{}", describeJson(file.pack()));
  } else {
    printSummary(file);
    printStreams(file.info());
  }
  return 0;
}

int runInfo(const Arguments& arguments) {
  const InfoSubject subject(arguments);
  const PackFile& file = *subject.file;
  const bool is_json = arguments.flag("json");
  requireMemory(subject.memory,
                directoryBytes(file.info()) + PackSizes::bytesFor(file.info()) +
                    (is_json ? jsonBytes(file.info()) : 0),
                file.name() + ": its directory");
  const std::string against_trials = reasonAgainstTrials(subject, arguments);
  std::optional<PackSizes> sizes;
  try {
    sizes.emplace(file, subject.memory);
  } catch (const Error& error) {
    printWarning(fmt::format("{}; only its directory is shown", error.what()));
    return printDirectory(file, is_json);
  }
  std::optional<Scene> content;
  if (arguments.has("advice") ? arguments.flag("advice") : !is_json && against_trials.empty()) {
    content = unpackScene(file);
  }
  if (is_json) {
    const std::string advice =
        content ? ",\n\"advice\":" + adviceJson(adviceFor(subject, *content)) : "";
    writeJson([](std::string_view text) { fmt::print("{}", text); }, *sizes, advice);
    return 0;
  }
  printSummary(file);
  printMeshes(*sizes, content ? &*content : nullptr,
              arguments.flag("all") ? SIZE_MAX : kShownMeshes);
  printLevels(*sizes);
  printStreams(file.info());
  std::fflush(stdout);
  if (!against_trials.empty()) printNote(against_trials);
  if (!content) return 0;
  for (const Advice& advice : adviceFor(subject, *content)) {
    fmt::print("\n{} {}\n", styled(Style::kYellow, "Advice:"), printable(advice.text));
    for (const std::string& remedy : advice.remedies) fmt::print("  {}\n", printable(remedy));
  }
  return 0;
}

}  // namespace

Command infoCommand() {
  return {
      "info",
      "Show what a pack or a model holds, what it costs, and what would make it cheaper",
      "PACK|MODEL",
      withSettings(
          {{"json", "", "Print JSON, with every node, mesh, instance, material and skin"},
           {"all", "", fmt::format("List every mesh, and not only the {} heaviest", kShownMeshes)},
           {"advice", "",
            fmt::format("Find what lowers fill and culling, and measure the remedies (default: "
                        "without --json, up to {} triangles)",
                        formatCount(kMostTrialTriangles))},
           memoryOption()}),
      {{"model.mlpk", "Counts and sizes, by mesh, by level and by stream"},
       {"model.glb --lod", "The same for a model, baked on the spot"},
       {"model.mlpk --json", "The same and the whole scene, for scripts"}},
      runInfo};
}

}  // namespace meshbake::cli
