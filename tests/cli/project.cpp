#include "cli/project.hpp"

#include <fmt/format.h>

#include <array>

#include "batch/ledger.hpp"
#include "meshbake/export.hpp"

namespace meshbake::test {

namespace fs = std::filesystem;

std::string gridObj(int side, int seed) {
  std::string text;
  for (int i = 0; i < (side + 1) * (side + 1); ++i) {
    text += fmt::format("v {} {}.{:02} {}\n", i % (side + 1), i == 0 ? seed : 0, i * 37 % 91,
                        i / (side + 1));
  }
  for (int i = 0; i < side * side; ++i) {
    const int corner = 1 + i + i / side;
    text +=
        fmt::format("f {} {} {} {}\n", corner, corner + side + 1, corner + side + 2, corner + 1);
  }
  return text;
}

RunResult Project::expect(int exit_code, const Words& arguments, const Words& environment) const {
  RunResult result = runMeshbake(arguments, {path(), environment});
  REQUIRE(result.exit_code == exit_code);
  return result;
}

RunResult Project::shell(int exit_code, const std::string& script) const {
  requireLinux("bash");
  RunResult result = run({"bash", "-e", "-c", "PATH=$0:$PATH\n" + script,
                          textOf(fs::path(meshbakePath()).parent_path())},
                         {path(), {"MAKEFLAGS"}});
  REQUIRE(result.exit_code == exit_code);
  return result;
}

Process Project::start(Words arguments) const {
  arguments.insert(arguments.begin(), meshbakePath());
  return Process(arguments, {path(), {}, true});
}

void Project::writeGltf(const std::string& name, const std::string& uri, float size) {
  const std::array<float, 9> corners = {0, 0, 0, size, 0, 0, 0, size, 0};
  write(name + ".bin", {reinterpret_cast<const char*>(corners.data()), sizeof(corners)});
  if (stamp(name + ".gltf").exists()) return;
  write(name + ".gltf", R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
    "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"byteLength": 36, "uri": ")" +
                            uri + R"("}]})");
}

void Project::writeGlb(const std::string& name, const Scene& scene) {
  write(name, asText(encodeGlb(scene)));
}

void Project::writeAssets(int count) {
  for (int i = 0; i < count; ++i) {
    write(fmt::format("assets/set {}/model{}.obj", i % 3, i), gridObj(2 + i % 7, i));
  }
}

std::map<std::string, std::string> Project::tree(std::string_view folder) const {
  std::map<std::string, std::string> files;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(*this / folder, absent)) {
    if (entry.is_directory() || entry.path().filename().string().starts_with(kLedgerName)) continue;
    files[textOf(entry.path().lexically_relative(*this / folder))] = readText(entry.path());
  }
  return files;
}

Words Project::fileNames(std::string_view folder) const {
  Words names;
  for (const auto& [name, content] : tree(folder)) names.push_back(name);
  return names;
}

}  // namespace meshbake::test
