#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "command.hpp"
#include "meshbake/export.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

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

void printSummary(const PackFile& file) {
  const MbInfo& info = file.info();
  const auto line = [](std::string_view key, const std::string& value) {
    fmt::print("{:<16}{}\n", key, printable(value));
  };
  float error = 0;
  for (const MbMesh& mesh : file.pack().meshes()) error = std::max(error, mesh.position_error);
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
  line("Position error", fmt::format("at most {:.3g}, in mesh units", error));
  line("Size",
       fmt::format("{} in {}", formatBytes(info.file_bytes), formatCount(info.page_count, "page")));
  line("Settings", info.settings);
}

void printStreams(const MbInfo& info) {
  std::vector<std::vector<std::string>> rows = {{"Stream", "Bytes", "Bits per triangle", "Share"}};
  const auto add = [&](const std::string& name, uint64_t bytes) {
    rows.push_back(
        {name, formatCount(bytes),
         fmt::format("{:.2f}", 8.0 * bytes / std::max<uint64_t>(1, info.source_triangles)),
         fmt::format("{:.1f}%", 100.0 * bytes / info.file_bytes)});
  };
  uint64_t rest = info.file_bytes - info.directory_end;
  for (const MbStream& stream : std::span(info.streams, info.stream_count)) {
    if (stream.bytes > 0) add(printable(stream.name), stream.bytes);
    rest -= std::min(rest, stream.bytes);
  }
  if (rest > 0) add("page headers and padding", rest);
  add("directory", info.directory_end);
  add("total", info.file_bytes);
  fmt::print("\n");
  printTable(rows);
}

int runInfo(const Arguments& arguments) {
  const PackFile file(arguments.operands()[0]);
  if (arguments.flag("json")) {
    fmt::print("{}", describeJson(file.pack()));
  } else {
    printSummary(file);
    printStreams(file.info());
  }
  return 0;
}

}  // namespace

Command infoCommand() {
  return {"info",
          "Show what a pack holds and where its bytes go, from its directory alone",
          "PACK",
          {{"json", "", "Print JSON, with every node, mesh, instance, material and skin"}},
          {{"model.mlpk", "Counts, precision, and bits per triangle by stream"},
           {"model.mlpk --json", "The same and the whole scene, for scripts"}},
          runInfo};
}

}  // namespace meshbake::cli
