// Runs what the manual and the help show.
//
// In README.md and docs/, a page's `sh` blocks run in order in one scratch folder with a copy of
// data/. A block with a file name after its language is written to that file. Each `c` and `cpp`
// block must compile, unless it is marked `fragment`.

#include <fmt/format.h>

#include <cstdlib>

#include "base/values.hpp"
#include "cli/project.hpp"

namespace meshbake::test {
namespace {

namespace fs = std::filesystem;

void runBlock(Project& project, std::string_view fence, const std::string& text) {
  const std::vector<std::string_view> words = split(fence, ' ');
  const std::string_view language = words[0];
  const std::string_view mark = words.size() > 1 ? words[1] : "";
  if (mark == "fragment") return;
  if (!mark.empty()) project.write(mark, text);
  if (language == "sh" && mark.empty()) project.shell(0, "export HOME=$PWD\n" + text);
  if (language == "c" || language == "cpp") {
    const RunResult result =
        run({MESHBAKE_CXX_COMPILER, "-fsyntax-only", "-x", language == "c" ? "c" : "c++",
             language == "c" ? "-std=c11" : "-std=c++20", "-I", sourcePath("include"),
             project.write("sample", text)});
    CHECK(result.exit_code == 0);
  }
}

void runPage(const fs::path& page) {
  CAPTURE(page);
  Project project;
  fs::copy(sourcePath("data"), project / "data", fs::copy_options::recursive);
  project.write("tools/dev", "#!/bin/sh\n[ $1 = run ] || exit 0\nshift\nexec meshbake \"$@\"\n");
  fs::permissions(project / "tools/dev", fs::perms::owner_all);
  const std::string markdown = readText(page);
  std::optional<std::string_view> fence;
  std::string block;
  for (const std::string_view line : split(markdown, '\n')) {
    if (!line.starts_with("```")) {
      block += fmt::format("{}\n", line);
      continue;
    }
    if (fence) runBlock(project, *fence, block);
    fence = fence ? std::nullopt : std::optional(line.substr(3));
    block.clear();
  }
}

/// The names that `meshbake --help` lists.
Words commandNames() {
  const std::string help = runMeshbake({"--help"}).out;
  const size_t begin = help.find("Commands:");
  const std::string list = help.substr(begin, help.find("\n\n", begin) - begin);
  Words names;
  for (const std::string_view line : split(list, '\n')) {
    if (line.starts_with("  ") && line[2] != ' ') names.emplace_back(split(line, ' ')[2]);
  }
  REQUIRE(names.size() >= 7);
  return names;
}

}  // namespace

TEST_CASE("the manual's commands run and its samples compile", "[unsanitized]") {
  requireProgram("parallel");
  requireProgram("make");
  runPage(sourcePath("README.md"));
  for (const fs::path& page : fs::directory_iterator(sourcePath("docs"))) {
    if (page.extension() == ".md") runPage(page);
  }
}

TEST_CASE("the command reference is the help") {
  std::string page = fmt::format(
      "# Command reference\n\nThis page is the program's help. "
      "`MESHBAKE_UPDATE_DOCS=1 tools/dev test -R reference` writes it.\n\n```text\n{}```\n",
      runMeshbake({"--help"}).out);
  for (const std::string& name : commandNames()) {
    page += fmt::format("\n## {}\n\n```text\n{}```\n", name, runMeshbake({name, "--help"}).out);
  }
  const fs::path path = sourcePath("docs/commands.md");
  if (std::getenv("MESHBAKE_UPDATE_DOCS") != nullptr) updateFile(path, asBytes(page));
  INFO("docs/commands.md is out of date; its first lines say how to write it");
  CHECK((readText(path) == page));
}

TEST_CASE("every command has examples that run", "[unsanitized]") {
  Project project;
  project.writeAssets(4);
  fs::copy(sourcePath("data/sample.glb"), project / "model.glb");
  project.shell(0,
                "for i in 1 2; do meshbake bake assets --shard $i/2 --report shard-$i.json; done");
  project.shell(0, "cp shard-1.json old.json; cp shard-2.json new.json");
  for (const std::string& name : commandNames()) {
    const std::string help = runMeshbake({"help", name}).out;
    CHECK_THAT(help, ContainsSubstring("Examples:\n  meshbake " + name));
    for (const std::string_view line : split(help, '\n')) {
      // These two take long or open a window, and have tests of their own.
      const bool slow = name == "tune" || line.find("--vk") != std::string_view::npos;
      if (line.starts_with("  meshbake ") && !slow) project.shell(0, std::string(line));
    }
  }
}

TEST_CASE("bash completes commands and options and choices") {
  const RunResult result = Project().shell(0, R"(
    meshbake completions bash > script; source ./script
    try() { COMP_WORDS=(meshbake "$@"); COMP_CWORD=$#; _meshbake || true; echo "${COMPREPLY[*]}"; }
    try ba; try bake a.obj --max; try bake --strategy s; try bake mod)");
  CHECK(result.out == "bake\n--max-vertices --max-triangles\nscan spatial\n\n");
}

}  // namespace meshbake::test
